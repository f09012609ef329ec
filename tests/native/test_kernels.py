"""Each kernel equals its plain twin, and the twin equals NumPy, on sizes that fill no vector."""

from itertools import cycle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from zhuyi import _native

PLAIN = _native.Kernels("plain")
SIZES = [1, 3, 7, 8, 15, 16, 17, 31, 33, 100, 257]


@pytest.fixture(params=_native.supported_kernels())
def kernels(request):
    return _native.Kernels(request.param)


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def packed(weights, bias=None):
    matrix = _native.Matrix(*weights.shape)
    matrix.fill(0, weights)
    if bias is not None:
        matrix.set_bias(0, bias)
    return matrix


def rounded(x, weights=False):
    rows = [PLAIN.quantize(row, weights) for row in x]
    return np.array([values[: x.shape[1]] * np.float64(scale) for values, scale, _ in rows])


@pytest.mark.parametrize("weights", [False, True])
def test_quantize(kernels, weights):
    for x in [*map(normal, SIZES), np.zeros(9, np.float32), 1e-40 * normal(9), 1e30 * normal(9)]:
        values, scale, total = kernels.quantize(x, weights)
        twin = PLAIN.quantize(x, weights)
        assert_array_equal(values, twin[0])
        assert (scale, total) == (twin[1], values.sum())
        assert_allclose(values[: len(x)] * scale, x, atol=0.501 * scale)
        assert not values[len(x) :].any()


@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_quantize_reports_a_value_that_is_not_finite(kernels, weights, bad):
    for position in 0, 20, 70:
        x = normal(71)
        x[position] = bad
        assert np.isnan(kernels.quantize(x, weights)[1])


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 5, 7, 9, 14, 35])
def test_multiply(kernels, rows):
    for columns, depth in (1, 1), (15, 17), (33, 100), (100, 31), (70, 257):
        x, weights, bias = normal(rows, depth), normal(columns, depth), normal(columns)
        matrix, exact = packed(weights, bias), rounded(x) @ rounded(weights, True).T + bias
        expected = {"store": exact, "relu": exact.clip(min=0), "add": exact + 2}
        for finish in map(_native.Finish.__getitem__, expected):
            result = kernels.multiply(x, matrix, finish, start=2)
            assert_array_equal(result, PLAIN.multiply(x, matrix, finish, start=2))
            assert_allclose(result[:, :columns], expected[finish.name], atol=1e-4)


@pytest.mark.parametrize("rows", [1, 6])
def test_multiply_can_keep_only_the_maxima_of_each_block(kernels, rows):
    x, matrix = normal(rows, 40), packed(normal(768, 40), normal(768))
    expected = PLAIN.multiply(x, matrix).reshape(rows, 3, 16, 16).max(axis=2).reshape(rows, -1)
    assert_array_equal(kernels.multiply(x, matrix, _native.Finish.maxima)[:, :48], expected)


def test_multiply_cannot_saturate(kernels):
    """The largest weights, against inputs of one sign that all round away from zero."""
    weights = np.array([[1] * 64, [-1] * 64], np.float32)
    rows = [np.ones(64), np.eye(64)[5], np.arange(64) % 4 < 2, np.abs(normal(64)), *normal(200, 64)]
    x = np.array(rows + [-1.0 * row for row in rows], np.float32)
    assert_allclose(kernels.multiply(x, packed(weights))[:, :2], rounded(x) @ weights.T, atol=1e-4)


@pytest.mark.parametrize(("rows", "depth"), [(9, 300), (70, 1100), (5, 1024)])
def test_multiply_with_mostly_zero_rows(kernels, rows, depth):
    x, matrix = (normal(rows, depth) - 1.8).clip(min=0), packed(normal(150, depth))
    x[4] = 0
    assert_array_equal(kernels.multiply(x, matrix), PLAIN.multiply(x, matrix))


@pytest.mark.parametrize("rms", [False, True])
def test_normalize(kernels, rms):
    for size in SIZES:
        x, gain, bias = normal(3, size)
        centred = x if rms else x - x.mean()
        expected = centred / np.sqrt((centred**2).mean() + 1e-5) * gain + (0 if rms else bias)
        assert_allclose(
            kernels.normalize(x, gain, None if rms else bias, 1e-5), expected, atol=1e-5
        )


HEADS = [(1, 1, 1), (3, 5, 19), (2, 17, 8), (2, 64, 107), (3, 48, 80), (4, 16, 48)]


