"""What a GPU's fused attention asks of its caller, as far as a CPU can show it."""

import pytest
import torch
from support import VARIANTS, ids, random_model

from zhuyi.engines.pytorch import TorchBackend
from zhuyi.store.folder import open_model
from zhuyi.store.parameters import load_transformer


@pytest.fixture
def calls(monkeypatch):
    """For each attention: the last strides of its tensors, and whether cuDNN could take it."""
    calls, attend = [], torch.nn.functional.scaled_dot_product_attention

    def spy(*tensors):
        strides = {x.stride(-1) for x in tensors if x is not None}
        calls.append((strides, torch.backends.cuda.cudnn_sdp_enabled()))
        return attend(*tensors)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", spy)
    return calls


@pytest.fixture
def t5(tmp_path):
    return open_model(random_model(tmp_path, **VARIANTS["t5"]))


@pytest.mark.parametrize("length", [1, 5])
def test_the_position_bias_reaches_attention_with_a_last_stride_of_one(t5, calls, length):
    tokens = torch.full((2, length), 9)
    load_transformer(t5[0].config, t5[1].read)(tokens, tokens, tokens > 0)
    assert [strides for strides, _ in calls] == [{1}] * 8


@pytest.mark.parametrize("beam", [1, 4])
def test_the_gpus_stepper_has_such_strides_and_keeps_cudnn_out(t5, calls, beam):
    stepper = TorchBackend(*t5, "float32", "cpu", 1, fixed_shapes=True).stepper()
    stepper.admit([[5, 6, 7], [8]])
    stepper.step(ids(*[2] * beam, 2), ids(*[0] * beam, 1), 2)
    assert calls == [({1}, False)] * 8
    assert torch.backends.cuda.cudnn_sdp_enabled()
