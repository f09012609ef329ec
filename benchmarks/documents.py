"""What a document costs beside its plain sentences, and how that grows with its size."""

import gc
import io
import logging
import re
import shutil
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from harness.work import machine
from markdown_it import MarkdownIt

from zhuyi import Translator, ZhuyiError
from zhuyi.base.collector import rare_collections
from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.jobs.contents import translate_documents
from zhuyi.text.coded import CodedText
from zhuyi.text.markup import find_codes
from zhuyi.translation.results import Translation

# For each format: what stands around it, and a stretch of ordinary content.
ORDINARY = {
    "markdown": ("{}", "## Set up\n\nRead *the* [guide](a.md)\nand run `make`.\n\n"),
    "table": ("| Step | Command |\n|---|---|\n{}", "| Read *the* guide | Run `make` |\n"),
    "mdx": ("{}", '## Set up\n\n<Tab label="Go">\n    Read <B>the</B> {guide}.\n</Tab>\n\n'),
    "notebook": (
        '{{"cells": [{}{{}}]}}',
        '{"cell_type": "markdown", "source": ["## Set up\\n", "Read *the* $x$."]},\n',
    ),
    "html": ("<body>{}", '<p>Read <b>the</b> <a href="a">guide</a> and run <code>make</code>.\n'),
    "docx": (
        "{}",
        "<w:p><w:r><w:t>Read </w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>it</w:t></w:r></w:p>",
    ),
    "pptx": ("{}", '<a:p><a:r><a:t>Read </a:t></a:r><a:r><a:rPr b="1"/><a:t>it</a:t></a:r></a:p>'),
    "xlsx": (
        "<sheetData>{}</sheetData>",
        '<row><c t="inlineStr"><is><t>Read page №</t></is></c><c><f>LEN(C№)*2</f></c></row>',
    ),
    "epub": ("<body>{}</body>", '<p>Read <b>the</b> <a href="a">guide</a> and run it.</p>\n'),
    "xliff": ("<xliff>{}</xliff>", "<trans-unit><source>Read <g>it</g></source></trans-unit>\n"),
    "json": ('{{{}"z": 1}}', '"key": "Read {name} now.",\n'),
    "yaml": ("en:\n{}", "  key:\n    text: Read %{name} now.\n    other: Read it.\n"),
    "android": ("<resources>{}</resources>", '<string name="a">Read <b>%s</b> now.</string>\n'),
    "srt": ("{}", "1\n00:00:01,000 --> 00:00:02,000\nRead the guide,\nand run it.\n\n"),
    "po": ("{}", 'msgid "Read %s now."\nmsgstr ""\n\n'),
}
NESTING = {"markdown": "> ", "html": "<div>", "docx": "<w:ins>", "xliff": "<g>", "json": '"a": {'}
NESTING |= {"yaml": "- ", "android": "<b>", "pptx": "<p:grpSp>", "xlsx": "<row>", "epub": "<div>"}
NESTING |= {"mdx": "1. ", "notebook": "["}
# For each archive: the part that has the content, and the others.
TYPES = {"[Content_Types].xml": "<Types/>"}
ARCHIVES = {
    "docx": ("word/document.xml", TYPES),
    "pptx": ("ppt/presentation.xml", TYPES),
    "xlsx": (
        "xl/a.xml",
        TYPES
        | {"xl/workbook.xml": '<r><sheet r:id="a"/></r>'}
        | {"xl/_rels/workbook.xml.rels": '<r><Relationship Id="a" Target="a.xml"/></r>'},
    ),
    "epub": (
        "a.xhtml",
        {"META-INF/container.xml": '<r><rootfile full-path="a.opf"/></r>'}
        | {"a.opf": '<r><item href="a.xhtml" media-type="application/xhtml+xml"/></r>'},
    ),
}


def timed(jobs: list[Callable[[], object]], rounds: int) -> list[float]:
    """Medians. The jobs take turns, so that a slow spell of the machine falls on all of them."""
    seconds = [list[float]() for _ in jobs]
    for _ in range(rounds):
        for job, own in zip(jobs, seconds, strict=True):
            gc.collect()  # what the last job left is no cost of this one
            start = time.perf_counter()
            job()
            own.append(time.perf_counter() - start)
    return [*map(median, seconds)]


