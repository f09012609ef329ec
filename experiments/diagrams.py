"""Draw the lesson's diagrams. The masks and the sum of values are what the model's code gives."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import torch
from torch import Tensor

from zhuyi.model import load
from zhuyi.model.attention import causal_mask

PICTURES = Path(__file__).parents[1] / "docs/pictures"
BLUE, ORANGE, GREEN, GREY, YELLOW = "#d6e6f7", "#fde3c3", "#d9edd2", "#ececec", "#fbf4c4"
WIDTH, HEIGHT = 190, 34  # of a box
SOURCE = "I think that my father bought a new car."
TARGET = "Ich denke, dass mein Vater ein neues Auto gekauft hat."


def save(name: str, width: int, height: int, shapes: Iterable[str]) -> None:
    tip = 'refX="8" refY="4" orient="auto"><path d="M0 0L8 4L0 8z"/>'
    marker = f'<marker id="tip" markerWidth="8" markerHeight="8" {tip}</marker>'
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    lines = [svg, marker, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"]
    (PICTURES / f"{name}.svg").write_text("\n".join(lines), encoding="utf-8")


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y + 4:g}" text-anchor="{anchor}">{escape(words)}</text>'


def rectangle(
    x: float, y: float, width: float, height: float, fill: str, line: str = "#555"
) -> str:
    size = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}"'
    return f'<rect {size} fill="{fill}" stroke="{line}"/>'


def arrow(*points: tuple[float, float]) -> str:
    path = " ".join(f"{x:g},{y:g}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="#222" marker-end="url(#tip)"/>'


def column(x: float, boxes: Sequence[tuple[float, str, str]]) -> list[str]:
    """Return boxes by their middles' heights, the lowest first, each with an arrow to the next."""
    shapes = []
    for i, (y, words, fill) in enumerate(boxes):
        frame = rectangle(x - WIDTH / 2, y - HEIGHT / 2, WIDTH, HEIGHT, fill) if fill else ""
        shapes += [frame + text(x, y, words)]
        shapes += [arrow((x, boxes[i - 1][0] - HEIGHT / 2), (x, y + HEIGHT / 2))] if i else []
    return shapes


def architecture() -> None:
    embedding, attention, network = "Embedding + position", "Self-attention", "Feed-forward"
    encoder = [(430, "I bought a car .", ""), (370, embedding, GREEN), (295, attention, ORANGE)]
    encoder += [(235, network, BLUE)]
    decoder = [(430, "<start> Ich kaufte ein", ""), (370, embedding, GREEN)]
    decoder += [(295, "Masked self-attention", ORANGE), (235, "Cross-attention", ORANGE)]
    decoder += [
        (175, network, BLUE),
        (95, "Linear, softmax", GREEN),
        (35, "Ich kaufte ein Auto", ""),
    ]
    stacks = [
        rectangle(75, 203, 220, 124, GREY, "none"),
        rectangle(375, 143, 220, 184, GREY, "none"),
    ]
    names = [text(68, 255, "Encoder", "end"), text(68, 273, "N layers", "end")]
    names += [text(602, 226, "Decoder", "start"), text(602, 244, "N layers", "start")]
    memory = arrow((185, 218), (185, 170), (335, 170), (335, 235), (390, 235))
    names += [memory, text(250, 158, "a vector for each source token")]
    save("architecture", 670, 450, [*stacks, *column(185, encoder), *column(485, decoder), *names])


def layer() -> None:
    boxes = [(385, "x", ""), (310, "Multi-head attention", ORANGE), (245, "Add & Norm", YELLOW)]
    boxes += [
        (160, "Feed-forward", BLUE),
        (95, "Add & Norm", YELLOW),
        (30, "the next layer's x", ""),
    ]
    notes = {310: "mixes the tokens", 160: "works on each token alone"}
    notes |= dict.fromkeys([245, 95], "LayerNorm(x + Sublayer(x))")
    residuals = [arrow((150, y + 110), (25, y + 110), (25, y), (55, y)) for y in (245, 95)]
    labels = [text(258, y, note, "start") for y, note in notes.items()]
    save("layer", 460, 405, [*column(150, boxes), *residuals, *labels])


def masks() -> None:
    tokens = ["Ich", "mag", "Tee", "</s>", "pad", "pad"]
    padding = torch.tensor([token != "pad" for token in tokens]).expand(len(tokens), -1)
    shapes, grids = [], {"Padding mask": padding, "Causal mask": causal_mask(6, 6, padding.device)}
    for left, (title, mask) in zip((70, 400), grids.items(), strict=True):
        shapes += [text(left + 126, 16, f"{title}: a row sees its blue keys")]
        for i, token in enumerate(tokens):
            shapes += [
                text(left + 42 * i + 21, 44, token),
                text(left - 6, 72 + 28 * i, token, "end"),
            ]
            fills = ("#7fb0e0" if seen else GREY for seen in mask[i])
            shapes += [
                rectangle(left + 42 * j, 58 + 28 * i, 42, 28, f, "#fff")
                for j, f in enumerate(fills)
            ]
    save("masks", 665, 238, shapes)


def strip(x: float, y: float, vector: Tensor, scale: float) -> list[str]:
    """Return a vector as cells: red above zero and blue below, the darker the larger."""
    colours = (
        f"rgba({'200,50,40' if v > 0 else '30,90,180'},{min(1, abs(v) / scale):.2f})"
        for v in vector.tolist()
    )
    return [rectangle(x + 14 * i, y - 9, 14, 18, fill, "#ddd") for i, fill in enumerate(colours)]


@torch.no_grad()
def values(word: str = "▁gekauft", finds: str = "▁bought", shown: int = 16) -> None:
    """Draw a head that gives one word over half of its weight, for writing its translation."""
    model, calls = load("en-de"), []
    source, target = model.tokenizer.encode_source(SOURCE), model.tokenizer.encode_target(TARGET)
    for each in model.decoder.layers:
        each.cross_attention.register_forward_pre_hook(lambda *call: calls.append(call))
    model(torch.tensor([source]), torch.tensor([target]))
    tokens = model.tokenizer.source_tokens(source)
    query = model.tokenizer.target_tokens(target).index(word) - 1
    weights = torch.stack([module.weights(*given)[0, :, query] for module, given in calls])
    distances = (weights[..., tokens.index(finds)] - 0.6).abs()  # a sharper one would mix nothing
    number, head = divmod(int(distances.argmin()), weights.size(1))
    module, (_, memory, *_) = calls[number]
    vectors = module.w_v(memory)[0].unflatten(-1, (module.heads, -1))[:, head, :shown]
    row, scale = weights[number, head], float(vectors.abs().quantile(0.95))
    shapes = [text(110, 18, "weight"), text(272, 18, f"value (first {shown} numbers)")]
    shapes += [text(532, 18, "weight × value")]
    for i, (token, weight) in enumerate(zip(tokens, row, strict=True)):
        y = 44 + 24 * i
        shapes += [text(70, y, token.lstrip("▁"), "end"), text(110, y, f"{weight:.2f}")]
        shapes += [text(146, y, "×"), *strip(160, y, vectors[i], scale), text(402, y, "=")]
        shapes += strip(420, y, weight * vectors[i], scale)
    y += 38
    shapes += [
        text(408, y, "The sum is the head's output:", "end"),
        *strip(420, y, row @ vectors, scale),
    ]
    save("values", 660, y + 22, [*shapes, rectangle(420, y - 19, 14 * shown, 1, "#222")])


if __name__ == "__main__":
    architecture()
    layer()
    masks()
    values()
