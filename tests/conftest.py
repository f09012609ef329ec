import importlib.util
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# `make sanitize` names another build of the extension here.
if other_build := os.environ.get("ZHUYI_TEST_EXTENSION"):
    import zhuyi

    spec = importlib.util.spec_from_file_location("zhuyi._native", other_build)
    sys.modules[spec.name] = zhuyi._native = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(zhuyi._native)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache folder, but for what the hub has already sent."""
    with pytest.MonkeyPatch.context() as patch:
        usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(usual / "huggingface")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The user's cache folder, new and empty."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "zhuyi"


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A small English-Chinese model that has learned the demo's grammar. Do not change it."""
    from support import TRAINING_PAIRS, write_pairs

    from zhuyi import train

    folder = tmp_path_factory.mktemp("trained")
    corpus = write_pairs(folder / "train.tsv", TRAINING_PAIRS)
    shape = {"d_model": 64, "encoder_layers": 2, "decoder_layers": 2, "vocab_size": 700}
    return train(
        corpus,
        source="en",
        target="zh",
        out=folder / "model",
        steps=300,
        settings=shape | {"batch_tokens": 640, "learning_rate": 0.008},
    )


@pytest.fixture(scope="session")
def translator(trained):
    from zhuyi import Translator

    return Translator(trained)


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    """The published t5-small, imported."""
    from zhuyi import ZhuyiError
    from zhuyi.interop.importing import import_model

    folder = tmp_path_factory.mktemp("published") / "t5"
    try:
        import_model("google-t5/t5-small", folder)
    except ZhuyiError as error:
        if "Cannot fetch" not in str(error):
            raise
        pytest.skip("the Hugging Face hub cannot be reached")
    return folder


@pytest.fixture
def data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora are not beside the checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="module")  # while it lives, its event loop rules out asyncio.run
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page that fails the test on any console error that is not among its `expected_errors`.

    `page.requests` lists what it fetched.
    """
    page, errors = browser.new_page(), []
    page.requests, page.expected_errors = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    yield page
    page.close()
    assert not [e for e in errors if not str(e).startswith(tuple(page.expected_errors))]


@pytest.fixture(params=[(1280, 800), (375, 553)], ids=["desktop", "phone"])
def sized_page(page, request):
    page.set_viewport_size(dict(zip(("width", "height"), request.param, strict=True)))
    return page
