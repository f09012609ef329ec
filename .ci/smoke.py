"""One use of each dependency, in one process. It writes into the working folder."""

import json
import threading
from importlib import import_module
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import ctranslate2
import openpyxl
import uvicorn
from sentencepiece import SentencePieceProcessor

from zhuyi import Translator
from zhuyi.cli import main
from zhuyi.demo.grammar import generate
from zhuyi.engines.loading import load_model
from zhuyi.server.app import create_app
from zhuyi.server.listening import listen
from zhuyi.server.models import ServedModels
from zhuyi.server.schemas import Limits

SENTENCE, WORD = "I love tennis.", "网球"


def zhuyi(command: str) -> None:
    assert main(command.split()) == 0, command


def train_on_a_spreadsheet_and_a_memory() -> None:
    book, pairs = openpyxl.Workbook(), generate(100)
    for row in ("en", "zh"), *pairs[:80]:
        book.active.append(row)
    book.save("pairs.xlsx")
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="zh"><seg>{}</seg></tuv></tu>'
    units = "".join(unit.format(*pair) for pair in pairs[80:])
    Path("pairs.tmx").write_text(f"<tmx><body>{units}</body></tmx>", encoding="utf-8")
    zhuyi(
        "train pairs.xlsx --valid pairs.tmx --from en --to zh --steps 2 --out model "
        "--set tensorboard=true --set norm_first=false"
    )
    assert any(Path("model/run/tensorboard").iterdir())


def export_and_import() -> None:
    zhuyi("export model --format marian --out marian")
    zhuyi("import marian --out back")
    hub = import_module("huggingface_hub")
    assert hub.hf_hub_download and hub.errors.RemoteEntryNotFoundError
    assert hub.constants.HF_HUB_OFFLINE in (True, False)
    zhuyi("export en-zh --format ctranslate2 --out ct2")
    pieces = SentencePieceProcessor("ct2/source.spm")
    [result] = ctranslate2.Translator("ct2").translate_batch(
        [pieces.encode(SENTENCE, out_type=str)]
    )
    assert WORD in "".join(result.hypotheses[0])


def use_a_teams_words() -> None:
    memory = [("I love tennis very much.", "我很喜欢网球。")]
    assert WORD in Translator("en-zh", memory=memory).translate(SENTENCE)
    translator = Translator("zh-en", glossary={"網球": "lawn tennis"})
    assert "lawn tennis" in translator.translate("我喜歡網球。", source="zh-TW")


def translate_a_catalog() -> None:
    Path("in.po").write_text(f'msgid "Good morning. {SENTENCE}"\nmsgstr ""\n')
    Translator("en-zh").translate_file("in.po", "out.po")
    assert WORD in Path("out.po").read_text(encoding="utf-8")


def translate_markdown() -> None:
    page = Translator("en-zh").translate(
        f"---\ntitle: {SENTENCE}\n---\n[{SENTENCE}]\n\n[{SENTENCE}]: a", format="markdown"
    )
    assert page.count(WORD) == 2, page


def serve() -> None:
    fields = {"q": SENTENCE, "source": "auto", "target": "zh"}
    part = '--x\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    bodies = {
        "application/json": json.dumps(fields),
        "application/x-www-form-urlencoded": "&".join(map("=".join, fields.items())),
        "multipart/form-data; boundary=x": "".join(part.format(*f) for f in fields.items())
        + "--x--",
    }
    app = create_app(ServedModels([load_model("en-zh")]), Limits(), None, [])
    server, listener = (
        uvicorn.Server(uvicorn.Config(app, log_level="error")),
        listen("127.0.0.1", 0),
    )
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    site, client = f"http://127.0.0.1:{listener.getsockname()[1]}", build_opener(ProxyHandler({}))
    for kind, body in bodies.items():
        request = Request(f"{site}/translate", body.encode(), {"Content-Type": kind})
        assert WORD in json.load(client.open(request, timeout=60))["translatedText"], kind
    for path in "/metrics", "/openapi.json":
        assert b"/translate" in client.open(site + path, timeout=60).read(), path


if __name__ == "__main__":
    train_on_a_spreadsheet_and_a_memory()
    export_and_import()
    use_a_teams_words()
    translate_a_catalog()
    translate_markdown()
    serve()
    print("Every dependency works.")
