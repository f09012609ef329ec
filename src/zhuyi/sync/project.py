"""A project is a `zhuyi.toml`: its languages and models, and which file translates which."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from zhuyi.base.checks import check_keys
from zhuyi.documents.formats import choose_format, format_of
from zhuyi.errors import ZhuyiError, require
from zhuyi.jobs.folders import walk
from zhuyi.jobs.kinds import reason_to_copy
from zhuyi.languages import check_code, match_language
from zhuyi.store.lock import lock_path

PROJECT = "zhuyi.toml"


class Rule(NamedTuple):
    """A rule is one `[[files]]`: a file or a folder, and where each language has it."""

    source: PurePosixPath
    targets: Mapping[str, PurePosixPath]
    exclude: list[str]

    def leaves_out(self, name: PurePosixPath) -> bool:
        """Tell whether a pattern matches a path below the source folder, or one of its folders."""
        places = [str(place) for place in (name, *name.parents[:-1])]
        patterns = [
            form.removeprefix("./").strip("/")
            for pattern in self.exclude
            for form in (pattern, pattern.replace("**/", ""))
        ]
        return any(fnmatchcase(place, pattern) for place in places for pattern in patterns)


@dataclass(frozen=True)
class Project:
    """A project's files are named from `root`, with slashes, as the lock names them."""

    path: Path
    source: str
    models: Mapping[str, str]  # by language
    rules: list[Rule]
    glossary: list[Path]
    memory: list[Path]
    protect: list[str]

    @property
    def root(self) -> Path:
        return self.path.parent

    @property
    def lock(self) -> Path:
        return lock_path(self.path)

    def language(self, code: str) -> str:
        """Return the project's own spelling of a target language."""
        found = match_language(code, self.models)
        require(found, f"{self.path} has no language '{code}'. It has {', '.join(self.models)}.")
        return str(found)

    def file(self, name: str) -> Path:
        """Return a file's path, unless a link makes it lead out of the project."""
        return _inside(self.root, name)

    def target_of(self, source: str, language: str) -> str | None:
        """Return where a source's translation belongs, or None if no rule takes the source."""
        path = PurePosixPath(source)
        for rule in self.rules:
            if language in rule.targets and path.is_relative_to(rule.source):
                name = path.relative_to(rule.source)
                if ".." not in name.parts and not (name.parts and rule.leaves_out(name)):
                    return str(rule.targets[language] / name)
        return None

    def files(self) -> dict[str, dict[str, str]]:
        """Map each language's sources to their targets. The first rule that takes one decides."""
        sources = dict.fromkeys(name for rule in self.rules for name in self._sources(rule))
        inputs = self.path, self.lock, *self.glossary, *self.memory
        taken = dict.fromkeys(sources, "a source")
        taken |= {Path(os.path.relpath(path, self.root)).as_posix(): "an input" for path in inputs}
        found = {language: dict[str, str]() for language in self.models}
        for language, targets in found.items():
            for source in sources:
                if target := self.target_of(source, language):
                    role = f"the '{language}' target of {source}"
                    other = taken.setdefault(target, role)
                    require(other == role, f"{self.path}: {target} is {role}, and {other} too.")
                    targets[source] = target
        return found

    def _sources(self, rule: Rule) -> Iterator[str]:
        folder = self.root / rule.source
        # Or else a typing mistake would look as if every source had been deleted.
        require(folder.exists(), f"{self.path} names {rule.source}, which does not exist.")
        if not folder.is_dir():
            choose_format(str(folder), None)
            yield str(rule.source)
            return
        targets = {target for each in self.rules for target in each.targets.values()}

        def is_left_out(name: Path) -> bool:
            own = PurePosixPath(name.as_posix())
            is_model = not name.suffix and (folder / name / "recipe.toml").exists()  # it has a card
            return rule.source / own in targets or rule.leaves_out(own) or is_model

        def fail(error: OSError) -> None:
            raise error

        for name in walk(folder, is_left_out, fail):
            is_document = format_of(str(name)) and (folder / name).is_file()
            if is_document and not reason_to_copy(folder, name, self.source):
                yield str(rule.source / name.as_posix())


