"""The extension as a whole. Nothing here imports PyTorch, so that it runs under sanitizers."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import ODD, SOURCES, VARIANTS, ids, random_model

from zhuyi import Translator, ZhuyiError, _native
from zhuyi.base.hardware import thread_count
from zhuyi.engines.native import NativeBackend
from zhuyi.store.description import MAX_LENGTH
from zhuyi.store.folder import open_model


@pytest.fixture
def stepper(tmp_path):
    stepper = NativeBackend(*open_model(random_model(tmp_path)), threads=2).stepper()
    stepper.admit([[5, 6, 3]])
    return stepper


@pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
def test_results_do_not_depend_on_batch_order_or_threads(tmp_path, settings):
    folder, lines = random_model(tmp_path, **settings), SOURCES[:13]
    expected = list(Translator(folder, threads=1, batch_size=1).stream(lines, beam=3))
    for threads, batch_size in (2, 64), (3, 2):
        translator = Translator(folder, threads=threads, batch_size=batch_size)
        assert list(translator.stream(lines[::-1], beam=3)) == expected[::-1]


def test_products_split_among_threads_give_the_same_bits(tmp_path):
    folder = random_model(tmp_path, d_model=256, d_ff=700, heads=4)
    alone, shared = (list(Translator(folder, threads=n).stream(SOURCES[:2])) for n in (1, 3))
    assert alone == shared


def test_a_batch_larger_than_one_pass(tmp_path):
    folder, lines = random_model(tmp_path), SOURCES[:70]
    large = Translator(folder, threads=1, batch_size=70).translate(lines, exact=True)
    assert large == Translator(folder, batch_size=7).translate(lines, exact=True)


def test_threads_can_share_a_translator(tmp_path):
    translator = Translator(random_model(tmp_path, **ODD), threads=2)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translator.translate, SOURCES[:16])) == translator.translate(
            SOURCES[:16]
        )


@pytest.mark.parametrize("kernels", _native.supported_kernels())
def test_every_instruction_set_runs_the_same_model(tmp_path, monkeypatch, kernels):
    folder, pairs = random_model(tmp_path, **ODD), [(line, line) for line in SOURCES[:5]]
    expected = list(Translator(folder).score(pairs))
    monkeypatch.setenv("ZHUYI_KERNELS", kernels)
    translator = Translator(folder)
    assert kernels in translator.engine
    assert_allclose(list(translator.score(pairs)), expected, rtol=5e-3)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_makes_its_own_threads(tmp_path):
    translator = Translator(random_model(tmp_path, d_model=256, heads=4), threads=2)
    expected, context = translator.translate(SOURCES[0]), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(translator.translate(SOURCES[0])))
    child.start()
    assert results.get(timeout=60) == expected
    child.join()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_follow_the_affinity():
    allowed = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(allowed)})
        assert (thread_count(None), thread_count(3)) == (1, 3)
    finally:
        os.sched_setaffinity(0, allowed)


def test_two_lanes_give_the_same_bits(tmp_path):
    folder = random_model(tmp_path)
    one, two = (
        list(Translator(folder, threads=n, batch_size=8).stream(SOURCES[:40])) for n in (1, 4)
    )
    assert one == two


def test_candidates_are_the_whole_distribution_in_order(stepper):
    tokens, log_probs = (x[0] for x in stepper.step(ids(2), ids(0), 700))
    possible = np.isfinite(log_probs)
    assert sorted(tokens[possible]) == list(range(3, 601))  # 0, 1 and 2 are banned
    assert_array_equal(log_probs, np.sort(log_probs)[::-1])
    assert np.exp(log_probs).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda s: s.admit([[]]),
        lambda s: s.admit([[601]]),
        lambda s: s.admit([[4], [-1]]),
        lambda s: s.admit([[4] * (MAX_LENGTH + 1)]),
        lambda s: s.step(ids(601), ids(0), 1),
        lambda s: s.step(ids(-1), ids(0), 1),
        lambda s: s.step(ids(2), ids(1), 1),
        lambda s: s.step(ids(2), ids(-1), 1),
        lambda s: s.step(ids(2, 2), ids(0), 1),
        lambda s: s.step(ids(2), ids(0), 0),
        lambda s: s.step(ids(2), ids(0), 10**9),
        lambda s: s.score(ids(2), ids(0), ids(601)),
        lambda s: s.score(ids(2), ids(0), ids()),
    ],
)
def test_a_wrong_call_is_refused_and_changes_nothing(stepper, misuse):
    with pytest.raises(ZhuyiError):
        misuse(stepper)
    assert np.isfinite(stepper.step(ids(2), ids(0), 1)[1]).all()


def test_an_output_cannot_outgrow_the_position_table(stepper):
    for _ in range(MAX_LENGTH):
        stepper.step(ids(7), ids(0), 1)
    with pytest.raises(ZhuyiError, match="too long"):
        stepper.step(ids(7), ids(0), 1)


def test_a_step_with_no_rows_releases_everything(stepper):
    stepper.admit([])
    assert stepper.step(ids(), ids(), 2)[0].shape == (0, 2)
    with pytest.raises(ZhuyiError, match="parent"):
        stepper.step(ids(2), ids(0), 1)


def floats(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: _native.Matrix(0, 4),
        lambda: _native.Matrix(4, -1),
        lambda: _native.Matrix(4, 4, _native.Arena(255)),
        lambda: _native.Matrix(4, 4).fill(0, floats(4, 5)),
        lambda: _native.Matrix(4, 4).fill(1, floats(4, 4)),
        lambda: _native.Matrix(4, 4).fill(-1, floats(1, 4)),
        lambda: _native.Matrix(4, 4).fill(0, np.nan * floats(4, 4)),
        lambda: _native.Matrix(4, 4).set_bias(2**31 - 1, floats(3)),
        lambda: _native.Matrix(4, 4).load(0, bytes(15), _native.Stored.I8, [], []),
        lambda: _native.Matrix(4, 4).load(1, bytes(16), _native.Stored.I8, [], []),
        lambda: _native.Matrix(4, 4).load(0, bytes(16), _native.Stored.I8, [1], []),
        lambda: _native.Matrix(4, 4).load(0, bytes(16), _native.Stored.F32, [], [1]),
        lambda: _native.Matrix(1, 1).load(
            0, np.float16(np.inf).tobytes(), _native.Stored.F16, [], []
        ),
        lambda: _native.Kernels("abacus"),
    ],
)
def test_a_matrix_checks_what_it_is_given(misuse):
    with pytest.raises(ZhuyiError):
        misuse()


def test_every_float16_is_loaded_as_its_value():
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    values = values[np.isfinite(values)]
    matrix = _native.Matrix(len(values), 1)
    matrix.load(0, values.tobytes(), _native.Stored.F16, [], [])
    assert_allclose(matrix.read(0, len(values))[:, 0], values.astype(np.float32), rtol=1e-6)


def assemble(**changes):
    matrix = _native.Matrix
    parts = {
        "gain": floats(8),
        "scales": floats(8),
        "qkv": matrix(24, 8),
        "w_o": matrix(8, 8),
        "memory": matrix(16, 8),
        "w_2": matrix(8, 20),
        "embedding": matrix(30, 8),
        "output": matrix(30, 8),
        "positions": _native.Sinusoids([1] * 4, 0, True),
        "distance_bias": floats(2 * 19),
        "heads": 2,
    } | changes
    norm = _native.Norm(parts["gain"], [], 1e-5)
    attention = _native.Sublayer(norm, parts["qkv"], parts["w_o"])
    cross = _native.Sublayer(norm, matrix(8, 8), matrix(8, 8), parts["memory"])
    feed_forward = _native.Sublayer(norm, matrix(20, 8), parts["w_2"])
    stacks = [
        _native.Stack(
            parts["embedding"],
            parts["scales"],
            [_native.Layer(attention, middle, feed_forward)],
            None,
            parts["distance_bias"],
        )
        for middle in (None, cross)
    ]
    shape = _native.Shape(8, parts["heads"], 4, 4, 10, False, _native.Activation.relu)
    return _native.Model(shape, *stacks, parts["output"], parts["positions"])


def test_a_model_checks_that_its_parts_fit():
    assemble()
    wrong = [(name, _native.Matrix(9, 7)) for name in ("qkv", "w_o", "memory", "w_2", "embedding")]
    wrong += [("output", _native.Matrix(31, 8)), ("memory", None), ("w_2", None), ("heads", 0)]
    wrong += [
        ("gain", floats(7)),
        ("scales", floats(7)),
        ("positions", _native.Sinusoids([1] * 3, 0, True)),
        ("distance_bias", floats(2 * 18)),
    ]
    for name, part in wrong:
        with pytest.raises(ZhuyiError):
            assemble(**{name: part})
