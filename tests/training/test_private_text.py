"""The prepared corpus does not stay in a finished model's folder."""

import shutil
from pathlib import Path

import pytest
from support import TINY, TRAINING_PAIRS, write_pairs

from zhuyi import train

MAPS = Path("/proc/self/maps")


@pytest.mark.skipif(not MAPS.exists(), reason="needs Linux's list of mapped files")
@pytest.mark.parametrize("in_use", [False, True])
def test_it_is_deleted_where_a_mapped_file_cannot_be_or_the_user_is_told(
    tmp_path, monkeypatch, capsys, in_use
):
    cache, remove = tmp_path / "model/run/cache", shutil.rmtree

    def as_on_windows(path, **options):
        if path != cache or not (in_use or str(cache) in MAPS.read_text()):
            remove(path, **options)

    monkeypatch.setattr(shutil, "rmtree", as_on_windows)
    corpus = write_pairs(tmp_path / "corpus.tsv", TRAINING_PAIRS[:80])
    train(corpus, source="en", target="zh", out=tmp_path / "model", steps=2, settings=TINY)
    assert cache.exists() == in_use
    assert (f"Could not delete {cache}" in capsys.readouterr().err) == in_use
