"""One segment is searched for, checked, and searched for again until its translation will do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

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
from zhuyi.text.sentences import has_words, normalize_source
from zhuyi.translation.checks import Answer, count_faults, run_checks
from zhuyi.translation.fallbacks import Attempt, Failure, Fallback, lost_from
from zhuyi.translation.integrity import has_syntax, is_intact, repeats_a_code, without_syntax
from zhuyi.translation.model_input import (
    ModelInput,
    constraints_for,
    make_request,
    masked_input,
    raw_input,
)
from zhuyi.translation.planning import Segment
from zhuyi.translation.punctuation import ended_like
from zhuyi.translation.results import Draft, Search, merged, warning
from zhuyi.translation.rounds import Request, Requester
from zhuyi.translation.spelling import spell

CONSTRAINED_BEAM = 6


@dataclass(frozen=True)
class SegmentTranslator:
    """Its generators yield a request for each search, so that many segments can share a batch."""

    description: Description
    backend: Backend
    options: SearchOptions
    fallbacks: Sequence[Fallback]

    def translate(self, segment: Segment) -> Requester[list[Draft]]:
        """Return the drafts with the fewest faults, best first."""
        untaught = not self.description.task.knows_stand_ins
        paired = OPEN in segment.input.sentence.text
        if untaught and paired and (drafts := (yield from self._with_pairs_placed(segment))):
            return drafts
        return [_finished(segment, draft) for draft in (yield from self._attempts(segment))]

    def _attempts(self, segment: Segment) -> Requester[list[Draft]]:
        attempt = Attempt(raw_input(segment.input, self.description) or segment.input)
        # Only the first search has the memory's bias, as that may be what led it astray.
        best = drafts = yield from self._search(segment, attempt, biased=True)
        while not best or count_faults(best[0]):
            lost = lost_from(drafts[0].text, segment, attempt.input) if drafts else []
            failure = Failure(self.description, segment, attempt, lost)
            if not (following := next(filter(None, (f(failure) for f in self.fallbacks)), None)):
                break
            attempt = following
            if drafts and not has_words(attempt.input.sentence.text):  # a term alone, say
                return [Draft(attempt.input.sentence, {}, drafts[0].searches)]
            drafts = yield from self._search(segment, attempt)
            if drafts and (not best or count_faults(drafts[0]) < count_faults(best[0])):
                best = drafts
        if not best or (attempt.protected and best[0].warnings.keys() & {"numbers", "glossary"}):
            return [(yield from self._in_fragments(segment, attempt.input))]
        return best

    def _search(
        self, segment: Segment, attempt: Attempt, biased: bool = False
    ) -> Requester[list[Draft]]:
        """Return the drafts that have every code, and of those the ones with the fewest faults."""
        options, shown = self.options, attempt.input
        request = make_request(self.description, segment.language, shown.ids)
        if attempt.constrained:
            options = replace(options, beam=max(options.beam, CONSTRAINED_BEAM), exact=True)
            request = request._replace(constraints=constraints_for(shown))
        elif biased and segment.biases:
            request = request._replace(biases=segment.biases)
        [found] = yield Request([request], options)
        drafts = [d for each in found if (d := self._draft(segment, shown, Search(request, each)))]
        fewest = min(map(count_faults, drafts), default=0)
        return [draft for draft in drafts if count_faults(draft) == fewest]

    def _draft(self, segment: Segment, shown: ModelInput, search: Search) -> Draft | None:
        """Return what a search found, with its codes back, or None if it damages the markup."""
        tokens, syntax = search.hypothesis.tokens, shown.sentence.syntax
        text, warnings = spell(self.description.tokenizer, shown.text, shown.ids, tokens)
        if shown.raw:
            text = mask(*match_codes(shown.names, for_model(find_codes(text, syntax))))
        elif has_syntax(text) and not has_syntax(shown.text):  # the model added markup of its own
            text = match_codes({}, for_model(find_codes(text, syntax)))[0].text.strip() or text
        if not carried(segment.input.text if shown.raw else shown.text, text, shown.names):
            return None
        output = unmask(text, shown.names)
        if shown.raw and repeats_a_code(shown.sentence, output):
            return None
        if not is_intact(shown.sentence, output, segment.language):
            return None
        warnings |= run_checks(Answer(shown.sentence, output, shown.ids, tokens, segment.terms))
        return Draft(output, warnings, [search])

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
        placed = []
        for draft in (yield from self.translate(segment._replace(input=shown, terms=terms))):
            output = with_pairs(sentence, draft.text, weigh)
            if output and is_intact(sentence, output, segment.language):
                placed.append(draft._replace(text=output))
        return placed

    def _in_fragments(self, segment: Segment, shown: ModelInput) -> Requester[Draft]:
        """Translate the prose between the codes piece by piece. It reads poorly, but loses none."""
        tokenizer, sentence, language = self.description.tokenizer, shown.sentence, segment.language
        prose = MARKER.split(sentence.text)
        sources = {i: normalize_source(text) for i, text in enumerate(prose) if has_words(text)}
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
        whole = merged(drafts)._replace(text=CodedText.of(pieces))
        answer = Answer(sentence, whole.text, shown.ids, whole.tokens, segment.terms)
        return whole._replace(warnings=whole.warnings | run_checks(answer) | warning("fragments"))


def _finished(segment: Segment, draft: Draft) -> Draft:
    """Return the draft with its source's last punctuation mark and its capitals."""
    text = draft.text.text
    text = ended_like(segment.input.sentence.text, text, segment.language, segment.cut) or text
    warnings = warning("cut") | draft.warnings if segment.cut else draft.warnings
    text = text.upper() if segment.capitals else text
    return Draft(CodedText(text, draft.text.codes), warnings, draft.searches)
