"""Batches, the loss, the two steps and the optimizers."""

from dataclasses import dataclass
from threading import Event

import numpy as np
import pytest
import torch
from support import TINY, TRAINING_PAIRS, VARIANTS, random_weights, tokenizer
from torch.testing import assert_close

from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.tokens import Sentences, TokenStore, tokenize
from zhuyi.model import ModelConfig
from zhuyi.store.parameters import load_transformer
from zhuyi.training.gradients import optimizers, packed, steps
from zhuyi.training.gradients.batches import Batch, Batches
from zhuyi.training.gradients.loss import Objective, sampling_chances, summed_loss
from zhuyi.training.gradients.optimizers import Optimizer, orthogonalize
from zhuyi.training.gradients.steps import PackedStep, PlainStep, make_step
from zhuyi.training.learner import Learner
from zhuyi.training.recipes.recipe import Recipe
from zhuyi.training.team import Team

STORE = tokenize([Pair(*pair, "", 0) for pair in TRAINING_PAIRS[:200]], tokenizer())
BATCH = Batch.of(STORE, 2).take(np.arange(37))
ODD = {"d_model": 43, "d_ff": 75, "heads": 3, "d_k": 8, "d_v": 40, "encoder_layers": 2}
SHAPES = {
    "paper": ODD | {"decoder_layers": 2},
    "pre-norm": {**TINY, "d_model": 64, "decoder_layers": 2, "norm_first": True},
    "untied": TINY | {"tie_source": False, "tie_output": False, "positions": "fairseq"},
    "marian": TINY | {"activation": "swish", "output_bias": True, "positions": "sines_first"},
}


def model(**settings):
    config = ModelConfig(601, **{"dropout": 0} | (settings or TINY))
    return load_transformer(config, random_weights(config).get)


def gradient(step, objective=Objective(0.1), batch=BATCH, seed=0):  # noqa: B008
    loss = step.gradient(batch, objective, 1 / batch.tokens, [seed], Event())
    return float(loss), {name: p.grad.clone() for name, p in step.flat.parameters.items()}


def sentences(side):
    return [tuple(ids) for ids in np.split(side.ids, side.starts[1:])]


def pairs_of(*parts):
    return [p for part in parts for p in zip(sentences(part[0]), sentences(part[-1]), strict=True)]


