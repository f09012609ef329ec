"""Lines in, translations out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from zhuyi.search.requests import Searcher, SearchOptions
from zhuyi.store.description import Description
from zhuyi.text.lines import checked_text
from zhuyi.text.marked import MarkedText
from zhuyi.text.spans import mark_up
from zhuyi.translation.attempts import translate_segment
from zhuyi.translation.planning import plan_line
from zhuyi.translation.results import Translation, assemble, best_combinations
from zhuyi.translation.rounds import answer_all

BLOCK = 4096  # lines that `stream` takes from its input before it answers them all


@dataclass(frozen=True)
class Pipeline:
    description: Description
    searcher: Searcher
    language: str  # one of the task's targets
    options: SearchOptions
    split: bool = True

    def stream(self, lines: Iterable[str | MarkedText]) -> Iterator[Translation]:
        source = iter(lines)
        while block := list(islice(source, BLOCK)):
            yield from self._block(block)

    def _block(self, lines: list[str | MarkedText]) -> Iterator[Translation]:
        description, options = self.description, self.options
        plans = [plan_line(description, _marked(line), self.language, self.split) for line in lines]
        askings = [translate_segment(description, p, s) for p in plans for s in p.segments]
        drafts = answer_all(askings, self.searcher, options, options)
        for plan in plans:
            choices = list(islice(drafts, len(plan.segments)))
            yield assemble(description.tokenizer, plan, best_combinations(choices, options.n_best))


def _marked(line: str | MarkedText) -> MarkedText:
    if isinstance(line, MarkedText):
        checked_text(line.text)
        return line
    return mark_up(checked_text(line))
