"""One model can learn several directions. A tag before the source asks for the target language.

That is the way of Johnson et al. (2017), and the tags are spelled as Marian's are: `>>de<<`.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from zhuyi.corpus.pairs import Corpora, CorpusOptions, MissingLanguageError, Sides
from zhuyi.corpus.readers import (
    Files,
    corpus_files,
    corpus_names,
    find_corpora,
    means_folder,
    read_found,
    warn_of_unread,
)
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import check_code, match_language
from zhuyi.store.description import Direction, Task
from zhuyi.subwords.learning import with_tags
from zhuyi.subwords.tokenizer import Tokenizer

PROBE = 200  # pairs of a file, which show whether it has a different text for each language


class Languages(NamedTuple):
    """The languages of a run, as in `Languages("en", ["de", "zh"], both_ways=False)`."""

    source: str
    targets: list[str]
    both_ways: bool = False

    @classmethod
    def named(cls, source: str, target: str | Sequence[str], both_ways: bool) -> "Languages":
        """Return the checked languages. `target` is a list of codes, or has commas between them."""
        targets = [*map(str.strip, target.split(","))] if isinstance(target, str) else target
        require(isinstance(targets, Sequence) and targets, "Name at least one target language.")
        for code in source, *targets:
            check_code(code)
        languages = cls(source, list(targets), both_ways)
        written = [to.lower().replace("_", "-") for _, to in languages.directions]
        once = written[: len(targets) + both_ways]
        require(len(set(once)) == len(once), "Name each language once in --from and --to.")
        return languages

    @property
    def directions(self) -> list[Direction]:
        forward = [(self.source, target) for target in self.targets]
        return forward + [(target, source) for source, target in forward if self.both_ways]

    @property
    def key(self) -> str:
        """The sources, a space and the targets, as a run's record stores them: `en de`."""
        return " ".join(",".join(side) for side in zip(*self.directions, strict=True))

    @property
    def tag_count(self) -> int:
        return len(_tags(self.directions))


def _tags(directions: list[Direction]) -> dict[str, str]:
    """Return the piece that asks for each target. A model of one direction needs none."""
    return {target: f">>{target}<<" for _, target in directions if len(directions) > 1}


def with_directions(
    task: Task, tokenizer: Tokenizer, directions: list[Direction]
) -> tuple[Task, Tokenizer]:
    """Return the task with these directions, and the learned tokenizer with their tags.

    A model that has tags already keeps its other directions too.
    """
    if any(task.targets.values()):
        known = [*task.sources, task.source, *task.targets]
        names = {code: match_language(code, known) or code for code in chain(*directions)}
        if len({*names.values()}) == len(names):  # pt-BR and pt-PT are not both its pt
            directions = [(names[source], names[target]) for source, target in directions]
        directions = [*dict.fromkeys(directions + task.pairs)]
    (source, target), tags = directions[0], _tags(directions)
    tokenizer = with_tags(tokenizer, [*tags.values()])
    targets = {code: [tokenizer.source.id_of(tag)] for code, tag in tags.items()} or {target: []}
    by_source = {code: [to for each, to in directions if each == code] for code, _ in directions}
    by_source = by_source if len(by_source) > 1 else {}
    sources: dict[str, list[int]] = {code: [] for code in by_source}
    task = replace(task, source=source, targets=targets, sources=sources, directions=by_source)
    return task, tokenizer


def corpora_by_target(
    corpora: Corpora, options: Sequence[CorpusOptions]
) -> list[list[list[Files]]]:
    """Return each corpus's files for each of `options`, which differ in their target language.

    Every corpus is used for at least one target, and every target has at least one corpus.
    """
    if len(options) == 1:
        return [find_corpora(corpora, options[0])]
    found: dict[CorpusOptions, list[list[Files]]] = {each: [] for each in options}
    for name in corpus_names(corpora):
        readers: dict[Files, list[CorpusOptions]] = {}
        errors = []
        for each in options:
            try:
                for files in corpus_files(name, each, warn=False):
                    readers.setdefault(files, []).append(each)
            except ZhuyiError as error:
                errors.append(error)
        if not readers:
            raise errors[0]
        if means_folder(os.fspath(name), options[0]):
            warn_of_unread(Path(name), readers)
        for each in options:
            found[each].append([])
        for files, candidates in readers.items():
            for each in _served_by(files, candidates):
                found[each][-1].append(files)
    for each, files_found in found.items():
        require(any(files_found), f"No corpus has pairs from {each.source} to {each.target}.")
    return list(found.values())


def _served_by(files: Files, candidates: list[CorpusOptions]) -> list[CorpusOptions]:
    """Return the candidates whose target language the files have.

    A file that does not name its languages reads the same for each. Its name must then tell.
    """
    firsts: dict[CorpusOptions, tuple[Sides, ...]] = {}
    for each in candidates:
        try:
            pairs = (pair[:2] for pair in read_found([[files]], each) if not pair.skip)
            firsts[each] = tuple(islice(pairs, PROBE))
        except MissingLanguageError:
            if each == candidates[-1] and not firsts:
                raise
    if len(firsts) == 1 or len(set(firsts.values())) > 1:
        return list(firsts)
    targets = [each.target for each in firsts]
    parts = re.split(r"[.\s]", files[-1].name) + re.split(r"[-_.\s]", files[-1].name)
    named = {match_language(part, targets) for part in parts if part} - {None}
    require(
        len(named) == 1,
        f"{files[-1]} does not say whether it has {' or '.join(targets)}. Give it a header with "
        f"its languages, or a name such as train.{candidates[0].source}-{targets[0]}.tsv.",
    )
    return [each for each in firsts if each.target in named]
