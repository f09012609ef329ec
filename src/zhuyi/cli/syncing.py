"""zhuyi sync."""

import os
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path, PurePosixPath

from zhuyi.base.files import staging
from zhuyi.base.outputs import STANDARD, Outputs
from zhuyi.errors import require
from zhuyi.store.lock import Records, read_lock
from zhuyi.sync import summary
from zhuyi.sync.files import Lines
from zhuyi.sync.job import LanguageJob
from zhuyi.sync.journal import Changes, carry_out, journal_of
from zhuyi.sync.project import Project, read_project
from zhuyi.translation.review import ANY, json_line

NAMED = 20  # files that are out of step; the rest are counted


def run_sync(arguments: Namespace) -> None:
    say = partial(print, file=sys.stderr)
    is_change = arguments.fill or arguments.redraft or arguments.approve
    require(not (arguments.check and is_change), "--check writes nothing, so it takes no change.")
    project = read_project(Path(arguments.project))
    languages = [*dict.fromkeys(map(project.language, arguments.to))] or [*project.models]
    files, report = project.files(), Outputs()
    names = [name for each in files.values() for pair in each.items() for name in pair]
    approve = [_named(project, path, names) for path in arguments.approve]
    if arguments.report:
        inputs = project.path, project.lock, *project.glossary, *project.memory
        places = {os.path.realpath(path) for path in (*inputs, *map(project.root.joinpath, names))}
        is_apart = os.path.realpath(arguments.report) not in places
        require(is_apart, f"{arguments.report} is one of the project's files. Name another report.")
        report.check(arguments.report)
    engine = {n: getattr(arguments, n) for n in ("precision", "device", "threads", "batch_size")}

    def jobs_for(records: Records) -> list[LanguageJob]:
        options = say, arguments.fill, arguments.redraft, approve, engine
        return [LanguageJob(project, to, files[to], records, *options) for to in languages]

    behind, edited = list[str](), 0
    if arguments.check:
        jobs = jobs_for(records := read_lock(project.lock))
        behind = [line for job in jobs for line in job.behind()]
        behind += ["the last run was stopped"] if journal_of(project).exists() else []
    else:
        with staging(project.root) as folder:  # which also keeps out a second run
            carry_out(project, records := read_lock(project.lock))
            jobs, changes = jobs_for(records), Changes(folder)
            for job in jobs:
                job.run(changes)
            if changes:
                changes.commit(project)
                edited = carry_out(project, records)

    own = [records[name, to] for to in languages for name in files[to] if (name, to) in records]
    own += [r for (_, to), r in records.items() if to in languages and r.digests[0] == summary.GONE]
    if arguments.report:
        lines = summary.to_review(own, Lines(project).of)
        with report.open(arguments.report, mode=project.path.stat().st_mode & 0o666) as file:
            file.writelines(f"{json_line(line)}\n".encode() for line in lines)
    behind += summary.stale(own)
    for line in behind[:NAMED] + [f"and {len(behind) - NAMED:,} more"] * (len(behind) > NAMED):
        say(line)
    print(summary.table(own, languages), file=sys.stderr if arguments.report in STANDARD else None)
    if not arguments.report and summary.to_review(own):
        say("To list what needs a look, add --report review.jsonl.")
    failures = edited + sum(job.failures for job in jobs)
    require(not failures, f"{failures:,} files were left as they are. Each is named above.")
    require(not (arguments.check and behind), "The translations are out of step. Run `zhuyi sync`.")
    counts = summary.warnings(own)
    counts["skipped"] = sum(job.skipped for job in jobs)
    found = [
        f"{name} ({n:,})" for name, n in counts.items() if n and {name, ANY} & {*arguments.fail_on}
    ]
    require(not found, f"--fail-on found drafts with these warnings: {', '.join(found)}.")


def _named(project: Project, path: str, names: list[str]) -> PurePosixPath:
    """Return a path as the lock names it. It must be a source, a target, or a folder of some."""
    name = PurePosixPath(Path(os.path.relpath(path, project.root)).as_posix())
    is_known = any(PurePosixPath(each).is_relative_to(name) for each in names)
    require(is_known, f"{path} is none of the project's files, and holds none.")
    return name
