"""The pipeline takes texts through every step from planning to their translations."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, tee

from zhuyi.base.lines import checked_text
from zhuyi.languages.chinese import respelled
from zhuyi.search.requests import Searcher, SearchOptions
from zhuyi.store.description import Description
from zhuyi.text.coded import CodedText, format_codes
from zhuyi.text.markup import find_codes, protect
from zhuyi.text.rules import Rule
from zhuyi.translation.assembly import assemble
from zhuyi.translation.attempts import SegmentTranslator
from zhuyi.translation.checks import CHECKS, Checks
from zhuyi.translation.fallbacks import FALLBACKS, Fallback
from zhuyi.translation.planning import Plan, choose_target, plan_line
from zhuyi.translation.reading import coded
from zhuyi.translation.resources import Resources
from zhuyi.translation.results import Translation
from zhuyi.translation.rounds import answer_all

BLOCK = 4096  # texts that `stream` takes from its input before it answers them all


def _use_of_resources(plan: Plan) -> tuple[int, int, float]:
    """Return what ranks a plan: fewer sentences left to the model, more terms, closer matches."""
    terms = sum(len(segment.terms) for segment in plan.segments)
    return -len(plan.segments), terms, sum(match.closeness for match in plan.matches)


@dataclass(frozen=True)
class Pipeline:
    """A pipeline is a model with one set of options. It keeps no state, so threads may share it.

    `next(pipeline.stream(["Run `make`."])).text` is "运行 `make`。".
    """

    description: Description
    searcher: Searcher
    language: str  # one of the task's targets
    options: SearchOptions
    split: bool = True
    protected: Sequence[re.Pattern[str]] = ()
    resources: Callable[[str], Resources] = lambda _: Resources()  # for a target language
    fallbacks: Sequence[Fallback] = FALLBACKS
    checks: Checks = field(default_factory=lambda: CHECKS)

    def stream(self, texts: Iterable[str | CodedText]) -> Iterator[Translation]:
        """Yield each text's translation, in order. A string is a line, whose codes are found."""
        waiting = iter(texts)
        for first in waiting:
            # Texts are read and planned as the searcher takes them, so that it can begin at once.
            yield from self.carry_out(map(self.plan, chain([first], islice(waiting, BLOCK - 1))))

    def plan(self, given: str | CodedText) -> Plan:
        line = checked_text(given.written() if isinstance(given, CodedText) else given)
        language, rest = choose_target(self.description.task, line, self.language)
        source = given if isinstance(given, CodedText) and rest == line else find_codes(rest)
        resources = self.resources(language)
        source = resources.glossary.freed(source) if resources.glossary else source
        source = protect(source, self.protected) if self.protected else source
        if Rule.MARKUP in self.description.task.rules_off and not self._needs_codes(source, rest):
            source = coded(rest, [Rule.MARKUP])
        plan = plan_line(self.description, resources, line, source, language, self.split)
        # The model reads Chinese in either script, but a glossary or a memory has only one.
        code = self.description.task.source
        if any(resources) and (text := respelled(source.text, code)) != source.text:
            other = source._replace(text=text)
            second = plan_line(self.description, resources, line, other, language, self.split)
            return max(plan, second, key=_use_of_resources)
        return plan

    def _needs_codes(self, source: CodedText, line: str) -> bool:
        """Tell whether a text has codes that its document or the user wants kept, by any model."""
        return bool(format_codes(source)) or any(each.search(line) for each in self.protected)

    def carry_out(self, plans: Iterable[Plan]) -> Iterator[Translation]:
        description, options, backend = self.description, self.options, self.searcher.backend
        checks = {n: c for n, c in self.checks.items() if n not in description.task.rules_off}
        translator = SegmentTranslator(description, backend, options, self.fallbacks, checks)
        ahead, behind = tee(plans)
        segments = (segment for plan in ahead for segment in plan.segments)
        drafts = answer_all(map(translator.translate, segments), self.searcher, options)
        for plan in behind:
            choices = list(islice(drafts, len(plan.segments)))
            done = assemble(description, plan, choices, options.n_best)
            yield replace(done, warnings=plan.warnings | done.warnings) if plan.warnings else done
