import json
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import SOURCES, TEST_PAIRS, VARIANTS, plain_attention, random_model, run_main

from zhuyi import Translator, ZhuyiError


@pytest.mark.parametrize("kind", ["trained", "t5", "marian"])
def test_the_arrays_are_those_of_a_plain_forward_pass(trained, tmp_path, kind):
    folder = trained if kind == "trained" else random_model(tmp_path, **VARIANTS[kind])
    seen = Translator(folder).inspect(TEST_PAIRS[0][0], target=TEST_PAIRS[0][1])
    weights, probabilities = plain_attention(folder, seen)
    for view, expected in weights.items():
        attention = getattr(seen, view)
        assert expected.shape[2:] == (len(attention.queries), len(attention.keys))
        assert_allclose(attention.weights, expected, atol=1e-5)
    assert_allclose(seen.probabilities, probabilities, rtol=1e-3)
    assert seen.given and not np.triu(seen.decoder.weights, 1).any()


def test_it_follows_the_models_own_translation(translator):
    seen = translator.inspect(SOURCES[0])
    [found] = translator.stream([SOURCES[0]])
    assert (seen.translation, seen.target_tokens) == (found.text, found.candidates[0].tokens)
    assert_allclose(seen.probabilities, np.exp(found.candidates[0].log_probs), atol=0.05)
    assert "srcdoc=" in seen._repr_html_() and "<script" not in seen._repr_html_()


def test_sixty_tokens_through_six_layers_of_eight_heads_fit_in_5_mb(tmp_path):
    shape = {"encoder_layers": 6, "decoder_layers": 6, "heads": 8, "d_model": 512}
    translator = Translator(random_model(tmp_path, favour={"▁the": 50}, **shape))
    seen = translator.inspect("the " * 59, target="the " * 109)
    assert (len(seen.source_tokens), len(seen.target_tokens)) == (60, 110)
    assert len(seen.html().encode()) < 5e6


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        ("the " * 128, None, "129 tokens"),
        ("a", "the " * 192, "at most 192"),
        (" ", None, "no text"),
    ],
)
def test_what_cannot_be_inspected_is_refused(translator, text, target, message):
    with pytest.raises(ZhuyiError, match=message):
        translator.inspect(text, target=target)


def test_the_command_saves_one_heat_map(trained, translator, tmp_path, capsys):
    text, path = "The <b> & \x07 cup.", tmp_path / "picture.svg"
    flags = ["--view", "encoder", "--layer", "1", "--head", "3"]
    assert run_main(capsys, "inspect", trained, text, "-o", path, *flags)[0] == 0
    cells = [
        bytes.fromhex(p.get("fill")[1:])[2] for p in ElementTree.parse(path).iterfind("{*}path")
    ]
    expected = translator.inspect(text).encoder.weights[0, 2].ravel()
    assert_allclose((255 - np.array(cells)) / (255 - 24), expected, atol=0.005)
    for wrong, message in (["--layer", "3"], "from 1 to 2"), (["-o", "a.png"], ".html or .svg"):
        status, _, error = run_main(capsys, "inspect", trained, text, "-o", path, *wrong)
        assert status == 1 and message in error


def test_words_are_aligned_across_a_change_of_order(tmp_path, capsys):
    (tmp_path / "in.txt").write_text("My father bought a new car last week. Tom drinks coffee.\n\n")
    out = run_main(capsys, "translate", "en-zh", tmp_path / "in.txt", "--json", "--align")[1]
    line, blank = (json.loads(line)["alignment"] for line in out.splitlines())
    links = {(line["source_words"][i], line["target_words"][j]) for i, j in line["links"]}
    assert {("car", "车"), ("week", "周"), ("coffee", "咖"), ("Tom", "汤")} <= links
    assert blank == {"source_words": [], "target_words": [], "links": []}


def test_alignment_keeps_every_word_of_odd_text(translator):
    found = translator.align("It's 3.50, 𠮷野 🪁!", "是3.50，𠮷野🪁！")
    assert found.source_words == ["It's", "3.50", ",", "𠮷", "野", "🪁", "!"]
    assert [j for _, j in found.links] == list(range(len(found.target_words)))


def test_it_never_shows_another_models_weights(tmp_path):
    translator = Translator(random_model(tmp_path))
    random_model(tmp_path)
    with pytest.raises(ZhuyiError, match="Load the model again"):
        translator.inspect("The cup.")
