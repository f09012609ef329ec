import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TRAINING_PAIRS, tokenizer

from zhuyi import ZhuyiError
from zhuyi.subwords.learning import END, RESERVED, learn_tokenizer
from zhuyi.text.sentences import normalize

WIDE = "雨停了，走吗？（面积：９㎡）"


def round_trip(tokenizer, text):
    return tokenizer.target.decode(tokenizer.encode_target(text)[:-1])


def test_chinese_punctuation_round_trips_whether_seen_or_not():
    assert round_trip(learn_tokenizer([WIDE], 1000, 1), WIDE) == WIDE
    assert round_trip(tokenizer(), WIDE) == WIDE


def test_unseen_characters_are_spelled_in_bytes():
    text = "𠮷野 bought crème brûlée 🪁"
    encoded = tokenizer().encode_source(text)
    assert tokenizer().source.unknown not in encoded
    assert round_trip(tokenizer(), text) == text
    assert tokenizer().source.unknown_spans(text, encoded) == ["𠮷野", "è", "û", "é", "🪁"]


def test_composed_and_decomposed_accents_are_the_same():
    assert tokenizer().encode_source("caf\u00e9") == tokenizer().encode_source("cafe\u0301")


@pytest.mark.parametrize("text", ["a </s> b", "<pad>", "<s> <unk>", "<0x41>", "what ⁇ now"])
def test_the_names_of_special_tokens_are_ordinary_text(text):
    for learned in tokenizer(), learn_tokenizer([text] * 500, 1000, 1):
        assert min(learned.encode_source(text)[:-1]) > END
        assert round_trip(learned, text) == text


def test_the_vocabulary_size_is_a_ceiling():
    learned = learn_tokenizer([side for pair in TRAINING_PAIRS[:30] for side in pair], 37_000, 1)
    assert RESERVED < len(learned.target) < 5000


def test_a_ceiling_below_the_alphabet_gives_the_minimum():
    han = ["".join(chr(0x4E00 + 10 * line + i) for i in range(10)) for line in range(300)]
    with pytest.raises(ZhuyiError, match="minimum is 3288"):
        learn_tokenizer(han, 2000, 1)
    assert len(learn_tokenizer(han, 3288, 1).target) == 3288


@given(st.text(st.characters(codec="utf-8", exclude_characters="▁")))
def test_any_text_round_trips(text):
    assert round_trip(tokenizer(), text) == normalize(text)
