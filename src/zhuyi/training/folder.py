"""The folder that a run writes to: whose it is, and whether it may be used."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from zhuyi.errors import ZhuyiError, require
from zhuyi.files import ANOTHER_FOLDER, PARTIAL, require_empty, write_whole
from zhuyi.store import CONFIG, Description, read_description, save_description
from zhuyi.training.recipe import Recipe, Settings

FORMAT = 1
RECIPE = "recipe.toml"
# These may change when a run is resumed, as they do not affect the weights.
FREE_KEYS = {"save_every_steps", "log_every_steps"}


@dataclass(frozen=True)
class Request:
    """What makes two commands the same run."""

    inputs: dict[str, str]  # the languages, and digests of the text and of any first weights
    settings: Settings


class RunFolder:
    def __init__(self, out: Path) -> None:
        self.out, self.path = out, out / "run"
        self._record = self.path / "run.json"

    def check_usable(self) -> None:
        finished = (self.out / CONFIG).exists()
        require(not finished, f"{self.out} already holds a finished model. {ANOTHER_FOLDER}")
        if not self._record.exists():
            # A run that is only beginning, or failed then, has no record.
            names = {path.name for path in self.path.glob("*") if path.suffix != PARTIAL}
            beginning = self.path.is_dir() and names <= {"lock", "model", "log.jsonl"}
            require_empty(self.out, *["run"] * beginning)

    def resume(self, request: Request) -> tuple[Recipe, Description] | None:
        """What an earlier run of this same request settled on, if there was one."""
        if not self._record.exists():
            return None
        try:
            saved = json.loads(self._record.read_bytes())
            version, before, recipe = saved["format"], Request(**saved["request"]), saved["recipe"]
        except (ValueError, KeyError, TypeError) as error:
            raise ZhuyiError(
                f"{self._record} is damaged. Delete {self.out} to start again."
            ) from error
        require(version == FORMAT, f"A newer Zhuyi began the run in {self.out}. Upgrade to resume.")
        changes = [
            name for name, value in request.inputs.items() if before.inputs.get(name) != value
        ]
        for key in sorted((before.settings.keys() | request.settings.keys()) - FREE_KEYS):
            was, now = before.settings.get(key, "not given"), request.settings.get(key, "not given")
            if was != now and recipe[key] != now:
                changes.append(f"{key} (was {was}, now {now})")
        require(
            not changes,
            f"{self.out} holds another run. This one differs in: {', '.join(changes)}. Repeat "
            "that run's command to resume it, give --out another folder, or delete this one.",
        )
        free = {key: value for key, value in request.settings.items() if key in FREE_KEYS}
        return Recipe.from_settings(recipe | free), read_description(self.path / "model")

    @contextmanager
    def claim(self, request: Request, recipe: Recipe, description: Description) -> Iterator[None]:
        """Hold the folder for this run alone."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / "lock").acquire(blocking=False)
        except Timeout:
            raise ZhuyiError(f"Another process is training in {self.out}. Stop it first.") from None
        with lock:
            self.check_usable()  # again: another run may have come and gone meanwhile
            if self.resume(request) is None:
                save_description(self.path / "model", description)
                record = {"format": FORMAT, "request": asdict(request), "recipe": recipe.settings()}
                write_whole(self._record, json.dumps(record, indent=2))
            for partial in [*self.out.glob(f".*{PARTIAL}"), *self.path.rglob(f".*{PARTIAL}")]:
                partial.unlink()
            write_whole(self.out / RECIPE, recipe.to_toml())
            try:
                yield
            except Exception:
                # With nothing to resume, the next try may have other settings.
                if not any(self.path.glob("checkpoint-*")):
                    for path in self._record, self.out / RECIPE, *self.path.glob("weights-*"):
                        path.unlink()
                raise
