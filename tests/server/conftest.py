import os
import re
import subprocess
from contextlib import contextmanager

import pytest
from support import ZHUYI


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
def url():
    """Of a server with the starters and the default settings."""
    with _serving() as server:
        yield server.url
