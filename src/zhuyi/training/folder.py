"""The folder that a run writes to: whose it is, and whether it may be used."""

import json
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from zhuyi.base.files import ANOTHER_FOLDER, PARTIAL, file_digest, require_empty, write_whole
from zhuyi.errors import ZhuyiError, require
from zhuyi.store.description import Description
from zhuyi.store.folder import (
    CARD,
    CONFIG,
    STARTERS_FOLDER,
    WEIGHTS,
    read_description,
    save_description,
)
from zhuyi.training.recipes.recipe import Recipe, Settings, gather_settings
from zhuyi.training.starting import starter_for

FORMAT = 1
RECIPE = "recipe.toml"
# The keys of RunIdentity.inputs, which are stored, and shown in messages.
LANGUAGES, START = "the languages", "the model to start from"
CORPUS, VALIDATION, MIX = "the corpus", "the validation corpus", "the corpora's weights"
LOG, CURVES, TENSORBOARD = "log.jsonl", "curves.svg", "tensorboard"
# These may change when a run is resumed, as they do not affect the weights.
FREE_KEYS = {"save_every_steps", "log_every_steps", "tensorboard"}
# These may too, since another machine can require it, though the weights then differ by chance.
FREE_KEYS |= {"micro_batch_tokens", "precision", "compile"}
# All that run/ may hold before it has a record.
BEGINNINGS = re.compile(
    rf"""lock|{LOG}|{CURVES}|{TENSORBOARD}(/events\..*)?|(model/)?\..*\{PARTIAL}
    |cache(/[a-z]+-[0-9a-f]{{32}}[.a-z]*)?|model(/(?!{WEIGHTS}|{CARD}).*)?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class RunIdentity:
    """Two commands are the same run if these are the same, but for the FREE_KEYS."""

    inputs: dict[str, str]  # the languages, and digests of the text and of any first weights
    settings: Settings


class _Record(NamedTuple):
    """The content of run.json."""

    identity: RunIdentity
    recipe: Settings
    starter: str | None  # the name of the starter model that the run began from


class RunFolder:
    """A run's `out` folder, and the run/ in it that lets the same command resume."""

    def __init__(self, out: Path, cache: Path | None = None) -> None:
        self._shared = [cache.name] if cache and cache.resolve().parent == out.resolve() else []
        self.out, self.path = out, out / "run"
        self._record, self.cache = self.path / "run.json", self.path / "cache"
        self.model = self.path / "model"  # the description of the model that is being trained
        self._starter = self.path / "starter"

    @property
    def has_checkpoint(self) -> bool:
        return any(self.path.glob("checkpoint-*"))

    def check_usable(self) -> None:
        finished = (self.out / CONFIG).exists()
        require(not finished, f"{self.out} already holds a finished model. {ANOTHER_FOLDER}")
        if not self._record.exists():
            # A run that is only beginning, or failed then, has no record.
            begun = self.path.is_dir() and all(
                BEGINNINGS.fullmatch(path.relative_to(self.path).as_posix())
                for path in [*self.path.glob("*"), *self.path.glob("*/*")]
            )
            ours = ["run", *self._shared] if begun else []
            require_empty(self.out, *ours)

    def _stopped_run(self) -> _Record | None:
        if not self._record.exists():
            return None
        try:
            saved = json.loads(self._record.read_bytes())
            version, identity = saved["format"], RunIdentity(**saved["request"])
            # Early records do not name their starter. If there was one, it had the run's languages.
            likely = identity.inputs[START] and starter_for(*identity.inputs[LANGUAGES].split())
            run = _Record(identity, saved["recipe"], saved.get("starter", likely))
        except (ValueError, KeyError, TypeError) as error:
            message = f"{self._record} is damaged. Delete {self.out} to start again."
            raise ZhuyiError(message) from error
        require(version == FORMAT, f"A newer Zhuyi began the run in {self.out}. Upgrade to resume.")
        return run

    def earlier_inputs(self) -> dict[str, str]:
        """Return the `inputs` of the stopped run in this folder, or {} if there is none."""
        run = self._stopped_run()
        return run.identity.inputs if run else {}

    def starting_model(self, init: Path) -> tuple[Path | None, str]:
        """Return the model folder with the run's first weights, and the digest of those weights.

        That is `init`, unless an upgrade has replaced the starter since the run began. Then it is
        the run's own copy. An early run kept no copy, so it gets None and relies on its checkpoint.
        """
        run, digest = self._stopped_run(), file_digest(init / WEIGHTS)
        if run and init == STARTERS_FOLDER / (run.starter or ""):
            began = run.identity.inputs[START]
            if (self._starter / CONFIG).exists():
                return self._starter, began
            if digest != began and self.has_checkpoint:
                return None, began
        return init, digest

    def resume(self, identity: RunIdentity) -> tuple[Recipe, Description] | None:
        """Return a stopped run's recipe and description, or None. Refuse a different run."""
        if not (run := self._stopped_run()):
            return None
        before, recipe, _ = run
        changes = [
            name for name, value in identity.inputs.items() if before.inputs.get(name, "") != value
        ]
        recipe = Recipe.from_settings(recipe).settings()  # with any keys that are newer than it
        for key in sorted((before.settings.keys() | identity.settings.keys()) - FREE_KEYS):
            was = before.settings.get(key, "not given")
            now = identity.settings.get(key, "not given")
            if was != now and recipe[key] != now:
                changes.append(f"{key} (was {was}, now {now})")
        require(
            not changes,
            f"{self.out} holds another run. This one differs in: {', '.join(changes)}. Repeat "
            "that run's command to resume it, give --out another folder, or delete this one.",
        )
        free = {key: value for key, value in identity.settings.items() if key in FREE_KEYS}
        return Recipe.from_settings(recipe | free), read_description(self.model)

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Lock the folder for this run. A run that fails early leaves it as it was."""
        self.check_usable()
        made = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / "lock").acquire(blocking=False)
        except Timeout:
            raise ZhuyiError(f"Another process is training in {self.out}. Stop it first.") from None
        with lock:
            self.check_usable()  # again: another run may have come and gone meanwhile
            cached, self._begun = set(self.cache.glob("*")), False
            try:
                yield
            except Exception:
                if not self._begun:
                    for path in set(self.cache.glob("*")) - cached:
                        shutil.rmtree(path) if path.is_dir() else path.unlink()
                    if made:
                        shutil.rmtree(self.path, ignore_errors=True)
                    for folder in made[1:]:
                        with suppress(OSError):
                            folder.rmdir()
                elif not self.has_checkpoint:
                    # With nothing to resume, the next try may have other settings.
                    for path in self._record, self.out / RECIPE, *self.path.glob("weights-*"):
                        path.unlink()
                    shutil.rmtree(self._starter, ignore_errors=True)
                raise

    def begin(
        self, identity: RunIdentity, recipe: Recipe, description: Description, init: Path | None
    ) -> None:
        """Write all that the run needs to be resumed, with a copy of any starter model."""
        starter = init if init and init.parent == STARTERS_FOLDER else None
        if not self._record.exists():
            save_description(self.model, description)
            record = {"format": FORMAT, "request": asdict(identity), "recipe": recipe.settings()}
            record["starter"] = starter and starter.name
            write_whole(self._record, json.dumps(record, indent=2))
        if starter:
            self._starter.mkdir(exist_ok=True)
            # config.json goes last, as the sign that the copy is whole.
            for path in sorted(starter.iterdir(), key=lambda path: path.name == CONFIG):
                write_whole(self._starter / path.name, path.read_bytes())
        for folder in self.out, self.path, self.model:
            for partial in folder.glob(f".*{PARTIAL}"):
                partial.unlink()
        saved = self.out / RECIPE
        if saved.exists() and _edited(saved, recipe):
            logging.getLogger("zhuyi").warning(
                f"{saved} differs from this run's settings, and is now {RECIPE}.old. "
                "A recipe is read only through --config"
            )
            saved.replace(f"{saved}.old")
        write_whole(saved, recipe.to_toml())
        self._begun = True


def _edited(path: Path, recipe: Recipe) -> bool:
    try:
        saved, used = gather_settings(path, {}), recipe.settings()
    except ZhuyiError:
        return True
    return any(saved[key] != used.get(key) for key in saved.keys() - FREE_KEYS)
