import json
from pathlib import Path

import pytest
from pretend import shouting
from support import Scripted, run_main

import zhuyi.translator

PROJECT = 'source = "en"\n[models]\nde = "en-de"\n[[files]]\nsource = "en"\ntarget = "{lang}"\n'


class Site:
    """A project in the current folder, from `en/` into `de/`, whose model writes capitals."""

    def __init__(self, capsys):
        self._capsys, self.model, self.asked, self.memory = capsys, shouting, [], []

    def translator(self, model, memory, glossary, protect, **engine):
        self.memory = memory
        scripted = Scripted(self.model, memory=memory, glossary=glossary)
        scripted.asked = self.asked
        stream = scripted.stream
        scripted.stream = lambda texts, **options: stream(texts)
        return scripted

    def __setitem__(self, name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def __getitem__(self, name):
        return Path(name).read_bytes().decode()

    def edit(self, name, old, new):
        assert self[name].count(old) == 1
        self[name] = self[name].replace(old, new)

    def run(self, *flags):
        self.asked.clear()
        self.status, self.table, self.said = run_main(self._capsys, "sync", *flags)
        return self.status

    def sync(self, *flags):
        """Run it, see that all is then in step, and return the report."""
        assert self.run("--report", "review.jsonl", *flags) == 0, self.said
        first, before = (self.table, self.said, [*self.asked]), self.files()
        assert self.run() == 0 and self.files() == before
        self.table, self.said, self.asked[:] = first
        return [*map(json.loads, self["review.jsonl"].splitlines())]

    def files(self):
        return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def site(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    site = Site(capsys)
    monkeypatch.setattr(zhuyi.translator, "Translator", site.translator)
    site["zhuyi.toml"] = PROJECT
    return site
