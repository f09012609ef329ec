"""A Transformers checkpoint, read as data: no code in it is ever run."""

import json
import re
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from zhuyi.errors import ZhuyiError, require
from zhuyi.interop import hub
from zhuyi.interop.tensors import Stored, list_tensors

SAFE, PICKLED = "model.safetensors", "pytorch_model.bin"


class Checkpoint:
    """A checkpoint's files, in a local folder or on the Hugging Face hub."""

    def __init__(self, source: str) -> None:
        self.name, self.on_hub = source, not Path(source).is_dir()
        self.find = cache(self._find)
        require(
            not self.on_hub or hub.may_name_a_model(source),
            f"{source} is not a folder. Give the folder that holds config.json, or a hub name "
            "such as google-t5/t5-small.",
        )
        self.config = self.json("config.json")

    def _find(self, name: str) -> Path | None:
        require(Path(name).name == name, f"{self.name} names a file outside itself: {name}.")
        path = hub.download(self.name, name) if self.on_hub else Path(self.name, name)
        return path if path and path.is_file() else None

    def bytes(self, name: str) -> bytes:
        path = self.find(name)
        if path is None:
            raise ZhuyiError(f"{self.name} has no {name}. Save the model with its tokenizer.")
        return path.read_bytes()

    def json(self, name: str, optional: bool = False) -> dict[str, Any]:
        if optional and not self.find(name):
            return {}
        content = self.bytes(name)
        try:
            return dict(json.loads(content))
        except (ValueError, TypeError) as error:
            raise ZhuyiError(f"{name} of {self.name} is not a JSON object: {error}.") from error

    def licence(self) -> str | None:
        card = self.find("README.md")
        text = card.read_text(encoding="utf-8-sig", errors="replace") if card else ""
        header = re.match(r"---\s*\n(.*?)\n---", text, re.DOTALL)
        found = header and re.search(r"^license:[\s-]*[\"']?([\w.+-]+)", header[1], re.MULTILINE)
        return found[1] if found else None

    @cached_property
    def tensors(self) -> dict[str, Stored]:
        """The tensors that have not been taken or ignored yet."""
        tensors: dict[str, Stored] = {}
        for name in self._weight_files():
            if (path := self.find(name)) is None:
                raise ZhuyiError(f"{self.name} lacks {name}. Download it again.")
            tensors |= list_tensors(path, f"{name} of {self.name}")
        return tensors

    def _weight_files(self) -> list[str]:
        for name in SAFE, PICKLED:
            if self.find(name):
                return [name]
            if index := self.json(f"{name}.index.json", optional=True):
                return sorted(set(index["weight_map"].values()))
        raise ZhuyiError(f"{self.name} has neither {SAFE} nor {PICKLED}.")

    def take(self, *names: str) -> Stored:
        """Remove the named tensors and return the first found. The rest are copies, or stale."""
        found = [self.tensors.pop(name) for name in names if name in self.tensors]
        require(found, f"{self.name} lacks the tensor {names[0]}, which its config.json calls for.")
        return found[0]

    def ignore(self, pattern: str) -> None:
        for name in [name for name in self.tensors if fnmatch(name, pattern)]:
            del self.tensors[name]
