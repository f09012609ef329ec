import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import ODD, VARIANTS, plain_attention, random_model

from zhuyi import ZhuyiError, _native
from zhuyi.engines.backends import load_scheduler
from zhuyi.store.folder import open_model

SHAPES = VARIANTS | {"deep": ODD | {"decoder_layers": 5}}


def random_pairs(count):
    random = np.random.default_rng(0)
    sides = [random.integers(4, 600, random.integers(1, 60)).tolist() for _ in range(2 * count)]
    return list(zip(sides[::2], sides[1::2], strict=True))


@pytest.mark.parametrize("settings", SHAPES.values(), ids=SHAPES)
def test_both_engines_give_the_weights_of_equation_1(tmp_path, settings):
    (description, weights), pairs = open_model(random_model(tmp_path, **settings)), random_pairs(3)
    piece, layer = description.tokenizer.target.piece, -2 if settings is SHAPES["deep"] else -1
    reference, native = (
        [*load_scheduler(description, weights, precision, "cpu", 1).backend.cross_attention(pairs)]
        for precision in ("float32", "int8")
    )
    for (source, target), exact, rounded in zip(pairs, reference, native, strict=True):
        tokens = {"source_tokens": [*map(piece, source)], "target_tokens": [*map(piece, target)]}
        expected = plain_attention(tmp_path, SimpleNamespace(**tokens))[0]["cross"][layer].mean(0)
        assert_allclose(exact, expected, atol=1e-5)
        assert_allclose(rounded, expected, rtol=0.15, atol=1e-3)


@pytest.mark.parametrize("kernels", _native.supported_kernels())
def test_a_pairs_weights_depend_on_neither_its_batch_nor_threads(tmp_path, monkeypatch, kernels):
    monkeypatch.setenv("ZHUYI_KERNELS", kernels)
    backend = load_scheduler(*open_model(random_model(tmp_path, **ODD)), "int8", "cpu", 2).backend
    pairs = random_pairs(80)
    alone = [next(backend.cross_attention([pair])) for pair in pairs]
    with ThreadPoolExecutor(3) as threads:
        for together in threads.map(lambda _: [*backend.cross_attention(pairs)], range(3)):
            for one, other in zip(alone, together, strict=True):
                assert_array_equal(one, other)
                assert_allclose(one.sum(1), 1, atol=1e-4)


@pytest.mark.parametrize("pair", [([], [5]), ([5], []), ([5] * 1025, [5]), ([5], [9999, 5])])
def test_an_impossible_pair_is_refused(tmp_path, pair):
    backend = load_scheduler(*open_model(random_model(tmp_path)), "int8", "cpu", 1).backend
    with pytest.raises(ZhuyiError):
        next(backend.cross_attention([pair]))


def test_aligning_does_not_import_pytorch():
    code = "assert zhuyi.Translator('en-de').align('Tom sings.', 'Tom singt.').links"
    code = f"import sys, zhuyi; sys.modules['torch'] = None; {code}"
    subprocess.run([sys.executable, "-c", code], check=True)
