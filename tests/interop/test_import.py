import json
import os
import subprocess
import sys
from itertools import pairwise

import checkpoints
import pytest
import torch
import transformers
from checkpoints import greedy, logit_gap, our_greedy
from safetensors.torch import load_file, save_file
from sentencepiece import SentencePieceProcessor
from support import SOURCES, TEST_PAIRS, TRAINING_PAIRS, run_main, write_pairs

from zhuyi import Translator, ZhuyiError, train
from zhuyi.config import ModelConfig
from zhuyi.interop.importing import import_model
from zhuyi.store.folder import open_model
from zhuyi.translation.spelling import spell

MARIANS = {
    "plain": {},
    "relu unscaled": {"activation_function": "relu", "scale_embedding": False},
    "separate vocabularies": {"separate": True},
    "target tags": {"tags": True},
    "stale lm_head": {"stale": True},
    "untied": {"tie_word_embeddings": False, "activation_function": "gelu"},
    "float16": {"half": True},
    "bin": {"pickled": True, "stale": True},
}


@pytest.fixture
def source(tmp_path):
    return tmp_path / "checkpoint"


@pytest.fixture
def imported(source, tmp_path):
    def imported(**options):
        import_model(str(source), tmp_path / "model", **options)
        return tmp_path / "model"

    return imported


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("options", MARIANS.values(), ids=MARIANS)
def test_marian_matches_transformers(source, imported, options):
    oracle, folder = checkpoints.marian(source, **options), imported()
    theirs, ours = (
        transformers.MarianTokenizer.from_pretrained(source),
        open_model(folder)[0].tokenizer,
    )
    tag, reference = ">>cmn_Hans<< " * ("tags" in options), Translator(folder, precision="float32")
    for english, chinese in TEST_PAIRS[:4]:
        source_ids, target_ids = (
            theirs(tag + english).input_ids,
            theirs(text_target=chinese).input_ids,
        )
        assert ours.target.encode(chinese) == target_ids[:-1]
        assert logit_gap(folder, oracle, source_ids, target_ids) < 1e-4
    # One sentence is enough: random weights write to the length cap, and then try every fallback.
    [result] = reference.stream([english], beam=1)
    tokens = result.candidates[0].tokens
    expected = greedy(oracle, source_ids, len(tokens), suppress_tokens=[oracle.config.pad_token_id])
    assert tokens == theirs.convert_ids_to_tokens(expected)
    assert result.text == theirs.decode(expected, skip_special_tokens=True)
    assert list(Translator(folder).score(TEST_PAIRS)) == pytest.approx(
        list(reference.score(TEST_PAIRS)), rel=0.02
    )


T5S = {
    "original": {},
    "unscaled": {"tie_word_embeddings": False},
    "1.1 and Flan": {"tie_word_embeddings": False, "feed_forward_proj": "gated-gelu", "head": True},
    "gated swish": {"feed_forward_proj": "gated-silu", "dtype": torch.bfloat16},
    "gated ReLU": {"feed_forward_proj": "gated-relu"},
    "mT5": {"family": "MT5", "head": True},
}


@pytest.mark.parametrize("options", T5S.values(), ids=T5S)
def test_t5_matches_transformers(source, imported, options):
    oracle, folder = checkpoints.t5(source, **options), imported()
    vocabulary = open_model(folder)[0].tokenizer.source
    long = vocabulary.encode(" ".join(SOURCES[:14]))
    assert len(long) > 140  # past the last bucket of distances
    assert logit_gap(folder, oracle, long, long) < 1e-4
    translator = Translator(folder, precision="float32")
    for to, language in (None, "German"), ("fr", "French"):
        tokens = our_greedy(folder, SOURCES[0], to=to)
        source_ids = [*vocabulary.encode(f"translate English to {language}: {SOURCES[0]}"), 1]
        assert tokens == greedy(oracle, source_ids, len(tokens), suppress_tokens=[0])
    pairs = list(pairwise(SOURCES[:9]))
    assert [*Translator(folder).score(pairs)] == pytest.approx([*translator.score(pairs)], rel=0.02)


