"""Lines in, translations out."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee

from zhuyi.base.lines import checked_text
from zhuyi.search.requests import Searcher, SearchOptions
from zhuyi.store.description import Description
from zhuyi.text.marked import MarkedText
from zhuyi.text.markup import mark_up, protect
from zhuyi.translation.assembly import assemble
from zhuyi.translation.fallbacks import Attempts
from zhuyi.translation.planning import Plan, choose_target, plan_line
from zhuyi.translation.resources import Resources
from zhuyi.translation.results import Translation
from zhuyi.translation.rounds import answer_all

BLOCK = 4096  # lines that `stream` takes from its input before it answers them all


@dataclass(frozen=True)
class Pipeline:
    description: Description
    searcher: Searcher
    language: str  # one of the task's targets
    options: SearchOptions
    split: bool = True
    protected: Sequence[re.Pattern[str]] = ()
    wording: Callable[[str], Resources] = lambda _: Resources()  # for a target language
    guided: bool = True  # search under constraints where that may mend a fault

    def stream(self, lines: Iterable[str | MarkedText]) -> Iterator[Translation]:
        source = iter(lines)
        while block := list(islice(source, BLOCK)):
            yield from self._block(block)

    def _block(self, lines: list[str | MarkedText]) -> Iterator[Translation]:
        description, options, backend = self.description, self.options, self.searcher.backend
        # Lines are planned as the searcher takes their requests, so that it can begin meanwhile.
        asked, plans = tee(map(self._plan, lines))
        askings = (
            Attempts(description, backend, options, plan, segment, self.guided).translate()
            for plan in asked
            for segment in plan.segments
        )
        drafts = answer_all(askings, self.searcher, options)
        for plan in plans:
            choices = list(islice(drafts, len(plan.segments)))
            yield assemble(description, plan, choices, options.n_best)

    def _plan(self, given: str | MarkedText) -> Plan:
        line = checked_text(given.text if isinstance(given, MarkedText) else given)
        target, text = choose_target(self.description.task, line, self.language)
        marked = given if isinstance(given, MarkedText) and text == line else mark_up(text)
        wording = self.wording(target)
        marked = wording.glossary.freed(marked) if wording.glossary else marked
        marked = protect(marked, self.protected) if self.protected else marked
        return plan_line(self.description, wording, line, marked, target, self.split)
