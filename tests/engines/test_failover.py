from itertools import count
from threading import Event

import pytest
from support import SOURCES, TEST_PAIRS

from zhuyi import Translator, ZhuyiError
from zhuyi.engines import backends
from zhuyi.engines.pytorch import TorchBackend, TorchStepper
from zhuyi.search.requests import SearchOptions, SearchRequest
from zhuyi.search.shared import SharedBatch


@pytest.fixture
def gpu(monkeypatch):
    """Return a function that makes the default device a GPU that fails after some steps."""

    def failing_after(steps):
        load, advance, taken = backends._load, TorchStepper._advance, count()

        def on_pytorch(description, weights, precision, threads, device):
            precision = "float32" if device == "cuda" else precision
            return load(description, weights, precision, threads, "cpu")

        def flaky(*arguments):
            if next(taken) >= steps:
                raise RuntimeError("CUDA out of memory.\nMany more lines")
            return advance(*arguments)

        monkeypatch.setattr(backends, "_worth_a_gpu", lambda *_: True)
        monkeypatch.setattr(backends, "_load", on_pytorch)
        monkeypatch.setattr(TorchStepper, "_advance", flaky)

    return failing_after


@pytest.mark.parametrize("steps", [0, 25])
def test_the_cpu_finishes_a_job_and_one_line_says_why(trained, gpu, caplog, steps):
    expected = Translator(trained).translate(SOURCES[:30])
    gpu(steps)
    translator = Translator(trained, batch_size=4)
    assert translator.engine.startswith("PyTorch")
    caplog.clear()
    assert translator.translate(SOURCES[:30]) == expected
    assert translator.engine.startswith("native")
    said = [message for message in caplog.messages if "GPU" in message]
    assert said == ["the GPU failed, so the CPU takes over: CUDA out of memory."]


def test_the_cpu_finishes_scoring(trained, gpu):
    expected = list(Translator(trained).score(TEST_PAIRS[:5]))
    gpu(2)
    assert list(Translator(trained).score(TEST_PAIRS[:5])) == expected


def test_the_cpu_finishes_aligning_words(trained, gpu, monkeypatch):
    expected = Translator(trained).align(*TEST_PAIRS[0])
    gpu(0)
    monkeypatch.delattr(TorchBackend, "_attention_weights")
    assert Translator(trained).align(*TEST_PAIRS[0]) == expected


def test_the_cpu_answers_the_servers_waiting_requests(trained, gpu):
    model = Translator(trained)._model
    requests = [SearchRequest(model.description.tokenizer.encode_source(SOURCES[0]), 40)]
    expected = list(model.scheduler.search(requests, SearchOptions()))
    gpu(2)
    batch = SharedBatch(Translator(trained)._model.scheduler)
    assert batch.wait_for(requests, SearchOptions(), Event()) == expected


def test_a_gpu_that_cannot_be_opened_is_an_error_only_if_it_was_named(trained, monkeypatch, caplog):
    def no_card(*_):
        raise ZhuyiError("Cannot use the device") from RuntimeError("driver too old")

    monkeypatch.setattr(backends, "_worth_a_gpu", lambda *_: True)
    monkeypatch.setattr("zhuyi.engines.pytorch.find_device", no_card)
    assert Translator(trained).engine.startswith("native")
    assert "driver too old" in caplog.text
    with pytest.raises(ZhuyiError, match="Cannot use the device"):
        Translator(trained, device="cuda")
