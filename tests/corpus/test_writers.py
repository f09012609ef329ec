from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from zhuyi.base.outputs import Outputs
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import read_pairs
from zhuyi.corpus.writers import writing_pairs

OPTIONS = CorpusOptions("en", "zh_CN")
PARTS = ["<b>", "</b>", '<a href="x&y">', "</a>", "<br/>", "%s", "{n}", "**", "[", "](a.md)", "`"]
PARTS += [*"<>&\"' ", "]]>", "&amp;", "Tea", "cup", "茶"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=12).map(lambda parts: f"A{''.join(parts)}.")


def written(path, pairs):
    with writing_pairs(Outputs(overwrite=True), str(path), OPTIONS) as write:
        for pair in pairs:
            write(Pair(*pair, "in", 1))
    return [pair[:2] for pair in read_pairs(path, OPTIONS)]


@pytest.mark.parametrize("name", ["pairs.tmx", "pairs.csv"])
@given(texts=st.lists(TEXTS, min_size=2, max_size=8))
def test_the_reader_gives_back_what_was_written(tmp_path_factory, name, texts):
    pairs = [*zip(texts, texts, strict=True), *pairwise(texts)]
    again = written(tmp_path_factory.getbasetemp() / name, pairs)
    # A blank at the edge of a pair of tags is read as outside it.
    assert str(again).replace(" ", "") == str(pairs).replace(" ", "")


def test_tmx_has_inline_codes_that_other_tools_can_match(tmp_path):
    pair = "Press <b>OK</b> for %s, <i>now</i>.", "为 %s 按<b>确定</b>。"
    assert written(tmp_path / "a.tmx", [pair]) == [pair]
    source, target = (
        [(code.tag, code.get("x"), code.text) for code in segment]
        for segment in etree.parse(tmp_path / "a.tmx").iter("seg")
    )
    assert source == [("bpt", "1", "<b>"), ("ept", None, "</b>"), ("ph", "2", "%s")]
    assert target == [source[2], *source[:2]]
