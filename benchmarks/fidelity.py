"""Whether a model gives the same results in Zhuyi and elsewhere."""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from harness import engines
from harness.work import Work
from transformers import AutoModelForSeq2SeqLM

from zhuyi import Translator
from zhuyi.interop import marian
from zhuyi.interop.exporting import export_model
from zhuyi.store.folder import open_model
from zhuyi.store.parameters import load_transformer


@torch.no_grad()
def logit_gap(work: Work, name: str) -> float:
    """The largest difference from Transformers, with the references as the decoder's input."""
    description, weights = open_model(work.model)
    ours, tokenizer = load_transformer(description.config, weights.read), description.tokenizer
    theirs, gap = AutoModelForSeq2SeqLM.from_pretrained(name).eval(), 0.0
    for text, reference in zip(work.sources, work.references, strict=True):
        source = torch.tensor([tokenizer.encode_source(work.prefix_text + text)])
        target = torch.tensor([[tokenizer.config.start, *tokenizer.encode_target(reference)]])
        logits = theirs(input_ids=source, decoder_input_ids=target).logits
        gap = max(gap, (ours(source, target) - logits).abs().max().item())
    return gap


def greedy(work: Work, checkpoint: str | None, scratch: Path) -> None:
    translator = Translator(work.model, precision="float32", threads=engines.THREADS)
    ours = list(translator.stream(work.sources, beam=1, split=False))
    peers = {
        "CTranslate2": engines.ctranslate2(
            work.export(scratch, None), work.prefix, 1, 0, 2, 32, "float32"
        )
    }
    if checkpoint is None and not marian.obstacles(work.description.config):
        checkpoint = str(scratch / "marian")
        export_model(work.model, "marian", Path(checkpoint))
    if checkpoint:
        print(f"Largest gap to Transformers' logits: {logit_gap(work.every(3), checkpoint):.1e}")
        peers["Transformers"] = engines.transformers(checkpoint, work.prefix_text, 1, 0)
    for name, peer in peers.items():
        lines = enumerate(zip(ours, peer(work.sources), strict=True), 1)
        differing = [(number, mine, other) for number, (mine, other) in lines if mine.text != other]
        print(f"Float32 greedy output, same as {name}: {len(ours) - len(differing)} of {len(ours)}")
        for number, mine, other in differing:
            print(f"  line {number} {list(mine.warnings)}\n    {mine.text}\n    {other}")


def int8(work: Work, beam: int, scratch: Path) -> None:
    peer = engines.ctranslate2(work.export(scratch), work.prefix, beam, work.alpha, 2, 32)
    runners = {
        "CTranslate2 int8": peer,
        "Zhuyi int8, default settings": engines.zhuyi(work.model, {"beam": beam}),
    }
    if beam > 1:  # greedy search has nothing to prune
        exact = {"beam": beam, "exact": True, "split": False}
        runners["Zhuyi int8, --exact --no-split"] = engines.zhuyi(work.model, exact)
    for name, engine in runners.items():
        print(f"{name}, beam {beam}: BLEU {work.bleu(engine(work.sources)):.2f}", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["greedy", "int8"])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("--checkpoint", help="what an imported model was imported from")
    parser.add_argument("--beam", type=int, default=4, help="for the int8 check")
    arguments = parser.parse_args()
    work = Work.load(arguments.model, arguments.corpus)
    with TemporaryDirectory() as scratch:
        if arguments.check == "greedy":
            greedy(work, arguments.checkpoint, Path(scratch))
        else:
            int8(work, arguments.beam, Path(scratch))


if __name__ == "__main__":
    main()
