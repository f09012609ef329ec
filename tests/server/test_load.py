"""Sharing the batch, and what happens when there is too much."""

import asyncio
import socket
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event, get_ident
from unittest.mock import Mock
from urllib.parse import urlencode

import httpx
import pytest
from support import SOURCES, random_model

from zhuyi.engines.loading import load_model
from zhuyi.engines.native_search import NativeSearch
from zhuyi.errors import NotFiniteError, ZhuyiError
from zhuyi.server import schemas
from zhuyi.server.app import create_app
from zhuyi.server.models import Leg, ServedModel, ServedModels

PAIR = {"source": "en", "target": "zh"}


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    """A model that never ends a sentence, so that each takes a while."""
    return random_model(tmp_path_factory.mktemp("slow"), {"▁the": 50}, d_model=256, d_ff=4096)


def client(served, abandoned):
    """A function that gives the last of its lines' translations."""
    return lambda *lines: [*Leg(served, "en", "zh").pipeline(abandoned).stream(lines)][-1].text


def metric(url, name):
    lines = httpx.get(f"{url}/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


def wait_for_queue(url, length):
    deadline = time.monotonic() + 60
    while metric(url, "zhuyi_queue") != length:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_requests_share_a_batch_and_get_their_own_text(trained, translator, monkeypatch):
    served, sizes, step = ServedModel(load_model(trained)), [], NativeSearch.step
    expected = translator.translate(SOURCES)
    monkeypatch.setattr(NativeSearch, "step", lambda s: sizes.append(s.native.sentences) or step(s))
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(client(served, Event()), SOURCES)) == expected
    assert max(sizes) > 4


def test_many_sentences_are_shared_between_two_searches(trained, translator, monkeypatch):
    served, searches, step = ServedModel(load_model(trained, threads=2)), set(), NativeSearch.step
    expected = translator.translate(SOURCES)
    monkeypatch.setattr(NativeSearch, "step", lambda s: searches.add(get_ident()) or step(s))
    pipeline = Leg(served, "en", "zh").pipeline(Event())
    assert [found.text for found in pipeline.stream(SOURCES)] == expected and len(searches) > 1
    searches.clear()
    assert [found.text for found in pipeline.stream(SOURCES[:4])] == expected[:4]
    assert len(searches) == 1


def test_a_short_request_passes_a_long_one_which_can_be_abandoned(trained, monkeypatch):
    served, gone, begun, admitted = (
        ServedModel(load_model(trained, batch_size=4)),
        Event(),
        Event(),
        [],
    )
    admit = NativeSearch.admit

    def counting(search, requests):
        admitted.extend(requests)
        begun.set()
        admit(search, requests)

    monkeypatch.setattr(NativeSearch, "admit", counting)
    with ThreadPoolExecutor(1) as thread:
        long = thread.submit(client(served, gone), *SOURCES * 40)
        begun.wait()
        assert client(served, Event())(SOURCES[0])
        gone.set()
        with pytest.raises(CancelledError):
            long.result()
    assert len(admitted) < 1000


def test_a_failure_in_the_engine_ends_only_the_requests_in_it(trained, translator, monkeypatch):
    shared = client(ServedModel(load_model(trained)), Event())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(NativeSearch, "step", lambda _: 1 / 0)
        shared(*SOURCES)
    assert shared(SOURCES[0]) == translator.translate(SOURCES[0])


def test_a_full_queue_refuses_until_its_client_leaves(serving, slow):
    with serving(slow, "--max-queue", "1", "--batch-size", "1") as server:
        body = urlencode(PAIR | {"q": "The cup.\n" * 11_000})
        with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as client:
            head = f"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n"
            client.sendall((head + body).encode())
            wait_for_queue(server.url, 1)
            refused = httpx.post(f"{server.url}/translate", json=PAIR | {"q": "Hello."})
            assert refused.status_code == 429 and "full" in refused.json()["error"]
            assert httpx.get(f"{server.url}/health").status_code == 200
        wait_for_queue(server.url, 0)
        assert metric(server.url, 'zhuyi_requests_total{route="/translate",status="499"}') == 1


def test_a_body_that_stalls_gives_up_its_place(trained, translator, monkeypatch):
    async def stalling():
        yield b"q=The"
        await asyncio.Event().wait()

    async def ask():
        app = create_app(ServedModels([load_model(trained)]), schemas.Limits(max_queue=1), None, [])
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
        async with client, asyncio.timeout(60):
            first = await client.post("/translate", content=stalling())
            return first, await client.post("/translate", json=PAIR | {"q": SOURCES[0]})

    monkeypatch.setattr(schemas, "READING_SECONDS", 0.1)
    stalled, following = asyncio.run(ask())
    assert stalled.status_code == 400 and "did not arrive" in stalled.json()["error"]
    assert following.json()["translatedText"] == translator.translate(SOURCES[0])


@pytest.mark.parametrize(
    ("error", "status"), [(NotFiniteError(), 500), (ZhuyiError(str(NotFiniteError())), 400)]
)
def test_an_errors_type_says_whose_fault_it_is(trained, monkeypatch, error, status):
    monkeypatch.setattr(NativeSearch, "step", Mock(side_effect=error))
    app = create_app(ServedModels([load_model(trained)]), schemas.Limits(), None, [])
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
    answer = asyncio.run(client.post("/translate", json=PAIR | {"q": SOURCES[0]}))
    assert answer.status_code == status and "not finite" in answer.json()["error"]


def test_sigterm_finishes_accepted_requests(serving, slow):
    with serving(slow, "--batch-size", "1") as server, ThreadPoolExecutor(1) as thread:
        asked = {"json": PAIR | {"q": ["The cup."] * 80}, "timeout": 120}
        answer = thread.submit(httpx.post, f"{server.url}/translate", **asked)
        wait_for_queue(server.url, 1)
        server.terminate()
        assert len(answer.result().json()["translatedText"]) == 80
        assert server.wait(60) == 0


def test_memory_is_level_however_many_inspect_at_once(url):
    def inspect(_):
        asked = PAIR | {"q": "I think that my father bought a new car last week, " * 6}
        return client.post(f"{url}/inspect", json=asked).status_code

    with httpx.Client(timeout=120) as client, ThreadPoolExecutor(20) as threads:
        assert {*map(inspect, range(3))} == {200}
        if not (alone := metric(url, "process_resident_memory_bytes")):
            pytest.skip("the process's memory is reported only on Linux")
        assert {*threads.map(inspect, range(20))} == {200}
    assert metric(url, "process_resident_memory_bytes") < alone + 50e6
