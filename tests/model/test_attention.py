import math

import pytest
import torch
from torch.testing import assert_close

from zhuyi.model import MultiHeadAttention, scaled_dot_product_attention
from zhuyi.model.attention import fused_attention


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_a_case_worked_by_hand():
    # The scores are 0 and 2 ln 3, and √d_k is 2: the weights are 1/4 and 3/4.
    query = torch.tensor([[2 * math.log(3), 0, 0, 0]])
    key = torch.tensor([[0.0, 1, 0, 0], [1, 0, 0, 0]])
    output, weights = scaled_dot_product_attention(query, key, torch.tensor([[4.0, 0], [0, 8]]))
    assert_close(weights, torch.tensor([[0.25, 0.75]]))
    assert_close(output, torch.tensor([[1.0, 6]]))


def test_rows_sum_to_one_and_masked_keys_get_exactly_zero():
    mask = torch.tensor([True, False, True, True, False])
    _, weights = scaled_dot_product_attention(*(50 * torch.randn(3, 2, 5, 8)), mask=mask)
    assert_close(weights.sum(-1), torch.ones(2, 5))
    assert (weights[..., ~mask] == 0).all()


@pytest.mark.parametrize("d_k", [4, 64, 512])
def test_scores_keep_a_variance_near_one(d_k):
    _, weights = scaled_dot_product_attention(*torch.randn(3, 400, d_k))
    assert weights.log().var(dim=-1).mean() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize(
    "attend", [lambda *a: scaled_dot_product_attention(*a)[0], fused_attention]
)
def test_a_fully_masked_row_gives_zeros_and_no_nan(attend, biased):
    inputs = torch.randn(3, 1, 2, 4, 8, requires_grad=True)
    bias = torch.randn(1, 2, 4, 4, requires_grad=True) if biased else None
    mask = torch.ones(4, 4, dtype=torch.bool)
    mask[2] = False
    with torch.autograd.set_detect_anomaly(True):
        output = attend(*inputs, mask, bias)
        output.sum().backward()
    assert (output[:, :, 2] == 0).all()
    assert output.isfinite().all() and inputs.grad.isfinite().all()


def test_the_fused_kernel_is_equation_one():
    query, key, value = torch.randn(2, 3, 5, 7), torch.randn(2, 3, 6, 7), torch.randn(2, 3, 6, 4)
    arguments = query, key, value, torch.rand(2, 1, 5, 6) > 0.3, torch.randn(1, 3, 5, 6)
    assert_close(fused_attention(*arguments), scaled_dot_product_attention(*arguments)[0])


def test_each_head_has_its_own_projections_of_free_sizes():
    attention = MultiHeadAttention(10, heads=3, d_k=4, d_v=7)
    x, memory = torch.randn(2, 5, 10), torch.randn(2, 6, 10)
    projections = (attention.w_q(x), attention.w_k(memory), attention.w_v(memory))
    heads = [
        scaled_dot_product_attention(*head)
        for head in zip(*(p.chunk(3, dim=-1) for p in projections), strict=True)
    ]
    assert heads[0][0].shape == (2, 5, 7)
    assert_close(attention(x, memory), attention.w_o(torch.cat([out for out, _ in heads], -1)))
    assert_close(attention.weights(x, memory), torch.stack([w for _, w in heads], 1))


def test_w_o_can_be_left_out_only_when_the_heads_fill_the_width():
    attention = MultiHeadAttention(12, heads=3, d_k=5, output_projection=False)
    assert not any(name.startswith("w_o") for name, _ in attention.named_parameters())
    assert attention(torch.randn(1, 2, 12), torch.randn(1, 4, 12)).shape == (1, 2, 12)
    with pytest.raises(ValueError, match="W_O"):
        MultiHeadAttention(12, heads=3, d_v=5, output_projection=False)
