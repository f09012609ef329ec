"""A starter's card gives its scores, its training, and the credit for all that it learned from."""

from collections.abc import Iterator
from pathlib import Path

from sources import Data

from zhuyi import Translator
from zhuyi.evaluation import corpus_scores, prose_bleu
from zhuyi.store.folder import CARD

TEXT = """# {name}

A starter model of Zhuyi, for software, manuals, interface strings and everyday sentences. On other
text, such as news, it is poor. `zhuyi train --init {name}` adapts it to a field of your own.

| Test text, at beam 4 in int8 | Lines | Prose BLEU | chrF |
|---|---|---|---|
{scores}

{facts}
- It began from an earlier starter, which had learned from a part of the same text.
- The weights were then rounded to 8 bits.
- `replay.tsv.xz` holds pairs that the starters wrote, which fine-tuning mixes in.
- `python tools/starters DATA OUT {name}` makes it again.

The model is under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/). Keep this credit when
you pass it on. It learned from:

{credits}
"""
CREDITS = [
    "the manuals of .NET, ASP.NET Core, Dynamics 365 and the Azure Architecture Center, and manuals"
    " on devices, support, compliance, mixed reality, quantum computing and PowerShell, by"
    " Microsoft and contributors, under CC BY 4.0, some of them translated by machine",
    "JupyterLab's language packs, by Project Jupyter's contributors, under BSD-3-Clause",
    "sentences by the contributors of Tatoeba (https://tatoeba.org), as selected by"
    " https://www.manythings.org/anki, under CC BY 2.0 and CC BY 2.0 FR",
    "the translation memory of TICO-19, under CC0",
    "FastAPI's manual, by its contributors, under MIT",
    "tldr-pages, by its contributors, under CC BY 4.0",
    "the locale files of Excalidraw and of rails-i18n, under MIT, and of ExoPlayer, under"
    " Apache-2.0, each by its contributors",
    "names of dates, units and places from Unicode's CLDR, under the Unicode License v3",
]
CHINESE_CREDITS = [
    "OpenTelemetry's site, by its contributors, under CC BY 4.0",
    "the manuals of Apache DolphinScheduler and of TensorFlow, by their contributors, under"
    " Apache-2.0",
    "Tauri's manual, by its contributors, under MIT",
    "Django's manual, by its authors and translators, under BSD-3-Clause",
    "the manuals of Angular, under MIT, and of Dart, under CC BY 4.0, by their authors and their"
    " Chinese translators",
]


def card(name: str, data: Data, run: Path, shipped: Path) -> str:
    lines = (run / CARD).read_text("utf-8").splitlines()
    credits = CREDITS + CHINESE_CREDITS * (data.language == "zh")
    return TEXT.format(
        name=name,
        scores="\n".join(_scores(data, Translator(shipped))),
        facts="\n".join(line for line in lines if line.startswith("- ")),
        credits=";\n".join(f"- {credit}" for credit in credits) + ".",
    )


def _scores(data: Data, translator: Translator) -> Iterator[str]:
    tests = {
        "Other pages of Microsoft's manuals": data.part("docs", "test"),
        "Everyday sentences, from Tatoeba": data.part("tatoeba", "test"),
    }
    if data.language == "zh":
        tests["A manual that it never saw, Kubernetes"] = data.part("kubernetes", "test")
    origin = "Wikinews, from TICO-19" if data.language == "zh" else "newstest2014"
    tests[f"News ({origin})"] = data.news()
    for name, pairs in tests.items():
        sources, references = map(list, zip(*data.directed(translator.source, pairs), strict=True))
        outputs, [target] = [r.text for r in translator.stream(sources)], translator.targets
        bleu = prose_bleu(outputs, references, target)
        chrf = corpus_scores(outputs, references, target).chrf
        yield f"| {name} | {len(pairs):,} | {bleu:.1f} | {chrf:.1f} |"
