"""Weights that a broken copy has damaged are refused, with checksums or without."""

import random
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import FIXTURES, VARIANTS, random_model

from zhuyi import Translator, ZhuyiError, _native
from zhuyi.store.checksums import read_checked, serialize, word_sum
from zhuyi.store.folder import find_model, open_model, save_weights

OLD_RUN = FIXTURES / "format-1/stopped/run"


def zero(path, start, end=1.0):
    """Between these shares of its length."""
    content = bytearray(path.read_bytes())
    first, last = int(start * len(content)), int(end * len(content))
    content[first:last] = bytes(last - first)
    path.write_bytes(content)


def test_the_sum_is_that_of_little_endian_words():
    for size in 0, 1, 7, 8, 9, 4099:
        content = random.Random(size).randbytes(size)
        words = [int.from_bytes(content[i : i + 8], "little") for i in range(0, size, 8)]
        assert word_sum(np.frombuffer(content, np.uint8)) == sum(words) % 2**64
        assert _native.word_sum(memoryview(content)) == sum(words) % 2**64


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_whole_weights_are_read_in_blocks_of_any_width(tmp_path, monkeypatch, dtype):
    folder = random_model(tmp_path, **VARIANTS["free heads"])
    saved = {name: x.astype(dtype) for name, x in load_file(folder / "model.safetensors").items()}
    save_weights(folder, saved)
    monkeypatch.setattr("zhuyi.store.tensors.BLOCK_SIZE", 300)
    file = open_model(folder)[1]
    for name, tensor in saved.items():
        assert b"".join(bytes(x) for _, x in file.stored(name, word_sum)) == tensor.tobytes()
        assert np.array_equal(file.read(name), tensor)
        assert np.array_equal(file.values(name, word_sum), tensor.ravel())


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize("part", [(0.5, 1), (0.999, 1), (0.3, 0.31)])
def test_zeros_anywhere_are_refused(tmp_path, precision, part):
    zero(random_model(tmp_path) / "model.safetensors", *part)
    with pytest.raises(ZhuyiError, match=r"model\.safetensors is damaged: .* checksum\. Copy"):
        Translator(tmp_path, precision=precision)


def test_one_wrong_bit_in_any_tensor_is_refused(tmp_path):
    path = random_model(tmp_path) / "model.safetensors"
    original = path.read_bytes()
    for tensor in load_file(path).values():
        content = bytearray(original)
        content[original.index(tensor.tobytes())] ^= 1
        path.write_bytes(content)
        with pytest.raises(ZhuyiError, match="checksum"):
            Translator(tmp_path)


@pytest.mark.parametrize("model", ["en-de", FIXTURES / "format-1/model"])
def test_a_folder_already_stored_is_refused_with_a_second_half_of_zeros(tmp_path, model):
    folder = shutil.copytree(find_model(model), tmp_path / "model")
    zero(folder / "model.safetensors", 0.5)
    with pytest.raises(ZhuyiError, match=r"model\.safetensors is damaged"):
        Translator(folder)


def test_without_checksums_rows_that_pad_the_vocabulary_are_no_damage(tmp_path):
    path = random_model(tmp_path) / "model.safetensors"
    tensors = load_file(path)
    tensors["target_embedding.weight"][-255:] = 0
    save_file(tensors, path)
    assert Translator(tmp_path).targets == ["zh"]


@pytest.mark.parametrize("summed", [False, True])
def test_a_checkpoint_with_a_second_half_of_zeros_is_refused(tmp_path, summed):
    path = tmp_path / "checkpoint.safetensors"
    shutil.copy(OLD_RUN / "checkpoint-190.safetensors", path)
    tensors, metadata = read_checked(path)
    if summed:
        path.write_bytes(serialize(tensors, **metadata))
    assert read_checked(path)[1]["state"] == metadata["state"]
    zero(path, 0.5)
    with pytest.raises(ZhuyiError, match="checksum" if summed else "ends in zeros"):
        read_checked(path)
