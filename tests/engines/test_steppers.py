from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from support import SOURCES, TEST_PAIRS, VARIANTS, ids, random_model

from zhuyi import Translator, _native
from zhuyi.engines.backends import load_scheduler
from zhuyi.engines.fixed import FixedStepper
from zhuyi.engines.loading import load_model
from zhuyi.engines.pytorch import TorchBackend, TorchStepper
from zhuyi.search.requests import SearchOptions
from zhuyi.store.folder import open_model
from zhuyi.store.parameters import load_transformer
from zhuyi.translation.pipeline import Pipeline
from zhuyi.translation.scoring import score_pairs

STEPPERS = {"float32": TorchStepper, "int8": _native.Stepper, "fixed shapes": FixedStepper}


@pytest.fixture(scope="module", params=VARIANTS.values(), ids=VARIANTS)
def variant(request, tmp_path_factory):
    """A model, and its full pass. All the steppers take the same rows, so they share the passes."""
    folder = random_model(tmp_path_factory.mktemp("variant"), **request.param)
    description, weights = open_model(folder)
    model = load_transformer(description.config, weights.read)

    @cache
    @torch.no_grad()
    def last_logits(source, target):
        return model(torch.tensor([source]), torch.tensor([target]))[0, -1]

    return description, weights, last_logits


@pytest.mark.parametrize("kind", STEPPERS)
def test_a_stepper_equals_the_full_pass_as_rows_come_fork_and_go(variant, kind):
    description, weights, last_logits = variant
    precision, tolerance = ("int8", 0.2) if kind == "int8" else ("float32", 1e-4)
    if kind == "fixed shapes":
        backend = TorchBackend(description, weights, precision, "cpu", 1, fixed_shapes=True)
    else:
        backend = load_scheduler(description, weights, precision, "cpu", 1).backend
    stepper = backend.stepper()
    assert type(stepper) is STEPPERS[kind]
    random, rows = np.random.default_rng(0), []
    for step in range(36):
        if step % 5 == 0:
            sources = [
                random.integers(4, 600, random.integers(1, 30 + step)).tolist() for _ in range(2)
            ]
            stepper.admit(sources)
            rows += [(source, []) for source in sources]
        parents = sorted([0, *random.integers(len(rows), size=6)])
        tokens = random.integers(4, 600, len(parents))
        rows = [(rows[p][0], [*rows[p][1], t]) for p, t in zip(parents, tokens, strict=True)]
        best, log_probs = stepper.step(ids(*tokens), ids(*parents), 5)

        logits = torch.stack([last_logits(tuple(s), tuple(t)) for s, t in rows])
        logits[:, description.tokenizer.config.banned] = -torch.inf
        expected = logits.log_softmax(-1).numpy()
        assert_allclose(log_probs, np.take_along_axis(expected, best, 1), atol=tolerance)
        assert_allclose(log_probs, -np.sort(-expected)[:, :5], atol=tolerance)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_steppers_agree_on_a_trained_model(trained, translator, precision):
    reference = Translator(trained, precision=precision)
    assert "native" in translator.engine and precision in reference.engine
    pairs = zip(translator.translate(SOURCES), reference.translate(SOURCES), strict=True)
    assert sum(ours == theirs for ours, theirs in pairs) >= 95
    assert_allclose(list(translator.score(TEST_PAIRS)), list(reference.score(TEST_PAIRS)), atol=0.4)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_search_scores_equal_rescoring(trained, precision):
    translator, tokenizer = (
        Translator(trained, precision=precision),
        open_model(trained)[0].tokenizer,
    )
    found = [(t.source, c) for t in translator.stream(SOURCES[:30], n_best=3) for c in t.candidates]
    # `score` sees text, so it can repeat only the outputs that are spelled the usual way.
    found = [
        (s, c)
        for s, c in found
        if c.tokens == [*map(tokenizer.target.piece, tokenizer.encode_target(c.text))]
    ]
    assert len(found) > 40
    scores = translator.score((source, candidate.text) for source, candidate in found)
    for (_, candidate), score in zip(found, scores, strict=True):
        assert sum(candidate.log_probs) == pytest.approx(score, abs=1e-4)
        penalty = ((5 + len(candidate.tokens)) / 6) ** 0.6
        assert candidate.score == pytest.approx(score / penalty, abs=1e-4)


def test_the_gpus_stepper_translates_alike_and_reuses_its_cache(trained):
    options = {"precision": "float32", "batch_size": 8}
    reference, model = Translator(trained, **options), load_model(trained, **options)
    backend = TorchBackend(model.description, model.weights, "float32", "cpu", 1, fixed_shapes=True)
    fixed = model._replace(scheduler=replace(model.scheduler, backend=backend))
    pipeline = Pipeline(fixed.description, fixed.scheduler, "zh", SearchOptions())
    assert [t.text for t in pipeline.stream(SOURCES[:30])] == reference.translate(SOURCES[:30])
    assert [space.room.slots for space in backend._idle].count(8) == 1
    pairs = TEST_PAIRS[:20]
    assert_allclose([*score_pairs(fixed, pairs, "zh")], [*reference.score(pairs)], atol=1e-3)
