"""The lock, the project file, and runs that are stopped or disturbed."""

import errno
import itertools
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from support import FIXTURES, kept_pairs

from zhuyi.base.files import staging

PAGES = {"a": "Red cup.\n\nBlue hat.\n", "b": "Green pot.\n\nOld lid.\n", "c": "Tall jar.\n"}


@pytest.fixture
def reviewed(site):
    for name, text in PAGES.items():
        site[f"en/{name}.md"] = text
    site.sync()
    site.edit("de/a.md", "RED CUP.", "Rote Tasse.")
    site.sync()
    Path("review.jsonl").unlink()
    return site


def change(site):
    site["en/a.md"] = "Blue hat.\n\nNew fork.\n"
    Path("en/b.md").rename("en/d.md")
    Path("en/c.md").unlink()


class Killed(BaseException):
    pass


@pytest.mark.parametrize("error", [Killed(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_run_that_stops_at_any_writing_is_finished_by_the_next(reviewed, monkeypatch, error):
    change(reviewed)
    before = reviewed.files()
    reviewed.run()
    expected = reviewed.files()
    for number in itertools.count():
        for path in Path().iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, content in before.items():
            reviewed[name] = content
        calls = itertools.count()

        def failing(function, calls=calls, number=number):
            def call(*arguments, **options):
                if next(calls) == number:
                    raise error
                return function(*arguments, **options)

            return call

        with monkeypatch.context() as patch:
            for name in "fsync", "replace", "rename", "unlink":
                patch.setattr(os, name, failing(getattr(os, name)))
            with suppress(Killed):
                reviewed.run()
        assert reviewed.run() == 0 and reviewed.files() == expected
        if next(calls) <= number:
            break
    assert number > 15


def test_a_file_that_is_edited_during_the_run_is_kept(reviewed):
    def model(text):
        reviewed["de/a.md"] = "Rote Tasse.\n\nBlauer Hut.\n"
        return text.upper()

    reviewed.model, reviewed["en/a.md"] = model, PAGES["a"] + "\nNew fork.\n"
    assert reviewed.run() == 1 and "edited during the run" in reviewed.said
    assert reviewed["de/a.md"] == "Rote Tasse.\n\nBlauer Hut.\n"
    reviewed.sync()
    assert reviewed["de/a.md"] == "Rote Tasse.\n\nBlauer Hut.\n\nNEW FORK.\n"


def test_a_second_run_at_the_same_time_is_refused(reviewed):
    with staging(Path()):
        assert reviewed.run() == 1 and "Another process" in reviewed.said


def test_checking_writes_nothing_and_asks_no_model(reviewed):
    change(reviewed)
    before, reviewed.model = reviewed.files(), None
    assert reviewed.run("--check") == 1 and reviewed.files() == before
    assert all(f"de/{name}.md" in reviewed.said for name in "acd")


def test_a_bad_file_is_named_and_the_others_go_on(reviewed):
    reviewed["en/a.md"], reviewed["en/b.md"] = b"\xff", "New fork.\n"
    assert reviewed.run() == 1 and "en/a.md, line 1" in reviewed.said
    assert reviewed["de/b.md"] == "NEW FORK.\n" and "Rote Tasse" in reviewed["de/a.md"]


def test_a_warning_fails_until_its_draft_is_approved(site):
    site.model, site["en/a.md"] = lambda _: "Wort " * 40, "Red cup.\n"
    assert site.run("--fail-on", "repeats") == 1 == site.run("--check", "--fail-on", "any")
    assert site.run("--fail-on", "any", "--approve", "de") == 0


def test_a_lost_lock_changes_no_translation(reviewed):
    Path("zhuyi.lock").unlink()
    before = reviewed.files()
    assert reviewed.run() == 0 and before.items() < reviewed.files().items()


def git(*arguments):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments]
    return subprocess.run(command, capture_output=True, check=False).returncode


def on_branch(site, name, files):
    git("checkout", "-B", name, "base")
    for path, text in files.items():
        site[path] = text
    assert site.run() == 0 and git("add", "-A") == git("commit", "-m", name) == 0


@pytest.fixture
def repository(reviewed):
    assert git("init", "-b", "base") == git("add", "-A") == git("commit", "-m", "base") == 0
    return reviewed


def test_branches_that_change_different_files_merge_cleanly(repository):
    on_branch(repository, "one", {"en/b.md": "Green pot.\n", "en/e.md": "One.\n"})
    on_branch(repository, "two", {"en/c.md": "Small jar.\n", "en/f.md": "Two.\n"})
    assert git("merge", "one", "-m", "both") == 0 == repository.run("--check")


def test_a_lock_with_conflict_marks_says_what_to_do(repository):
    on_branch(repository, "one", {"en/b.md": "Fine bowl.\n\n" + PAGES["b"]})
    on_branch(repository, "two", {"de/b.md": "GREEN POT.\n\nAlter Deckel.\n"})
    assert git("merge", "one") == 1 == repository.run() and "keep the lines" in repository.said
    lines = repository["zhuyi.lock"].splitlines(keepends=True)
    repository["zhuyi.lock"] = "".join(line for line in lines if line[0] not in "<=>|")
    drafts = [line["text"] for line in repository.sync() if line["file"] == "de/b.md"]
    assert drafts == ["FINE BOWL.", "GREEN POT."]
    assert repository["de/b.md"] == "FINE BOWL.\n\nGREEN POT.\n\nAlter Deckel.\n"


@pytest.mark.parametrize("line", ["tea", '["draft"]', '["draft", "", "", 1, {}]', '{"file": 1}'])
def test_a_damaged_lock_is_refused(reviewed, line):
    reviewed["zhuyi.lock"] += line
    assert reviewed.run() == 1 and "damaged" in reviewed.said


def test_the_project_is_a_corpus_of_what_people_wrote(reviewed):
    assert kept_pairs("zhuyi.toml") == [("Red cup.", "Rote Tasse.")]
    assert kept_pairs("zhuyi.toml", "en", "de") == [("Rote Tasse.", "Red cup.")]


def test_a_lock_of_format_1(site):
    shutil.copytree(FIXTURES / "lock-1", ".", dirs_exist_ok=True)
    assert [line["state"] for line in site.sync()] == ["revised", "removed", "draft"]
    assert site["zhuyi.lock"].count('["approved"') == 1 and not site.asked
    site.edit("en/a.md", "5", "7")
    site.sync()
    assert "Warte 7 Minuten." in site["de/a.md"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('target = "{lang}"', 'target = "../{lang}"', "leads outside"),
        ('target = "{lang}"', 'target = "link/{lang}"', "leads outside"),
        ('target = "{lang}"', 'target = ".git/hooks"', "leads outside"),
        ('target = "{lang}"', 'target = "en"', "both a source and its target"),
        ('target = "{lang}"', 'traget = "{lang}"', "Did you mean 'target'?"),
        ("[models]", 'glossary = "/etc/hosts"\n[models]', "leads outside"),
        ('source = "en"\ntarget', 'source = "english"\ntarget', "does not exist"),
    ],
)
def test_a_wrong_project_file_is_refused(reviewed, old, new, message):
    Path("link").symlink_to("..")
    reviewed.edit("zhuyi.toml", old, new)
    assert reviewed.run() == 1 and message in reviewed.said


def test_files_are_left_out_by_pattern_and_by_kind(site):
    site["zhuyi.toml"] += 'exclude = ["blog/**"]\n'
    for name in "a.md", "blog/b.md", "LICENSE.txt", "logo.png", "m/README.md", "m/recipe.toml":
        site[f"en/{name}"] = "Red cup.\n"
    site["en/zh/a.md"] = "红色的杯子。\n"
    site.sync()
    assert [*Path("de").rglob("*")] == [Path("de/a.md")]
