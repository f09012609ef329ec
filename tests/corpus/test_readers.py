import gzip

import pytest

from zhuyi import ZhuyiError
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs


def pairs(corpus):
    return [pair[:2] for pair in read_pairs(corpus, CorpusOptions("en", "de"))]


def test_every_way_to_name_a_corpus(tmp_path):
    (tmp_path / "a.en").write_bytes('"red\rdoor\nblue\u2028gate\n'.encode())
    (tmp_path / "a.de.gz").write_bytes(gzip.compress("old\x85mill\r\nnew\x0cpage".encode()))
    table = '"red\rdoor\told\x85mill\tcredit\nblue\u2028gate\tnew\x0cpage\n'.encode()
    (tmp_path / "a,b.tsv").write_bytes(table)
    (tmp_path / "a.tsv.gz").write_bytes(gzip.compress(table))
    for name in "a", f"a.en,{tmp_path}/a.de.gz", "a,b.tsv", "a.tsv.gz":
        expected = [('"red\rdoor', "old\x85mill"), ("blue\u2028gate", "new\x0cpage")]
        assert pairs(f"{tmp_path}/{name}") == expected


def test_sides_of_different_lengths_are_refused_before_any_pair(tmp_path):
    (tmp_path / "a.en").write_text("x\n" * 1000)
    (tmp_path / "a.de").write_text("y\n" * 999)
    with pytest.raises(ZhuyiError, match=r"a\.en has 1000 lines but .*a\.de has 999"):
        read_pairs(tmp_path / "a", CorpusOptions("en", "de"))


def test_a_missing_side_is_named(tmp_path):
    (tmp_path / "a.en").write_text("x\n")
    with pytest.raises(ZhuyiError, match=r"found no \S*a\.de\. Give a prefix"):
        pairs(tmp_path / "a")


def test_one_side_given_as_a_table_is_explained(tmp_path):
    (tmp_path / "a.en").write_text("one\n\ttwo\n")
    with pytest.raises(ZhuyiError, match="not a file of pairs"):
        pairs(tmp_path / "a.en")


@pytest.mark.parametrize("ends", [("\n\n\n", "\n"), ("", "\r\n \r\n"), ("\n\n", "\n\n\n\t\n")])
def test_blank_lines_at_the_end_of_a_side_make_no_difference(tmp_path, ends):
    (tmp_path / "a.en").write_bytes(f"one\n\ntwo{ends[0]}".encode())
    (tmp_path / "a.de").write_bytes(f"eins\n\nzwei{ends[1]}".encode())
    assert pairs(tmp_path / "a") == [("one", "eins"), ("", ""), ("two", "zwei")]


def test_blank_lines_at_the_end_do_not_hide_a_missing_line(tmp_path):
    (tmp_path / "a.en").write_text("one\ntwo\n\n")
    (tmp_path / "a.de").write_text("eins\n")
    with pytest.raises(ZhuyiError, match="has 3 lines but"):
        pairs(tmp_path / "a")


def test_a_prefix_finds_a_side_under_another_code_of_its_language(tmp_path):
    (tmp_path / "test.eng").write_text("The red cup.\n")
    (tmp_path / "test.deu").write_text("Die rote Tasse.\n")
    assert pairs(tmp_path / "test") == [("The red cup.", "Die rote Tasse.")]
