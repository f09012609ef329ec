"""Each variant changes what it says, and only a variant changes anything."""

import pytest
import torch
from support import TINY
from torch.testing import assert_close
from variants import VARIANTS

from zhuyi.model import ModelConfig, Transformer

CONFIG = ModelConfig(20, **TINY, dropout=0)
SOURCE, TARGET = torch.tensor([[4, 5, 6, 7]]), torch.tensor([[2, 8, 9]])


def logits(build, source=SOURCE, target=TARGET):
    torch.manual_seed(0)
    return build(CONFIG).eval()(source, target, source > 0)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant(name):
    build = VARIANTS[name].build
    plain = logits(build)
    assert torch.allclose(plain, logits(Transformer), atol=1e-5) == (name == "baseline")
    blind = torch.allclose(plain, logits(build, source=SOURCE.flip(1)), atol=1e-6)
    assert blind == (name == "no-positions")
    later = logits(build, target=torch.tensor([[2, 8, 10]]))
    assert torch.allclose(plain[:, :2], later[:, :2], atol=1e-6) == (name != "no-mask")
    assert_close(logits(build, source=torch.tensor([[4, 5, 6, 7, 0, 0]])), plain)
