"""A team's language resources are its glossary and its translation memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from zhuyi.base.lines import checked_text
from zhuyi.corpus.pairs import Corpora, CorpusOptions, Pair
from zhuyi.errors import require
from zhuyi.languages import base_language

if TYPE_CHECKING:
    from zhuyi.translation.resources.glossary import Glossary
    from zhuyi.translation.resources.memory import Memory

GlossaryArgument = Corpora | Mapping[str, str] | None
MemoryArgument = Corpora | Iterable[tuple[str, str]] | None
Part = str | list[Pair]  # a corpus's name, or pairs that were given directly
Direction = tuple[str, str]  # a source and a target language

_READING = Lock()  # or each of a server's threads would index a large memory for itself


class Resources(NamedTuple):
    """These are the glossary and the memory for one pair of languages."""

    glossary: "Glossary | None" = None
    memory: "Memory | None" = None


class GivenResources:
    """These are the user's files and pairs. They are read for a direction at its first use."""

    def __init__(self, glossary: GlossaryArgument = None, memory: MemoryArgument = None) -> None:
        self._glossary = _parts(glossary, "the glossary")
        self._memory = _parts(memory, "the memory")
        self._read: dict[Direction, Resources] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_read": {}}

    def files(self, source: str, target: str) -> list[Path]:
        """Return the files that are read for this pair of languages."""
        if not (names := [part for part in self._glossary + self._memory if isinstance(part, str)]):
            return []
        from zhuyi.corpus.readers import files_read

        return files_read(names, CorpusOptions(source, target))

    def read(self, source: str, target: str) -> Resources:
        if (source, target) not in self._read:
            with _READING:
                if (source, target) not in self._read:
                    options = CorpusOptions(source, target)
                    self._read[source, target] = _read(self._glossary, self._memory, options)
        return self._read[source, target]

    def shared_out(self, directions: Sequence[Direction]) -> dict[Direction, "GivenResources"]:
        """Return, for each of a server's directions, the files that have its languages.

        They are read now, so that a fault in one shows at the start. A file in one script of
        Chinese also serves the other, and is converted when that is first asked for.
        """
        from zhuyi.translation.resources.entries import directions_of

        given = self._glossary, self._memory
        uses = [[(part, directions_of(part, directions)) for part in parts] for parts in given]
        shares = {}
        for direction in directions:
            share = shares[direction] = GivenResources()
            share._glossary, share._memory = (
                [part for part, found in each if _any_script(direction) in map(_any_script, found)]
                for each in uses
            )
            if any(direction in found for each in uses for _, found in each):
                share.read(*direction)
        return shares


def _any_script(direction: Direction) -> list[str]:
    return ["zh" if base_language(code) == "zh" else code for code in direction]


def _read(glossary: list[Part], memory: list[Part], options: CorpusOptions) -> Resources:
    """Read both resources, and import their libraries only if they are used."""
    found = Resources()
    if glossary:
        from zhuyi.translation.resources.entries import entries
        from zhuyi.translation.resources.glossary import Glossary

        found = Resources(Glossary(entries(glossary, options, "Glossary"), *options[:2]))
    if memory:
        from zhuyi.translation.resources.index import open_index
        from zhuyi.translation.resources.memory import Memory

        found = found._replace(memory=Memory([open_index(part, options) for part in memory]))
    return found


def _parts(given: Any, name: str) -> list[Part]:
    if given is None:
        return []
    if isinstance(given, str | os.PathLike):
        given = [given]
    require(isinstance(given, Iterable), f"Give {name} as files or pairs, not {given!r:.40}.")
    parts: list[Part] = []
    for number, item in enumerate(given.items() if isinstance(given, Mapping) else given, 1):
        if isinstance(item, str | os.PathLike):
            # It may be read later, or by a worker in another folder.
            parts.append(str(Path(item).absolute()) if Path(item).exists() else os.fspath(item))
            continue
        is_pair = isinstance(item, tuple | list) and len(item) == 2
        require(is_pair, f"An entry of {name} is no file and no pair of texts: {item!r:.40}.")
        if not parts or isinstance(parts[-1], str):
            parts.append(pairs := list[Pair]())
        pairs.append(Pair(checked_text(item[0]), checked_text(item[1]), name, number))
    return parts
