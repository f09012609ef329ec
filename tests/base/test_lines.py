import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhuyi import ZhuyiError
from zhuyi.base.lines import MAX_LINE, read_blocks, read_lines


class Trickle(io.BytesIO):
    """Gives three bytes at a time, as a slow pipe might."""

    def read1(self, size=-1):
        return super().read1(3)


def lines(content, encoding="utf-8", stream=io.BytesIO):
    return [line for block in read_blocks(stream(content), "in.txt", encoding) for line in block]


def test_only_a_newline_ends_a_line():
    odd = ["red\rdoor", "blue\u2028gate", "old\x85mill", "new\x0cpage", "two\r"]
    assert lines("".join(f"{line}\r\n" for line in odd).encode()) == odd


@pytest.mark.parametrize("stream", [io.BytesIO, Trickle])
@pytest.mark.parametrize(
    "text", ["雨\n\nb\n", "\ufeff雨\n\nb\n", "雨\r\n\r\nb\r\n", "雨\n\nb", "\ufeff雨\n\n\ufeffb\n"]
)
def test_files_as_people_save_them(text, stream):
    assert lines(text.encode(), stream=stream) == ["雨", "", "b"]


def test_an_empty_file_has_no_lines():
    assert lines(b"") == lines("\ufeff".encode()) == []


@pytest.mark.parametrize("stream", [io.BytesIO, Trickle])
@pytest.mark.parametrize(
    ("text", "encoding"), [("门开了", "gb18030"), ("门开了\u010a", "utf-16"), ("café €", "cp1252")]
)
def test_other_encodings_are_read_when_named_and_never_guessed(text, encoding, stream):
    content = f"one\r\ntwo\r\n{text}\r\n".encode(encoding)
    assert lines(content, encoding, stream) == ["one", "two", text]
    line = 1 if encoding == "utf-16" else 3
    with pytest.raises(ZhuyiError, match=f"in.txt, line {line}: .*--encoding"):
        lines(content, stream=stream)


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"ok\n" * 200_000 + b"\xff\n", "utf-8", "line 200001"),
        ("ok\n雨".encode()[:-1], "utf-8", "line 2"),
        ("plain\n".encode("utf-16-le"), "utf-8", "line 1: a zero byte"),
        (b"ok\n" + b"x" * (MAX_LINE + 1), "utf-8", "line 2: over 1,000,000 characters"),
        (b"one\rtwo\rthree", "utf-8", "as old Macs did"),
        (b"ok\n", "utf-9", "Unknown encoding"),
        (b"ok\n", "base64", "Unknown encoding"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_refused_with_its_place(content, encoding, message):
    with pytest.raises(ZhuyiError, match=message):
        lines(content, encoding)


def test_gzip_is_read_and_a_cut_one_refused(tmp_path):
    path = tmp_path / "in.txt.gz"
    path.write_bytes(gzip.compress(b"a\nb\n"))
    assert list(read_lines(path)) == ["a", "b"]
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(ZhuyiError, match="not a whole gzip file"):
        list(read_lines(path))


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n\0\ufeff"))))
def test_any_lines_come_back(written):
    assert lines("".join(f"{line}\r\n" for line in written).encode(), stream=Trickle) == written