def test_madlad_is_asked_by_a_tag_and_need_not_be_told_the_source(source, imported):
    oracle, folder = checkpoints.madlad(source), imported()
    assert Translator(folder).targets == ["en", "de", "zh", "zh-Hant"]
    pieces = SentencePieceProcessor(str(source / "spiece.model"))
    source_ids = [*pieces.encode(f"<2zh_Hant> {SOURCES[0]}"), 2]
    assert logit_gap(folder, oracle, source_ids, source_ids) < 1e-4
    for language in None, "de":
        tokens = our_greedy(folder, SOURCES[0], language, "zh-TW")
        assert tokens == greedy(oracle, source_ids, len(tokens), suppress_tokens=[1])


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("buckets", "reach"), [(32, 128), (64, 256), (8, 12)])
def test_distance_buckets_are_t5s(causal, buckets, reach):
    config = ModelConfig(9, relative_buckets=buckets, relative_max_distance=reach)
    oracle = transformers.models.t5.modeling_t5.T5Attention._relative_position_bucket
    expected = oracle(torch.arange(-reach, reach + 1), not causal, buckets, reach)
    assert config.distance_buckets(causal) == expected.tolist()


def test_the_target_applies_to_every_sentence_of_a_paragraph(source, imported):
    checkpoints.marian(source, tags=True)
    translator, line = Translator(imported()), " ".join(SOURCES[:2])
    assert translator.targets[0] == "zh"

    def log_probs(lines, **options):
        return [p for t in translator.stream(lines, **options) for p in t.candidates[0].log_probs]

    traditional = log_probs(SOURCES[:2], to="zh-TW")
    assert log_probs([line], to="cmn_Hant") == log_probs([f">>cmn_Hant<< {line}"]) == traditional
    assert log_probs([line]) != traditional
    tagged = translator.score([(f">>yue<< {line}", "门")])
    assert list(tagged) == list(translator.score([(line, "门")], to="yue"))
    assert translator.translate(">>Note<< a cup")
    with pytest.raises(ZhuyiError, match="not 'fr'"):
        translator.translate(line, to="fr")


def test_what_the_vocabulary_cannot_spell_is_carried_through_or_flagged(source, imported):
    checkpoints.t5(source)
    tokenizer, text = open_model(imported())[0].tokenizer, "the 門 and the 🪁"

    def answered(output):
        return spell(
            tokenizer, text, tokenizer.source.encode(text), tokenizer.encode_target(output)
        )

    assert answered("two ☃ one ☃.") == ("two 門 one 🪁.", {})
    output, warnings = answered("two ☃ cups")
    assert output == "two cups" and "'門 🪁'" in warnings["unknown_source"]


def test_an_imported_model_works_with_every_command(source, tmp_path, capsys):
    checkpoints.marian(source)
    model, pairs = tmp_path / "model", write_pairs(tmp_path / "pairs.tsv", TEST_PAIRS[:5])
    assert (
        "from en to zh"
        in run_main(capsys, "import", source, "--out", model, "--from", "en", "--to", "zh")[2]
    )
    card = (model / "README.md").read_text()
    assert "`checkpoint`" in card and "cc-by-4.0" in card
    for command, lines in ("translate", 5), ("score", 5), ("evaluate", 3):
        assert run_main(capsys, command, model, pairs)[1].count("\n") == lines
    assert "holds other files" in run_main(capsys, "import", source, "--out", model)[2]


def test_importing_does_not_need_transformers(source, tmp_path):
    checkpoints.marian(source)
    code = "import sys; sys.modules['transformers'] = None; from zhuyi.cli import main; main()"
    subprocess.run(
        [sys.executable, "-c", code, "import", source, "--out", tmp_path / "m"], check=True
    )
    assert Translator(tmp_path / "m").source == "en"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "bart"}, "type 'bart'"),
        ({"model_type": "t5"}, "does not give 'num_layers'"),
        ({"activation_function": "tanh"}, "not 'tanh'"),
        ({"encoder_layers": 3}, "lacks the tensor model.encoder.layers.2"),
        ({"encoder_layers": 1}, "no place for, such as model.encoder.layers.1"),
        ({"d_model": 12}, "does not match"),
    ],
)
def test_what_cannot_be_imported_is_refused_by_name(source, imported, tmp_path, changes, message):
    checkpoints.marian(source)
    edit(source / "config.json", **changes)
    with pytest.raises(ZhuyiError, match=message):
        imported()
    assert not (tmp_path / "model").exists()


