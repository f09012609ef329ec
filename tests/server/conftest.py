import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import pytest
from support import ZHUYI, random_model

from zhuyi.store.folder import open_model, save_model


@contextmanager
def _serving(*arguments, preexec_fn=None, **environment):
    command = [*ZHUYI, "serve", "--port", "0", *map(str, arguments)]
    options = {"env": os.environ | environment, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, stderr=subprocess.STDOUT, preexec_fn=preexec_fn, **options
    ) as process:
        try:
            first = process.stdout.readline()
            assert "http://127.0.0.1:" in first, first + process.stdout.read()
            process.url = re.search(r"http://\S+", first)[0]
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serving():
    """Starts a real server process on a free port of this machine."""
    return _serving


@pytest.fixture(scope="session")
def endless(tmp_path_factory):
    """A model from English to Esperanto that never ends a sentence, and so earns warnings."""
    folder = tmp_path_factory.mktemp("endless")
    description, weights = open_model(random_model(folder / "zh", favour={"▁the": 50}))
    renamed = replace(description, task=description.task.directed("en", "eo"))
    save_model(folder / "eo", renamed, {name: weights.read(name) for name in weights.shapes}, "")
    return folder / "eo"


@pytest.fixture(scope="session")
def url(endless):
    """Of a server with the default settings. German and Esperanto are only its targets."""
    with _serving("en-de", "en-zh", "zh-en", endless) as server:
        yield server.url


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """A team's own server: with a key, a glossary, a memory, and small limits."""
    folder = tmp_path_factory.mktemp("team")
    (folder / "terms.csv").write_text("en,zh\ntennis,墙球\napp,应用软件\n", encoding="utf-8")
    (folder / "nameless.tsv").write_text("tennis\tWandball\n", encoding="utf-8")
    (folder / "memory.csv").write_text("en,zh\nMind the gap.,小心站台空隙。\n", encoding="utf-8")
    flags = ["--glossary", folder / "terms.csv", "--glossary", folder / "nameless.tsv"]
    flags += ["--memory", folder / "memory.csv", "--cors", "https://example.org"]
    flags += ["--max-characters", 200, "--max-file-bytes", 5000]
    with _serving("en-de", "en-zh", "zh-en", *flags, ZHUYI_API_KEY="sesame") as server:
        yield server.url
