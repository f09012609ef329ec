"""Weights that are stored as int8, as the starters' are."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import TEST_PAIRS, VARIANTS, random_model

from zhuyi import Translator, ZhuyiError
from zhuyi.store.folder import WEIGHTS, open_model, save_weights
from zhuyi.store.weights import in_int8


@pytest.mark.parametrize("variant", ["free heads", "t5"])
def test_they_read_back_as_floats_within_half_a_step(tmp_path, variant):
    path = random_model(tmp_path, **VARIANTS[variant]) / WEIGHTS
    floats, size = load_file(path), path.stat().st_size
    floats["target_embedding.weight"][7] = 0
    save_weights(tmp_path, in_int8(floats))
    assert path.stat().st_size < 0.4 * size
    file = open_model(tmp_path)[1]
    for name, tensor in floats.items():
        found, rounded = file.read(name), tensor.ndim == 2 and "position" not in name
        step = np.abs(tensor).max(-1, keepdims=True) / 127 if rounded else 0
        assert found.dtype == np.float32 and (np.abs(found - tensor) <= 0.501 * step).all()


@pytest.mark.parametrize("variant", ["paper", "pre-norm"])
def test_the_native_engine_loses_nothing_by_it(tmp_path, monkeypatch, variant):
    monkeypatch.setattr("zhuyi.store.tensors.BLOCK_SIZE", 300)
    floats = load_file(random_model(tmp_path, **VARIANTS[variant]) / WEIGHTS)
    if "decoder.norm.weight" in floats:  # with unequal gains it rounds the output layer otherwise
        floats["decoder.norm.weight"][:] = 1
    scores = []
    for stored in floats, in_int8(floats):
        save_weights(tmp_path, stored)
        scores.append(list(Translator(tmp_path).score(TEST_PAIRS[:5])))
    assert scores[1] == pytest.approx(scores[0], abs=1e-3)


def test_a_matrix_without_its_scales_is_refused(tmp_path):
    path = random_model(tmp_path) / WEIGHTS
    stored = dict(in_int8(load_file(path)))
    del stored["target_embedding.weight_scales"]
    save_file(stored, path)
    with pytest.raises(ZhuyiError, match="weight_scales is absent"):
        Translator(tmp_path)
