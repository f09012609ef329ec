"""One segment is searched for, checked, and searched for again until its translation will do."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from zhuyi.facts import Fact
from zhuyi.languages import CHINESE, base_language
from zhuyi.search.requests import SearchOptions
from zhuyi.search.stepper import Backend
from zhuyi.store.description import Description
from zhuyi.text.coded import MARKER, OPEN, CodedText
from zhuyi.text.markup import find_codes
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.masking.matching import match_codes
from zhuyi.text.masking.spacing import in_script_of
from zhuyi.text.masking.stand_ins import carried, mask, unmask
from zhuyi.text.masking.words import for_model
from zhuyi.text.rules import Rule
from zhuyi.text.sentences import normalize_source
from zhuyi.translation.checks import Answer, Checks, count_faults, run_checks
from zhuyi.translation.facts import compared, facts_of, outside
from zhuyi.translation.fallbacks import Attempt, Failure, Fallback, lost_from
from zhuyi.translation.integrity import has_syntax, is_intact, repeats_a_code, without_syntax
from zhuyi.translation.labels import is_sure
from zhuyi.translation.model_input import (
    constraints_for,
    guards_markup,
    make_request,
    masked_input,
    raw_input,
)
from zhuyi.translation.names import with_changed_names, without_known_names
from zhuyi.translation.planning import Segment
from zhuyi.translation.punctuation import (
    ended_like,
    with_blanks_after_marks,
    with_chinese_punctuation,
)
from zhuyi.translation.reading import is_translatable
from zhuyi.translation.results import Draft, Search, merged, warning
from zhuyi.translation.rounds import Request, Requester
from zhuyi.translation.spelling import spell

CONSTRAINED_BEAM = 6

_LOSSES = {"numbers", "facts", "glossary"}  # translating in fragments can mend these


@dataclass(frozen=True)
class SegmentTranslator:
    """Its generators yield a request for each search, so that many segments can share a batch."""

    description: Description
    backend: Backend
    options: SearchOptions
    fallbacks: Sequence[Fallback]
    checks: Checks

    @property
    def _off(self) -> list[str]:
        return self.description.task.rules_off

    def translate(self, segment: Segment) -> Requester[list[Draft]]:
        """Return the drafts with the fewest faults, best first."""
        untaught = not self.description.task.knows_stand_ins
        paired = OPEN in segment.input.sentence.text
        if untaught and paired and (drafts := (yield from self._with_pairs_placed(segment))):
            return drafts
        drafts = yield from self._attempts(segment)
        drafts = [with_changed_names(segment, draft) for draft in drafts]
        return [_finished(segment, draft, self._off) for draft in drafts]

    def _attempts(self, segment: Segment) -> Requester[list[Draft]]:
        description = self.description
        attempt = Attempt(raw_input(segment.input, description) or segment.input)
        # Only the first search has the memory's bias, as that may be what led it astray.
        best = drafts = yield from self._search(segment, attempt, biased=True)
        if drafts and "facts" in drafts[0].warnings:
            segment = yield from without_known_names(description, self.options, segment, best[0])
            best = drafts = self._drafts(segment, attempt, [d.searches[0] for d in drafts])
        while not best or count_faults(best[0]):
            lost = lost_from(drafts[0].text if drafts else None, segment, attempt)
            warnings = drafts[0].warnings if drafts else {}
            failure = Failure(description, segment, attempt, lost, warnings)
            if not (following := next(filter(None, (f(failure) for f in self.fallbacks)), None)):
                break
            attempt = following
            if drafts and not is_translatable(attempt.input.sentence.text, self._off):  # a term
                return [Draft(attempt.input.sentence, {}, drafts[0].searches)]
            drafts = yield from self._search(segment, attempt)
            if drafts and (not best or count_faults(drafts[0]) < count_faults(best[0])):
                best = drafts
        if not best or (attempt.protected and best[0].warnings.keys() & _LOSSES):
            return [(yield from self._in_fragments(segment, attempt))]
        return best

    def _search(
        self, segment: Segment, attempt: Attempt, biased: bool = False
    ) -> Requester[list[Draft]]:
        options, shown = self.options, attempt.input
        request = make_request(self.description, segment.language, shown.ids)
        if attempt.constrained:
            options = replace(options, beam=max(options.beam, CONSTRAINED_BEAM), exact=True)
            request = request._replace(constraints=constraints_for(shown, self._off))
        elif biased and segment.biases:
            request = request._replace(biases=segment.biases)
        [found] = yield Request([request], options)
        if attempt.reworded:
            found = [each for each in found if is_sure(each.log_probs)]
        return self._drafts(segment, attempt, [Search(request, each) for each in found])

    def _drafts(self, segment: Segment, attempt: Attempt, searches: list[Search]) -> list[Draft]:
        """Return the drafts that have every code, and of those the ones with the fewest faults."""
        drafts = [draft for each in searches if (draft := self._draft(segment, attempt, each))]
        fewest = min(map(count_faults, drafts), default=0)
        return [draft for draft in drafts if count_faults(draft) == fewest]

    def _draft(self, segment: Segment, attempt: Attempt, search: Search) -> Draft | None:
        """Return what a search found, with its codes back, or None if it damages the markup."""
        shown, tokens = attempt.input, search.hypothesis.tokens
        syntax = shown.sentence.syntax
        text, warnings = spell(self.description.tokenizer, shown.text, shown.ids, tokens)
        if not guards_markup(shown, self._off):
            draft = Draft(unmask(text, {}), warnings, [search])
            return self._checked(segment, attempt, draft)
        if shown.raw:
            text = mask(*match_codes(shown.names, for_model(find_codes(text, syntax))))
        elif has_syntax(text) and not has_syntax(shown.text):  # the model added markup of its own
            text = match_codes({}, for_model(find_codes(text, syntax)))[0].text.strip() or text
        if not carried(segment.input.text if shown.raw else shown.text, text, shown.names):
            return None
        output = unmask(text, shown.names)
        if shown.raw and repeats_a_code(shown.sentence, output):
            return None
        if attempt.reworded and segment.input.sentence.text[0].isupper():
            output = output._replace(text=output.text[:1].upper() + output.text[1:])
        draft = self._checked(segment, attempt, Draft(output, warnings, [search]))
        return draft if is_intact(shown.sentence, draft.text, segment.language) else None

    def _checked(self, segment: Segment, attempt: Attempt, draft: Draft) -> Draft:
        """Return the draft with its facts' plain slips corrected, and the checks' warnings."""
        output, shown, lost = draft.text, attempt.input, list[Fact]()
        if segment.facts:
            output, lost = compared(segment.facts, attempt.protected, output, segment.language)
        languages = self.description.task.source, segment.language
        knows = self.description.tokenizer.source.has_word
        answer = Answer(
            shown.sentence, output, shown.ids, draft.tokens, segment.terms, lost, languages, knows
        )
        return Draft(output, draft.warnings | run_checks(self.checks, answer), draft.searches)

    def _with_pairs_placed(self, segment: Segment) -> Requester[list[Draft]]:
        """Translate a sentence without its pairs, and place them by the model's attention.

        It returns [] if the sentence has no whole pair, or one cannot be placed.
        """
        from zhuyi.translation.alignment import word_weights
        from zhuyi.translation.placing import term_without_pairs, with_pairs, without_pairs

        sentence = segment.input.sentence
        bare, pairs = without_pairs(sentence)
        if not pairs:
            return []
        terms = [term_without_pairs(term, sentence) for term in segment.terms]
        shown = masked_input(bare, self.description.tokenizer.source)
        weigh = partial(word_weights, self.description, self.backend, segment.language)
        facts = outside(facts_of(self.description, bare, segment.language), terms)
        placed, plain = [], segment._replace(input=shown, terms=terms, facts=facts)
        for draft in (yield from self.translate(plain)):
            output = with_pairs(sentence, draft.text, weigh)
            if output and is_intact(sentence, output, segment.language):
                placed.append(draft._replace(text=output))
        return placed

    def _in_fragments(self, segment: Segment, attempt: Attempt) -> Requester[Draft]:
        """Translate the prose between the codes piece by piece. It reads poorly, but loses none."""
        tokenizer, language = self.description.tokenizer, segment.language
        sentence = attempt.input.sentence
        prose = MARKER.split(sentence.text)
        asked = [i for i, text in enumerate(prose) if is_translatable(text, self._off)]
        sources = {i: normalize_source(prose[i]) for i in asked}
        ids = {i: tokenizer.source.encode(text) for i, text in sources.items()}
        requests = [make_request(self.description, language, each) for each in ids.values()]
        drafts, found = [], (yield Request(requests, self.options))
        for i, request, (best, *_) in zip(ids, requests, found, strict=True):
            text, warnings = spell(tokenizer, sources[i], ids[i], best.tokens)
            text = without_syntax(STAND_IN.sub("", MARKER.sub("", text))).strip()
            text = ended_like(sources[i], text, language, fragment=True) or sources[i]
            # The source's own signs are safe only where they stood.
            [lead], trail = re.findall(r"^\W*", prose[i]), prose[i][len(prose[i].rstrip()) :]
            prose[i] = lead + re.sub(r"^\W+", "", text) + trail
            drafts.append(Draft(CodedText(text), warnings, [Search(request, best)]))
        pieces = sentence.pieces()
        pieces[::2] = [in_script_of(text, language) for text in prose]
        whole = self._checked(segment, attempt, merged(drafts)._replace(text=CodedText.of(pieces)))
        return whole._replace(warnings=whole.warnings | warning("fragments"))


def _finished(segment: Segment, draft: Draft, rules_off: Collection[str]) -> Draft:
    """Return the draft with its source's last punctuation mark and its capitals."""
    source, text = segment.input.sentence.text, draft.text.text
    if base_language(segment.language) in CHINESE and Rule.WIDE_MARKS not in rules_off:
        text = with_chinese_punctuation(text)
    elif Rule.SPACES not in rules_off:
        text = with_blanks_after_marks(source, text)
    if Rule.ENDINGS not in rules_off:
        text = ended_like(source, text, segment.language, segment.cut) or text
    warnings = warning("cut") | draft.warnings if segment.cut else draft.warnings
    text = text.upper() if segment.capitals else text
    return Draft(CodedText(text, draft.text.codes), warnings, draft.searches)
