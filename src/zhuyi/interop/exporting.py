"""zhuyi export: a model folder becomes another toolkit's."""

import shutil
from functools import partial
from pathlib import Path

from zhuyi.base.files import config_last, staging
from zhuyi.base.outputs import Outputs
from zhuyi.errors import require
from zhuyi.interop import transformers
from zhuyi.interop.fetching import fetch_model
from zhuyi.store.cards import quoted_card
from zhuyi.store.description import Description
from zhuyi.store.folder import CARD, open_model

# Every file that an export of any format may have.
NAMES = CARD, "config.json", "source.spm", "target.spm", "model.bin", "model.safetensors"
TABLES = "generation_config", "tokenizer_config", "vocab", "target_vocab", "shared_vocabulary"
EXPORTED = [*NAMES, *(f"{n}.json" for n in (*TABLES, "source_vocabulary", "target_vocabulary"))]


def export_model(
    model: str | Path,
    format: str,
    out: Path,
    quantization: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write `model` into `out`, in place of any earlier export. Other files there stay."""
    require(not out.is_file(), f"{out} is a file. Give --out a folder.")
    outputs = Outputs(overwrite)
    outputs.protect(Path(model).glob("*"))
    for name in EXPORTED:
        outputs.check(out / name)
    description, weights = open_model(model := fetch_model(model))
    outputs.protect(model.glob("*"))
    tokenizer = description.tokenizer
    files = {
        "source.spm": tokenizer.files[tokenizer.config.source_model],
        "target.spm": tokenizer.files[tokenizer.config.target_model],
        CARD: (_usage(description, format) + quoted_card(model, "Exported from")).encode(),
    }
    if format == "ctranslate2":
        from zhuyi.interop import ctranslate2  # it needs PyTorch

        write = partial(ctranslate2.write, quantization=quantization)
    else:
        architecture = transformers.choose_architecture(description, format == "marian")
        write = partial(transformers.write, architecture=architecture)
    with staging(out) as folder:
        write(description, weights, folder)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        own = [name for name in EXPORTED if outputs.check(out / name)]
        for path in config_last(folder):
            with path.open("rb") as staged, outputs.open(out / path.name) as file:
                shutil.copyfileobj(staged, file)
        for name in own:
            if not (folder / name).exists():  # an earlier model's vocabulary would still be loaded
                (out / name).unlink()


def _usage(description: Description, format: str) -> str:
    task, piece = description.task, description.tokenizer.source.piece
    text = f"# {task.title}\n\n"
    text += "Exported from Zhuyi. Give it one sentence at a time, in Unicode's NFC form.\n"
    if format == "ctranslate2":
        text += "Encode with `source.spm` and decode with `target.spm`. "
        text += "It adds the end token itself.\n"
    else:
        text += "Load it with `AutoModelForSeq2SeqLM` and `AutoTokenizer`. "
        text += "The tokenizer needs the sentencepiece package.\n"
    if task.knows_stand_ins:
        text += (
            "\nIt learned with stand-ins. Write `X1`, `X2` for code and placeholders, and `B1` and "
            "`E1` around the text of a link or of emphasis. Put them back afterwards.\n"
        )
    if task.tagged_output:
        text += "\nPut the piece for the source's language before the source. Give the target's "
        if format == "ctranslate2":
            text += "as `target_prefix`, and drop it from the output.\n\n"
        else:
            text += "id to `generate` as `forced_bos_token_id`.\n\n"
    elif any(task.targets.values()):
        text += "\nPut what asks for the target language before the source:\n\n"
    for code, ids in task.targets.items() if any(task.targets.values()) else ():
        pieces = [*map(piece, ids)]
        # CTranslate2 takes pieces, and Transformers text.
        tag = " ".join(pieces) if format == "ctranslate2" else "".join(pieces).replace("▁", " ")
        text += f"- {code}: `{tag.strip()}`\n"
    return text
