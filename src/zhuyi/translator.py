"""Text in, text out."""

import logging
import os
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, overload

from zhuyi.decoding.backends import load_backend
from zhuyi.decoding.scheduler import search_in_order
from zhuyi.decoding.scoring import score_batch
from zhuyi.decoding.search import EXTRA_LENGTH, BeamSearch, Hypothesis, SearchOptions, SpecialTokens
from zhuyi.errors import ZhuyiError, require
from zhuyi.explorer.alignment import Alignment, align
from zhuyi.explorer.inspection import Inspection, check_size
from zhuyi.hardware import thread_count
from zhuyi.options import check_value
from zhuyi.planning import Plan, Segment, choose_target, plan_line
from zhuyi.results import (
    Draft,
    Translation,
    assemble,
    best_combinations,
    copied,
    from_fragments,
    spell,
)
from zhuyi.store import MAX_LENGTH, find_model, open_model
from zhuyi.text.lines import MAX_LINE
from zhuyi.text.sentences import normalize, normalize_source

if TYPE_CHECKING:
    from zhuyi.explorer.tracing import Tracer

ROWS = 256  # hypotheses in a step, unless a batch size is given
MAX_ROWS = 65_536
BLOCK = 4096  # lines that `stream` takes from its input before it answers them all

log = logging.getLogger("zhuyi")


