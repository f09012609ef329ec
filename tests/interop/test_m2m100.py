"""M2M100 and NLLB-200, whose outputs open with a tag, against Transformers."""

import json
import shutil
from typing import Any, NamedTuple

import checkpoints
import ctranslate2
import numpy as np
import pytest
import torch
from checkpoints import greedy, logit_gap, our_greedy
from support import SOURCES, TEST_PAIRS, TRAINING_PAIRS, run_main, write_pairs

from zhuyi import Translator, ZhuyiError, train
from zhuyi.interop.exporting import export_model
from zhuyi.interop.importing import import_model
from zhuyi.store.folder import open_model, read_description
from zhuyi.translation.model_input import make_request

CHINESE = [target for _, target in TEST_PAIRS[:12]]


class Published(NamedTuple):
    checkpoint: Any
    folder: Any
    model: Any
    tokenizer: Any  # from Chinese to German


@pytest.fixture(scope="module", params=["m2m100", "nllb"])
def published(request, tmp_path_factory):
    folder, nllb = tmp_path_factory.mktemp(request.param), request.param == "nllb"
    model, tokenizer = checkpoints.m2m100(folder / "checkpoint", nllb)
    tokenizer.src_lang, tokenizer.tgt_lang = ("zho_Hans", "deu_Latn") if nllb else ("zh", "de")
    import_model(str(folder / "checkpoint"), folder / "model")
    return Published(folder / "checkpoint", folder / "model", model, tokenizer)


def test_ids_logits_and_greedy_output_are_transformers(published):
    _, folder, model, tokenizer = published
    description, language = read_description(folder).choose("zh-CN", "de")
    ours = description.tokenizer
    for english, chinese in TEST_PAIRS[:3]:
        encoded = tokenizer(chinese, text_target=english)
        request = make_request(description, language, ours.source.encode(chinese))
        assert request.source == encoded.input_ids
        assert [*request.opening, *ours.encode_target(english)] == encoded.labels
        assert logit_gap(folder, model, encoded.input_ids, encoded.labels) < 1e-4

        tokens = our_greedy(folder, chinese, "zh-CN", "de")
        options = {"decoder_input_ids": torch.tensor([[2, encoded.labels[0]]])}
        options["suppress_tokens"] = ours.config.banned
        assert tokens == greedy(model, encoded.input_ids, len(tokens), **options)[1:]


def test_a_score_is_that_of_the_tokens_after_the_tag(published):
    _, folder, model, tokenizer = published
    encoded = tokenizer(CHINESE[0], text_target=SOURCES[0], return_tensors="pt")
    logits = model(**encoded).logits[0, 1:].detach()
    logits[:, read_description(folder).tokenizer.config.banned] = -torch.inf
    expected = logits.log_softmax(-1).gather(1, encoded.labels.T[1:]).sum().item()
    for precision, tolerance in ("float32", 1e-5), ("int8", 0.02):
        translator = Translator(folder, precision=precision)
        [score] = translator.score([(CHINESE[0], SOURCES[0])], source="zh", to="de")
        assert score == pytest.approx(expected, rel=tolerance)


def test_sentences_that_join_a_running_batch_open_with_the_tag_too(published):
    options = {"source": "zh", "to": "de"}
    alone = [Translator(published.folder).translate(line, **options) for line in CHINESE[:2]]
    lines = [CHINESE[2][:3], *CHINESE[3:6], *CHINESE[:2]]
    translator = Translator(published.folder, batch_size=3, threads=1)
    assert translator.translate(lines, **options)[-2:] == alone


def test_the_source_must_be_named_in_every_command(published, tmp_path, capsys):
    folder, pairs = published.folder, write_pairs(tmp_path / "pairs.tsv", TEST_PAIRS[:2])
    for command in (
        ["translate", folder, pairs, "--json", "--align"],
        ["score", folder, pairs],
        ["evaluate", folder, pairs],
        ["inspect", folder, "The cup.", "-o", tmp_path / "page.html"],
    ):
        assert "Name the text's with --from" in run_main(capsys, *command, "--to", "zh")[2]
        assert run_main(capsys, *command, "--from", "en-US", "--to", "zh")[0] == 0
    with pytest.raises(ZhuyiError, match=r"translates from .*, not 'tlh'"):
        Translator(folder).translate("nuqneH", source="tlh")
    assert {"bg", "he", "ko", "zh"} < {*Translator(folder).targets}


def test_fine_tuning_keeps_both_tags_and_names_the_direction(published, tmp_path):
    corpus = write_pairs(tmp_path / "pairs.tsv", TRAINING_PAIRS[:200])
    options = {"source": "en", "target": "zh", "steps": 30, "settings": {"learning_rate": 0.01}}
    tuned = Translator(train(corpus, init=published.folder, out=tmp_path / "tuned", **options))
    assert (tuned.source, tuned.targets[0]) == ("en", "zh")
    before = sum(Translator(published.folder).score(TEST_PAIRS, source="en", to="zh"))
    assert sum(tuned.score(TEST_PAIRS)) > 0.8 * before


def test_ctranslate2_runs_the_export(published, tmp_path):
    export_model(published.folder, "ctranslate2", tmp_path)
    encoded = published.tokenizer(CHINESE[0], text_target=SOURCES[0])
    source, target = (
        published.tokenizer.convert_ids_to_tokens(ids[:-1])
        for ids in (encoded.input_ids, encoded.labels)
    )
    [result] = ctranslate2.Translator(str(tmp_path)).score_batch([source], [target])
    logits = published.model(**encoded.convert_to_tensors("pt", True)).logits[0].detach()
    logits[:, [0, 1]] = -torch.inf
    expected = logits.log_softmax(-1).gather(1, encoded.labels.T).ravel()
    np.testing.assert_allclose(result.log_probs, expected, atol=0.01)
    assert f"- de: `{target[0]}`" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("published", ["nllb"], indirect=True)
def test_nllb_saved_with_only_tokenizer_json_reads_text_the_same(published, tmp_path, capsys):
    checkpoint = shutil.copytree(published.checkpoint, tmp_path / "checkpoint")
    (checkpoint / "sentencepiece.bpe.model").unlink()
    message = run_main(capsys, "import", checkpoint, "--out", tmp_path / "model")[2]
    assert "cc-by-nc-4.0, which allows no commercial use" in message
    rebuilt, original = (open_model(f)[0].tokenizer for f in (tmp_path / "model", published.folder))
    assert json.loads(rebuilt.files["vocab.json"]) == json.loads(original.files["vocab.json"])
    for text in *SOURCES, *CHINESE, "Ｔhe ﬁve 🪁":
        assert rebuilt.encode_source(text) == original.encode_source(text)
