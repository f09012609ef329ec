"""A sync job plans each file of a language, drafts what they need together, and writes them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from zhuyi.documents.document import Document
from zhuyi.errors import ZhuyiError
from zhuyi.jobs.translations import find_translations
from zhuyi.pairing.harvest import Bitext, lexicon_of
from zhuyi.pairing.lexicon import Lexicon
from zhuyi.store.lock import DRAFT, MISSING, Record, Records, digest
from zhuyi.sync.adopting import adopt
from zhuyi.sync.drafting import Drafts
from zhuyi.sync.files import File, content_of, renamed
from zhuyi.sync.journal import Changes
from zhuyi.sync.parts import Reading
from zhuyi.sync.planning import Action, Options, Step, plan
from zhuyi.sync.project import Project
from zhuyi.sync.recording import Plan, entries_before, record_of
from zhuyi.sync.summary import GONE
from zhuyi.sync.writers import write_target

log = logging.getLogger("zhuyi")


@dataclass
class LanguageJob:
    """This job is for one target language. It changes no file, but notes its `Changes`."""

    project: Project
    language: str
    targets: Mapping[str, str]  # by source
    records: Records
    say: Callable[[str], None]
    fill: bool = False
    redraft: bool = False
    approve: Sequence[PurePosixPath] = ()
    engine: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.failures, self.skipped = 0, 0
        self._languages, self._lexicon = (self.project.source, self.language), Lexicon()
        self._own = {f: record for (f, to), record in self.records.items() if to == self.language}
        exists = self.project.root.joinpath
        self._gone = [record for name, record in self._own.items() if not exists(name).exists()]

    def behind(self) -> list[str]:
        """Return a line for each file that a run would change, or must first adopt."""
        files = [*self._changed_files()]
        lines = [f"{file.target_name}: not adopted yet" for file in files if self._is_new(file)]
        for each in self._plans([file for file in files if not self._is_new(file)]):
            count = sum(step.is_change or self._is_unnoted(step) for step in each.steps)
            if not each.target or each.file.found_at != each.file.target_name:
                lines.append(f"{each.file.target_name}: missing")
            elif count:
                lines.append(f"{each.file.target_name}: {count:,} behind {each.file.name}")
            self.records[each.file.name, self.language] = record_of(each, each.target, None)
        gone = (record for record in self._gone if record.digests[0] != GONE)
        return lines + [f"{record.target}: its source is gone" for record in gone]

    def run(self, changes: Changes) -> None:
        plans, drafts = self._plans([*self._changed_files()]), Drafts()
        planned = {each.file.record.file for each in plans if each.file.record and each.target}
        known = [e for name, r in self._own.items() if name not in planned for e in r.entries]
        known += [entry for each in plans for entry in entries_before(each, self._lexicon)]
        steps = [step for each in plans for step in each.steps]
        if count := sum(step.action is Action.WRITE and step.entry.has_words for step in steps):
            self.say(f"{self.language}: drafting {count:,} text units.")
        drafts.make(steps, known, self.project, self.language, self.engine)
        for each in plans:
            with self._trying():
                self._write(each, drafts, changes)
        for record in self._gone:
            with self._trying():
                self._drop(record, changes)

    @staticmethod
    def _is_new(file: File) -> bool:
        return file.record is None and bool(file.target and file.target.strip())

    @staticmethod
    def _is_unnoted(step: Step) -> bool:
        """Tell whether the source has changed in a way that only the lock must follow."""
        return bool(step.target and step.old and step.old.source != step.entry.source)

    def _is_approved(self, *names: str) -> bool:
        return any(PurePosixPath(n).is_relative_to(path) for n in names for path in self.approve)

    def _own_targets(self) -> dict[str, str]:
        """Return the targets, but for new sources that are a translation into another language."""
        new = [Path(name) for name in self.targets if name not in self._own]

        def read(name: Path) -> Document:
            own = name.as_posix()
            return (
                File(self.project, own, self.language, self.targets[own], None)
                .read_source()
                .document
            )

        others = set(find_translations(new, self.project.source, read)) if new else set()
        for place in sorted(others):
            log.warning("%s is in another language, and was left out. Exclude it", place)
        left_out = {name.as_posix() for name in new if not others.isdisjoint([name, *name.parents])}
        return {name: target for name, target in self.targets.items() if name not in left_out}

    def _changed_files(self) -> Iterator[File]:
        for name, target in self._own_targets().items():
            with self._trying():
                file = File(self.project, name, self.language, target, self._own.get(name))
                if file.record and file.record.target != target:
                    file = self._with_record(file, file.record)
                states = {entry.state for entry in file.record.entries} if file.record else set()
                is_asked = (self.fill and MISSING in states) or (self.redraft and DRAFT in states)
                if is_asked or self._is_approved(name, target) or not file.is_as_recorded:
                    yield file

    def _with_record(self, file: File, record: Record) -> File:
        """Return a file with a record that names another target, which is moved if it is alone."""
        if record.target in self.targets.values() or not self.project.file(record.target).exists():
            return replace(file, record=record)
        if file.target is None:
            return replace(file, record=record, found_at=record.target)
        return replace(file, record=None)

    def _plans(self, files: list[File]) -> list[Plan]:
        sources, plans = dict[File, Reading](), list[Plan]()
        for file in files:
            with self._trying():
                sources[file] = file.read_source()
        new = [(file, reading) for file, reading in sources.items() if not file.record]
        moved = {f: self._with_record(f, record) for f, record in renamed(new, self._gone)}
        self._gone = [r for r in self._gone if all(r is not f.record for f in moved.values())]
        for file, source in sources.items():
            with self._trying():
                file = moved.get(file, file)
                is_approved = self._is_approved(file.name, file.target_name)
                plans.append(Plan(file, source, file.read_target(), [], is_approved))
        if adopted := [each for each in plans if each.target and not each.file.record]:
            self.say(f"{self.language}: adopting {len(adopted):,} files.")
            self._lexicon = lexicon_of(map(_bitext, adopted), self._languages)
        for each in plans:
            each.steps.extend(self._steps(each))
        return plans

    def _steps(self, each: Plan) -> list[Step]:
        file, record, sources = each.file, each.file.record, each.source.parts
        targets, format = each.target.parts if each.target else [], file.format
        entries = record.entries if record and each.target else []
        if each.target and not record:
            entries = adopt(sources, targets, format.keyed, self._languages, self._lexicon)
        kind = format.keyed, format.fills_gaps, format.binary, bool(record and record.is_merged)
        options = Options(self._languages, *kind, self.fill, self.redraft, each.is_approved)
        return plan(entries, sources, targets, options)

    def _write(self, each: Plan, drafts: Drafts, changes: Changes) -> None:
        file, new, found = each.file, each.target, None
        if each.is_change:
            arguments = each.steps, each.source, each.target, file.target_name, self.language
            new, found = write_target(*arguments)
            for step, part in found.items():
                step.entry = drafts.entry(step, part) if step.action is Action.WRITE else step.entry
            self._tell(each)
        record, old = record_of(each, new, found, self._lexicon), file.record
        is_moved = file.found_at != file.target_name
        if is_moved:
            self.say(f"{file.target_name}: moved from {file.found_at}")
        content = new.content if new and (new.content != file.target or is_moved) else None
        if record != old or content is not None:
            digests = {file.target_name: None} | {
                file.found_at: None if file.target is None else digest(file.target)
            }
            changes.add(record, old and (old.file, self.language), content, digests)

    def _tell(self, each: Plan) -> None:
        """Say what was done to a file, and name the text that its format leaves untranslated."""
        verbs = {
            Action.REMOVE: "removed",
            Action.WRITE: "written",
            Action.KEEP: "moved or restyled",
        }
        counts = Counter(verbs[s.action] for s in each.steps if s.is_change and s.entry.has_words)
        done = ", ".join(f"{count:,} {verb}" for verb, count in counts.items())
        self.say(f"{each.file.target_name}: {done or 'code or markup updated'}")
        for unit, reason, _ in each.source.document.omissions():
            if not each.target or unit.translation:
                self.skipped += 1
                log.warning("%s, line %d: left untranslated: %s", each.file.name, unit.line, reason)

    def _drop(self, record: Record, changes: Changes) -> None:
        """Delete the target of a source that is gone if it is an untouched draft, or name it."""
        content, key = content_of(self.project.file(record.target)), (record.file, self.language)
        if content is None or record.target in self.targets.values():
            changes.add(None, key)
        elif record.is_untouched and record.digests[1] == digest(content):
            self.say(f"{record.target}: deleted, as it was a draft of {record.file}, which is gone")
            changes.add(None, key, found={record.target: record.digests[1]})
        elif record.digests[0] != GONE:
            log.warning("%s has people's work, and was kept. Its source is gone", record.target)
            changes.add(record._replace(digests=(GONE, ""), is_untouched=False), key)

    @contextmanager
    def _trying(self) -> Iterator[None]:
        try:
            yield
        except (ZhuyiError, PermissionError) as error:
            log.warning("%s", error)
            self.failures += 1


def _bitext(each: Plan) -> Bitext:
    sides = each.source.parts, each.target.parts if each.target else []
    keyed, bilingual = each.file.format.keyed, each.file.format.fills_gaps
    sources, targets = ([] if bilingual else [u for p in s for u in p.units[:1]] for s in sides)
    return Bitext(each.file.name, sources, targets, keyed)
