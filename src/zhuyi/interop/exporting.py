"""zhuyi export: a model folder becomes another toolkit's."""

from pathlib import Path

from zhuyi.base.files import new_folder, require_empty
from zhuyi.interop import ctranslate2, marian
from zhuyi.interop.fetching import fetch_model
from zhuyi.store.cards import quoted_card
from zhuyi.store.description import Description
from zhuyi.store.folder import CARD, open_model


def export_model(
    model: str | Path, format: str, out: Path, quantization: str | None = None
) -> None:
    require_empty(out)
    description, weights = open_model(model := fetch_model(model))
    tokenizer = description.tokenizer
    files = {
        "source.spm": tokenizer.files[tokenizer.config.source_model],
        "target.spm": tokenizer.files[tokenizer.config.target_model],
        CARD: (_usage(description, format) + quoted_card(model, "Exported from")).encode(),
    }
    if format == "marian":
        files |= marian.files(description, weights)
    with new_folder(out) as folder:
        if format == "ctranslate2":
            ctranslate2.write(description, weights, folder, quantization)
        for name, content in files.items():
            (folder / name).write_bytes(content)


def _usage(description: Description, format: str) -> str:
    task, piece = description.task, description.tokenizer.source.piece
    text = f"# {task.source} to {task.target}\n\n"
    text += "Exported from Zhuyi. Give it one sentence at a time, in Unicode's NFC form.\n"
    if format == "ctranslate2":
        text += "Encode with `source.spm` and decode with `target.spm`. "
        text += "It adds the end token itself.\n"
    else:
        text += "Load it with `MarianMTModel` and `MarianTokenizer`.\n"
    if task.knows_stand_ins:
        text += (
            "\nIt learned with stand-ins. Write `X1`, `X2` for code and placeholders, and `B1` and "
            "`E1` around the text of a link or of emphasis. Put them back afterwards.\n"
        )
    if task.tagged_output:
        text += (
            "\nPut the piece for the source's language before the source. Give the target's as "
            "`target_prefix`, and drop it from the output.\n\n"
        )
    elif any(task.targets.values()):
        text += "\nPut the pieces for the target language before the source:\n\n"
    if any(task.targets.values()):
        text += "".join(
            f"- {code}: `{' '.join(map(piece, ids))}`\n" for code, ids in task.targets.items()
        )
    return text
