"""zhuyi serve on loopback: throughput beside a file's, and overload. Clients share its cores.

With --scripts, BLEU of Chinese in each script, through DeepL's and LibreTranslate's own clients.
"""

import asyncio
import json
import re
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zhuyi import Translator

CLIENTS, OVERLOAD, REQUESTS, INSPECTING = 32, 10, 10_000, 40


class Answer(NamedTuple):
    status: int
    body: Any
    seconds: float


class Client:
    """A bare HTTP client, so that little of the machine goes to asking."""

    def __init__(self, port: int, translator: Translator) -> None:
        self._port, self._idle = (
            port,
            list[tuple[asyncio.StreamReader, asyncio.StreamWriter, float]](),
        )
        self._pair = {"source": translator.source, "target": translator.targets[0]}

    async def ask(self, text: str | None, path: str = "/translate") -> Answer:
        """For a translation, or with None for /health."""
        started = time.perf_counter()
        while self._idle and started - self._idle[-1][2] > 2:  # the server soon closes it
            self._idle.pop()[1].close()
        reader, writer, *_ = (
            self._idle.pop()
            if self._idle
            else await asyncio.open_connection("127.0.0.1", self._port)
        )
        body = "" if text is None else json.dumps(self._pair | {"q": text})
        route = "GET /health" if text is None else f"POST {path}"
        headers = (
            f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        )
        writer.write(f"{route} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        content = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        self._idle.append((reader, writer, time.perf_counter()))
        parsed = json.loads(content) if b"application/json" in head else None
        return Answer(int(head[9:12]), parsed, time.perf_counter() - started)

    async def in_turn(self, lines: list[str]) -> list[Answer]:
        """Each client sends its next sentence when it has the last one's answer."""
        waiting, answers = enumerate(lines), {}

        async def one() -> None:
            for number, line in waiting:
                answers[number] = await self.ask(line)

        await asyncio.gather(*(one() for _ in range(CLIENTS)))
        return [answers[number] for number in range(len(lines))]


@contextmanager
def serving(model: str) -> Iterator[tuple[int, int]]:
    command = [sys.executable, "-m", "zhuyi", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.pid, int(server.stderr.readline().rpartition(":")[2])
        finally:
            server.terminate()


def megabytes(pid: int, kind: str = "VmRSS") -> int:
    return int(re.search(rf"{kind}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def latency(answers: list[Answer]) -> str:
    median, slow = np.percentile([1000 * answer.seconds for answer in answers], [50, 99])
    return f"median {median:,.0f} ms, 99th percentile {slow:,.0f} ms"


async def throughput(
    client: Client, translator: Translator, lines: list[str], rounds: int
) -> tuple[float, list[str]]:
    """Lines a second, and the file's translations."""
    file, served, answers = 0.0, 0.0, []
    for _ in range(rounds):
        started = time.perf_counter()
        expected = [translation.text for translation in translator.stream(lines)]
        middle = time.perf_counter()
        answers += await client.in_turn(lines)
        file, served = file + middle - started, served + time.perf_counter() - middle
    same = sum(
        a.body["translatedText"] == e for a, e in zip(answers, expected * rounds, strict=True)
    )
    print(
        f"{CLIENTS} clients: {len(answers) / served:.1f} lines/s, {file / served:.0%} of a file's "
        f"{len(answers) / file:.1f}; {latency(answers)}; {same} of {len(answers)} the same text"
    )
    return len(answers) / served, expected


async def overload(
    client: Client, pid: int, lines: list[str], expected: list[str], rate: float
) -> None:
    """Requests arrive on a schedule, whether or not earlier ones were answered."""
    started, asked, health, memory = time.perf_counter(), [], [], []
    for number in range(REQUESTS):
        await asyncio.sleep(started + number / rate - time.perf_counter())
        asked.append(asyncio.create_task(client.ask(lines[number % len(lines)])))
        if number % 100 == 0:
            health.append(asyncio.create_task(client.ask(None)))
        if (number + 1) % (REQUESTS // 5) == 0:
            memory.append(megabytes(pid))
    offered = REQUESTS / (time.perf_counter() - started)
    answers, checks = await asyncio.gather(*asked), await asyncio.gather(*health)
    print(f"{REQUESTS:,} requests at {offered:.0f} a second:")
    for status, count in sorted(Counter(answer.status for answer in answers).items()):
        print(f"  {status}: {count:,}, {latency([a for a in answers if a.status == status])}")
    right = sum(a.body.get("translatedText") == e for a, e in zip(answers, cycle(expected)))
    print(f"  {right:,} have the file's text")
    print(f"  /health: {sum(c.status == 200 for c in checks)} of {len(checks)}, {latency(checks)}")
    print(f"  MB after each fifth: {', '.join(map(str, memory))}")


async def inspecting(client: Client, pid: int, lines: list[str]) -> None:
    """The same sentences one after another, and then all at once."""
    lines = lines[:INSPECTING]
    for line in lines:
        await client.ask(line, "/inspect")
    before = megabytes(pid, "VmHWM")
    answers = await asyncio.gather(*(client.ask(line, "/inspect") for line in lines))
    print(
        f"/inspect: a peak of {before} MB with one client, and {megabytes(pid, 'VmHWM')} MB with "
        f"{len(lines)}, of whom {sum(answer.status == 200 for answer in answers)} got a page"
    )


def scripts(model: str, lines: list[str], count: int = 200) -> None:
    """Score evenly taken lines of English, a tab and Simplified Chinese."""
    import deepl
    from libretranslatepy import LibreTranslateAPI
    from opencc import OpenCC
    from sacrebleu import corpus_bleu

    rows = [lines[i * len(lines) // count].split("\t") for i in range(count)]
    ways = {"Simplified": str, "Taiwan": OpenCC("s2twp").convert}
    ways["Hong Kong"] = OpenCC("s2hk").convert
    with serving(model) as (_, port):
        url = f"http://127.0.0.1:{port}"
        theirs, libre = deepl.Translator("any", server_url=url), LibreTranslateAPI(url)
        for script, convert in ways.items():
            texts = [convert(row[1]) for row in rows]
            for source in "zh", None:
                results = theirs.translate_text(texts, source_lang=source, target_lang="EN-US")
                outputs = {
                    "DeepL": [result.text for result in results],
                    "LibreTranslate": [libre.translate(t, source or "auto", "en") for t in texts],
                }
                for client, output in outputs.items():
                    bleu = corpus_bleu(output, [[row[0] for row in rows]]).score
                    print(f"{script:10}  {client:14}  {source or 'auto':4}  {bleu:.1f}")


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("text", type=Path, help="sentences, one a line")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--scripts", action="store_true", help="TEXT has pairs; MODEL is zh-en")
    arguments = parser.parse_args()
    if arguments.scripts:
        return scripts(arguments.model, arguments.text.read_text("utf-8").splitlines())
    lines, translator = arguments.text.read_text("utf-8").splitlines(), Translator(arguments.model)
    with serving(arguments.model) as (pid, port):
        client = Client(port, translator)
        rate, expected = await throughput(client, translator, lines, arguments.rounds)
        await overload(client, pid, lines, expected, OVERLOAD * rate)
        await inspecting(client, pid, lines)


if __name__ == "__main__":
    asyncio.run(main())
