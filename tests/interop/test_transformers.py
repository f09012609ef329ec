"""zhuyi export --format transformers, with Transformers as the oracle."""

import subprocess
import sys

import checkpoints
import pytest
from checkpoints import greedy, logit_gap, our_greedy
from support import ODD, SOURCES, TEST_PAIRS, VARIANTS, random_model, run_main
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import zhuyi
from zhuyi import Translator, ZhuyiError
from zhuyi.interop.exporting import export_model
from zhuyi.interop.importing import import_model

PRE_NORM, T5 = ODD | {"norm_first": True}, VARIANTS["t5"]
SHAPES = {
    "post-norm": ("marian", VARIANTS["marian"]),
    "pre-norm": ("pegasus", PRE_NORM),
    "odd width": ("pegasus", PRE_NORM | {"d_model": 39, "d_k": 5, "d_v": 9, "bias": False}),
    "own output": ("pegasus", PRE_NORM | {"tie_output": False, "output_bias": True}),
    "t5": ("t5", T5 | {"d_k": 5, "d_v": 19}),
    "gated t5": ("t5", T5 | {"gated": True, "activation": "gelu", "tie_output": False}),
    "unscaled t5": ("t5", T5 | {"scale_embeddings": False, "output_projection": False}),
}


def exported(model, out):
    export_model(model, "transformers", out)
    oracle, report = AutoModelForSeq2SeqLM.from_pretrained(out, output_loading_info=True)
    computed = {key for key in report["missing_keys"] if "embed_positions" in key}
    assert report["missing_keys"] == computed and not report["unexpected_keys"]
    return oracle, AutoTokenizer.from_pretrained(out)


@pytest.mark.parametrize(("model_type", "settings"), SHAPES.values(), ids=SHAPES)
def test_each_shape_has_our_logits_and_greedy_output(tmp_path, model_type, settings):
    folder = random_model(tmp_path / "model", **settings)
    oracle, tokenizer = exported(folder, tmp_path / "out")
    assert oracle.config.model_type == model_type
    encoded = tokenizer(SOURCES[0], text_target=TEST_PAIRS[0][1])
    assert logit_gap(folder, oracle, encoded.input_ids, encoded.labels) < 1e-4
    ours = our_greedy(folder, SOURCES[0])
    assert ours == greedy(oracle, encoded.input_ids, len(ours))


def test_a_starter_translates_a_padded_batch_as_it_does_in_zhuyi(tmp_path, capsys):
    assert (
        run_main(capsys, "export", "zh-en", "--format", "transformers", "--out", tmp_path)[0] == 0
    )
    model = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    lines = ["我明天很忙。", "如果服务器没有响应，请重新启动它。", "你有猫吗？"]
    ids = model.generate(**tokenizer(lines, padding=True, return_tensors="pt"), num_beams=1)
    expected = Translator("zh-en", precision="float32").translate(lines, beam=1, exact=True)
    assert tokenizer.batch_decode(ids, skip_special_tokens=True) == expected

    rare = "𠮷野（面积：９㎡） bought crème brûlée 🪁 !"
    ids = tokenizer(rare).input_ids
    assert ids == zhuyi.model.load("zh-en").tokenizer.encode_source(rare)
    assert tokenizer.decode(ids, skip_special_tokens=True) == rare


@pytest.mark.parametrize(
    ("make", "source", "before", "asked"),
    [
        (checkpoints.t5, "en", "translate English to German: ", "translate English to German:"),
        (checkpoints.madlad, "en", "<2de> ", "<2de>"),
        (checkpoints.m2m100, "zh", "__zh__ ", "__de__"),
    ],
    ids=["t5", "madlad", "m2m100"],
)
def test_an_imported_model_is_asked_for_a_language_as_its_card_says(
    tmp_path, make, source, before, asked
):
    make(tmp_path / "checkpoint")
    folder, options = tmp_path / "model", {}
    import_model(str(tmp_path / "checkpoint"), folder)
    oracle, tokenizer = exported(folder, tmp_path / "out")
    card = (tmp_path / "out/README.md").read_text()
    assert f"- de: `{asked}`" in card
    if "forced_bos_token_id" in card:
        options["forced_bos_token_id"] = tokenizer.convert_tokens_to_ids(asked)
    ids, ours = tokenizer(before + SOURCES[0]).input_ids, zhuyi.model.load(folder).tokenizer
    assert ids == ours.encode_source(SOURCES[0], source=source, to="de")
    assert logit_gap(folder, oracle, ids, ids) < 1e-4
    expected = [*options.values(), *our_greedy(folder, SOURCES[0], source, "de")]
    assert greedy(oracle, ids, len(expected), **options) == expected
    assert tokenizer.decode(expected, skip_special_tokens=True) == ours.decode(expected).strip()


@pytest.mark.parametrize(
    ("settings", "architecture", "cure"),
    [
        (PRE_NORM | {"norm": "rms"}, "Pegasus", "norm=layer"),
        (PRE_NORM | {"tie_source": False}, "Pegasus", "tie_source=true"),
        (PRE_NORM | {"positions": "fairseq"}, "M2M100", "positions=sinusoidal"),
        (ODD | {"gated": True}, "Marian", "gated=false"),
        (T5 | {"bias": True}, "T5", "bias=false"),
        (T5 | {"output_bias": True}, "T5", "output_bias=false"),
    ],
)
def test_a_shape_that_none_has_is_refused_by_name(tmp_path, settings, architecture, cure):
    message = rf"Transformers' {architecture}: [^;]*\(--set {cure}\)\. .* to ctranslate2\."
    with pytest.raises(ZhuyiError, match=message):
        export_model(random_model(tmp_path / "model", **settings), "transformers", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_it_needs_neither_pytorch_nor_transformers(tmp_path):
    program = (
        "import sys; sys.modules.update(torch=None, transformers=None); "
        "from zhuyi.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    model, out = random_model(tmp_path / "model", **PRE_NORM), tmp_path / "out"
    arguments = ["export", model, "--format", "transformers", "--out", out]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
    assert (out / "model.safetensors").exists()
