import asyncio
from urllib.parse import unquote

import httpx
import pytest
from pretend import book_file, parts, sheet_file, slide_file

from zhuyi import Translator
from zhuyi.engines.loading import load_model
from zhuyi.server import downloads
from zhuyi.server.app import create_app
from zhuyi.server.models import ServedModels
from zhuyi.server.schemas import Limits

PAIR = {"source": "en", "target": "zh"}
FILES = {
    "notes.txt": "\ufeffGood night.\r\n\r\nThank you.\r\n",
    "第 1 集.SRT": "1\n00:00:01,000 --> 00:00:02,000\n<i>Good night.</i>\n",
    "app.po": 'msgid "Open %s"\nmsgstr ""\n',
    "en.yml": "en:\n  night: Good night.\n",
    "strings.xml": '<resources><string name="a">Good night.</string></resources>',
    "guide.mdx": '## Good night\n\n<Tip title="Thank you">\n    I love {sport}.\n</Tip>\n',
    "book.ipynb": '{"cells": [{"cell_type": "markdown", "source": ["Good night."]}]}',
    "index.html": "<title>Good night.</title><p>I love <b>tennis</b>.",
}


def upload(url, name, content, **fields):
    files = {"file": (name, content)}
    return httpx.post(f"{url}/translate_file", data=PAIR | fields, files=files, timeout=60)


@pytest.mark.parametrize("name", list(FILES)[1:])
def test_a_file_comes_back_as_the_command_writes_it(url, name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name].encode())
    Translator("en-zh").translate_file(tmp_path / name, tmp_path / "out")
    link = upload(url, name, FILES[name].encode()).json()["translatedFileUrl"]
    download = httpx.get(link)
    assert download.content == (tmp_path / "out").read_bytes()
    disposition = unquote(download.headers["content-disposition"])
    assert disposition.startswith("attachment") and disposition.endswith(name.replace(".", ".zh."))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pptx", slide_file("<a:p><a:r><a:t>Good night.</a:t></a:r></a:p>")),
        ("a.xlsx", sheet_file('<row><c t="str"><v>Good night.</v></c></row>')),
        ("a.epub", book_file("<p>Good night.</p>")),
    ],
    ids=["pptx", "xlsx", "epub"],
)
def test_slides_sheets_and_books_are_taken(url, name, content):
    download = httpx.get(upload(url, name, content).json()["translatedFileUrl"])
    text = b"".join(parts(download.content).values()).decode()
    assert Translator("en-zh").translate("Good night.") in text and "Good" not in text


def test_a_text_file_is_detected_and_keeps_its_line_ends(url):
    answer = upload(url, "C:\\me\\notes.txt", FILES["notes.txt"].encode(), source="auto").json()
    expected = Translator("en-zh").translate(FILES["notes.txt"][1:])
    assert httpx.get(answer["translatedFileUrl"]).content.decode() == "\ufeff" + expected
    assert answer["translatedFileUrl"].endswith("/notes.zh.txt")
    assert answer["detectedLanguage"]["language"] == "en"


def test_a_catalog_keeps_its_accelerator_and_placeholder_through_english(url):
    catalog = '#, c-format\nmsgid "打开 %s 文件(&O)"\nmsgstr ""\n'.encode()
    link = upload(url, "app.po", catalog, source="zh", target="de").json()["translatedFileUrl"]
    translation = httpx.get(link).text.rpartition("msgstr")[2]
    assert (translation.count("%s"), translation.count("&")) == (1, 1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF", "none of these kinds of file: .txt"),
        ("a.txt", "你好".encode("gbk"), "line 1: not utf-8 text. Save it as UTF-8."),
        ("a.txt", b" " * 5001, "over 5,000 bytes"),
        ("a.txt", b"a" * 2001, "over 2,000 characters"),
        ("a.txt", "我们明天在这里见面。".encode(), "already"),
    ],
    ids=["kind", "encoding", "bytes", "characters", "language"],
)
def test_a_file_that_cannot_be_translated_is_refused_with_the_cause(team, name, content, message):
    response = upload(team, name, content, api_key="sesame", source="auto")
    assert response.status_code == 400 and message in response.json()["error"]


def test_the_settings_say_what_is_taken(url, team):
    open_, keyed = (httpx.get(f"{site}/frontend/settings").json() for site in (url, team))
    assert (open_["keyRequired"], keyed["keyRequired"], keyed["charLimit"]) == (False, True, 200)
    assert {".txt", ".srt", ".po", ".html"} <= {*open_["supportedFilesFormat"]}
    assert open_["language"]["target"] == {"code": "de", "name": "German"}
    assert upload(team, "a.txt", b"Hello.").status_code == 403


def test_a_link_is_new_each_time_and_its_file_is_deleted_in_time(trained, monkeypatch):
    async def main():
        app = create_app(ServedModels([load_model(trained)]), Limits(), None, [])
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
        asked = {"url": "/translate_file", "data": PAIR, "files": {"file": ("a.txt", b"The cup.")}}
        first = (await client.post(**asked)).json()["translatedFileUrl"]
        fetched, while_full = await client.get(first), await client.post(**asked)
        await asyncio.sleep(downloads.KEPT_SECONDS)
        gone, second = await client.get(first), await client.post(**asked)
        assert [r.status_code for r in (fetched, while_full, gone, second)] == [200, 429, 404, 200]
        tokens = {link.split("/")[-2] for link in (first, second.json()["translatedFileUrl"])}
        assert [len(token) for token in tokens] == [32, 32]

    monkeypatch.setattr(downloads, "KEPT_SECONDS", 0.5)
    monkeypatch.setattr(downloads, "MAX_HELD", 1)
    asyncio.run(main())
