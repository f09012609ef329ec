"""Train the starter models, and put them in the package with 8-bit weights and their cards.

The same command resumes a stopped run.
"""

import shutil
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from starter_corpus import Text, finishing, mixed, news, pairs_of
from starter_graft import graft

from zhuyi import Translator, train
from zhuyi.base.files import write_whole
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.evaluation import corpus_scores, prose_bleu
from zhuyi.store.folder import (
    CARD,
    CONFIG,
    STARTERS_FOLDER,
    open_model,
    read_description,
    save_model,
)
from zhuyi.store.weights import in_int8
from zhuyi.training.folder import RECIPE


class Plan(NamedTuple):
    epochs: float
    batch_tokens: int
    parent: str = ""  # the shipped starter that it begins from, which saves much of the training
    finished: bool = False  # by a pass over `finishing`


PLANS = {
    "en-zh": Plan(2.5, 2944),
    "zh-en": Plan(2.5, 3136, "en-zh"),
    "en-de": Plan(1.75, 2944, "en-zh", finished=True),
    "de-en": Plan(1.75, 2752, "en-de"),
}
SETTINGS = {"sampled_share": 0.92, "save_every_steps": 200}
# With this, `auto` chooses 4+3 layers of width 192, and four starters fit in 36 MB.
FROM_NOTHING = {"vocab_size": 20_000}
FROM_A_PARENT = {"learning_rate": 0.004, "keep_share": 0.0}
# With none of the first weights kept, it loses 3 BLEU.
FINISHING = {"learning_rate": 0.001, "batch_tokens": 1152, "keep_share": 0.5}

TEXT = """# {name}

A starter model of Zhuyi, for software, manuals, interface strings and everyday sentences. On other
text, such as news, it is poor. `zhuyi train --init {name}` adapts it to a field of your own.

| Test text, at beam 4 in int8 | Lines | Prose BLEU | chrF |
|---|---|---|---|
{scores}

{facts}- The weights were then rounded to 8 bits.
- `python tools/starters.py DATA OUT {name}` makes it again.

The model is under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/). Keep this credit when
you pass it on. It learned from:

- the manuals of .NET, ASP.NET Core, Dynamics 365 and the Azure Architecture Center, by Microsoft
  and contributors, under CC BY 4.0, some of which the publisher translated by machine;
- JupyterLab's language packs, by Project Jupyter's contributors, under BSD-3-Clause;
- sentences by the contributors of Tatoeba (https://tatoeba.org), as selected by
  https://www.manythings.org/anki, under {tatoeba};
- the translation memory of TICO-19, under CC0.
"""
TATOEBA = {"de": "CC BY 2.0 and CC BY 2.0 FR", "zh": "CC BY 2.0 FR"}


