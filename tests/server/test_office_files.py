"""Real files of every binary format go through the page and through both APIs."""

import io
from pathlib import Path
from zipfile import ZipFile

import deepl
import httpx
import pytest
from lxml import etree

from zhuyi import Translator
from zhuyi.documents.formats import FORMATS
from zhuyi.languages import HAN

SAMPLES = {"pptx": "sld-notes.pptx"}  # of other formats, the first


@pytest.mark.parametrize("kind", [name for name, format in FORMATS.items() if format.binary])
def test_each_way_gives_the_commands_file(kind, data, url, page, tmp_path):
    sample = min((data / "formats" / kind).glob(SAMPLES.get(kind, f"*.{kind}")))
    sample = shortened(sample, tmp_path / sample.name)
    Translator("en-zh").translate_file(sample, tmp_path / "expected")
    expected = (tmp_path / "expected").read_bytes()
    with ZipFile(io.BytesIO(expected)) as archive:
        parts = [archive.read(name) for name in archive.namelist() if name.endswith("ml")]
    assert any([HAN.search("".join(etree.fromstring(part).itertext())) for part in parts])  # noqa: C419

    fields, files = {"source": "en", "target": "zh"}, {"file": (sample.name, sample.read_bytes())}
    answer = httpx.post(f"{url}/translate_file", data=fields, files=files, timeout=120).json()
    assert httpx.get(answer["translatedFileUrl"]).content == expected

    client, output = deepl.Translator("any", server_url=url), tmp_path / f"deepl.{kind}"
    client.translate_document_from_filepath(sample, output, source_lang="EN", target_lang="zh")
    assert output.read_bytes() == expected

    page.goto(url)
    page.select_option("#source", "en")
    page.select_option("#target", "zh")
    page.set_input_files("#file", sample)
    with page.expect_download(timeout=120_000) as download:
        page.click("#download", timeout=120_000)
    assert Path(download.value.path()).read_bytes() == expected


def shortened(sample, copy):
    """Return a copy in which each of a book's pages keeps only its first paragraphs."""
    with ZipFile(sample) as old, ZipFile(copy, "w") as new:
        for info in old.infolist():
            content = old.read(info)
            if info.filename.endswith(".xhtml"):
                root = etree.fromstring(content)
                for element in [*root.iter("{*}p", "{*}li", "{*}div", "{*}section")][12:]:
                    element.getparent().remove(element)
                content = etree.tostring(root)
            new.writestr(info, content)
    return copy
