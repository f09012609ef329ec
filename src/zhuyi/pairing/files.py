"""Files are paired by their paths, allowing for a language in a folder's name or in their own."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath
from typing import NamedTuple

from zhuyi.languages import match_language, same_language

# A word that may be a language code, with any script and region: de, zh_Hans, zh-rCN, b+sr+Latn.
_TAG = re.compile(
    r"(?<![^-_./])(?=((?:b\+)?([A-Za-z]{2,3})((?:[-_+](?:[A-Za-z]{4}|r?[A-Za-z]{2}|\d{3})){0,2}))"
    r"(?![^-_./]))"
)


class FilePairing(NamedTuple):
    """A pairing has each file exactly once, in a pair or alone, and in the order of their paths."""

    pairs: list[tuple[Path, Path]]
    source_only: list[Path]
    target_only: list[Path]


def pair_files(
    sources: Iterable[Path], targets: Iterable[Path], languages: tuple[str, str]
) -> FilePairing:
    """Return which files go together, given their paths from the top of each side's folder.

    `guide.md` goes with `guide.md`, or else with `guide.zh-CN.md`, `guide_zh.md` or `zh/guide.md`,
    or else with one of those that has another extension.
    """
    left, pairs = [set(sources), set(targets)], list[tuple[Path, Path]]()

    def neutral(path: Path) -> str:
        # Either language is taken out of both sides, so swapped folders are seen to be swapped.
        return _without(_without(path.as_posix(), languages[0])[0], languages[1])[0]

    keys: list[Callable[[Path], str]] = [Path.as_posix, neutral]
    for key in *keys, lambda path: neutral(path).rpartition(".")[0]:
        ours, theirs = (_best_by(key, *side) for side in zip(left, languages, strict=True))
        for name in ours.keys() & theirs.keys():
            pairs.append((ours[name], theirs[name]))
            left[0].remove(ours[name])
            left[1].remove(theirs[name])
    return FilePairing(sorted(pairs), sorted(left[0]), sorted(left[1]))


def language_tag(path: PurePath, language: str) -> str | None:
    """Return the code by which a path names a language, such as `zh-CN` for `zh`, if it does."""
    return _without(path.as_posix(), language)[1]


def _best_by(key: Callable[[Path], str], paths: set[Path], language: str) -> dict[str, Path]:
    """Map each key to its path. Of `de.json` and `de-AT.json`, the closer language wins."""
    groups = defaultdict[str, dict[str, Path]](dict)
    for path in sorted(paths):
        groups[key(path)].setdefault(language_tag(path, language) or "", path)
    return {
        name: group[match_language(language, [*filter(None, group)]) or ""]
        for name, group in groups.items()
    }


def _without(path: str, language: str) -> tuple[str, str | None]:
    """Return a path without the last code that it has for a language, and that code."""
    result: tuple[str, str | None] = path, None
    done = 0
    for found in _TAG.finditer(path, 0, len(path) - len(PurePath(path).suffix)):
        start, end = found.span(1)
        code = found[2] + re.sub(r"[-_+](?:r(?=[A-Z]{2}))?", "-", found[3])
        if start >= done and same_language(code, language):
            done = end  # the region of de-DE is not a second code
            if start and path[start - 1] != "/":  # guide_zh.md and values-zh/
                start -= 1
            elif not path.startswith(
                ".", end
            ):  # zh/ and zh-guide.md, but zh.json keeps its extension
                end += 1
            result = path[:start] + path[end:], code
    return result
