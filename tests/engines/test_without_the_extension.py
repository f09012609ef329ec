"""An install with no compiler. `make install-check` makes a real one, but not at every change."""

import subprocess
import sys

from support import TEST_PAIRS, random_model, write_pairs

COMMAND = """
import sys
sys.modules["zhuyi._native"] = None  # any import of it now fails
from zhuyi.cli import main
sys.exit(main(sys.argv[1:]))
"""


def test_nothing_on_the_way_of_a_translation_imports_it(tmp_path):
    model, pairs = random_model(tmp_path / "model"), write_pairs(tmp_path / "a.tsv", TEST_PAIRS[:2])
    command = [sys.executable, "-c", COMMAND, "evaluate", model, pairs, "--device", "cpu"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "PyTorch float32" in done.stdout, done.stderr