def plain_sentences(page: str) -> Iterator[str]:
    """What a reader sees of each paragraph, by another parser than ours."""
    body = re.sub(r"(?s)\A---\n.*?\n---\n|\{\{[<%].*?[>%]\}\}", "", page)
    for block in MarkdownIt("commonmark").enable("table").parse(body):
        seen = (t for t in block.children or [] if t.type in ("text", "code_inline", "softbreak"))
        if text := " ".join("".join(token.content or " " for token in seen).split()):
            yield text


def with_model(model: str, pages: list[Path], rounds: int, scratch: Path) -> None:
    translator, texts = Translator(model), [path.read_text(encoding="utf-8") for path in pages]
    lines = [line for text in texts for line in plain_sentences(text)]
    (scratch / "plain.txt").write_text("\n".join(lines), encoding="utf-8")
    (scratch / "docs").mkdir()
    for number, path in enumerate(pages):
        shutil.copy(path, scratch / "docs" / f"{number}.md")
    for step in 1, 10:  # copies of one page would be translated once
        (scratch / f"{10 // step}.md").write_text("\n\n".join(texts[::step]), encoding="utf-8")
    names = "plain.txt", "docs", "1.md", "10.md"
    jobs = [partial(translator.translate_file, scratch / n, scratch / f"out-{n}") for n in names]
    jobs[2]()  # imports
    plain, folder, once, tenfold = timed([*jobs], rounds)
    words = sum(len(line.split()) for line in lines)
    print(f"{model}: {len(pages)} files, {words:,} words")
    print(f"  plain {plain:.2f} s, folder {folder:.2f} s: {plain / folder:.0%} of the speed")
    size = (scratch / "10.md").stat().st_size / (scratch / "1.md").stat().st_size
    print(f"  as one page {tenfold:.2f} s: {tenfold / once:.1f}x the time for {size:.1f}x the text")


def longer(texts: Iterable[str | CodedText]) -> Iterator[Translation]:
    """Stand in for a model. It changes each text unit, so that all of the writing is done."""
    for given in texts:
        text = find_codes(given) if isinstance(given, str) else given
        yield Translation.given(text.written(), text._replace(text=f"{text.text} too"))


def file_of(format: str, content: str) -> bytes:
    text = ORDINARY[format][0].format(content)
    if format not in ARCHIVES:
        return text.encode()
    path, others = ARCHIVES[format]
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, part in {**others, path: f"<w:document>{text}</w:document>"}.items():
            archive.writestr(name, part)
    return packed.getvalue()


def without_model(size: int, rounds: int) -> None:
    def job(format: str, unit: str, size: int) -> Callable[[], object]:
        copies = (unit.replace("№", str(i + 1)) for i in range(size // len(unit)))  # cells differ
        content = file_of(format, "".join(copies))
        kind = format_named("markdown" if format == "table" else format)

        @rare_collections()  # as in the command, and in `Translator`
        def run() -> object:
            return [*translate_documents([open_document(content, kind, "de")], longer)]

        return run

    def refusal(format: str) -> str:
        too_deep, start = job(format, NESTING[format], 10 * size), time.perf_counter()
        try:
            too_deep()
        except ZhuyiError as error:
            assert "nested more than" in str(error), error
            return f"{time.perf_counter() - start:.2f} s"
        return "not refused"

    print(f"| Format | {size:,} bytes | Ten times that | Ratio | Refusing as much nesting |")
    for format, (_, unit) in ORDINARY.items():
        small, large = timed([job(format, unit, size), job(format, unit, 10 * size)], rounds)
        refused = refusal(format) if format in NESTING else ""
        print(f"| {format} | {small:.2f} s | {large:.2f} s | {large / small:.1f} | {refused} |")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder of Markdown files")
    parser.add_argument("models", nargs="*")
    parser.add_argument("--size", type=int, default=100_000, help="bytes, for the readers alone")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print(machine())
    for model in arguments.models:
        with TemporaryDirectory() as scratch:
            pages = sorted(arguments.pages.rglob("*.md"))
            with_model(model, pages, arguments.rounds, Path(scratch))
    without_model(arguments.size, arguments.rounds)


if __name__ == "__main__":
    main()
