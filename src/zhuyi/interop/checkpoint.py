"""A Transformers checkpoint, read as data: no code in it is ever run."""

import json
import pickle
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from zhuyi.errors import ZhuyiError, import_extra, require
from zhuyi.store.weights import Floats

SAFE, PICKLED = "model.safetensors", "pytorch_model.bin"


class Checkpoint:
    """A folder, or the name of one on the Hugging Face hub."""

    def __init__(self, source: str) -> None:
        self.name, self._on_hub = source, not Path(source).is_dir()
        self._tensors: dict[str, torch.Tensor] | None = None
        if self._on_hub:
            # A path with a slip in it should not be sent to the hub.
            hub_name = re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", source)
            local = Path(source).exists() or ("/" in source and Path(source).parent.is_dir())
            require(
                hub_name and not local,
                f"{source} is not a folder. Give the folder that holds config.json, or a hub name "
                "such as google-t5/t5-small.",
            )
        self.config = self.json("config.json")

    def find(self, name: str) -> Path | None:
        require(Path(name).name == name, f"{self.name} names a file outside itself: {name}.")
        path = self._download(name) if self._on_hub else Path(self.name, name)
        return path if path and path.is_file() else None

    def _download(self, name: str) -> Path | None:
        hub = import_extra("huggingface_hub", "hub")
        try:
            return Path(hub.hf_hub_download(self.name, name))
        except hub.errors.RemoteEntryNotFoundError:
            return None
        except (OSError, ValueError, hub.errors.HfHubHTTPError) as error:
            if name != "config.json" and isinstance(error, hub.errors.LocalEntryNotFoundError):
                return None  # offline, and not among the cached files
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise ZhuyiError(
                f"Cannot fetch {name} of {self.name} from the hub ({cause}). Check the name and "
                "the connection, or download the model and give its folder."
            ) from error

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

    @property
    def tensors(self) -> dict[str, torch.Tensor]:
        """Those that have not been taken or ignored yet."""
        if self._tensors is None:
            self._tensors = {}
            for name in self._weight_files():
                self._tensors |= self._load(name)
        return self._tensors

    def _weight_files(self) -> list[str]:
        for name in SAFE, PICKLED:
            if self.find(name):
                return [name]
            if index := self.json(f"{name}.index.json", optional=True):
                return sorted(set(index["weight_map"].values()))
        raise ZhuyiError(f"{self.name} has neither {SAFE} nor {PICKLED}.")

    def _load(self, name: str) -> dict[str, torch.Tensor]:
        path = self.find(name)
        if path is None:
            raise ZhuyiError(f"{self.name} lacks {name}. Download it again.")
        try:
            if name.endswith(".safetensors"):
                return safetensors.torch.load_file(path)
            return dict(torch.load(path, map_location="cpu", weights_only=True))
        except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
            raise ZhuyiError(
                f"{name} of {self.name} is damaged, or holds more than tensors and so could run "
                "code. Download it again, as safetensors if you can."
            ) from error

    def take(self, *names: str) -> Floats:
        """The first of `names` that there is. The others are copies of it, or stale."""
        found = [self.tensors.pop(name) for name in names if name in self.tensors]
        require(found, f"{self.name} lacks the tensor {names[0]}, which its config.json calls for.")
        return found[0].detach().float().contiguous().numpy()

    def ignore(self, pattern: str) -> None:
        for name in [name for name in self.tensors if fnmatch(name, pattern)]:
            del self.tensors[name]
