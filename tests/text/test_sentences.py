import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhuyi.text import sentences
from zhuyi.text.sentences import cut_to_fit, split_sentences


@pytest.mark.parametrize(
    ("language", "parts"),
    [
        ("en", ["Dr. Pine paid 3.50 euros. ", "Was it enough? ", "The ferry left."]),
        ("zh-CN", ["门开了。", "谁来了？", "没有人。"]),
    ],
)
def test_three_sentences(language, parts):
    assert list(split_sentences("".join(parts), language)) == parts


def test_a_long_line_is_split_the_same_through_a_small_window(monkeypatch):
    parts = ["Dr. Pine paid 3.50 euros. ", "Then " + "one more stone, " * 400 + "fell. "] * 5
    parts += ["The ferry left. "] * 500
    sizes, segment = [], sentences.sentencex.segment
    monkeypatch.setattr(
        sentences.sentencex,
        "segment",
        lambda code, text: sizes.append(len(text)) or segment(code, text),
    )
    assert list(split_sentences("".join(parts), "en")) == parts
    assert max(sizes) <= sentences.WINDOW and sum(sizes) < 3 * len("".join(parts))


@given(st.text('aB .?"(。门\n\u3000\xa0é'), st.integers(1, 300))
def test_splitting_loses_nothing(text, times):
    assert "".join(split_sentences(text * times, "en")) == text * times


@given(st.text("ab ,。门", min_size=1, max_size=300), st.integers(1, 20))
def test_pieces_fit_and_lose_nothing(text, limit):
    pieces = list(cut_to_fit(text, len, limit))
    assert all(len(piece) <= limit for piece in pieces)
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


def test_cuts_fall_at_commas_where_there_are_some():
    assert all(piece.endswith(",") for piece in cut_to_fit("one more stone, " * 50, len, 100))


def test_a_long_text_is_composed_in_short_stretches_that_change_nothing(monkeypatch):
    text = "Vie\u0323\u0302t \u1112\u1161\u11ab 漢e\u0301 " * 200 + "x"
    whole, sizes = unicodedata.normalize, []
    expected = whole("NFC", text)
    monkeypatch.setattr(unicodedata, "normalize", lambda f, t: sizes.append(len(t)) or whole(f, t))
    assert sentences.normalize(text) == expected
    assert len(sentences.normalize("x" + "\u0301\u0316" * 50_000)) == 100_001
    assert max(sizes) <= 512
