"""The public text that the starters learn from and are tested on is read from one folder."""

import re
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from first import released
from lxml import etree

from zhuyi import Translator
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.documents.markdown import read_markdown

Text = tuple[str, str]  # English, and the other language

TICO = "formats/tmx/tico19.en-zh.tmx"
# What `zhuyi align` is given: a project, and its English and translated folders or files.
SITES = {
    "zh": [
        *((name, "en", "zh") for name in ("fastapi", "opentelemetry", "dolphinscheduler")),
        *((name, "en", "zh") for name in ("tldr", "tensorflow")),
        ("tauri", ".", "zh-cn"),
    ],
    "de": [("fastapi", "en", "de"), ("tldr", "en", "de")],
}
APPS = {
    language: [
        ("apps", "excalidraw/en.json", f"excalidraw/{excalidraw}.json"),
        ("apps", "rails/en.yml", f"rails/{rails}.yml"),
        ("apps", "exoplayer/values", f"exoplayer/values-{android}"),
    ]
    for language, excalidraw, rails, android in [
        ("zh", "zh-CN", "zh-CN", "zh-rCN"),
        ("de", "de-DE", "de", "de"),
    ]
}
_REST_CODE = re.compile(r"``([^`]+)``|:[\w:]+:`~?([^`<>]+)`")
_REST_LINK = re.compile(r"(?::[\w:]+:)?`([^`<>]+?) ?<([^`<>]+)>`_*")


def zhuyi(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "zhuyi", *map(str, arguments)], check=True)


@dataclass(frozen=True)
class Data:
    """The corpora of English and `language` in `folder`. Projects are unpacked in `scratch`."""

    folder: Path
    scratch: Path
    language: str

    @property
    def helper(self) -> Path:
        """The model that checks aligned pairs and back-translates. It is never a new one."""
        return released(f"en-{self.language}", self.scratch.parent)

    def pairs(self, path: str | Path) -> list[Text]:
        read = read_pairs(self.folder / path, CorpusOptions("en", self.language))
        return [(pair.source, pair.target) for pair in read if not pair.skip]

    def part(self, corpus: str, part: str) -> list[Text]:
        return self.pairs(f"{corpus}/en-{self.language}.{part}.tsv")

    @staticmethod
    def directed(source: str, pairs: list[Text]) -> list[Text]:
        """Return the pairs with the side in `source` first."""
        return pairs if source == "en" else [(other, english) for english, other in pairs]

    def manual(self, name: str) -> list[Text]:
        return self.pairs(f"docs/en-{self.language}.{name}.tsv.gz")

    def project(self, name: str) -> Path:
        if not (unpacked := self.scratch / name).exists():
            with tarfile.open(self.folder / "projects" / f"{name}.tar.xz") as archive:
                archive.extractall(unpacked, filter="data")
        return unpacked

    def aligned(self, sides: list[tuple[str, str, str]]) -> Iterator[Text]:
        for name, english, other in sides:
            root, languages = self.project(name), ("--from", "en", "--to", self.language)
            out = self.scratch / f"{name}-{other.replace('/', '-')}.tsv"
            if not out.exists():
                options = *languages, "--model", self.helper, "-o", out
                zhuyi("align", root / english, root / other, *options)
            yield from self.pairs(out)

    def django(self) -> Iterator[Text]:
        """Yield the pairs of Django's catalogs, with their reStructuredText as Markdown."""
        for path in sorted(self.project("django").rglob("*.po")):
            for pair in self.pairs(path):
                linked = (_REST_LINK.sub(r"[\1](\2)", side) for side in pair)
                english, other = (_REST_CODE.sub(r"`\1\2`", side) for side in linked)
                yield english, other

    def back_translated(self) -> Iterator[Text]:
        """Yield the English that nobody has translated, with a model's translation of it."""
        paragraphs = list[str]()
        for name, english, other in SITES[self.language]:
            site = self.project(name)
            for path in sorted((site / english).rglob("*.md")):
                if not (site / other / path.relative_to(site / english)).exists():
                    page = read_markdown(path.read_text("utf-8"), path.name, self.language)
                    paragraphs += (unit.source.written() for unit in page.units)
        chosen = [text for text in dict.fromkeys(paragraphs) if 5 <= text.count(" ") < 80]
        for result in Translator(self.helper, threads=1).stream(chosen, beam=1):
            if result.warnings.keys() <= {"low_confidence"}:
                yield result.source, result.text

    def news(self) -> list[Text]:
        """Return news to test on. For Chinese, that is the Wikinews articles of TICO-19."""
        if self.language == "de":
            return self.pairs("wmt14/sample")
        units = etree.parse(self.folder / TICO).xpath("//tu[starts-with(@tuid, 'Wikinews')]")
        return [(unit.findtext("tuv[1]/seg"), unit.findtext("tuv[2]/seg")) for unit in units]

    def tested(self) -> Iterator[str]:
        """Yield every text that a benchmark uses, in any language."""
        patterns = "*/*.valid.tsv", "*/*.test.tsv", "tags/*.tsv"
        files = [path for pattern in patterns for path in self.folder.glob(pattern)]
        for path in [*files, *self.project("drifted").glob("*/truth.tsv")]:
            for line in path.read_text("utf-8").splitlines():
                yield from line.split("\t")[:3]
        for pair in self.news():
            yield from pair
