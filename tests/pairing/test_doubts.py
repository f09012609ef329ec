from types import SimpleNamespace

import pytest

from zhuyi.pairing.doubts import model_evidence
from zhuyi.text.coded import CodedText


@pytest.mark.parametrize("copies", [1, 2, 10])
def test_the_versions_of_a_site_do_not_change_the_models_opinion(copies):
    def score(pairs):
        return (-10.0 if source.upper() == target else -60.0 for source, target in pairs)

    texts = [f"the cook sold his {word} cups at the market today" for word in "abcdefgh"]
    pairs = [SimpleNamespace(source=CodedText(t), target=CodedText(t.upper())) for t in texts]
    once = [*model_evidence(pairs, score)]
    assert min(once) > 3 and [*model_evidence(pairs * copies, score)] == once * copies
