"""A published model by name: float32 against Transformers, and int8 against float32.

Search is greedy and takes each line as it is, so that only the arithmetic differs.
"""

import json
from argparse import ArgumentParser
from collections.abc import Callable
from functools import cache
from pathlib import Path

from harness.work import Work

from zhuyi.engines.loading import load_model
from zhuyi.interop.fetching import fetch_model
from zhuyi.search.requests import SearchOptions
from zhuyi.translation.model_input import EXTRA_LENGTH, make_request

Search = Callable[[list[str]], list[list[int]]]
BLOCK = 1000  # lines between saves


def ours(work: Work, precision: str, threads: int) -> Search:
    description = work.description
    load = cache(
        lambda: load_model(work.model, precision=precision, threads=threads, screened=False)
    )

    def search(lines: list[str]) -> list[list[int]]:
        sources = map(description.tokenizer.source.encode, lines)
        requests = [make_request(description, description.task.target, ids) for ids in sources]
        found = load().scheduler.search(requests, SearchOptions(beam=1))
        return [best.tokens for best, *_ in found]

    return search


def theirs(work: Work, name: str, threads: int) -> Search:
    def search(lines: list[str]) -> list[list[int]]:
        import torch
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        torch.set_num_threads(threads)
        model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)
        tokenizer, outputs = AutoTokenizer.from_pretrained(name), []
        for first in range(0, len(lines), 25):
            texts = [work.prefix_text + line for line in lines[first : first + 25]]
            batch = tokenizer(texts, return_tensors="pt", padding=True)
            limit = batch.input_ids.size(1) + EXTRA_LENGTH
            outputs += model.generate(**batch, num_beams=1, max_length=limit)[:, 1:].tolist()
        return [[token for token in ids if token != tokenizer.pad_token_id] for ids in outputs]

    return search


def kept(path: Path, search: Search, lines: list[str]) -> list[list[int]]:
    """Outputs are saved as they come, so that a run that was stopped goes on."""
    outputs = json.loads(path.read_text()) if path.exists() else []
    while block := lines[len(outputs) :][:BLOCK]:
        outputs += search(block)
        path.write_text(json.dumps(outputs))
    return outputs[: len(lines)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", help="on the hub")
    parser.add_argument("corpus")
    parser.add_argument("folder", type=Path, help="for the outputs; empty it to measure anew")
    parser.add_argument("--compared", type=int, default=100, help="lines that Transformers gets")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    name, folder, threads = arguments.name, arguments.folder, arguments.threads
    folder.mkdir(parents=True, exist_ok=True)
    work = Work.load(fetch_model(name), arguments.corpus)
    tokenizer, lines = work.description.tokenizer, work.sources

    outputs = {p: kept(folder / p, ours(work, p, threads), lines) for p in ("float32", "int8")}
    for precision, found in outputs.items():
        texts = [tokenizer.target.decode(ids) for ids in found]
        print(f"{name}, {precision}: BLEU {work.bleu(texts):.2f} on {len(lines):,} lines")
    print(f"Same in both: {sum(a == b for a, b in zip(*outputs.values(), strict=True))}")

    peer = kept(folder / "transformers", theirs(work, name, threads), lines[: arguments.compared])
    pairs = zip(outputs["float32"], peer, strict=False)
    ended = [
        mine == other for mine, other in pairs if tokenizer.config.end in (mine[-1], other[-1])
    ]
    print(f"Same ids as Transformers: {sum(ended)} of the {len(ended)} lines that do not loop")


if __name__ == "__main__":
    main()
