"""zhuyi.model.load."""

import pickle
import re
from pathlib import Path

import checkpoints
import pytest
import torch
from support import SOURCES, TEST_PAIRS, random_model
from torch.testing import assert_close

import zhuyi
from zhuyi import Translator, ZhuyiError


def test_the_manuals_ten_lines():
    page = (Path(__file__).parents[2] / "docs/model.md").read_text(encoding="utf-8")
    [code] = [c for c in re.findall("(?s)```python\n(.*?)```", page) if "zhuyi.model.load" in c]
    assert len([line for line in code.splitlines() if line]) <= 10
    exec(code, names := {})
    model, source, target = names["model"], names["source"], names["target"]
    assert {p.dtype for p in model.parameters()} == {torch.float32}

    # The map is the explorer's, and the step lowered the loss.
    text, translation = map(model.tokenizer.decode, (source[0], target[0]))
    seen = Translator("en-de").inspect(text, target=translation)
    assert model.tokenizer.source_tokens(source[0]) == seen.source_tokens
    assert model.tokenizer.target_tokens(target[0, 1:]) == seen.target_tokens
    assert_close(names["maps"][0][0], torch.from_numpy(seen.cross.weights[-1]))
    loss = torch.nn.functional.cross_entropy
    after = model(source, target[:, :-1])
    assert loss(after[0], target[0, 1:]) < loss(names["logits"][0], target[0, 1:])


def test_a_checkpoint_comes_with_its_tags_and_has_its_own_loss(tmp_path):
    oracle, tokenizer = checkpoints.m2m100(tmp_path / "checkpoint")
    tokenizer.src_lang, tokenizer.tgt_lang = "zh", "de"
    (english, chinese), model = TEST_PAIRS[0], zhuyi.model.load(tmp_path / "checkpoint")
    source = torch.tensor([model.tokenizer.encode_source(chinese, source="zh", to="de")])
    target = torch.tensor([model.tokenizer.encode_target(english, source="zh", to="de")])
    loss = torch.nn.functional.cross_entropy(model(source, target[:, :-1])[0], target[0, 1:])
    assert_close(loss, oracle(**tokenizer(chinese, text_target=english, return_tensors="pt")).loss)
    assert model.tokenizer.decode(target[0]) == english
    with pytest.raises(ZhuyiError, match="source="):
        model.tokenizer.encode_source(chinese)


def test_a_loaded_model_can_be_pickled_after_use(tmp_path):
    model = zhuyi.model.load(random_model(tmp_path))
    ids = model.tokenizer.encode_source(SOURCES[0])
    assert pickle.loads(pickle.dumps(model)).tokenizer.encode_source(SOURCES[0]) == ids
