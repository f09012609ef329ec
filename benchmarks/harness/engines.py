"""Zhuyi and its peers behind one interface: lines in, lines out, tokenising included.

Each imports only its own packages, so that a process holds the memory of one engine.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

Engine = Callable[[list[str]], list[str]]

THREADS = 2
EXTRA_LENGTH = 50


def zhuyi(model: Path, search: dict[str, Any], **options: Any) -> Engine:
    from zhuyi import Translator

    translator = Translator(model, threads=THREADS, **options)
    return lambda lines: [translation.text for translation in translator.stream(lines, **search)]


def zhuyi_search(model: Path, length: int) -> Engine:
    """Exact search at beam 4 for `length` tokens. Nothing mends what random weights write."""
    from zhuyi.engines.loading import load_model
    from zhuyi.search.requests import SearchOptions
    from zhuyi.translation.model_input import make_request

    description, _, scheduler = load_model(model, threads=THREADS)
    tokenizer, language = description.tokenizer, description.task.target

    def translate(lines: list[str]) -> list[str]:
        requests = [make_request(description, language, tokenizer.source.encode(s)) for s in lines]
        requests = [request._replace(max_length=length) for request in requests]
        found = scheduler.search(requests, SearchOptions(exact=True))
        return [tokenizer.target.decode(best.tokens) for best, *_ in found]

    return translate


def like_penalty(length: float) -> float:
    """The peers divide by length^α. This α has the paper's slope at a typical length."""
    return 0.6 * length / (length + 5)


def ctranslate2(
    export: Path,
    prefix: list[str],
    beam: int,
    alpha: float,
    workers: int,
    batch_size: int,
    compute_type: str = "int8",
    length: int | None = None,
) -> Engine:
    from ctranslate2 import Translator
    from sentencepiece import SentencePieceProcessor

    source, target = (
        SentencePieceProcessor(str(export / f"{s}.spm")) for s in ("source", "target")
    )
    translator = Translator(
        str(export),
        compute_type=compute_type,
        inter_threads=workers,
        intra_threads=THREADS // workers,
    )

    def translate(lines: list[str]) -> list[str]:
        pieces = [source.encode(line, out_type=str) for line in lines]
        results = translator.translate_batch(
            [prefix + sentence for sentence in pieces],
            max_batch_size=batch_size,
            beam_size=beam,
            length_penalty=alpha,
            max_decoding_length=length or max(map(len, pieces)) + 1 + EXTRA_LENGTH,
        )
        # Without the mark for the unknown token, which would cost the peer BLEU.
        return [target.decode(result.hypotheses[0]).replace(" ⁇ ", "") for result in results]

    return translate


def transformers(name: str, prefix: str, beam: int, alpha: float, batch_size: int = 32) -> Engine:
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    torch.set_num_threads(THREADS)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name).eval()
    search = {"num_beams": beam} | (
        {"length_penalty": alpha, "early_stopping": True} if beam > 1 else {}
    )

    def translate(lines: list[str]) -> list[str]:
        order, outputs = sorted(range(len(lines)), key=lambda i: len(lines[i])), {}
        for first in range(0, len(order), batch_size):
            rows = order[first : first + batch_size]
            batch = tokenizer([prefix + lines[i] for i in rows], return_tensors="pt", padding=True)
            limit = batch.input_ids.size(1) + EXTRA_LENGTH
            ids = model.generate(**batch, **search, max_length=limit)
            texts = tokenizer.batch_decode(
                ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
            outputs.update(zip(rows, texts, strict=True))
        return [outputs[i] for i in range(len(lines))]

    return translate


def one_at_a_time(engine: Engine) -> Engine:
    return lambda lines: [engine([line])[0] for line in lines]
