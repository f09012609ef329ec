"""A damaged or mismatched model folder gives a message, never a crash."""

import contextlib
import json
import random

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import TRAINING_PAIRS, random_model

from zhuyi import Translator, ZhuyiError
from zhuyi.subwords.learning import learn_tokenizer

FILES = ["config.json", "model.safetensors", "tokenizer.model"]


@pytest.fixture
def folder(tmp_path):
    return random_model(tmp_path / "model")


def use(folder):
    return Translator(folder).translate("The cook sold two hats.")


def edit_config(folder, edit):
    saved = json.loads((folder / "config.json").read_text())
    edit(saved)
    (folder / "config.json").write_text(json.dumps(saved))


def edit_weights(folder, edit):
    weights = load_file(folder / "model.safetensors")
    edit(weights)
    save_file(weights, folder / "model.safetensors")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("keep", [None, 0, 0.01, 0.5, 0.99])
def test_a_missing_or_truncated_file_is_named(folder, name, keep):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if keep is not None:
        (folder / name).write_bytes(content[: int(keep * len(content))])
    with pytest.raises(ZhuyiError, match=name):
        use(folder)


def test_files_from_another_model_are_refused(folder, tmp_path):
    other = random_model(tmp_path / "other", d_model=24)
    (other / "model.safetensors").replace(folder / "model.safetensors")
    with pytest.raises(ZhuyiError, match="does not belong"):
        use(folder)
    same_size = learn_tokenizer([side for pair in TRAINING_PAIRS[-500:] for side in pair], 601, 1)
    (folder / "tokenizer.model").write_bytes(same_size.files["tokenizer.model"])
    with pytest.raises(ZhuyiError, match="from another model"):
        use(folder)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: c.update(format=99), "Upgrade"),
        (lambda c: c.pop("format"), "not Zhuyi's"),
        (lambda c: c.pop("task"), "lacks 'task'"),
        (lambda c: c["model"].update(heads=0), "heads"),
        (lambda c: c["model"].update(d_modle=16), "Did you mean 'd_model'"),
        (lambda c: c["model"].update(encoder_layers=2), "absent"),
        (lambda c: c["model"].update(vocab_size=300, source_vocab_size=300), "more pieces"),
        (lambda c: c["tokenizer"].update(end=601), "outside the vocabulary"),
        (lambda c: c["tokenizer"].update(banned=[-1]), "outside the vocabulary"),
        (lambda c: c["task"].update(targets={"zh": [9999]}), "outside the vocabulary"),
        (lambda c: c["sha256"].update({"../elsewhere": ""}), "not a file in the folder"),
    ],
)
def test_a_wrong_configuration_is_explained(folder, edit, message):
    edit_config(folder, edit)
    with pytest.raises(ZhuyiError, match=message):
        use(folder)


def test_any_value_of_any_type_in_the_configuration_is_survived(folder):
    original, refused = (folder / "config.json").read_text(), 0
    for section, values in json.loads(original).items():
        for key in values if isinstance(values, dict) else []:
            for value in None, -1, 10**12, "x", [], {"a": "b"}, [[1]], 0.5:
                saved = json.loads(original)
                saved[section][key] = value
                (folder / "config.json").write_text(json.dumps(saved))
                try:
                    assert use(folder)
                except ZhuyiError:
                    refused += 1
    assert refused > 200


@pytest.mark.parametrize("value", [np.nan, np.inf, 3e38])
@pytest.mark.parametrize(
    "name", ["target_embedding.weight", "decoder.layers.0.feed_forward_block.norm.weight"]
)
def test_weights_that_are_no_usable_numbers(folder, name, value):
    edit_weights(folder, lambda weights: weights[name].fill(value))
    with pytest.raises(ZhuyiError, match="finite"):
        use(folder)


def test_random_damage_to_weights_without_checksums_is_survived(folder):
    edit_weights(folder, lambda weights: None)
    path, dice = folder / "model.safetensors", random.Random(0)
    original, translated = path.read_bytes(), 0
    for _ in range(60):
        content = bytearray(original)
        for _ in range(dice.choice([1, 30])):
            content[dice.randrange(len(content))] = dice.randrange(256)
        path.write_bytes(content)
        with contextlib.suppress(ZhuyiError):
            translated += bool(use(folder))
    assert 0 < translated < 60
