import json
import subprocess
import sys
from threading import Event

import pytest
import torch
from numpy.testing import assert_allclose
from support import SOURCES, TEST_PAIRS, TINY, TRAINING_PAIRS, tokenizer, write_pairs
from torch.nn.attention import SDPBackend, sdpa_kernel

from zhuyi import Translator, train
from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.tokens import tokenize
from zhuyi.model import ModelConfig, Transformer
from zhuyi.training.gradients.batches import Batch
from zhuyi.training.gradients.loss import Objective
from zhuyi.training.gradients.optimizers import Optimizer
from zhuyi.training.gradients.steps import PlainStep
from zhuyi.training.recipes.recipe import Recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


def step_on(device, recipe):
    torch.manual_seed(0)
    return PlainStep(Transformer(ModelConfig(601, **TINY, dropout=0)).to(device), recipe)


def find_gradient(step):
    batch = Batch.of(tokenize([Pair(*p, "", 0) for p in TRAINING_PAIRS[:50]], tokenizer()), 2)
    step.gradient(batch, Objective(0.1), 1 / batch.tokens, [0], Event())
    return step.flat.gradient


@pytest.mark.parametrize("graphs", ["0", "1"])
def test_translations_agree_with_the_cpus(trained, monkeypatch, graphs):
    monkeypatch.setenv("ZHUYI_CUDA_GRAPHS", graphs)
    cpu, gpu = (Translator(trained, precision="float32", device=d) for d in ("cpu", "cuda"))
    assert_allclose(list(gpu.score(TEST_PAIRS)), list(cpu.score(TEST_PAIRS)), atol=1e-2)
    assert gpu.translate(SOURCES) == cpu.translate(SOURCES)


@pytest.mark.parametrize("compile", [False, True])
def test_the_gradient_agrees_with_the_cpus(compile):
    cpu, gpu = step_on("cpu", Recipe()), step_on("cuda", Recipe(compile=compile))
    assert torch.cosine_similarity(find_gradient(cpu), find_gradient(gpu).cpu(), 0) > 0.99


@pytest.mark.parametrize("kind", ["adam", "muon"])
def test_a_step_never_waits_for_the_gpu(kind):
    recipe = Recipe(optimizer=kind, clip_norm=1)
    step = step_on("cuda", recipe)
    optimizer = Optimizer(step, recipe)
    try:
        for mode in "default", "error":  # the first step fills the position table
            torch.cuda.set_sync_debug_mode(mode)
            find_gradient(step)
            finite = optimizer.step(0.001)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert finite


def test_training_uses_the_gpu_unasked_and_learns(tmp_path, capsys):
    corpus = write_pairs(tmp_path / "corpus.tsv", TRAINING_PAIRS)
    out = train(corpus, source="en", target="zh", out=tmp_path / "model", steps=400)
    assert "cuda" in capsys.readouterr().err
    assert json.loads((out / "run/log.jsonl").read_text().splitlines()[-1])["bleu"] > 80


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two NVIDIA GPUs")
def test_two_gpus_train_one_model(tmp_path):
    corpus = write_pairs(tmp_path / "corpus.tsv", TRAINING_PAIRS)
    launch = "-m torch.distributed.run --standalone --nproc-per-node 2 -m zhuyi train"
    flags = ["--from", "en", "--to", "zh", "--steps", "400", "--out", tmp_path / "model"]
    subprocess.run([sys.executable, *launch.split(), corpus, *flags], check=True, timeout=300)
    assert Translator(tmp_path / "model").translate(SOURCES[0]).endswith("。")


def test_t5s_position_bias_allows_a_fused_kernel():
    config = ModelConfig(601, **TINY, positions="relative")
    tokens = torch.full((2, 9), 5, device="cuda")
    with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):  # fails where only the plain one would do
        assert Transformer(config).cuda()(tokens, tokens, tokens > 0).isfinite().all()