@pytest.mark.parametrize("by_length", [False, True])
def test_each_epoch_has_every_pair_once_in_a_new_order(by_length):
    plan = Batches(STORE, 300, 1, by_length)
    batches = [plan.pairs(step) for step in range(2 * plan.steps_per_epoch)]
    first, second = pairs_of(*batches[: len(batches) // 2]), pairs_of(*batches[len(batches) // 2 :])
    assert sorted(first) == sorted(second) == sorted(pairs_of(STORE)) and first != second
    assert all(240 < len(batch.target.ids) < 360 for batch in batches)


def test_no_batch_is_empty_beside_a_very_long_pair():
    side = Sentences(np.arange(1010), [1] * 5 + [1000] + [1] * 5)
    plan = Batches(TokenStore(side, side), 100, 1, False)
    sizes = [len(plan.pairs(step).source) for step in range(5 * plan.steps_per_epoch)]
    assert min(sizes) == 1 and sum(sizes) == 5 * 11


def test_a_batch_splits_without_loss_and_within_the_limit():
    assert sentences(BATCH.target) == [(2, *labels[:-1]) for labels in sentences(BATCH.labels)]
    shares, padded = [BATCH.share(i, 3) for i in range(3)], BATCH.padded_parts(100)
    for parts in shares, padded, BATCH.packed_parts(100):
        assert len(parts) > 2 and sorted(pairs_of(*parts)) == sorted(pairs_of(BATCH))
    assert all(side.padded()[0].size <= 100 for part in padded for side in part)


def test_token_dropout_hides_inputs_and_no_labels():
    blanked = BATCH.blanked(0.25, (1, 1), np.random.default_rng(0))
    assert all(0.15 < (side.ids == 1).mean() < 0.35 for side in blanked[:2])
    assert sentences(blanked.labels) == sentences(BATCH.labels)


def test_label_smoothing_spreads_a_tenth_over_the_vocabulary():
    network = model()
    (source, mask), (target, real) = (map(torch.tensor, side.padded()) for side in BATCH[:2])
    log_probs = network(source, target, mask)[real].log_softmax(-1)
    wanted = (
        0.9 * torch.nn.functional.one_hot(torch.tensor(BATCH.labels.ids).long(), 601) + 0.1 / 601
    )
    assert_close(summed_loss(network, BATCH, Objective(0.1), None), -(wanted * log_probs).sum())


@pytest.mark.parametrize("settings", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(
    ("precision", "tolerance"),
    [("float32", 1e-4), ("int16", 3e-2), ("bfloat16", 0.12), ("int8", 0.25)],
)
def test_the_fast_step_equals_the_plain_one(monkeypatch, settings, precision, tolerance):
    """Most of the gap is from the few ReLUs that rounding switches."""
    if not packed_kernels(precision):
        pytest.skip(f"this CPU has no {precision} product")
    closeness = {"int8": 2e-3, "bfloat16": 5e-4}.get(precision, 1e-4)
    monkeypatch.setattr(packed, "MIN_CHUNK", 20)
    monkeypatch.setattr(packed, "LOGITS_AT_A_TIME", 1)
    fast = make_step(model(**settings), Recipe(precision=precision, micro_batch_tokens=90), 3)
    plain = PlainStep(model(**settings), Recipe())
    assert isinstance(fast, PackedStep) and fast.workers == 3
    (loss, found), (expected_loss, expected) = gradient(fast), gradient(plain)
    assert loss == pytest.approx(expected_loss, rel=closeness)
    assert fast.loss(BATCH) == pytest.approx(plain.loss(BATCH), rel=closeness)
    for name, wanted in expected.items():
        # A key's bias moves all scores alike, so its gradient is only rounding.
        assert (found[name] - wanted).norm() < tolerance * (wanted.norm() + 0.01), name


def packed_kernels(precision="auto"):
    return steps.native_kernels(model().config, Recipe(precision=precision), torch.device("cpu"))


@pytest.mark.parametrize("settings", [TINY, SHAPES["marian"]])
def test_both_steps_sample_the_vocabulary_alike(settings):
    objective = Objective(0.1, sampling_chances(np.arange(9), 601))
    network, fast = model(**settings), make_step(model(**settings), Recipe(precision="float32"), 1)
    sample = objective.candidates(BATCH.labels.ids, np.random.default_rng(0))
    assert len(sample.pieces) < 400 and (sample.pieces[sample.labels] == BATCH.labels.ids).all()

    class Fixed(Objective):
        def candidates(self, labels, random):
            return sample._replace(labels=sample.pieces.searchsorted(labels).astype(np.int32))

    loss, found = gradient(fast, Fixed(0.1))
    assert_close(
        (loss, found), gradient(PlainStep(network, Recipe()), Fixed(0.1)), rtol=1e-4, atol=1e-5
    )
    draws = [objective.candidates(BATCH.labels.ids, np.random.default_rng(n)) for n in range(200)]
    assert np.mean([np.exp(d.log_weights).sum() for d in draws]) == pytest.approx(601, rel=0.02)


def test_with_dropout_the_fast_gradient_is_the_slope_of_its_loss():
    step = make_step(model(**SHAPES["pre-norm"], dropout=0.3), Recipe(precision="float32"), 2)
    loss = gradient(step)[0]
    assert gradient(step, seed=1)[0] != loss == gradient(step)[0]
    slope = step.flat.gradient.clone()
    step.flat.weights.add_(slope, alpha=1e-3)
    above = gradient(step)[0]
    step.flat.weights.sub_(slope, alpha=2e-3)
    measured = (above - gradient(step)[0]) / 2e-3 / BATCH.tokens
    assert measured == pytest.approx(slope.dot(slope).item(), rel=0.02)


@pytest.mark.parametrize("variant", ["t5", "gated", "no W_O"])
def test_other_parts_than_the_papers_take_the_plain_step(variant):
    assert isinstance(make_step(model(**VARIANTS[variant]), Recipe(), 1), PlainStep)


def test_when_memory_runs_out_the_batch_is_split_and_retried(monkeypatch, caplog):
    def scarce(network, batch, *rest):
        if batch.tokens > room:
            raise torch.OutOfMemoryError
        return summed_loss(network, batch, *rest)

    expected, room = gradient(PlainStep(model(), Recipe())), 60
    monkeypatch.setattr(steps, "summed_loss", scarce)
    assert_close(gradient(PlainStep(model(), Recipe())), expected, rtol=1e-4, atol=1e-6)
    assert "split into parts" in caplog.text
    room = 1
    with pytest.raises(torch.OutOfMemoryError):
        gradient(PlainStep(model(), Recipe()))


def test_bfloat16_is_close_to_float32():
    half, full = (PlainStep(model(), Recipe(precision=p)) for p in ("bfloat16", "float32"))
    assert 0 < abs(gradient(half)[0] / gradient(full)[0] - 1) < 0.01
    assert torch.cosine_similarity(half.flat.gradient, full.flat.gradient, 0) > 0.99


@pytest.mark.parametrize("shape", [(3, 16, 48), (3, 48, 16)])
def test_orthogonalize_evens_out_the_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalize(100 * torch.randn(shape)))
    assert values.min() > 0.6 and values.max() < 1.25


@pytest.mark.parametrize("kind", ["adam", "muon"])
def test_the_optimizers_follow_pytorchs(monkeypatch, kind):
    def as_pytorch_does(matrices):
        constants = (3.4445, -4.7750, 2.0315), 5, 1e-7
        return torch.stack([_zeropower_via_newtonschulz(m, *constants) for m in matrices]).float()

    from torch.optim._muon import _zeropower_via_newtonschulz

    monkeypatch.setattr(optimizers, "orthogonalize", as_pytorch_does)
    recipe = Recipe(optimizer=kind, weight_decay=0.1, clip_norm=0.5, precision="float32")
    step = make_step(model(), recipe, 2)
    mine = step.flat.parameters["encoder.layers.0.feed_forward.w_1.weight"]
    start, other, optimizer = (
        mine.clone(),
        torch.nn.Parameter(mine.clone()),
        Optimizer(step, recipe),
    )
    oracle = torch.optim.AdamW([other], 0.01, (0.9, 0.98), 1e-9, 0.1)
    if kind == "muon":
        oracle = torch.optim.Muon([other], 0.01, 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        gradient(step)
        other.grad = mine.grad * 0.5 / step.flat.gradient.norm().clamp(min=0.5)
        optimizer.step(0.01)
        oracle.step()
    # PyTorch's Muon rounds to bfloat16.
    assert (mine - other).norm() < (0.05 if kind == "muon" else 1e-4) * (mine - start).norm()


@pytest.mark.parametrize(("rounded", "tolerance"), [("int16", 2e-3), ("bfloat16", 3e-2)])
def test_the_native_muon_equals_the_plain_one(rounded, tolerance):
    if not packed_kernels(rounded):
        pytest.skip(f"this CPU has no {rounded} product")
    changes = []
    for precision in rounded, "float32":
        recipe = Recipe(optimizer="muon", weight_decay=0.1, clip_norm=0.5, precision=precision)
        wide = model(d_ff=75, encoder_layers=1, decoder_layers=1)
        optimizer = Optimizer(step := make_step(wide, recipe, 2), recipe)
        start, random = step.flat.weights.clone(), torch.Generator().manual_seed(0)
        for _ in range(3):
            step.flat.gradient.normal_(generator=random)
            optimizer.step(0.01)
        changes.append(step.flat.weights - start)
    assert 0 < (changes[0] - changes[1]).norm() < tolerance * changes[1].norm()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_gradient_that_is_not_finite_changes_nothing(bad):
    recipe = Recipe(optimizer="muon", weight_decay=0.1)
    optimizer = Optimizer(step := make_step(model(), recipe, 1), recipe)
    gradient(step)
    assert optimizer.step(0.01)
    state = optimizer.state() | {"weights": step.flat.weights}
    before = {name: tensor.clone() for name, tensor in state.items()}
    step.flat.gradient[::7] = bad
    assert not optimizer.step(0.01)
    assert_close(state, before, rtol=0, atol=0)


def test_a_field_that_the_packed_step_does_not_know_rules_it_out():
    @dataclass(frozen=True)
    class Newer(ModelConfig):
        gated: bool = True

    cpu = torch.device("cpu")
    if steps.native_kernels(ModelConfig(100), Recipe(), cpu) is None:
        pytest.skip("this CPU has no packed step")
    assert steps.native_kernels(Newer(100), Recipe(), cpu) is None


@pytest.mark.parametrize(("shape", "sorted_by_length"), [("untied", False), ("marian", True)])
def test_a_model_keeps_the_batches_that_stored_runs_of_it_had(shape, sorted_by_length):
    if not packed_kernels():
        pytest.skip("this CPU has no training kernels")
    recipe = Recipe(batch_tokens=300)
    learner = Learner(model(**SHAPES[shape]), recipe, tokenizer(), (STORE, STORE), Team(), 1)
    expected = Batches(STORE, 300, recipe.seed, sorted_by_length)
    assert isinstance(learner.step, PackedStep)
    assert pairs_of(learner.batches.pairs(3)) == pairs_of(expected.pairs(3))
