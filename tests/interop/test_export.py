import checkpoints
import ctranslate2
import pytest
import transformers
from checkpoints import greedy, logit_gap
from sentencepiece import SentencePieceProcessor
from support import ODD, SOURCES, TEST_PAIRS, VARIANTS, random_model, run_main

from zhuyi import Translator, ZhuyiError
from zhuyi.interop.exporting import export_model
from zhuyi.interop.importing import import_model
from zhuyi.store.folder import open_model

POST_NORM = {name: VARIANTS[name] for name in ("paper", "no W_O", "marian")} | {
    "narrow heads": ODD | {"d_k": 5, "d_v": 9, "bias": False},
    "odd width": ODD | {"d_model": 39},
}


def spms(folder):
    return [SentencePieceProcessor(str(folder / f"{side}.spm")) for side in ("source", "target")]


def assert_same_scores_in_ctranslate2(folder, out, pairs, prefix=""):
    export_model(folder, "ctranslate2", out)
    (source, target), peer = spms(out), ctranslate2.Translator(str(out), compute_type="float32")
    results = peer.score_batch(
        [source.encode(prefix + text, out_type=str) for text, _ in pairs],
        [target.encode(text, out_type=str) for _, text in pairs],
    )
    expected = list(Translator(folder, precision="float32").score(pairs))
    assert [sum(result.log_probs) for result in results] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
def test_ctranslate2_scores_every_variant_as_we_do(tmp_path, settings):
    folder = random_model(tmp_path / "model", **settings)
    assert_same_scores_in_ctranslate2(folder, tmp_path / "out", TEST_PAIRS[:4])


def test_imported_models_go_on_to_ctranslate2(tmp_path):
    checkpoints.marian(tmp_path / "marian", separate=True)
    checkpoints.t5(tmp_path / "t5")
    for name, pairs, prefix in (
        ("marian", TEST_PAIRS[:4], ""),
        ("t5", [SOURCES[:2]], "translate English to German: "),
    ):
        import_model(str(tmp_path / name), tmp_path / f"{name}-model")
        assert_same_scores_in_ctranslate2(
            tmp_path / f"{name}-model", tmp_path / f"{name}-out", pairs, prefix
        )
    assert "- fr: `" in (tmp_path / "t5-out/README.md").read_text()


def test_a_trained_model_translates_the_same_in_ctranslate2(trained, tmp_path, capsys):
    assert run_main(capsys, "export", trained, "--format", "ctranslate2", "--out", tmp_path)[0] == 0
    source, target = spms(tmp_path)
    results = ctranslate2.Translator(str(tmp_path)).translate_batch(
        source.encode(SOURCES, out_type=str), beam_size=1
    )
    outputs = [target.decode(result.hypotheses[0]) for result in results]
    assert outputs == Translator(trained, precision="float32").translate(SOURCES, beam=1)


@pytest.mark.parametrize("settings", POST_NORM.values(), ids=POST_NORM)
def test_transformers_runs_a_post_norm_model_as_we_do_and_it_comes_back(tmp_path, settings):
    folder, out = random_model(tmp_path / "model", **settings), tmp_path / "out"
    export_model(folder, "marian", out)
    oracle, report = transformers.MarianMTModel.from_pretrained(out, output_loading_info=True)
    assert not report["missing_keys"] and not report["unexpected_keys"]
    source = transformers.MarianTokenizer.from_pretrained(out)(SOURCES[0]).input_ids
    tokenizer, translator = open_model(folder)[0].tokenizer, Translator(folder, precision="float32")
    assert source == tokenizer.encode_source(SOURCES[0])
    assert logit_gap(folder, oracle, source, tokenizer.encode_target(TEST_PAIRS[0][1])) < 1e-4
    tokens = next(translator.stream(SOURCES[:1], beam=1)).candidates[0].tokens
    assert tokens == [*map(tokenizer.target.piece, greedy(oracle, source, len(tokens)))]
    import_model(str(out), tmp_path / "back")
    assert logit_gap(tmp_path / "back", oracle, source, source) < 1e-4


@pytest.mark.parametrize(
    ("variant", "setting"),
    [("pre-norm", "norm_first=false"), ("t5", "positions=sinusoidal"), ("free heads", "d_k=0")],
)
def test_what_marian_cannot_hold_names_the_setting_that_would_fit(tmp_path, variant, setting):
    with pytest.raises(ZhuyiError, match=f"--set {setting}"):
        export_model(
            random_model(tmp_path / "model", **VARIANTS[variant]), "marian", tmp_path / "out"
        )
    assert not (tmp_path / "out").exists()


def test_an_export_overwrites_nothing(trained):
    with pytest.raises(ZhuyiError, match="this command reads"):
        export_model(trained, "ctranslate2", trained, overwrite=True)