def read_project(path: Path) -> Project:
    path = path / PROJECT if path.is_dir() else path
    require(
        path.exists(),
        f"There is no {path}. It names your languages, models and files, like this:\n\n"
        'source = "en"\n\n[models]\nzh = "en-zh"\n\n'
        '[[files]]\nsource = "docs/en"\ntarget = "docs/{lang}"',
    )
    require(path.suffix == ".toml", f"{path} is no project file. Name one such as {PROJECT}.")
    try:
        return _project(path, tomllib.loads(path.read_text("utf-8-sig")))
    except UnicodeError:
        raise ZhuyiError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ZhuyiError, tomllib.TOMLDecodeError) as error:
        raise ZhuyiError(f"{path}: {error}") from None


def _project(path: Path, given: dict[str, Any]) -> Project:
    check_keys(given, ["source", "glossary", "memory", "protect", "models", "files"])
    root, source, models, tables = path.parent, *map(given.get, ["source", "models", "files"])
    require(isinstance(source, str), 'It needs the sources\' language, as in source = "en".')
    require(_is_table(models), 'It needs a model for each language: [models], then zh = "en-zh".')
    is_list = isinstance(tables, list) and all(isinstance(table, dict) for table in tables)
    require(is_list and tables, "It needs [[files]], with a source and a target.")
    for language in given["source"], *given["models"]:
        check_code(language)
    require(source not in given["models"], f"'{source}' is both the source and a target.")
    # A model is a folder of the project, or else the name of a starter or a published model.
    folders = {language: _inside(root, name) for language, name in given["models"].items()}
    return Project(
        path,
        given["source"],
        {k: str(at.absolute()) if at.is_dir() else given["models"][k] for k, at in folders.items()},
        [_rule(root, table, [*folders]) for table in given["files"]],
        [_inside(root, name) for name in _texts(given, "glossary")],
        [_inside(root, name) for name in _texts(given, "memory")],
        _texts(given, "protect"),
    )


def _rule(root: Path, given: dict[str, Any], languages: list[str]) -> Rule:
    check_keys(given, ["source", "target", "exclude"])
    source, target = given.get("source"), given.get("target")
    require(
        isinstance(source, str) and (isinstance(target, str) or _is_table(target)),
        'Each [[files]] needs a source and a target, such as "docs/en" and "docs/{lang}".',
    )
    names = dict.fromkeys(languages, target) if isinstance(target, str) else given["target"]
    check_keys(names, languages)
    targets = {code: _name(root, name.replace("{lang}", code)) for code, name in names.items()}
    rule = Rule(_name(root, given["source"]), targets, _texts(given, "exclude"))
    for name in targets.values():
        require(not re.search("[{}]", str(name)), f"In a target only {{lang}} is known: {name}.")
        require(name != rule.source, f"{name} is both a source and its target.")
    return rule


def _is_table(value: Any) -> bool:
    is_dict = isinstance(value, dict) and value
    return bool(is_dict) and all(isinstance(text, str) for text in value.values())


def _texts(given: dict[str, Any], key: str) -> list[str]:
    texts = [given[key]] if isinstance(given.get(key), str) else given.get(key, [])
    is_right = isinstance(texts, list) and all(isinstance(text, str) for text in texts)
    require(is_right, f"{key} must be a list of texts in quotes, not {texts!r}.")
    return texts


def _name(root: Path, name: str) -> PurePosixPath:
    return PurePosixPath(Path(os.path.relpath(_inside(root, name), root)).as_posix())


def _inside(root: Path, name: str) -> Path:
    require("\0" not in name, f"{name!r} is no path.")
    path, top = root / os.path.normpath(name.replace("\\", "/")), Path(os.path.realpath(root))
    real = Path(os.path.realpath(path))
    require(
        real.is_relative_to(top) and ".git" not in map(str.lower, real.relative_to(top).parts),
        f"{name} leads outside the project. Put the project file in a folder that holds it.",
    )
    return path
