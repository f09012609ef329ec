import asyncio
import io
from threading import Event

import deepl
import httpx
import pytest

from zhuyi import Translator
from zhuyi.engines.loading import load_model
from zhuyi.interop.fetching import fetch_model
from zhuyi.server import downloads, uploads
from zhuyi.server.app import create_app
from zhuyi.server.models import ServedModels
from zhuyi.server.routes import deepl_documents
from zhuyi.server.schemas import Limits


def translated(url, name, content, key="sesame", **options):
    client, output = deepl.Translator(key, server_url=url), io.BytesIO()
    options = {"target_lang": "ZH"} | options
    status = client.translate_document(content, output, filename=name, **options)
    return output.getvalue(), status


def test_the_deepl_package_translates_a_file(team):
    page = "# Good night\n\nThank `you`.\n"
    content, status = translated(team, "说明.md", page.encode())
    assert content.decode() == Translator("en-zh").translate(page, format="markdown")
    assert status.done and 0 < status.billed_characters < len(page)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.pdf", {}, "none of these kinds"),
        ("a.docx", {}, "a.docx is no whole Word file"),
        ("a.txt", {"output_format": "docx"}, "keeps its format"),
        ("a.txt", {"source_lang": "FR"}, "No model translates"),
        ("a.txt", {"formality": "more"}, "Formality"),
        ("a.txt", {"key": "wrong"}, "DeepL-Auth-Key"),
    ],
)
def test_the_deepl_package_is_told_why_a_file_fails(team, name, options, message):
    with pytest.raises(deepl.DeepLException, match=message):
        translated(team, name, b"Hello.", **options)


def test_a_file_holds_its_place_until_it_is_done_and_is_forgotten_in_time(monkeypatch):
    may_open, open_document = Event(), uploads.open_document

    async def main():
        app = create_app(ServedModels([load_model(folder)]), Limits(max_queue=1), None, [])
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
        upload = {"data": {"target_lang": "ZH"}, "files": {"file": ("a.txt", b"Good night.")}}
        handle = (await client.post("/v2/document", **upload)).json()

        def ask(route="", **fields):
            return client.post(f"/v2/document/{handle['document_id']}{route}", json=handle | fields)

        assert (await ask()).json()["status"] == "translating"
        assert (await ask("/result")).status_code == 503
        assert (await client.post("/v2/document", **upload)).status_code == 429
        may_open.set()
        while (await ask()).json()["status"] == "translating":
            pass
        assert (await ask("/result")).text == Translator(folder).translate("Good night.")
        assert (await ask("/result", document_key="another")).status_code == 404
        assert (await client.get("/v2/usage")).json()["character_count"] == len("Good night.")
        await asyncio.sleep(downloads.KEPT_SECONDS)
        assert (await ask()).status_code == 404

    folder = fetch_model("en-zh")
    monkeypatch.setattr(
        uploads, "open_document", lambda *a: may_open.wait(30) and open_document(*a)
    )
    monkeypatch.setattr(deepl_documents, "PATIENCE", 0.01)
    monkeypatch.setattr(downloads, "KEPT_SECONDS", 1)
    asyncio.run(main())
