"""Training and translating read a text in the same way, but for the rules that are off."""

import re
from collections.abc import Collection, Iterator

from zhuyi.text.coded import LAYOUT, MARKER, CodedText
from zhuyi.text.markup import find_codes
from zhuyi.text.masking.splitting import Sentence, sentences_of
from zhuyi.text.rules import Rule
from zhuyi.text.sentences import has_words

_NOTHING = CodedText("")


def coded(line: str, rules_off: Collection[str]) -> CodedText:
    """Return a line with its inline codes, or as prose alone if the model has no use for them."""
    is_prose = Rule.MARKUP in rules_off and not MARKER.search(line)
    return CodedText(line) if is_prose else find_codes(line)


def is_translatable(text: str, rules_off: Collection[str]) -> bool:
    """Tell whether the model is asked for a text, which is otherwise copied."""
    return has_words(text) or (Rule.WORDLESS in rules_off and bool(MARKER.sub("", text).strip()))


def sentences(
    text: CodedText, language: str, rules_off: Collection[str], split: bool = True
) -> Iterator[Sentence]:
    """Yield the text's sentences. Where that rule is off or it has no words, it is one sentence."""
    if Rule.SENTENCES not in rules_off and (Rule.WORDLESS not in rules_off or has_words(text.text)):
        yield from sentences_of(text, language, split)
        return
    for block in text.divided(re.split(f"({LAYOUT})", text.text)):
        if is_translatable(block.text, rules_off):
            yield Sentence(_NOTHING, block._replace(text=block.text.strip()), _NOTHING)
        elif block.text:
            yield Sentence(block, _NOTHING, _NOTHING)
