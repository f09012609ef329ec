"""The entries of a glossary or a memory are read as a corpus is, but not cleaned."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from zhuyi.base.lines import ENCODING_CURE
from zhuyi.corpus.cleaning import BLANK, Report, translations
from zhuyi.corpus.formats.columns import NUMBER_CURE
from zhuyi.corpus.formats.records import KEY_CURE
from zhuyi.corpus.formats.tables import BY_NUMBER
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.languages import base_language, main_script, same_language, usual_script
from zhuyi.languages.chinese import SIMPLIFIED, TRADITIONAL, conversion
from zhuyi.translation.resources import Part

SAMPLED = 200  # first entries of a file, which show its scripts


def entries(parts: Sequence[Part], options: CorpusOptions, name: str) -> Iterator[Pair]:
    report = Report(name)
    yield from map(Pair.without_codes, counted_entries(parts, options, report))
    if report.skipped:
        logging.getLogger("zhuyi").warning("%s", report)


def counted_entries(
    parts: Sequence[Part], options: CorpusOptions, report: Report
) -> Iterator[Pair]:
    try:
        for pair in translations(chain(*[_pairs(part, options) for part in parts]), report):
            if pair.source.strip() and pair.target.strip():
                yield pair
            else:
                report.skip(pair, BLANK)
    except ZhuyiError as error:
        raise ZhuyiError(_without_flags(str(error), options)) from error
    report.require_pairs()


def _without_flags(message: str, options: CorpusOptions) -> str:
    """Return a reader's message with a cure that works here, where a corpus's flags do not."""
    names = f"{options.source} and {options.target}"
    cures = {
        ENCODING_CURE: "Glossaries and memories are UTF-8. In Excel, save it as CSV UTF-8 or xlsx.",
        BY_NUMBER: f"Add a first row that heads the two columns {names}.",
        NUMBER_CURE: "Rename all but one.",
        KEY_CURE: f"Name the two keys {names}.",
    }
    for old, new in cures.items():
        message = message.replace(old, new)
    return message


def _pairs(part: Part, options: CorpusOptions) -> Iterator[Pair]:
    """Yield a file's pairs, with any Chinese in the script that `options` asks for."""
    stored, other = options, CorpusOptions(*map(_other_script, options[:2]))
    if other != options and not _has(part, options) and _has(part, other):
        stored = other
    pairs = iter(read_pairs(part, stored) if isinstance(part, str) else part)
    head = [*islice(pairs, SAMPLED)]
    used = [pair for pair in head if not pair.skip]
    sides = [" ".join(pair.source for pair in used), " ".join(pair.target for pair in used)]
    _require_order(head, sides, options)
    source, target = map(_converter, options[:2], stored[:2], sides)
    if source is target is str:
        yield from chain(head, pairs)
    else:
        yield from (_converted(pair, source, target) for pair in chain(head, pairs))


def _converted(pair: Pair, source: Callable[[str], str], target: Callable[[str], str]) -> Pair:
    plain, neutral = (s and (source(s[0]), target(s[1])) for s in (pair.plain, pair.neutral))
    return Pair(source(pair.source), target(pair.target), *pair[2:5], plain, neutral)


def _require_order(head: list[Pair], sides: list[str], options: CorpusOptions) -> None:
    found = [*map(main_script, sides)]
    if found[0] != found[1] and found == [*map(usual_script, (options.target, options.source))]:
        raise ZhuyiError(
            f"The sides of {head[0].file} look swapped: '{options.source}' is in {found[0]} script "
            f"and '{options.target}' in {found[1]}. Swap them, or give a table the first row "
            f"{options.target},{options.source}."
        )


def _other_script(code: str) -> str:
    if base_language(code) != "zh":
        return code
    return SIMPLIFIED if same_language(code, TRADITIONAL) else "zh-TW"  # its words convert too


def _converter(wanted: str, stored: str, sample: str) -> Callable[[str], str]:
    """Return the function that makes one side of a file into the language `wanted`."""
    if base_language(wanted) == "zh" and same_language(wanted, TRADITIONAL):
        # Many files say only zh, or nothing, so their characters count for more than their label.
        # GB 2312 lacks the Traditional ones, and Big5 the Simplified.
        gb, big5 = (sample.encode(name, "replace").count(b"?") for name in ("gb2312", "big5hkscs"))
        stored = stored if gb == big5 else SIMPLIFIED if gb < big5 else wanted
    found = None if stored == wanted else conversion(wanted, [stored])
    return found.from_model if found else str


def _has(part: Part, options: CorpusOptions) -> bool:
    try:
        pairs = read_pairs(part, options) if isinstance(part, str) else part
        return any(pair.skip is None for pair in pairs)
    except ZhuyiError:
        return False


def directions_of(part: Part, directions: Sequence[tuple[str, str]]) -> Sequence[tuple[str, str]]:
    """Return the directions that a file is for. One that names no language is for the first."""
    nameless = _has(part, CorpusOptions("qaa", "qab"))  # codes that no language has
    found = [] if nameless else [each for each in directions if _has(part, CorpusOptions(*each))]
    return found or directions[:1]  # reading a file that is for none says what is wrong with it
