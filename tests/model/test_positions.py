import math

import pytest
import torch
from torch.testing import assert_close

from zhuyi.model import sinusoidal_positions


@pytest.mark.parametrize("d_model", [7, 512])
def test_values_follow_the_formula(d_model):
    table = sinusoidal_positions(900, d_model)
    assert table.shape == (900, d_model)
    for pos in 0, 1, 17, 899:
        for i in 0, 1, d_model // 2 - 1:
            angle = pos / 10000 ** (2 * i / d_model)
            assert table[pos, 2 * i].item() == pytest.approx(math.sin(angle), abs=1e-6)
            assert table[pos, 2 * i + 1].item() == pytest.approx(math.cos(angle), abs=1e-6)


def test_no_two_rows_are_alike():
    assert torch.pdist(sinusoidal_positions(1024, 64)).min() > 1


@pytest.mark.parametrize("k", [1, 5, 40])
def test_moving_by_k_is_one_linear_map_at_every_position(k):
    table = sinusoidal_positions(300, 16)
    turns = [torch.tensor([[cos, -sin], [sin, cos]]) for sin, cos in table[k].view(-1, 2)]
    assert_close(table[:-k] @ torch.block_diag(*turns), table[k:])
