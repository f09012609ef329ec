import gc

import pytest

from zhuyi.base.collector import COLLECT_AFTER, rare_collections


@pytest.mark.parametrize(("own", "inside"), [(700, COLLECT_AFTER), (0, 0), (10**6, 10**6)])
def test_a_programs_own_threshold_comes_back_and_is_never_lowered(own, inside):
    before = gc.get_threshold()
    gc.set_threshold(own)
    try:
        with pytest.raises(KeyError), rare_collections():
            with rare_collections():
                pass
            assert gc.get_threshold() == (inside, *before[1:])
            raise KeyError
        assert gc.get_threshold() == (own, *before[1:])
    finally:
        gc.set_threshold(*before)
