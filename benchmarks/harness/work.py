"""A model with its test text, and timing engines on it."""

import platform
import re
import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from harness import engines
from harness.engines import Engine
from zhuyi import _native
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.evaluation import corpus_scores
from zhuyi.interop.exporting import export_model
from zhuyi.store.description import Description
from zhuyi.store.folder import find_model, read_description
from zhuyi.text.markup import find_codes


@dataclass(frozen=True)
class Work:
    model: Path
    description: Description
    sources: list[str]
    references: list[str]

    @classmethod
    def load(cls, model: str | Path, corpus: str) -> "Work":
        description = read_description(model := find_model(model))
        pairs = list(
            read_pairs(corpus, CorpusOptions(description.task.source, description.task.target))
        )
        return cls(model, description, [p.source for p in pairs], [p.target for p in pairs])

    def every(self, n: int) -> "Work":
        return replace(self, sources=self.sources[::n], references=self.references[::n])

    def without_markup(self) -> "Work":
        pairs = zip(self.sources, self.references, strict=True)
        sources, references = zip(*(p for p in pairs if not find_codes(p[0]).codes), strict=True)
        return replace(self, sources=[*sources], references=[*references])

    def bleu(self, outputs: list[str]) -> float:
        return corpus_scores(outputs, self.references, self.description.task.target).bleu

    def tokens(self, outputs: list[str]) -> int:
        return sum(len(self.description.tokenizer.encode_target(line)) for line in outputs)

    @property
    def prefix(self) -> list[str]:
        task = self.description.task
        return [self.description.tokenizer.source.piece(i) for i in task.prefix(task.target)]

    @property
    def prefix_text(self) -> str:
        text = "".join(self.prefix).replace("▁", " ").strip()
        return f"{text} " if text else ""

    @property
    def alpha(self) -> float:
        return engines.like_penalty(self.tokens(self.references) / len(self.references))

    def export(self, scratch: Path, quantization: str | None = "int8") -> Path:
        out = scratch / f"{self.model.resolve().name}-{quantization}"
        if not out.exists():
            export_model(self.model, "ctranslate2", out, quantization)
        return out


@dataclass(frozen=True)
class Timing:
    seconds: list[float]
    outputs: list[str]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def race(runners: Mapping[str, Engine], lines: list[str], rounds: int) -> dict[str, Timing]:
    """The engines take turns, so that a slow spell of the machine falls on all of them."""
    seconds: dict[str, list[float]] = {name: [] for name in runners}
    outputs = {}
    for engine in runners.values():
        engine(lines[:2])
    for _ in range(rounds):
        for name, engine in runners.items():
            start = time.perf_counter()
            outputs[name] = engine(lines)
            seconds[name].append(time.perf_counter() - start)
    return {name: Timing(seconds[name], outputs[name]) for name in runners}


def gflops() -> float:
    """Of a float32 matrix product on all threads: the median over a few seconds."""
    import torch

    torch.set_num_threads(engines.THREADS)
    matrix, seconds = torch.randn(1024, 1024), list[float]()
    while sum(seconds) < 5:
        start = time.perf_counter()
        matrix @ matrix
        seconds.append(time.perf_counter() - start)
    return 2 * 1024**3 / statistics.median(seconds) / 1e9


def machine() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    cpu = name[1] if name else platform.machine()
    return f"{cpu}, {_native.supported_kernels()[0]} kernels, {engines.THREADS} threads"
