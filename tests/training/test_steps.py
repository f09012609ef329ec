"""Batches, the loss and the optimizers."""

import pytest
import torch
from support import TINY, TRAINING_PAIRS, tokenizer
from torch.testing import assert_close

from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.tokens import tokenize
from zhuyi.model import ModelConfig, Transformer
from zhuyi.training.batches import Batches
from zhuyi.training.loss import summed_loss
from zhuyi.training.optimizers import Optimizer, orthogonalize
from zhuyi.training.recipe import Recipe

PAIRS = TRAINING_PAIRS[:200]


def batches(batch_tokens, micro_batch_tokens):
    pairs = [Pair(*pair, "", 0) for pair in PAIRS]
    store = tokenize(pairs, tokenizer())
    return Batches(store, batch_tokens, micro_batch_tokens, 1, 2, torch.device("cpu"))


def model():
    torch.manual_seed(0)
    return Transformer(ModelConfig(601, **TINY, dropout=0))


def test_each_epoch_has_every_pair_once_in_a_new_order_within_the_budget():
    plan, epochs = batches(600, 200), []
    for epoch in range(2):
        epochs.append([])
        for step in range(plan.steps_per_epoch):
            for batch in plan.update(epoch * plan.steps_per_epoch + step):
                assert max(batch.source.numel(), batch.target.numel()) <= 200
                labels = batch.labels.split(batch.target_mask.sum(1).tolist())
                for i, label in enumerate(labels):
                    assert batch.target[i, : len(label)].tolist() == [2, *label[:-1]]
                    epochs[-1].append(
                        (batch.source[i, batch.source_mask[i]].tolist(), label.tolist())
                    )
    expected = sorted(
        (tokenizer().encode_source(s), tokenizer().encode_target(t)) for s, t in PAIRS
    )
    assert sorted(epochs[0]) == sorted(epochs[1]) == expected
    assert epochs[0] != epochs[1]


def test_micro_batches_add_up_to_the_gradient_of_one_batch():
    gradients = []
    for plan in batches(10**6, 10**6), batches(10**6, 300):
        network = model()
        assert plan.steps_per_epoch == 1
        for batch in plan.update(0):
            (summed_loss(network, batch, 0.1) / 1000).backward()
        gradients.append([parameter.grad for parameter in network.parameters()])
    assert_close(*gradients)


def test_label_smoothing_spreads_a_tenth_over_the_vocabulary():
    network, [batch] = model(), batches(300, 300).update(0)
    log_probs = network(batch.source, batch.target, batch.source_mask)[
        batch.target_mask
    ].log_softmax(-1)
    wanted = 0.9 * torch.nn.functional.one_hot(batch.labels, 601) + 0.1 / 601
    assert_close(summed_loss(network, batch, 0.1), -(wanted * log_probs).sum())


@pytest.mark.parametrize("shape", [(3, 16, 48), (3, 48, 16)])
def test_orthogonalize_evens_out_the_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalize(100 * torch.randn(shape)))
    assert values.min() > 0.6 and values.max() < 1.25


def test_muon_follows_pytorchs():
    ours, theirs, [batch] = model(), model(), batches(300, 300).update(0)
    start = ours.encoder.layers[0].feed_forward.w_1.weight.clone()
    mine, other = (network.encoder.layers[0].feed_forward.w_1.weight for network in (ours, theirs))
    optimizer = Optimizer(ours, Recipe(optimizer="muon", weight_decay=0.1))
    oracle = torch.optim.Muon([other], lr=0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        summed_loss(ours, batch, 0).backward()
        other.grad = mine.grad.clone()
        optimizer.step(0.01)
        oracle.step()
        ours.zero_grad()
    assert (mine - other).norm() < 0.05 * (mine - start).norm()  # PyTorch's rounds to bfloat16
