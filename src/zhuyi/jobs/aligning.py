"""An aligning job reads documents and their translations, and writes their sentence pairs."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from operator import and_
from pathlib import Path

from zhuyi.base.files import file_digest
from zhuyi.base.outputs import Outputs
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.sides import SwapJudge
from zhuyi.corpus.writers import check_pairs_name, writing_pairs
from zhuyi.documents.formats import choose_format, format_of
from zhuyi.errors import ZhuyiError, require
from zhuyi.jobs.bitexts import read_bitext
from zhuyi.jobs.files import report_mode
from zhuyi.jobs.folders import walk
from zhuyi.jobs.kinds import reason_to_copy
from zhuyi.languages import base_language, check_code, is_language, main_script, usual_script
from zhuyi.pairing.doubts import UNTRANSLATED, Score
from zhuyi.pairing.files import language_tag, pair_files
from zhuyi.pairing.harvest import Bitext, Harvest, Progress, harvest, unwatched
from zhuyi.text.markup import find_codes

NAMED = 3  # files for each reason in the summary; the rest are counted
SAMPLE, ENOUGH = 50, 60  # files or pairs that show a side's language, and the least characters
MOST_UNRELATED = 0.5  # of the files. With more, the others are likely to agree by accident

log = logging.getLogger("zhuyi")


@dataclass
class AlignJob:
    """Two files or folders to align. Making one raises for mistakes that show without reading."""

    source: Path
    target: Path
    languages: tuple[str, str]
    output: str
    format: str | None = None  # of every file; by default each one's extension decides
    encoding: str | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        for code in self.languages:
            check_code(code)
        require(self.languages[0] != self.languages[1], "--from and --to name the same language.")
        check_pairs_name(self.output)
        for path in self.source, self.target:
            path.stat()  # a wrong name shows now
        require(
            self.source.is_dir() == self.target.is_dir(),
            f"Of {self.source} and {self.target}, only one is a folder. Name two, or two files.",
        )
        self._options, self._outputs = CorpusOptions(*self.languages), Outputs(self.overwrite)
        self._left_out, self.failures = defaultdict[str, list[str]](list), 0
        self._files = self._pair_folders() if self.source.is_dir() else [(self.source, self.target)]
        for path in self._files[0]:
            choose_format(str(path), self.format)
        self._outputs.protect(path for pair in self._files for path in pair)
        self._outputs.check(self.output)

    def _pair_folders(self) -> list[tuple[Path, Path]]:
        sources, targets = self._documents(self.source), self._documents(self.target)
        if self.source.samefile(self.target):  # only their names tell the two sides apart
            targets = [name for name in targets if language_tag(name, self.languages[1])]
            sources = sorted(set(sources) - set(targets))
        pairs, source_only, target_only = pair_files(sources, targets, self.languages)
        pairs = [pair for pair in pairs if self._is_for_readers(pair[0])]
        untranslated = [str(self.source / n) for n in source_only if self._is_for_readers(n)]
        self._left_out["without a translation"] += untranslated
        self._left_out["without a source"] += [str(self.target / name) for name in target_only]
        examples = "".join(
            f" Skipped {why}: {names[0]}." for why, names in self._left_out.items() if names
        )
        require(
            pairs,
            f"{self.source} and {self.target} look like no translations of each other: no two "
            f"documents have the same path, even without '{self.languages[0]}' and "
            f"'{self.languages[1]}'.{examples} Name two files, or folders that are alike.",
        )
        return [(self.source / ours, self.target / theirs) for ours, theirs in pairs]

    def _is_for_readers(self, name: Path) -> bool:
        """Return whether a folder job would translate a source, and else note why not."""
        # Either language will do, so that swapped folders get as far as their own message.
        reasons = (reason_to_copy(self.source, name, language) for language in self.languages)
        try:
            reason = None if self.format else next(reasons) and next(reasons)
        except (ZhuyiError, OSError):
            return True  # reading it will say what is wrong
        if reason:
            self._left_out[f"as {reason}"].append(str(self.source / name))
        return not reason

    def _documents(self, folder: Path) -> list[Path]:
        """Return the documents of one side's folder, which may hold the other side's."""
        root, sides = folder.resolve(), (self.source.resolve(), self.target.resolve())
        names = walk(folder, lambda name: root / name in sides, self._fail)
        found = [n for n in names if (self.format or format_of(str(n))) and (folder / n).is_file()]
        require(found, f"{folder} holds no file that Zhuyi can read as a document.")
        return found

    def run(self, score: Score | None, progress: Progress = unwatched) -> str:
        """Write the pairs, and return a summary. `failures` then counts the unreadable files."""
        files = self._without_drafts()
        bitexts = [*self._read(progress("Reading files", files, len(files)))]
        require(bitexts, "No pair of files could be read. Each is named above.")
        judge = SwapJudge(self._options)
        if how := judge.swapped(_sample(bitexts)):
            raise ZhuyiError(f"The languages look swapped: {how}. Swap --from and --to.")
        found = harvest(bitexts, self.languages, score, progress)
        self._left_out["that are no translation of their source"] += found.unrelated
        self._require_translations(found, len(bitexts))
        self._check_languages(found.pairs, judge)
        # The pairs quote their files, so they are as private.
        mode = reduce(and_, (report_mode(path) for pair in files for path in pair if path.exists()))
        with writing_pairs(self._outputs, self.output, self._options, mode) as write:
            for pair in found.pairs:
                write(pair)
        return self._summary(found, len(bitexts))

    def _without_drafts(self) -> list[tuple[Path, Path]]:
        """Return the files less Zhuyi's unedited drafts, from which it would learn its mistakes."""
        drafts = {
            target
            for _, target in self._files
            if target.is_file()
            and os.access(target, os.R_OK)
            and self._outputs.records.has(target.resolve(), file_digest(target))
        }
        if len(drafts) == len(self._files):  # then they are what the user means
            log.warning("%s is Zhuyi's own draft, which teaches a model nothing new", self.target)
            return self._files
        self._left_out["that are Zhuyi's own drafts, unedited"] += sorted(map(str, drafts))
        return [pair for pair in self._files if pair[1] not in drafts]

    def _read(self, files: Iterable[tuple[Path, Path]]) -> Iterator[Bitext]:
        for source, target in files:
            try:
                yield read_bitext((source, target), self.languages, self.format, self.encoding)
            except (ZhuyiError, OSError) as error:
                if not self.source.is_dir():
                    raise
                self._fail(error)
                self._left_out["that could not be read"].append(str(target))

    def _fail(self, error: ZhuyiError | OSError) -> None:
        said = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) else error
        log.warning("%s", said)
        self.failures += 1

    def _require_translations(self, found: Harvest, files: int) -> None:
        names, (source, target) = f"{self.source} and {self.target}", self.languages
        untranslated = found.report.skipped[UNTRANSLATED]
        require(
            found.pairs or 2 * untranslated <= found.report.read + found.target_only,
            f"{self.target} is no translation into '{target}': it is in '{source}', or its script.",
        )
        require(
            found.pairs and len(found.unrelated) <= MOST_UNRELATED * files,
            f"{names} look like no translations of each other: too few of their sentences agree. "
            "Check that they hold the same documents, and --from and --to.",
        )

    def _check_languages(self, pairs: Sequence[Pair], judge: SwapJudge) -> None:
        """Refuse a side in a third script. The identifier can be wrong, so it only warns."""
        sample, scripts = pairs[:: len(pairs) // SAMPLE + 1], [*map(usual_script, self.languages)]
        for side, (flag, path) in enumerate([("--from", self.source), ("--to", self.target)]):
            code = self.languages[side]
            text = " ".join(find_codes(pair[:2][side]).prose() for pair in sample)
            if not is_language(code) or len(text) < ENOUGH:
                continue
            script = main_script(text)
            require(
                script in scripts,  # a Chinese manual can have more Latin names than Han
                f"{path} is in {script} script, and '{code}' in {scripts[side]}. Check {flag}.",
            )
            found = judge.language_of(text) if scripts[0] == scripts[1] else None
            if found and found != base_language(code):
                log.warning("%s reads as '%s', not '%s'. Check %s", path, found, code, flag)

    def _summary(self, found: Harvest, files: int) -> str:
        lines = [f"Files: {files - len(found.unrelated):,} aligned with their translations."]
        for reason, names in self._left_out.items():
            more = ", ..." if len(names) > NAMED else ""
            if names:
                lines.append(f"  Skipped {len(names):,} {reason}: {', '.join(names[:NAMED])}{more}")
        alone = f"{found.source_only:,} in the source, {found.target_only:,} in the translation"
        return "\n".join(
            [*lines, f"Paragraphs or sentences with no partner: {alone}.", str(found.report)]
        )


def _sample(bitexts: Sequence[Bitext]) -> list[Pair]:
    """Return some prose of each side that the other does not copy. The pairs are not aligned."""
    sample = list[Pair]()
    for name, sources, targets, _ in bitexts[:: len(bitexts) // SAMPLE + 1]:
        ours, theirs = ({unit.source.prose(): 0 for unit in side} for side in (sources, targets))
        own = (t for t in ours if t not in theirs), (t for t in theirs if t not in ours)
        sample += [Pair(*sides, name, 0) for sides in zip_longest(*own, fillvalue="")]
    return sample
