"""What the model is asked about one segment, until its answer will do.

1. A model that was never taught stand-ins gets the sentence as it is, but without pairs of tags,
   which are placed afterwards by its attention.
2. Then, or first, the sentence with stand-ins for its spans.
3. If a number or a glossary's term was lost, with a stand-in for that too. Before that, its
   translation is written into the source, if it is an amount or the model was never taught them.
4. A search that must write each stand-in once, may not loop, and may not stop short.
5. If a span or number is still lost, the text between them, piece by piece.
"""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

from zhuyi.facts.numbers import lost_numbers, words_with
from zhuyi.search.requests import Constraints, Hypothesis, Phrase, SearchOptions, SearchRequest
from zhuyi.search.stepper import Backend
from zhuyi.store.description import Description
from zhuyi.text.marked import Kind
from zhuyi.text.markup import mark_up
from zhuyi.text.markup.names import STAND_IN
from zhuyi.text.masking.matching import match_spans
from zhuyi.text.masking.skeleton import OPEN, SLOT, Skeleton, Stretch, skeleton_of
from zhuyi.text.masking.spacing import in_script_of, writes_spaces
from zhuyi.text.masking.stand_ins import STAND_INS, can_name, carried, mask, precedence, unmask
from zhuyi.text.sentences import has_words, normalize_source
from zhuyi.translation.checks import (
    FAULTS,
    faults,
    has_syntax,
    only_spans,
    same_markup,
    trigrams,
    without_syntax,
)
from zhuyi.translation.planning import Plan, Segment, View, masked_view
from zhuyi.translation.punctuation import ended_like
from zhuyi.translation.resources.glossary import Term, missed
from zhuyi.translation.results import Draft, Warnings, merged, warning
from zhuyi.translation.rounds import Ask, Asking
from zhuyi.translation.spelling import spell

EXTRA_LENGTH = 50  # an output is at most this many tokens longer than its source (§6.1)
GUIDED_BEAM = 6
LENT = Kind.TERM, Kind.AMOUNT


def make_request(description: Description, language: str, ids: list[int]) -> SearchRequest:
    source = [*description.task.prefix(language), *ids, description.tokenizer.config.source_end]
    opening = description.task.opening(language)
    return SearchRequest(source, len(ids) + 1 + EXTRA_LENGTH, opening=opening)


