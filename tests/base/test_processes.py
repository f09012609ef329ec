import multiprocessing
import os
import shutil

import pytest
from support import SOURCES, random_model

from zhuyi import Translator, ZhuyiError

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def in_a_pool(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, arguments).get(timeout=60)


def score_of(translator, pair):
    """Quicker than a random model's translation, which runs to its cap."""
    return next(translator.score([pair]))


def test_a_translator_that_has_used_pytorchs_threads_works_in_a_forked_pool(tmp_path):
    folder = random_model(tmp_path, d_model=256, heads=4)  # wide enough for OpenMP to share it
    translator = Translator(folder, precision="float32", threads=2)
    pair = tuple(SOURCES[:2])
    score, alignment = score_of(translator, pair), translator.align(*pair)
    assert in_a_pool(score_of, translator, pair) == pytest.approx(score)
    assert score_of(translator, pair) == pytest.approx(score)
    assert in_a_pool(translator.align, *SOURCES[:2]) == alignment


def test_a_worker_that_cannot_load_the_model_reports_it(tmp_path):
    translator = Translator(random_model(tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    with pytest.raises(ZhuyiError, match="There is no model"):
        in_a_pool(translator.translate, SOURCES[0])
