import itertools
import multiprocessing
import pickle
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import pytest
from support import SOURCES, random_model

from zhuyi import Translator, ZhuyiError
from zhuyi.engines import backends
from zhuyi.engines.native_search import NativeScheduler
from zhuyi.evaluation import corpus_scores
from zhuyi.store.folder import read_description


@pytest.fixture
def admitted(monkeypatch):
    """The sources that reach the model."""
    sources, search = [], NativeScheduler.search

    def spy(scheduler, requests, options):
        requests = list(requests)
        sources.extend(request.source for request in requests)
        return search(scheduler, requests, options)

    monkeypatch.setattr(NativeScheduler, "search", spy)
    return sources


def test_a_string_gives_a_string_and_a_list_a_list(translator):
    first, second = translator.translate(SOURCES[:2])
    assert translator.translate(SOURCES[0]) == first
    assert translator.translate(f"{SOURCES[0]}\r\n\n{SOURCES[1]}\n") == f"{first}\r\n\n{second}\n"
    assert translator.translate([]) == []


def test_lines_without_words_are_copied_and_the_model_is_not_asked(translator, admitted):
    lines = ["", "  \t", "* * *", "47", " 3.5 % ", "……"]
    assert translator.translate(lines) == lines
    assert not admitted


def test_sentences_are_translated_apart_and_joined_as_the_target_spaces_them(translator, tmp_path):
    line = " ".join(SOURCES[:3])
    assert translator.translate(line) == "".join(translator.translate(SOURCES[:3]))
    folder = random_model(tmp_path)
    config = folder / "config.json"
    config.write_text(config.read_text().replace('"zh"', '"de"').replace('"en"', '"zh"'))
    spaced, parts = Translator(folder), ["门开了。", "谁来了？", "没有人。"]
    assert spaced.translate("".join(parts)) == " ".join(spaced.translate(parts))


def test_split_can_be_turned_off(translator, admitted):
    line = " ".join([*SOURCES[:2], SOURCES[3]])
    translator.translate(line)
    assert len(admitted) == 3
    translator.translate(line, split=False)
    assert admitted[3][:-1] == [token for source in admitted[:3] for token in source[:-1]]


@pytest.mark.parametrize("split", [True, False])
def test_a_very_long_sentence_is_cut_and_its_tail_and_the_next_line_are_translated(
    trained, translator, admitted, split
):
    sizes = random.Random(0).choices(["one", "red", "big", "old", "new"], k=600)
    line = "".join(f"{size} more stone, " for size in sizes) + "and a lantern"
    long, following = translator.stream([line, SOURCES[0]], split=split)
    assert max(map(len, admitted)) <= 65
    pieces = [read_description(trained).tokenizer.source.decode(source[:-1]) for source in admitted]
    asked, words = Counter(" ".join(pieces).split()), Counter(f"{line} {SOURCES[0]}".split())
    assert words <= asked <= words + words  # a piece whose answer will not do is searched again
    assert "cut" in long.warnings
    assert following.text == translator.translate(SOURCES[0])


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_neighbours_and_order_change_nothing(trained, precision):
    translator, lines = (
        Translator(trained, precision=precision),
        ["Snow fell.", "the red hat " * 30],
    )
    alone = [translator.translate(line) for line in lines]
    assert translator.translate(lines) == alone
    assert translator.translate(lines[::-1]) == alone[::-1]


def test_accents_composed_or_not_translate_alike(translator):
    one, two = translator.stream(["The caf\u00e9 sold hats.", "The cafe\u0301 sold hats."])
    assert one.candidates == two.candidates


def test_typeset_spaces_are_spaces(translator, capfd):
    line = "The cook\xa0sold hats. So do I\u2009.\u2009.\u2009. We need plan B\u3000."
    assert translator.translate(line) == translator.translate(" ".join(line.split()))
    assert "panic" not in capfd.readouterr().err