@dataclass
class Attempts:
    description: Description
    backend: Backend
    options: SearchOptions
    plan: Plan
    segment: Segment
    may_guide: bool = True
    _hidden: list[Stretch] = field(default_factory=list)  # numbers and terms that were lost
    _lent: bool = False
    _asked: bool = False

    def translate(self) -> Asking[list[Draft]]:
        """The drafts with the fewest faults, best first."""
        untaught = not self.description.task.knows_stand_ins
        paired = OPEN in self.segment.view.sentence.text
        if untaught and paired and (drafts := (yield from self._with_pairs_placed())):
            return drafts
        return (yield from self._until_it_will_do())

    def _with_pairs_placed(self) -> Asking[list[Draft]]:
        """None of them if the sentence has no pair, or one cannot be placed."""
        from zhuyi.translation.alignment import word_weights
        from zhuyi.translation.placing import term_without_pairs, with_pairs, without_pairs

        sentence, syntax = self.segment.view.sentence, self.plan.marked.syntax
        bare, pairs = without_pairs(sentence)
        if not pairs:
            return []
        terms = [term_without_pairs(term, sentence) for term in self.segment.terms]
        view = masked_view(bare, self.description.tokenizer.source)
        segment = self.segment._replace(view=view, terms=terms)
        weigh = partial(word_weights, self.description, self.backend, self.plan.target)
        placed = []
        for draft in (yield from replace(self, segment=segment).translate()):
            output = with_pairs(sentence, draft.text, weigh)
            if output and same_markup(sentence, output, syntax, self.plan.target):
                placed.append(draft._replace(text=output))
        return placed

    def _until_it_will_do(self) -> Asking[list[Draft]]:
        view, guided, best = self._raw_view() or self.segment.view, False, list[Draft]()
        while True:
            drafts = yield from self._ask(view, guided)
            if drafts and (not best or _flaws(drafts[0]) < _flaws(best[0])):
                best = drafts
            if best and not _flaws(best[0]):
                break
            if (safer := self._safer_view(view, drafts)) is not None:
                view = safer
            elif self.may_guide and not guided:
                guided = True
            else:
                break
            if drafts and not has_words(view.sentence.text):  # a term alone, say
                return [self._finished(Draft(view.sentence, drafts[0].hypothesis, {}))]
        if not best or (self._hidden and best[0].warnings.keys() & {"numbers", "glossary"}):
            best = [(yield from self._in_fragments(view))]
        return [self._finished(draft) for draft in best]

    def _raw_view(self) -> View | None:
        """For t5-small this is 1.2 BLEU better than stand-ins."""
        (sentence, names, *_), task = self.segment.view, self.description.task
        if task.knows_stand_ins or not names or "B1" in names:
            return None
        text = normalize_source(sentence.written())
        ids = self.description.tokenizer.source.encode(text)
        fits = len(ids) <= task.max_source_length
        return View(sentence, names, text, ids, raw=True) if fits else None

    def _safer_view(self, view: View, drafts: list[Draft]) -> View | None:
        """One that leaves the model less to get wrong."""
        sentence, vocabulary = self.segment.view.sentence, self.description.tokenizer.source
        lost = self._lost(view, drafts[0].text) if drafts else []
        tried = self._lent or self._hidden
        if not tried and all(map(self._may_lend, lost)) and (apart := _in_order(lost)):
            self._lent, shown = True, sentence.hiding(apart)
            lent = shown.unwrapped([hidden.kind in LENT for hidden in shown.hidden])
            return masked_view(lent, vocabulary)
        safer = self.segment.view if view.raw else None
        for stretch in lost:
            more = _in_order([*self._hidden, stretch])
            if more and can_name((hiding := sentence.hiding(more)).text):
                self._hidden, safer = more, masked_view(hiding, vocabulary)
        return safer

    def _may_lend(self, stretch: Stretch) -> bool:
        """Any model copies an amount, and a published one inflects a foreign word."""
        if stretch.kind is not Kind.TERM:
            return stretch.kind is Kind.AMOUNT
        spelled = writes_spaces(self.plan.target) and not STAND_IN.search(stretch.text)
        return spelled and not self.description.task.knows_stand_ins

    def _lost(self, view: View, output: Skeleton) -> list[Stretch]:
        source = self.segment.view.sentence.text
        lost = []
        for start, end, text in self._missed_terms(output):
            first = start == 0 and source[0].isupper() and text.islower()
            lost.append(Stretch(start, end, text.capitalize() if first else text, Kind.TERM))
        numbers = lost_numbers(view.sentence.text, output.text)
        for start, end, text in words_with(numbers, source, self.plan.target):
            kind = Kind.NAME if text == source[start:end] else Kind.AMOUNT
            lost.append(Stretch(start, end, text, kind))
        return lost

    def _missed_terms(self, output: Skeleton) -> list[Term]:
        if not self.segment.terms:
            return []
        shown = output.filled(h.text if h.kind is Kind.TERM else " " for h in output.hidden)
        return missed(self.segment.terms, shown)

    def _faults(self, view: View, output: Skeleton, tokens: list[int]) -> Warnings:
        found = faults(view.sentence.text, output.text, view.ids, tokens)
        if terms := self._missed_terms(output):
            found |= warning("glossary", ", ".join(dict.fromkeys(t.translation for t in terms)))
        return found

    def _ask(self, view: View, guided: bool) -> Asking[list[Draft]]:
        """The drafts that have every span, and of those the ones with the fewest faults."""
        options = self.options
        request = make_request(self.description, self.plan.target, view.ids)
        if guided:
            options = replace(options, beam=max(options.beam, GUIDED_BEAM), exact=True)
            request = request._replace(constraints=_constraints(view))
        elif self.segment.biases and not self._asked:  # it may be what led the first astray
            request = request._replace(biases=self.segment.biases)
        self._asked = True
        [found] = yield Ask([request], options)
        drafts = [draft for hypothesis in found if (draft := self._draft(view, hypothesis))]
        fewest = min(map(_flaws, drafts), default=0)
        return [draft for draft in drafts if _flaws(draft) == fewest]

    def _draft(self, view: View, hypothesis: Hypothesis) -> Draft | None:
        syntax, language = self.plan.marked.syntax, self.plan.target
        text, warnings = spell(self.description.tokenizer, view.text, view.ids, hypothesis.tokens)
        if view.raw:
            text = mask(*match_spans(view.names, skeleton_of(mark_up(text, syntax))))
        elif has_syntax(text) and not has_syntax(view.text):
            text = match_spans({}, skeleton_of(mark_up(text, syntax)))[0].text.strip() or text
        if not carried(self.segment.view.text if view.raw else view.text, text, view.names):
            return None
        output = unmask(text, view.names)
        if view.raw and _repeats_a_span(view, output):
            return None
        if only_spans(view.sentence, output):
            return None
        if not same_markup(view.sentence, output, syntax, language):
            return None
        warnings |= self._faults(view, output, hypothesis.tokens)
        return Draft(output, hypothesis, warnings)

    def _in_fragments(self, view: View) -> Asking[Draft]:
        tokenizer, sentence = self.description.tokenizer, view.sentence
        pieces = SLOT.split(sentence.text)
        sources = {i: normalize_source(text) for i, text in enumerate(pieces) if has_words(text)}
        ids = {i: tokenizer.source.encode(text) for i, text in sources.items()}
        requests = [make_request(self.description, self.plan.target, each) for each in ids.values()]
        drafts = []
        for i, (best, *_) in zip(ids, (yield Ask(requests, self.options)), strict=True):
            text, warnings = spell(tokenizer, sources[i], ids[i], best.tokens)
            text = without_syntax(STAND_IN.sub("", SLOT.sub("", text)), "").strip()
            text = ended_like(sources[i], text, self.plan.target, fragment=True) or sources[i]
            # Its own signs are safe only where they stood.
            [lead], trail = re.findall(r"^\W*", pieces[i]), pieces[i][len(pieces[i].rstrip()) :]
            pieces[i] = lead + re.sub(r"^\W+", "", text) + trail
            drafts.append(Draft(Skeleton(text), best, warnings))
        pieces = [in_script_of(piece, self.plan.target) for piece in pieces]
        slots = [*SLOT.findall(sentence.text), ""]
        text = "".join(piece + slot for piece, slot in zip(pieces, slots, strict=True))
        _, hypothesis, warnings = merged(drafts)
        output = Skeleton(text, sentence.hidden)
        warnings |= self._faults(view, output, hypothesis.tokens) | warning("fragments")
        return Draft(output, hypothesis, warnings)

    def _finished(self, draft: Draft) -> Draft:
        segment, (text, hidden) = self.segment, draft.text
        text = ended_like(segment.view.sentence.text, text, self.plan.target, segment.cut) or text
        warnings = warning("cut") | draft.warnings if segment.cut else draft.warnings
        text = text.upper() if segment.capitals else text
        return Draft(Skeleton(text, hidden), draft.hypothesis, warnings)


def _in_order(stretches: list[Stretch]) -> list[Stretch]:
    """None of them if any overlap."""
    ordered = sorted(stretches, key=lambda stretch: stretch.start)
    return ordered if all(one.end <= other.start for one, other in pairwise(ordered)) else []


def _flaws(draft: Draft) -> int:
    return len(FAULTS.intersection(draft.warnings))


def _repeats_a_span(view: View, output: Skeleton) -> bool:
    cores = [span.core for span in view.names.values() if len(span.core) > 3]
    return any(output.text.count(core) > view.sentence.text.count(core) for core in cores)


def _constraints(view: View) -> Constraints:
    places, earlier = {name: i for i, name in enumerate(view.names)}, precedence(view.names)
    phrases = [Phrase(name, 1, 1, [places[e] for e in earlier[name]]) for name in view.names]
    unwanted = [*STAND_INS, *"`*%${}[]<>", "://"]
    phrases += [Phrase(text, 0, 0) for text in unwanted if text not in view.text]
    most = max(trigrams(view.ids).values(), default=1)
    return Constraints(phrases, min_length=len(view.ids) // 2, max_repeats=most + 1)
