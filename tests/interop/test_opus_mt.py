"""The real files of two OPUS-MT models, with small random weights."""

import json
import shutil

import pytest
import transformers
from checkpoints import logit_gap, randomize

from zhuyi import Translator, ZhuyiError
from zhuyi.interop.fetching import fetch_model
from zhuyi.store.folder import read_description
from zhuyi.translation.model_input import make_request


def checkpoint(data, tmp_path, name):
    folder = shutil.copytree(
        data / "opus-mt" / name, tmp_path / name, copy_function=shutil.copyfile
    )
    folder.chmod(0o755)
    small = {"d_model": 16, "encoder_layers": 1, "num_hidden_layers": 1, "decoder_layers": 1}
    small |= {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
    saved = json.loads((folder / "config.json").read_text()) | small
    model = randomize(transformers.MarianMTModel(transformers.MarianConfig(**saved)))
    model.save_pretrained(tmp_path / "weights")
    shutil.copy(tmp_path / "weights/model.safetensors", folder)
    (folder / "config.json").write_text(json.dumps(saved))
    return fetch_model(folder), model, transformers.MarianTokenizer.from_pretrained(folder)


def sent(folder, text, to=None):
    description, language = read_description(folder).choose(None, to)
    return make_request(description, language, description.tokenizer.source.encode(text)).source


def test_stray_tags_are_neither_sent_nor_offered(data, tmp_path, cache):
    folder, model, tokenizer = checkpoint(data, tmp_path, "opus-mt-zh-en")
    translator, text = Translator(folder), "雨停了，我们走吧。"
    assert (translator.source, translator.targets) == ("zh", ["en"])
    assert sent(folder, text) == sent(folder, text, "eng") == tokenizer(text).input_ids
    assert logit_gap(folder, model, sent(folder, text), [5, 6]) < 1e-4
    with pytest.raises(ZhuyiError, match="translates into en, not 'zh'"):
        translator.translate(text, to="zh")
    with pytest.raises(ZhuyiError, match="translates from zh, not 'ja'"):
        translator.translate(text, source="ja")


def test_brazilian_portuguese_has_its_own_tag(data, tmp_path, cache):
    folder, _, tokenizer = checkpoint(data, tmp_path, "opus-mt-tc-big-en-pt")
    assert Translator(folder).targets == ["pt", "pt-BR"]
    for tag, codes in ("por", [None, "pt", "pt-PT", "por"]), ("pob", ["pt-BR", "pt_br", "pob"]):
        for code in codes:
            assert sent(folder, "The bus.", code) == tokenizer(f">>{tag}<< The bus.").input_ids


def test_an_import_of_format_1_shows_ordinary_codes(data, tmp_path, cache):
    folder = checkpoint(data, tmp_path, "opus-mt-tc-big-en-pt")[0]
    saved = json.loads((folder / "config.json").read_text())
    task = {"source": "eng", "targets": {"por": [39141], "pob": [38844]}, "max_source_length": 256}
    (folder / "config.json").write_text(json.dumps(saved | {"format": 1, "task": task}))
    assert (Translator(folder).source, Translator(folder).targets) == ("en", ["pt", "pt-BR"])
    assert sent(folder, "The bus.", "pob")[0] == 38844
