"""In SRT and WebVTT a sentence is one text unit, whose translation is shared out over its cues."""

import html
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from zhuyi.documents.document import Document, TextUnit
from zhuyi.documents.splicing import Splicer
from zhuyi.documents.subtitles.cues import Cue, cues_of
from zhuyi.documents.subtitles.sharing import shared_out
from zhuyi.documents.subtitles.utterances import (
    STOP,
    Utterance,
    goes_on,
    is_ended,
    joined,
    spoken,
    utterances_of,
)
from zhuyi.errors import require
from zhuyi.languages import UNSPACED, same_language
from zhuyi.text.coded import CodedText
from zhuyi.text.markup import find_codes

LINE_WIDTH = 42  # the usual limit; a Han character counts twice
MAX_PAUSE = 2.0  # seconds between two cues of one sentence
MAX_CUES = 8  # of one sentence

# A translation memory may add these: italics for a title, a colour, an entity.
_HARMLESS = re.compile(r'</?(?:[biu]|font(?: color="?#?\w+"?)?)>|&#?\w+;')
_TAG_START = re.compile(r"<(?=[A-Za-z/!])|\{(?=\\|/?[bius]\})")
_SENTENCE_END = re.compile(rf"(?:{STOP})(?:(?<=[。！？])(?=\w)|(?= ++[A-Z]))")


class _Fragment(NamedTuple):
    """A fragment is what an utterance has of one sentence."""

    utterance: int
    text: str
    continues: bool  # the fragment before


def read_srt(source: str, name: str, target: str) -> Document:
    return _Subtitles(Splicer(source, name), webvtt=False).document()


def read_webvtt(source: str, name: str, target: str) -> Document:
    require(source.startswith("WEBVTT"), f"{name}, line 1: a WebVTT file begins with WEBVTT.")
    splicer = Splicer(source, name)
    language = re.search(r"^Language: *([\w-]+)", source.partition("\n\n")[0], re.MULTILINE)
    if language and not same_language(language[1], target):
        splicer.splice(*language.span(1), target)
    return _Subtitles(splicer, webvtt=True).document()


class _Subtitles:
    def __init__(self, splicer: Splicer, webvtt: bool) -> None:
        self._splicer, self._webvtt = splicer, webvtt
        self._utterances: list[Utterance] = []
        self._new: dict[int, str] = {}  # by utterance
        cues = [*cues_of(splicer.source, splicer.name, webvtt)]
        self._sentences = [*_sentences([*self._fragments(cues)])]
        for i, utterance in enumerate(self._utterances):
            splicer.splice(utterance.start, utterance.end, partial(self._new.get, i))

    def _fragments(self, cues: list[Cue]) -> Iterator[_Fragment]:
        # Where sentences have no full stop, as is usual in Chinese, its absence says nothing.
        stops = sum(any(line.text.endswith((".", "。")) for line in cue.lines) for cue in cues)
        has_stops, last, last_line, last_end = 8 * stops >= len(cues), "", "", 0.0
        for cue in cues:
            utterances = [*utterances_of(self._splicer.source, cue, last_line)]
            for i, utterance in enumerate(utterances):
                text = utterance.text
                follows = i == 0 and cue.begins - last_end <= MAX_PAUSE and text != last_line
                shows = has_stops or last.endswith((",", "，")) or text[:1].islower()
                continues = follows and shows and not utterance.stands_alone and goes_on(last, text)
                ends = [] if re.search("[<{]", text) else _SENTENCE_END.finditer(text)
                for start, end in pairwise([0, *(match.end() for match in ends), len(text)]):
                    part = text[start:end].strip()
                    yield _Fragment(len(self._utterances), part, continues and not start)
                self._utterances.append(utterance)
                last = "" if len(utterance.word_times) > 1 or text == last_line else text
            last_line, last_end = spoken(cue.lines[-1].text) if cue.lines else "", cue.ends

    def document(self) -> Document:
        units = [
            TextUnit(
                f"sentence[{number}]",
                self._splicer.line(self._utterances[sentence[0].utterance].start),
                find_codes(joined(fragment.text for fragment in sentence), in_place=True),
            )
            for number, sentence in enumerate(self._sentences)
        ]
        for unit, sentence in zip(units, self._sentences, strict=True):
            unit.ranges = [(self._splicer, *self._utterances[f.utterance][:2]) for f in sentence]
        return Document(units, partial(self._write, units), splicers=[self._splicer])

    def _write(self, units: list[TextUnit]) -> str:
        texts, changed = [list[str]() for _ in self._utterances], set[int]()
        for sentence, unit in zip(self._sentences, units, strict=True):
            shares = [fragment.text for fragment in sentence]
            if (output := (unit.translation or unit.source).written()) != joined(shares):
                changed.update(fragment.utterance for fragment in sentence)
                output = self._escaped(output, unit.source)
                shares = shared_out(output, [*map(len, shares)], keep_pairs=True)
            for i, fragment in enumerate(sentence):  # too few words stay on the screen longer
                texts[fragment.utterance].append(shares[min(i, len(shares) - 1)].strip())
        self._new.clear()
        self._new |= {i: _written(self._utterances[i], joined(texts[i])) for i in changed}
        return self._splicer.write()

    def _escaped(self, text: str, source: CodedText) -> str:
        """Escape what could become a line of times, or a tag that the source does not have.

        SRT has no escapes, so there the sign that would open a tag becomes a full-width one.
        """

        def escape(prose: str) -> str:
            if self._webvtt:
                return html.escape(prose, quote=False)
            return _TAG_START.sub(lambda sign: "＜" if sign[0] == "<" else "｛", prose)

        parts, end, own = [], 0, source.written()
        for start, stop, code in find_codes(text, in_place=True).spans():
            if code.text in own or _HARMLESS.fullmatch(code.text):
                parts += [escape(text[end:start]), code.text]
                end = stop
        return re.sub("-->|--&gt;", "→", "".join(parts) + escape(text[end:]))


def _sentences(fragments: list[_Fragment]) -> Iterator[list[_Fragment]]:
    starts = [i for i, fragment in enumerate(fragments) if not fragment.continues]
    for start, end in pairwise([*starts, len(fragments)]):
        chain = fragments[start:end]
        if len(chain) <= MAX_CUES and is_ended(chain[-1].text):
            yield chain
            continue
        # It is too long, or has no end. Its clauses are still worth having whole.
        group = list[_Fragment]()
        for fragment in chain:
            group.append(fragment)
            if len(group) > MAX_CUES // 2 or fragment is chain[-1]:
                yield from [group] if is_ended(fragment.text) else ([each] for each in group)
                group = []
            elif fragment.text.endswith((",", "，", ";", "；")):
                yield group
                group = []


def _written(utterance: Utterance, text: str) -> str:
    """Return an utterance's new text in lines of like length, no more than the source had."""
    if len(utterance.word_times) > 1:
        words, between = utterance.word_times[::2], utterance.word_times[1::2]
        parts = shared_out(text, [*map(len, words)])
    else:
        visible = find_codes(text, in_place=True).prose()
        count = -(-(len(visible) + len(UNSPACED.findall(visible))) // LINE_WIDTH)
        between = utterance.breaks
        parts = [part.strip() for part in shared_out(text, [1] * min(count, len(between) + 1))]
    lines = (before + part for before, part in zip(["", *between], parts, strict=False))
    return utterance.lead + "".join(lines) + utterance.trail
