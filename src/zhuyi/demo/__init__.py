"""zhuyi demo: the whole of Zhuyi on a made-up corpus, offline."""

from pathlib import Path

from zhuyi.base.files import require_empty
from zhuyi.base.outputs import Outputs
from zhuyi.demo.grammar import generate
from zhuyi.evaluation import corpus_scores
from zhuyi.training.run import train
from zhuyi.translator import Translator

TRAIN, VALID, TEST, SHOWN = 10_000, 200, 300, 4
OPENING = {
    "en-zh": "To change the port, edit `config.yaml` and restart the server. "
    "For more information, see [the guide](setup.md).",
    "zh-en": "如果找不到该键，函数返回 `None`。",
    "en-de": "This option is **not** available on Windows 10.",
    "de-en": "Wo ist der Bahnhof?",
}
# The grammar has few words. With more subwords, whole Chinese phrases would become single tokens.
SETTINGS = {
    "steps": 300,
    "encoder_layers": 2,
    "d_model": 96,
    "batch_tokens": 768,
    "vocab_size": 700,
}


def _write(path: Path, text: str) -> None:
    with Outputs().open(path) as file:
        file.write(text.encode())


def demonstrate(folder: Path, page: Path) -> None:
    require_empty(folder)
    print("Small starter models come with Zhuyi.\n")
    for name, text in OPENING.items():
        print(f"  {name}  {text}\n         {Translator(name).translate(text)}")
    print(
        "\nNow it trains a new one.\n"
        "This corpus is synthetic: a small grammar wrote it, in English and Chinese, which order\n"
        "their words differently. The scores show that training works, not how good a model of\n"
        "real text would be.\n",
        flush=True,
    )
    pairs = generate(TEST + VALID + TRAIN)
    parts = {"test": pairs[:TEST], "valid": pairs[TEST:-TRAIN], "train": pairs[-TRAIN:]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        _write(folder / f"{name}.tsv", "".join(f"{en}\t{zh}\n" for en, zh in part))

    corpus, valid, out = folder / "train.tsv", folder / "valid.tsv", folder / "model"
    translator = Translator(
        train(corpus, source="en", target="zh", out=out, valid=valid, settings=SETTINGS)
    )
    sources, references = zip(*parts["test"], strict=True)
    outputs = translator.translate(sources)
    scores = corpus_scores(outputs, references, "zh")
    right = sum(output == reference for output, reference in zip(outputs, references, strict=True))
    print(
        f"\nOn {TEST} sentences that it never saw: BLEU {scores.bleu:.1f}, chrF {scores.chrf:.1f}, "
        f"{right} exactly right. Engine: {translator.engine}.\n"
    )
    for i in range(SHOWN):
        print(
            f"  English    {sources[i]}\n  Zhuyi      {outputs[i]}\n  Reference  {references[i]}\n"
        )
    _write(page, translator.inspect(sources[0]).html())
    print(f"To see what the model attended to, open {page.absolute().as_uri()}\n")
    print(
        "With your own files, corpus.en and corpus.zh, one sentence a line:\n\n"
        "  zhuyi train corpus --from en --to zh --minutes 10 --out model\n"
        '  echo "Your sentence." | zhuyi translate model'
    )