class Starter:
    def __init__(self, name: str, data: Path, out: Path) -> None:
        self.name, self._data, self._trained = name, data, out / name
        self._plan = PLANS[name]
        self._last = out / f"{name}-finished" if self._plan.finished else self._trained
        self._source, self._target = name.split("-")
        self._language = self._target if self._source == "en" else self._source

    def _directed(self, pairs: list[Text]) -> list[Text]:
        return pairs if self._source == "en" else [(other, english) for english, other in pairs]

    def _part(self, corpus: str, part: str) -> list[Text]:
        path = self._data / corpus / f"en-{self._language}.{part}.tsv"
        return self._directed(pairs_of(path, self._language))

    def _written(self, part: str, pairs: Iterable[Text]) -> Path:
        path = self._trained.with_suffix(f".{part}.tsv")
        write_whole(path, "".join(f"{a}\t{b}\n" for a, b in pairs))
        return path

    def train(self, threads: int | None) -> None:
        valid = self._written("valid", self._part("docs", "valid") + self._part("tatoeba", "valid"))
        run = partial(train, source=self._source, target=self._target, valid=valid, threads=threads)
        if not (self._trained / CONFIG).exists():
            corpus, dropped = self._trained.with_suffix(".train.tsv"), Counter[str]()
            if not corpus.exists():
                self._written("train", mixed(self._data, self._source, self._target, dropped))
                print(f"Dropped: {dict(dropped)}")
            init = self._start(corpus)
            settings = SETTINGS | (FROM_A_PARENT if init else FROM_NOTHING)
            settings["batch_tokens"] = self._plan.batch_tokens
            run(corpus, init=init, out=self._trained, epochs=self._plan.epochs, settings=settings)
        if not (self._last / CONFIG).exists():
            corpus = self._written("finishing", finishing(self._data, self._source, self._target))
            run(corpus, init=self._trained, out=self._last, epochs=1, settings=SETTINGS | FINISHING)

    def _start(self, corpus: Path) -> Path | None:
        if not (parent := self._plan.parent):
            return None
        size = read_description(STARTERS_FOLDER / parent).config.vocab_size
        if size < FROM_NOTHING["vocab_size"]:
            raise SystemExit(f"{self.name} begins from {parent}. Make that one first.")
        if self._language in parent.split("-"):
            return STARTERS_FOLDER / parent
        start = self._trained.with_suffix(".start")
        if not (start / CONFIG).exists():
            graft(
                STARTERS_FOLDER / parent, corpus, CorpusOptions(self._source, self._target), start
            )
        return start

    def ship(self) -> None:
        shipped = STARTERS_FOLDER / self.name
        description, stored = open_model(self._last)
        weights = {key: stored.read(key) for key in stored.shapes}
        save_model(shipped, description, in_int8(weights), "")
        shutil.copy(self._trained / RECIPE, shipped)
        card = TEXT.format(
            name=self.name,
            scores="\n".join(self._scores(Translator(shipped))),
            facts="".join(f"{line}\n" for line in self._facts()),
            tatoeba=TATOEBA[self._language],
        )
        (shipped / CARD).write_text(card, encoding="utf-8")
        print(card)

    def _facts(self) -> Iterable[str]:
        """The trainer's own lines on the model, its training and its last validation."""
        first, last = (
            [line for line in (run / CARD).read_text("utf-8").splitlines() if line.startswith("- ")]
            for run in (self._trained, self._last)
        )
        yield from first[:3]
        if self._plan.finished:
            course = last[1].replace("Training", "Then, on people's translations").split(";")[0]
            yield f"{course}; the weights are half way between those before and after"
        yield from last[3:]
        if self._plan.parent:
            yield f"- It began from the weights of `{self._plan.parent}`."

    def _scores(self, translator: Translator) -> Iterable[str]:
        tests = {
            "Other pages of those manuals": self._part("docs", "test"),
            "Everyday sentences, from Tatoeba": self._part("tatoeba", "test"),
        }
        if self._language == "zh":
            tests["A manual that it never saw, Kubernetes"] = self._part("kubernetes", "test")
        origin = "Wikinews, from TICO-19" if self._language == "zh" else "newstest2014"
        tests[f"News ({origin})"] = self._directed(news(self._data, self._language))
        for name, pairs in tests.items():
            sources, references = map(list, zip(*pairs, strict=True))
            outputs = [result.text for result in translator.stream(sources)]
            bleu = prose_bleu(outputs, references, self._target)
            chrf = corpus_scores(outputs, references, self._target).chrf
            yield f"| {name} | {len(pairs):,} | {bleu:.1f} | {chrf:.1f} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds docs/, tatoeba/ and the others")
    parser.add_argument("out", type=Path, help="for the corpora and the runs")
    parser.add_argument("names", nargs="*", default=PLANS)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    arguments.out.mkdir(exist_ok=True)
    for name in arguments.names:
        starter = Starter(name, arguments.data, arguments.out)
        starter.train(arguments.threads)
        starter.ship()


if __name__ == "__main__":
    main()
