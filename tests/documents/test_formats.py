import pytest

from zhuyi import ZhuyiError
from zhuyi.documents.formats import choose_format


@pytest.mark.parametrize(
    ("path", "kind"), [("a.CSV", "CSV"), ("a.eml", "an e-mail"), ("a.xls", "a binary Excel file")]
)
def test_a_format_that_lines_would_damage_is_refused_by_name(path, kind):
    with pytest.raises(ZhuyiError, match=f"{path} is {kind}, which Zhuyi cannot translate"):
        choose_format(path, None)
    assert choose_format(path, "text") == "text"
