"""Random edits to sources and targets, in every kind of format, lose nothing and keep the order."""

import io
import json
import random
import re
from pathlib import Path

import pytest
from pretend import archive_of, book_file, parts, slide_file, word_file

from zhuyi.documents.formats import format_named, format_of
from zhuyi.documents.opening import open_document


def each(template, gap=""):
    return lambda units: gap.join(template.format(key=key, text=text) for key, text in units)


def cues(units):
    times = "00:00:{0:02},000 --> 00:00:{0:02},900".format
    return "".join(f"{n + 1}\n{times(n)}\n{text}\n\n" for n, (_, text) in enumerate(units))


def notebook(units):
    cells = [{"cell_type": "code", "source": ["x = 1"]}]
    for i in range(0, len(units), 2):
        lines = "\n\n".join(text for _, text in units[i : i + 2]).splitlines(keepends=True)
        cells.append({"cell_type": "markdown", "source": lines})
    return json.dumps({"cells": cells}, indent=1)


def nested(units):
    return json.dumps({"app": dict(units), "size": 3}, indent=2)


def workbook(units):
    from openpyxl import Workbook

    book = Workbook()
    for number, (_, text) in enumerate(units):
        book.active.append([text, number])
    book.save(content := io.BytesIO())
    return content.getvalue()


SLIDE = '<p:sp><p:nvSpPr><p:cNvPr id="2"/></p:nvSpPr><p:txBody>{}</p:txBody></p:sp>'.format
XLIFF = '<xliff version="1.2"><file original="a"><body>\n{}</body></file></xliff>'.format
FILES = {
    "a.md": lambda units: "# Title\n\n" + each("{text}\n", "\n")(units),
    "list.mdx": lambda units: "<Note>\n\n" + each("- {text}\n")(units) + "\n</Note>\n",
    "table.md": lambda units: "| Name | Use |\n|---|---|\n" + each("| `{key}` | {text} |\n")(units),
    "a.txt": each("{text}\n"),
    "a.html": lambda units: "<body>\n" + each(" <p>{text}</p>\n")(units) + "</body>\n",
    "line.html": lambda units: "<ul>" + each("<li>{text}</li>")(units) + "</ul>",
    "a.srt": cues,
    "a.ipynb": notebook,
    "en.json": nested,
    "en.yml": lambda units: "en:\n" + each("  {key}: {text}\n")(units),
    "strings.xml": lambda units: (
        "<resources>\n" + each(' <string name="{key}">{text}</string>\n')(units) + "</resources>\n"
    ),
    "a.po": each('msgid "{text}"\nmsgstr ""\n', "\n"),
    "a.xlf": lambda u: XLIFF(
        each('<trans-unit id="{key}"><source>{text}</source></trans-unit>\n')(u)
    ),
    "a.docx": lambda units: word_file(each("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")(units)),
    "a.pptx": lambda u: slide_file(SLIDE(each("<a:p><a:r><a:t>{text}</a:t></a:r></a:p>")(u))),
    "a.epub": lambda units: book_file(each("<p>{text}</p>")(units)),
    "a.xlsx": workbook,
}
NOTES = {"a.md": "\n\n{}", "a.txt": "\n{}"}


def word(dice):
    return "".join(dice.choices("abcdefghiklmnoprstuw", k=dice.randint(6, 8)))


def sentence(dice, first=None):
    return " ".join([first or word(dice), *(word(dice) for _ in range(4))]).capitalize() + "."


def replace_in(path, old, new):
    content = path.read_bytes()
    if content.startswith(b"PK"):
        content = archive_of({n: re.sub(old, new, p, count=1) for n, p in parts(content).items()})
        path.write_bytes(content)
    else:
        path.write_bytes(re.sub(old, new, content, count=1))


def text_of(path):
    format = format_named(format_of(path.name))
    units = open_document(path.read_bytes(), format, None if format.fills_gaps else "de").units
    texts = (unit.target if format.fills_gaps else unit.text for unit in units)
    return "\n".join(text if isinstance(text, str) else text.written() for text in texts)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("seed", range(1))
def test_no_text_of_a_persons_is_lost_and_the_order_is_the_sources(site, name, seed):
    dice, target = random.Random(f"{name}{seed}"), Path("de", name)

    def new_unit():  # its key is its first word, too
        key = word(dice)
        return key, " ".join([sentence(dice, key), *([sentence(dice)] * dice.randint(0, 1))])

    units, marks = [new_unit() for _ in range(5)], {}
    for _ in range(6):
        site[f"en/{name}"] = FILES[name](units)
        report, text = json.dumps(site.sync()), text_of(target)
        assert site.run("--check") == 0
        for mark, (key, source) in [*marks.items()]:
            if mark not in text:
                assert source and dict(units).get(key) != source and mark in report
                del marks[mark]
        places = [text.find(key.upper()) for key, _ in units]
        assert places[0] > -1 and places == sorted(places)
        assert not {*re.findall("[A-Z]{6,8}", text)} - {*re.findall(r"\w+", str(units).upper())}

        for key, source in dice.sample(units, 2):
            mark, is_note = f"mine{word(dice)}", name in NOTES and dice.random() < 0.3
            found = f"({key.upper()}{'.*' * is_note})".encode()
            replace_in(
                target, found, rf"\1{NOTES[name] if is_note else ' {}'}".format(mark).encode()
            )
            marks[mark] = key, None if is_note else source
        if dice.random() < 0.7:
            site.sync()
        for _ in range(dice.randint(1, 3)):
            i, roll = dice.randrange(len(units)), dice.random()
            key, source = units[i]
            if roll < 0.3:
                units.insert(dice.randint(0, len(units)), new_unit())
            elif roll < 0.5 and len(units) > 3:
                del units[i]
            elif roll < 0.75:
                units.insert(dice.randrange(len(units)), units.pop(i))
            elif Path("zhuyi.lock").read_text().count(mark):  # else both edits would be kept
                units[i] = key, f"{source.partition('.')[0]}. {sentence(dice)}"
