"""SRT and WebVTT. A sentence is translated whole, and shared out over the cues that it was in."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from zhuyi.documents.document import Document, Passage, Translated
from zhuyi.documents.editing.editor import Editor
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
from zhuyi.text.markup import mark_up_in_place

LINE_WIDTH = 42  # the usual limit; a Han character counts twice
MAX_PAUSE = 2.0  # seconds between two cues of one sentence
MAX_CUES = 8  # of one sentence

_SENTENCE_END = re.compile(rf"(?:{STOP})(?:(?<=[。！？])(?=\w)|(?= ++[A-Z]))")


class _Fragment(NamedTuple):
    """What an utterance has of one sentence."""

    utterance: int
    text: str
    continues: bool  # the fragment before


def read_srt(source: str, name: str, target: str) -> Document:
    return _Subtitles(Editor(source, name), webvtt=False).document()


def read_webvtt(source: str, name: str, target: str) -> Document:
    require(source.startswith("WEBVTT"), f"{name}, line 1: a WebVTT file begins with WEBVTT.")
    editor = Editor(source, name)
    language = re.search(r"^Language: *([\w-]+)", source.partition("\n\n")[0], re.MULTILINE)
    if language and not same_language(language[1], target):
        editor.change(*language.span(1), target)
    return _Subtitles(editor, webvtt=True).document()


class _Subtitles:
    def __init__(self, editor: Editor, webvtt: bool) -> None:
        self._editor, self._webvtt = editor, webvtt
        self._utterances: list[Utterance] = []
        self._new: dict[int, str] = {}  # by utterance
        cues = [*cues_of(editor.source, editor.name, webvtt)]
        self._sentences = [*_sentences([*self._fragments(cues)])]
        for i, utterance in enumerate(self._utterances):
            editor.change(utterance.start, utterance.end, partial(self._new.get, i))

    def _fragments(self, cues: list[Cue]) -> Iterator[_Fragment]:
        # Where sentences have no full stop, as is usual in Chinese, its absence says nothing.
        stops = sum(any(line.text.endswith((".", "。")) for line in cue.lines) for cue in cues)
        has_stops, last, last_line, last_end = 8 * stops >= len(cues), "", "", 0.0
        for cue in cues:
            utterances = [*utterances_of(self._editor.source, cue, last_line)]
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
        passages = [
            Passage(
                self._editor.line(self._utterances[sentence[0].utterance].start),
                mark_up_in_place(joined(fragment.text for fragment in sentence)),
            )
            for sentence in self._sentences
        ]
        return Document(passages, self._rebuild)

    def _rebuild(self, outputs: Sequence[Translated]) -> str:
        texts, changed = [list[str]() for _ in self._utterances], set[int]()
        for sentence, output in zip(self._sentences, outputs, strict=True):
            shares = [fragment.text for fragment in sentence]
            if output.text != joined(shares):
                changed.update(fragment.utterance for fragment in sentence)
                shares = shared_out(self._escaped(output), [*map(len, shares)], keep_pairs=True)
            for i, fragment in enumerate(sentence):  # too few words stay on the screen longer
                texts[fragment.utterance].append(shares[min(i, len(shares) - 1)].strip())
        self._new.clear()
        self._new |= {i: _written(self._utterances[i], joined(texts[i])) for i in changed}
        return self._editor.rebuild([])

    def _escaped(self, output: Translated) -> str:
        """What the model wrote stays text: it cannot become a line of times, or a tag."""
        text, parts, end = output.text, [], 0
        for start, stop, *_ in mark_up_in_place(text).spans if self._webvtt else []:
            parts += [html.escape(text[end:start], quote=False), text[start:stop]]
            end = stop
        rest = html.escape(text[end:], quote=False) if self._webvtt else text
        return re.sub("-->|--&gt;", "→", "".join(parts) + rest)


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
    """In lines of like length, no more of them than the source had."""
    if len(utterance.word_times) > 1:
        words, between = utterance.word_times[::2], utterance.word_times[1::2]
        parts = shared_out(text, [*map(len, words)])
    else:
        visible = mark_up_in_place(text).prose()
        count = -(-(len(visible) + len(UNSPACED.findall(visible))) // LINE_WIDTH)
        between = utterance.breaks
        parts = [part.strip() for part in shared_out(text, [1] * min(count, len(between) + 1))]
    lines = (before + part for before, part in zip(["", *between], parts, strict=False))
    return utterance.lead + "".join(lines) + utterance.trail