class Translator:
    """A model folder, loaded for translating. Threads may share one.

    Args:
        model: the folder, or a starter: "en-de", "en-zh" or "zh-en".
        precision: "int8" (the native engine, the default on CPUs), "float32" or "bfloat16".
        device: "cpu", or a PyTorch device such as "cuda". By default the best for the model.
        threads: by default, one for each core that this process may use.
        batch_size: sentences searched at once. It changes speed and memory, not int8 results.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        precision: str | None = None,
        device: str | None = None,
        threads: int | None = None,
        batch_size: int | None = None,
    ) -> None:
        if batch_size is not None:
            batch_size = check_value("batch_size", batch_size, int)
            require(batch_size >= 1, f"batch_size must be at least 1, not {batch_size}.")
        self._batch_size = batch_size
        options: dict[str, Any] = {"precision": precision, "device": device, "threads": threads}
        self._load = partial(
            Translator, find_model(model).absolute(), batch_size=batch_size, **options
        )
        description, weights = open_model(model)
        self._description, self._weights = description, weights
        self._tokenizer, self._task = description.tokenizer, description.task
        self._backend = load_backend(
            description, weights, precision, device and str(device), thread_count(threads)
        )
        config = self._tokenizer.config
        self._special = SpecialTokens(config.start, config.end, self._tokenizer.target.blanks)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process loads the folder again."""
        return self._load, ()

    @property
    def source(self) -> str:
        """The language that it reads."""
        return self._task.source

    @property
    def targets(self) -> list[str]:
        """The languages that it writes. The first is the default."""
        return list(self._task.targets)

    @property
    def engine(self) -> str:
        """What runs the model, in words."""
        return self._backend.name

    @overload
    def translate(self, text: str, **options: Any) -> str: ...
    @overload
    def translate(self, text: Iterable[str], **options: Any) -> list[str]: ...
    def translate(self, text: str | Iterable[str], **options: Any) -> str | list[str]:
        """Translate a text, or each of several. Takes the options of `stream`, but for `n_best`.

        Line breaks are kept. Warnings go to the logger "zhuyi".
        """
        require("n_best" not in options, "translate gives one translation. Use stream for n_best.")
        items = [text] if isinstance(text, str) else list(text)
        texts = [_checked(item, limit=None).split("\n") for item in items]
        lines = (line.removesuffix("\r") for text in texts for line in text)
        translations = enumerate(self.stream(lines, **options), 1)
        results = []
        for item in texts:
            parts = []
            for line, (number, translation) in zip(item, translations, strict=False):
                log_warnings(number, translation)
                parts.append(translation.text + "\r" * line.endswith("\r"))
            results.append("\n".join(parts))
        return results[0] if isinstance(text, str) else results

    def stream(
        self,
        lines: Iterable[str],
        *,
        to: str | None = None,
        beam: int | None = None,
        n_best: int = 1,
        length_penalty: float = 0.6,
        exact: bool = False,
        split: bool = True,
    ) -> Iterator[Translation]:
        """Yield a `Translation` for each line, in order and in bounded memory. It reads ahead.

        Args:
            to: the target language, for a model that has several.
            beam: 4 by default, or `n_best` if that is more. 1 is greedy search.
            n_best: how many candidates to give.
            length_penalty: the paper's α. More favours longer outputs.
            exact: take no shortcut that could change the search's result.
            split: translate a line sentence by sentence.
        """
        require(not isinstance(lines, str), "stream takes a list of lines. Use translate for one.")
        beam = max(4, check_value("n_best", n_best, int)) if beam is None else beam
        options = SearchOptions(beam, n_best, length_penalty, exact)
        batch_size = self._batch_size or ROWS // max(2, options.beam)
        require(
            batch_size * options.beam <= MAX_ROWS,
            f"The batch size times the beam must be at most {MAX_ROWS:,}. Lower either.",
        )
        language, source = self._task.language(to), iter(lines)
        blocks = iter(lambda: list(islice(source, BLOCK)), [])
        return (t for b in blocks for t in self._block(b, language, split, options, batch_size))

    def score(self, pairs: Iterable[tuple[str, str]], *, to: str | None = None) -> Iterator[float]:
        """Yield the natural log of the probability of each (source, target), as one sentence."""
        default = self._task.language(to)

        def encoded() -> Iterator[tuple[list[int], list[int]]]:
            for number, (source, target) in enumerate(pairs, 1):
                language, text = choose_target(self._task, _checked(source), default)
                source_ids = self._tokenizer.encode_source(text, self._task.targets[language])
                target_ids = self._tokenizer.encode_target(_checked(target))
                if max(len(source_ids), len(target_ids)) > MAX_LENGTH:
                    message = f"Pair {number} has over {MAX_LENGTH:,} tokens on a side. Split it."
                    raise ZhuyiError(message)
                yield source_ids, target_ids

        ids, size = encoded(), min(self._batch_size or ROWS // 4, MAX_ROWS)
        while batch := list(islice(ids, size)):
            yield from map(sum, score_batch(self._backend.stepper(), self._special.start, batch))

    def inspect(self, text: str, *, target: str | None = None, to: str | None = None) -> Inspection:
        """Follow one sentence through the model in float32, with its own translation or `target`.

        The text goes in as it is, without splitting or protected spans. This imports PyTorch.
        """
        language, text = choose_target(self._task, _checked(text), self._task.language(to))
        text, given = normalize_source(text), target is not None
        require(
            text and (target is None or _checked(target).strip()), "There is no text to inspect."
        )
        tokenizer, config = self._tokenizer, self._description.config
        source = tokenizer.encode_source(text, prefix := self._task.targets[language])
        check_size(config, len(source), 0)
        if target is None:
            ids = source[len(prefix) : -1]
            [[best]] = self._search([(language, ids)], SearchOptions(), 1)
            tokens, target = best.tokens, spell(tokenizer, Segment(text, ids), best).text
        else:
            tokens, target = tokenizer.encode_target(target), normalize(target)
        check_size(config, len(source), len(tokens))
        facts = {"source": text, "translation": target, "given": given}
        return self._tracer.inspect(source, tokens, languages=(self.source, language), **facts)

    def align(self, source: str, translation: str, *, to: str | None = None) -> Alignment:
        """Link each word of a translation to the source's word that cross-attention favoured."""
        language, source = choose_target(self._task, _checked(source), self._task.language(to))
        looked_at = self._tracer.looked_at
        return align(self._description, looked_at, source, _checked(translation), language)

    @cached_property
    def _tracer(self) -> "Tracer":
        from zhuyi.explorer.tracing import Tracer

        return Tracer(self._description, self._weights)

    def _block(
        self, lines: list[str], language: str, split: bool, options: SearchOptions, batch_size: int
    ) -> Iterator[Translation]:
        plans = [plan_line(self._description, _checked(line), language, split) for line in lines]
        asked = [(p.target, s.ids) for p in plans for s in p.segments if s.ids is not None]
        found = self._search(asked, options, batch_size)
        for plan in plans:
            choices = []
            for segment in plan.segments:
                drafts = [copied(segment.text)]
                if segment.ids is not None:
                    drafts = [spell(self._tokenizer, segment, output) for output in next(found)]
                    drafts = [d for d in drafts if plan.masked.carried(segment.text, d.text)]
                choices.append(drafts or [self._in_fragments(plan, segment, options, batch_size)])
            yield assemble(self._tokenizer, plan, best_combinations(choices, options.n_best))

    def _search(
        self, asked: list[tuple[str, list[int]]], options: SearchOptions, batch_size: int
    ) -> Iterator[list[Hypothesis]]:
        """The best hypotheses for each (target language, source ids)."""
        prefixes, end = self._task.targets, self._tokenizer.config.source_end
        sources = [([*prefixes[to], *ids, end], len(ids) + 1 + EXTRA_LENGTH) for to, ids in asked]
        return self._find(sources, options, batch_size)

    def _find(
        self, sources: list[tuple[list[int], int]], options: SearchOptions, batch_size: int
    ) -> Iterator[list[Hypothesis]]:
        many = len(sources) >= 2 * batch_size > 2
        steppers = self._backend.lanes() if many else [self._backend.stepper()]
        searches = [BeamSearch[int](stepper, self._special, options) for stepper in steppers]
        return search_in_order(searches, sources, batch_size)

    def _in_fragments(
        self, plan: Plan, segment: Segment, options: SearchOptions, batch_size: int
    ) -> Draft:
        """The model did not carry the stand-ins over, so it is given only the text between them."""
        pieces, encode = plan.masked.split(segment.text), self._tokenizer.source.encode
        texts = {i: pieces[i].strip() for i in range(0, len(pieces), 2)}
        ids = {i: encode(text) for i, text in texts.items() if plan.masked.has_words(text)}
        found = self._search([(plan.target, each) for each in ids.values()], options, batch_size)
        drafts = {
            i: spell(self._tokenizer, Segment(texts[i], ids[i], segment.cut), next(found)[0])
            for i in ids
        }
        return from_fragments(plan.masked, pieces, drafts)


def log_warnings(line: int, translation: Translation) -> None:
    for message in translation.warnings.values():
        log.warning("line %d: %s", line, message)


def _checked(text: str, limit: int | None = MAX_LINE) -> str:
    if not isinstance(text, str):
        raise ZhuyiError(f"Expected text, not {type(text).__name__}: {text!r:.60}")
    if limit and len(text) > limit:
        raise ZhuyiError(f"A line has over {limit:,} characters. Break it up.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ZhuyiError(f"Half of a surrogate pair is not text: {text!r:.60}") from None
    return text
