"""The training kernels on odd sizes, against NumPy. Whole steps are in tests/training."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import ids

from zhuyi import ZhuyiError, _native

TABLES = _native.training_kernels()
kernels = next(iter(TABLES), None)
pytestmark = pytest.mark.skipif(kernels is None, reason="this CPU has no training kernels")


def with_tables(*precisions):
    tables = [table for table in TABLES if table.precisions[0] in precisions]
    return pytest.mark.parametrize("kernels", tables, ids=lambda table: table.name)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@with_tables("int8")
@pytest.mark.parametrize("sizes", [(1, 1, 1), (1, 9, 1), (7, 1, 5), (16, 32, 48), (37, 4099, 45)])
@pytest.mark.parametrize("coarse", [False, True], ids=["int16", "int8"])
def test_the_integer_products(kernels, sizes, coarse):
    rows, depth, columns = sizes
    bytes_error = 6e-8 if "vnni" in kernels.name else 8e-8
    error = bytes_error * depth**0.5 if coarse else 2e-10 * depth
    for left, right, beta in product("CF", "CF", [0, 0.5]):
        a, b = normal(rows, depth).copy(left), (1e-6 * normal(depth, columns, seed=1)).copy(right)
        start, bias = 1e-6 * normal(rows, columns + 3), 1e-6 * normal(columns)
        out = start.copy() if beta else np.full_like(start, np.nan)
        kernels.multiply(a, b, out[:, :columns], bias, beta, relu=True, coarse=coarse)
        expected = np.maximum(0, a @ b + beta * start[:, :columns] + bias)
        assert_allclose(out[:, :columns], expected, atol=error)
        assert (
            np.array_equal(out[:, columns:], start[:, columns:]) or np.isnan(out[:, columns:]).all()
        )


@with_tables("bfloat16")
@pytest.mark.parametrize(
    "sizes", [(1, 1, 1), (1, 9, 1), (7, 1, 5), (64, 32, 48), (37, 4099, 45), (33, 513, 600)]
)
def test_the_bfloat16_product_is_exact_on_small_integers(kernels, sizes):
    rows, depth, columns = sizes
    for left, right, beta, relu in product("CF", "CF", [0, 0.5], [False, True]):
        a, b = (9 * normal(rows, depth)).round(), (9 * normal(depth, columns, seed=1)).round()
        start, bias = (9 * normal(rows + 1, columns + 3)).round(), (9 * normal(columns)).round()
        out, expected = start.copy(), start.copy()
        if not beta:
            out[:rows, :columns] = np.nan
        kernels.multiply(a.copy(left), b.copy(right), out[:rows, :columns], bias, beta, relu)
        exact = a @ b + beta * start[:rows, :columns] + bias
        expected[:rows, :columns] = exact.clip(min=0) if relu else exact
        assert np.array_equal(out, expected)


@with_tables("int8", "bfloat16")
@pytest.mark.parametrize("depth", [50_001, 150_001])
@pytest.mark.parametrize("bad", [np.inf, np.nan])
def test_a_product_cannot_overflow_and_passes_on_what_is_not_finite(kernels, depth, bad):
    a, out = np.ones((4, depth), np.float32), np.empty((4, 4), np.float32)
    a[1, 1:], a[2, 5], a[3] = 0, bad, 0
    for order, coarse in product("CF", [False, True]):
        kernels.multiply(a.copy(order), a.T, out, coarse=coarse)
        narrow = coarse and kernels.name in ("avx2", "avx512")  # equal values get only 31 levels
        assert_allclose(out[:2, :2], [[depth, 1], [1, 1]], rtol=4e-2 if narrow else 1e-2)
        assert not np.isfinite(out[2]).any() and not out[3, :2].any()


@with_tables("int8")
@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 9, 31, 32])
@pytest.mark.parametrize("order", "CF")
def test_sums_of_bytes_hold_the_worst_case(kernels, count, order):
    """Equal values that all share one 16-bit sum, with either sign."""
    a, out = np.zeros((2, 130), np.float32, order), np.empty((2, 2), np.float32)
    a[:, np.flatnonzero(np.arange(64) % 4 < 2)[:count] + 64] = [[1], [-1]]
    kernels.multiply(a, a.T, out, coarse=True)
    assert_allclose(out, [[count, -count], [-count, count]], rtol=4e-2)


@pytest.mark.parametrize("width", [2, 8, 43])
def test_norm(width):
    x, gain, bias = normal(5, width), normal(width), normal(width, seed=1)
    y, moments = np.empty_like(x), np.empty(10, np.float32)
    kernels.normalize(x, gain, bias, 1e-5, y, moments)
    unit = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    assert_allclose(y, unit * gain + bias, atol=1e-5)
    dx, d_gain, d_bias = 0 * x, 0 * gain, 0 * bias
    kernels.normalize_back(y, x, moments, gain, dx, d_gain, d_bias)
    assert_allclose([d_gain, d_bias], [(y * unit).sum(0), y.sum(0)], atol=1e-4)
    assert_allclose(dx.sum(1), 0, atol=1e-3)


def test_dropout_is_unbiased_and_independent():
    ones, masks = np.ones((301, 333), np.float32), []
    for key in 0, 1:
        kernels.drop(ones, ones, 0.3, key, out := np.empty_like(ones))
        assert_allclose(np.unique(out), [1, 1 + 1 / 0.7], rtol=1e-6)
        assert out.mean() == pytest.approx(2, abs=0.01)
        masks.append(out.ravel())
    others = masks[1], *(np.roll(masks[0], shift) for shift in (1, 2, 128, 333))
    assert all(abs(np.corrcoef(masks[0], other)[0, 1]) < 0.02 for other in others)


@pytest.mark.parametrize("causal", [False, True])
def test_attention(causal):
    queries = ids(1, 9, 17)
    keys = queries if causal else ids(8, 1, 19)
    q, k, v = normal(27, 16), normal(keys.sum(), 16, seed=1), normal(keys.sum(), 80)
    out, changes = np.empty((27, 80), np.float32), [np.empty_like(x) for x in (q, k, v)]
    _native.Attended(kernels, q, k, v, queries, keys, 2, causal, out).back(out, *changes)

    def heads(x, lengths):
        return [h for s in np.split(x, lengths.cumsum()[:-1]) for h in np.split(s, 2, axis=1)]

    parts = [heads(x, queries) for x in (q, out)] + [heads(x, keys) for x in (k, v, changes[2])]
    for query, output, key, value, d_value in zip(*parts, strict=True):
        visible = np.tri(len(query), len(key), 0 if causal else 99, bool)
        weights = softmax(np.where(visible, query @ key.T / 8**0.5, -np.inf))
        assert_allclose(output, weights @ value, atol=1e-4)
        assert_allclose(d_value, weights.T @ output, atol=1e-4)


@pytest.mark.parametrize("width", [3, 16, 601])
def test_cross_entropy(width):
    logits, labels = 5 * normal(3, width), ids(0, 2, width - 1)
    chances, wanted = softmax(logits), 0.9 * np.eye(width)[labels] + 0.1 / width
    loss = kernels.cross_entropy(logits, labels, 0.1, 0.5)
    assert loss == pytest.approx(-(wanted * np.log(chances)).sum(), rel=1e-4)
    assert_allclose(logits, 0.5 * (chances - wanted), atol=1e-5)


def test_arrays_that_do_not_fit_are_refused():
    x = normal(4, 16)
    for call in (
        lambda: kernels.cross_entropy(x, ids(0, 1, 2, 16), 0, 1),
        lambda: kernels.add_rows(x, normal(15)),
        lambda: kernels.drop(x, None, 0.1, 0, normal(3, 16)),
        lambda: kernels.multiply(x, x, x),
        lambda: _native.Attended(kernels, x, x, x, ids(5), ids(4), 2, False, x),
        lambda: _native.Attended(kernels, x, x, x, ids(4), ids(4), 4, False, x),
    ):
        with pytest.raises(ZhuyiError):
            call()
