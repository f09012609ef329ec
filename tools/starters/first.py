"""A starter's training begins from the weights that an earlier release shipped.

Those saw the first manuals alone, for 2.5 passes. That release's `tools/starters.py` makes them.
"""

import io
import subprocess
import tarfile
from dataclasses import replace
from pathlib import Path

from zhuyi.store.folder import CONFIG, open_model, save_model

RELEASE = "09b745b"
# Translating runs the decoder for every beam, and the encoder once (Kasai et al., 2021).
# Each number is the old layer that a new one begins as.
DEEP_ENCODER = {"encoder": (0, 1, 1, 2, 2, 3), "decoder": (0, 2)}
SAME_LAYERS = {"encoder": (0, 1, 2, 3), "decoder": (0, 1, 2)}


def released(name: str, out: Path) -> Path:
    """Return the folder of a starter as it was at RELEASE, from the repository's history."""
    if not ((folder := out / f"{name}.released") / CONFIG).exists():
        command = ["git", "archive", f"{RELEASE}:src/zhuyi/starters/{name}"]
        archive = subprocess.check_output(command, cwd=Path(__file__).parents[2])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def reshaped(parent: Path, stacks: dict[str, tuple[int, ...]], out: Path) -> Path:
    """Write `parent` with other layers. A second copy of a layer begins by adding nothing."""
    description, stored = open_model(parent)
    weights = {name: stored.read(name) for name in stored.shapes if ".layers." not in name}
    for stack, layers in stacks.items():
        for new, old in enumerate(layers):
            prefix = f"{stack}.layers.{old}."
            for name in (name for name in stored.shapes if name.startswith(prefix)):
                silent = old in layers[:new] and (".w_o." in name or ".w_2." in name)
                renamed = f"{stack}.layers.{new}.{name.removeprefix(prefix)}"
                weights[renamed] = stored.read(name) * (not silent)
    encoder, decoder = len(stacks["encoder"]), len(stacks["decoder"])
    config = replace(description.config, encoder_layers=encoder, decoder_layers=decoder)
    save_model(out, replace(description, config=config), weights, "")
    return out