def test_a_checkpoint_that_holds_code_is_refused_without_running_it(source, imported, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    checkpoints.marian(source, pickled=True)
    torch.save({"weight": Trap()}, source / "pytorch_model.bin")
    with pytest.raises(ZhuyiError, match="more than tensors"):
        imported()
    assert not (tmp_path / "ran").exists()


def test_a_t5_saved_with_only_tokenizer_json_reads_text_the_same(source, imported, tmp_path):
    checkpoints.t5(source)
    expected = open_model(imported())[0].tokenizer.source
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(source)
    (source / "spiece.model").unlink()
    saved = json.loads((source / "tokenizer.json").read_text())
    del saved["model"]["vocab"][140:]  # T5's hundred sentinels, which this small model lacks
    (source / "tokenizer.json").write_text(json.dumps(saved))
    import_model(str(source), tmp_path / "again")
    rebuilt = open_model(tmp_path / "again")[0].tokenizer.source
    for text in *SOURCES, "Ｔhe ﬁve </s> 门":
        assert rebuilt.encode(text) == expected.encode(text)
        assert rebuilt.decode(rebuilt.encode(text)) == expected.decode(expected.encode(text))


def test_old_checkpoints_store_the_embedding_once(source, imported):
    oracle = checkpoints.marian(source)
    tensors = load_file(source / "model.safetensors")
    save_file(
        {n: x for n, x in tensors.items() if "embed_" not in n and "lm_head" not in n},
        source / "model.safetensors",
    )
    assert logit_gap(imported(), oracle, [5, 6, 7], [8, 9]) < 1e-4


def test_a_mistyped_path_is_not_sent_to_the_hub(tmp_path):
    with pytest.raises(ZhuyiError, match="is not a folder"):
        import_model(str(tmp_path / "nowhere"), tmp_path / "model")


def test_fine_tuning_keeps_the_tokenizer_and_reports_before_and_after(
    source, imported, tmp_path, capsys, caplog
):
    checkpoints.marian(source, tags=True)
    start, corpus = (
        imported(),
        write_pairs(tmp_path / "pairs.tsv", [*TRAINING_PAIRS[:300], ("A 🪁.", "风筝")]),
    )
    options = {"source": "en", "target": "yue", "init": start, "steps": 40}
    tuned = train(corpus, out=tmp_path / "tuned", settings={"learning_rate": 0.01}, **options)
    messages = capsys.readouterr().err
    assert "before fine-tuning: BLEU" in messages and "after fine-tuning: BLEU" in messages
    assert "1 pairs have characters that the vocabulary cannot spell" in caplog.text
    assert open_model(tuned)[0].tokenizer.files == open_model(start)[0].tokenizer.files
    assert (
        Translator(tuned).targets[0] == "yue" and "cc-by-4.0" in (tuned / "README.md").read_text()
    )
    before, after = (sum(Translator(f).score(TEST_PAIRS, to="yue")) for f in (start, tuned))
    assert after > 0.7 * before
    with pytest.raises(ZhuyiError, match="d_model stays 24"):
        train(corpus, out=tmp_path / "wider", settings={"d_model": 48}, **options)


def test_fine_tuning_starts_from_the_given_weights(trained, tmp_path):
    corpus = write_pairs(tmp_path / "pairs.tsv", TRAINING_PAIRS[:100])
    tuned = train(corpus, source="en", target="zh", init=trained, steps=2, out=tmp_path / "tuned")
    before, after = (sum(Translator(folder).score(TEST_PAIRS)) for folder in (trained, tuned))
    assert after != before and after == pytest.approx(before, rel=0.2)


def test_the_published_t5_small(t5):
    oracle = transformers.T5ForConditionalGeneration.from_pretrained("google-t5/t5-small").eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-t5/t5-small")
    source = tokenizer("translate English to German: The house is small.").input_ids
    assert logit_gap(t5, oracle, source, tokenizer("Das Haus ist klein.").input_ids) < 1e-3
    translator = Translator(t5)
    assert translator.translate("The house is small.") == "Das Haus ist klein."
    assert translator.translate("The house is small.", to="fr") == "La maison est petite."
    assert "10²" in translator.translate("It is 10² high.")
    assert "'ï'" in next(translator.stream(["It is naïve."])).warnings["unknown_source"]
    assert translator.translate("Move %2$d crates to {dock}.").count("{dock}") == 1
    assert "apache-2.0" in (t5 / "README.md").read_text()