def test_unseen_characters_leave_no_marks_and_are_reported(translator):
    [result] = translator.stream(["𠮷野 bought crème brûlée 🪁"])
    assert result.text.endswith("🪁")
    assert result.text and not {"\ufffd", "⁇", "<"} & set(result.text)
    assert "𠮷野" in result.text and "è" in result.warnings["unknown_source"]


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("favourite", ["</s>", "<pad>", "<unk>", "▁", "<0x0A>", "<0xE9>"])
def test_a_translation_is_never_empty_broken_or_two_lines(tmp_path, precision, beam, favourite):
    folder = random_model(tmp_path, favour={"</s>": 20, favourite: 30})
    text = Translator(folder, precision=precision).translate("Snow fell.", beam=beam)
    assert text.strip() and not {"\ufffd", "\n", "⁇"} & set(text) and "<pad>" not in text


def test_an_output_that_loops_stops_fifty_tokens_past_its_source(tmp_path, admitted, caplog):
    translator = Translator(random_model(tmp_path, favour={"猫": 30}))
    [result] = translator.stream(["Snow fell."])
    assert result.text == "猫" * (len(admitted[0]) + 50)
    assert "length_cap" in result.warnings
    translator.translate(["47", "Snow fell."])
    assert "line 2: the output reached its length cap" in caplog.text


def test_n_best_of_a_paragraph_are_the_best_combinations(translator):
    parts = [t.candidates for t in translator.stream(SOURCES[:2], n_best=5)]
    [whole] = translator.stream([" ".join(SOURCES[:2])], n_best=5)
    combined = sorted(
        ((a.score + b.score, a.text + b.text) for a, b in itertools.product(*parts)), reverse=True
    )
    assert [(c.score, c.text) for c in whole.candidates] == combined[:5]


def test_a_stream_answers_before_its_input_ends(translator):
    assert next(translator.stream(itertools.repeat(SOURCES[0]))).source == SOURCES[0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a", {"beam": 0}, "beam must be"),
        ("a", {"beam": 2.5}, "whole number"),
        ("a", {"length_penalty": -1}, "length_penalty"),
        ("a", {"to": "fr"}, "into zh, not 'fr'"),
        ([None], {}, "Expected text"),
        ("\ud800", {}, "surrogate"),
    ],
    ids=range(6),
)
def test_mistakes_are_explained(translator, text, options, message):
    with pytest.raises(ZhuyiError, match=message):
        translator.translate(text, **options)


def test_a_translator_can_go_to_a_worker_process(translator):
    assert pickle.loads(pickle.dumps(translator)).engine == translator.engine
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(translator.translate, SOURCES).result() == translator.translate(SOURCES)


def test_without_the_extension_pytorch_takes_over_and_says_so_once(trained, monkeypatch, caplog):
    monkeypatch.setattr(backends, "find_spec", lambda name: name == "torch")
    backends._native_was_built.cache_clear()
    try:
        engines = [Translator(trained).engine for _ in range(2)]
    finally:
        backends._native_was_built.cache_clear()
    assert engines == ["PyTorch float32 (cpu)"] * 2
    assert caplog.text.count("native engine was not built") == 1


def test_without_the_extension_and_pytorch_both_cures_are_named(trained, monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda _: None)
    backends._native_was_built.cache_clear()
    with pytest.raises(ZhuyiError, match=r"compiler.*'train' extra"):
        Translator(trained)


@pytest.mark.parametrize(
    ("language", "reference", "tokenizer"),
    [
        ("zh-CN", "雨停了，我们一起去公园散步吧。", "zh"),
        ("tgt", "雨停了，我们一起去公园散步吧。", "zh"),
        ("ja", "雨がやんだので、公園を散歩しましょう。", "char"),
        ("de", "Der Regen hat aufgehört, also gehen wir in den Park.", "13a"),
    ],
)
def test_bleu_uses_a_tokenizer_fit_for_the_language(language, reference, tokenizer):
    scores = corpus_scores([reference[1:]], [reference], language)
    assert f"tok:{tokenizer}|" in scores.signature and 70 < scores.bleu < 100
