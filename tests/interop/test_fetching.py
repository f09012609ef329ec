"""Models by hub name or Transformers folder. The hub here is a server of the test's own."""

import hashlib
import os
import pickle
import subprocess
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import checkpoints
import pytest
from support import ZHUYI, run_main, write_pairs, zhuyi

from zhuyi import Translator, ZhuyiError
from zhuyi.interop import hub as hub_module
from zhuyi.interop.fetching import fetch_model
from zhuyi.interop.importing import import_model

NAME = "someone/opus-mt-en-zh"


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    checkpoints.marian(folder := tmp_path_factory.mktemp("hub") / "checkpoint")
    return folder


@pytest.fixture
def hub(checkpoint, cache, tmp_path, monkeypatch):
    """It lists what it is asked for. `failing` names files; `hold` runs before the weights."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(name := self.path.removeprefix(f"/{NAME}/resolve/main/"))
            known = name in os.listdir(checkpoint)  # noqa: PTH208
            content = (checkpoint / name).read_bytes() if known else b""
            self.send_response(400 if name in server.failing else 200 if known else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            if not known:
                self.send_header("X-Error-Code", "RepoNotFound" if "/" in name else "EntryNotFound")
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD()
            if self.path.endswith("model.safetensors"):
                server.hold()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.failing, server.hold = [], [], lambda: None
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "huggingface"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def start():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*ZHUYI, "translate", NAME], **pipes)


def test_two_first_uses_convert_once_and_later_ones_need_no_network(hub):
    runs = [process.communicate(b"The cup.\n", 60) for process in [start(), start()]]
    messages = b"".join(errors for _, errors in runs)
    assert messages.count(b"Its licence: cc-by-4.0") == messages.count(b"Converted it") == 1
    hub.asked.clear()
    later = zhuyi("translate", NAME, stdin=b"The cup.\n")
    assert later.stdout.strip() and runs[0][0] == runs[1][0] == later.stdout
    assert not hub.asked and b"licence" not in later.stderr


def test_a_killed_first_use_leaves_nothing_in_the_way(hub, cache):
    with start() as process:
        hub.hold = process.kill
        assert process.wait(60) != 0
    hub.hold = lambda: None
    [lock] = cache.rglob("*.lock")
    folder = lock.with_suffix("")  # as a kill in the midst of converting leaves it
    (folder / ".zhuyi.partial/files").mkdir(parents=True)
    (folder / "model.safetensors").write_bytes(b"half")
    assert zhuyi("translate", NAME, stdin=b"The cup.\n").stdout.strip()


def test_a_file_that_fails_to_arrive_is_not_taken_for_absent(hub, cache):
    hub.failing = ["tokenizer_config.json"]
    result = zhuyi("translate", NAME)
    assert result.returncode == 1 and b"Cannot fetch tokenizer_config.json" in result.stderr
    assert not [*cache.rglob("config.json")]


def test_only_a_hub_name_uses_the_network(tmp_path, monkeypatch, cache):
    monkeypatch.setattr(hub_module, "download", lambda *_: pytest.fail("it asked the hub"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    for name in (
        "t5-small",
        "models/slip",
        "./a/b",
        "../a",
        "a/b/c",
        "/a/b",
        "~/a",
        tmp_path / "a/b",
    ):
        with pytest.raises(ZhuyiError, match="There is no model at"):
            Translator(name)
    with pytest.raises(ZhuyiError, match=r"Helsinki-NLP/opus-mt-en-fr .* --from en --to fr"):
        Translator("en-fr")


def test_a_transformers_folder_works_in_every_command(checkpoint, tmp_path, cache, capsys):
    pairs = write_pairs(tmp_path / "pairs.tsv", checkpoints.TRAINING_PAIRS[:20])
    before, tuning = sorted(checkpoint.iterdir()), ["--from", "en", "--to", "zh", "--steps", 1]
    for command in (
        ["translate", checkpoint, pairs, "--beam", 1],
        ["score", checkpoint, pairs],
        ["inspect", checkpoint, "The cup.", "-o", tmp_path / "page.html"],
        ["export", checkpoint, "--format", "marian", "--out", tmp_path / "exported"],
        ["train", pairs, *tuning, "--init", checkpoint, "--out", tmp_path / "tuned"],
    ):
        assert run_main(capsys, *command)[0] == 0
    assert sorted(checkpoint.iterdir()) == before and len([*cache.rglob("config.json")]) == 1
    assert pickle.loads(pickle.dumps(Translator(checkpoint))).translate("The cup.")


def test_a_folder_that_changes_is_converted_again(tmp_path, cache):
    checkpoints.marian(source := tmp_path / "checkpoint")
    first = fetch_model(source)
    assert fetch_model(str(source)) == first
    (source / "tokenizer_config.json").write_text('{"source_lang": "bul"}')
    assert Translator(source).source == "bg" and not first.exists()


def test_converting_holds_one_tensor_at_a_time(tmp_path):
    sizes = {"d_model": 192, "encoder_layers": 4, "decoder_layers": 4}
    checkpoints.marian(tmp_path / "checkpoint", **sizes)
    import_model(str(tmp_path / "checkpoint"), tmp_path / "first")  # so that all is imported
    tracemalloc.start()
    import_model(str(tmp_path / "checkpoint"), tmp_path / "model")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "model/model.safetensors").stat().st_size / 4