def equation_1(query, entries, bias):
    (heads, d_k), count = query.shape, len(entries)
    keys, values = np.split(entries, [heads * d_k], axis=1)
    scores = np.einsum("hd,nhd->hn", query, keys.reshape(count, heads, d_k)) / d_k**0.5
    weights = np.exp(scores + (0 if bias is None else bias))
    weights /= weights.sum(axis=1, keepdims=True)
    return np.einsum("hn,nhd->hd", weights, values.reshape(count, heads, -1))


@pytest.mark.parametrize(("heads", "d_k", "d_v"), HEADS)
@pytest.mark.parametrize("biased", [False, True])
def test_attend_to_past(kernels, heads, d_k, d_v, biased):
    for count in SIZES:
        query, entries = 3 * normal(heads, d_k), normal(count, heads * (d_k + d_v))
        bias = normal(heads, count) if biased else None
        result = kernels.attend_to_past(query, entries, bias)
        assert_allclose(result, PLAIN.attend_to_past(query, entries, bias), atol=3e-5)
        assert_allclose(result, equation_1(query, entries, bias), atol=0.05)  # bfloat16


@pytest.mark.parametrize(("heads", "d_k", "d_v"), HEADS)
@pytest.mark.parametrize("biased", [False, True])
def test_attend_to_source(kernels, heads, d_k, d_v, biased):
    for count, rows in zip(SIZES, cycle([1, 2, 7, 4, 3])):
        queries, entries = 3 * normal(rows, heads, d_k), normal(count, heads * (d_k + d_v))
        bias = normal(heads, count + rows - 1) if biased else None
        result = kernels.attend_to_source(queries, entries, bias)
        assert_allclose(result, PLAIN.attend_to_source(queries, entries, bias), atol=3e-5)
        for row in range(rows):
            own = bias[:, rows - 1 - row :][:, :count].copy() if biased else None
            assert_allclose(result[row], equation_1(queries[row], entries, own), atol=0.08)  # int8
            alone = kernels.attend_to_source(queries[row : row + 1], entries, own)
            assert_array_equal(alone[0], result[row])


def test_a_sources_large_features_take_no_precision_from_the_others(kernels):
    queries, entries = normal(2, 1, 16), normal(20, 32)
    entries[:, [3, 19]] += 500
    expected = [equation_1(query.astype(float), entries, None) for query in queries]
    assert_allclose(kernels.attend_to_source(queries, entries, None), expected, atol=0.02)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("column", [2, 25])
def test_a_source_that_is_not_finite_shows_in_the_result(kernels, bad, column):
    entries = normal(20, 32)
    entries[7, column] = bad
    assert not np.isfinite(kernels.attend_to_source(normal(1, 1, 16), entries, None)).all()


@pytest.mark.skipif("avx512" not in _native.supported_kernels(), reason="needs AVX-512")
def test_avx2_and_avx512_give_the_same_bits():
    queries, entries, x = normal(5, 3, 40), normal(37, 3 * 88), normal(3, 301)
    narrow, wide = (
        (
            k.attend_to_source(queries, entries, None),
            k.attend_to_past(queries[0], entries, None),
            k.normalize(*x, 1e-5),
            k.exp_sum(x[0]),
        )
        for k in map(_native.Kernels, ["avx2", "avx512"])
    )
    for one, other in zip(narrow, wide, strict=True):
        assert_array_equal(one, other)


def test_swish(kernels):
    for size in SIZES:
        x = 60 * normal(size)
        assert_allclose(kernels.swish(x), x / (1 + np.exp(-x.astype(float))), rtol=2e-5, atol=1e-20)


def test_gelu_tanh(kernels):
    for size in SIZES:
        x = 4 * normal(size) ** 3
        expected = x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x.astype(float) ** 3)))
        assert_allclose(kernels.gelu_tanh(x), expected, rtol=2e-5, atol=1e-6)


def test_exp_sum(kernels):
    for size in SIZES:
        x = 30 * normal(size)
        x[1::5] = -1e30
        assert kernels.exp_sum(x) == pytest.approx((x.max(), np.exp(x - x.max()).sum()), rel=1e-5)


def test_find_above(kernels):
    for size in SIZES:
        x = normal(size)
        for first in 0, size // 2, size:
            expected = next((i for i in range(first, size) if x[i] > 1.5), size)
            assert kernels.find_above(x, first, 1.5) == expected
