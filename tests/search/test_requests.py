import pytest

from zhuyi import Translator, ZhuyiError


@pytest.mark.parametrize("option", ["n_best", "beam"])
def test_a_value_past_the_limit_is_refused_in_its_own_name(option):
    with pytest.raises(ZhuyiError, match=f"^{option} must be from 1 to 256, not 257"):
        Translator("en-de").stream([], **{option: 257})
