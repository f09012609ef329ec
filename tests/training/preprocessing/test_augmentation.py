import json
import re

from support import SOURCES, TRAINING_PAIRS

from zhuyi.training.preprocessing.augmentation import Augmenter
from zhuyi.training.preprocessing.lexicon import learn_lexicon


def test_the_lexicon_finds_words_that_translate_each_other():
    lexicon = learn_lexicon(TRAINING_PAIRS[:2000])
    assert [lexicon[word] for word in ("nurse", "market", "glasses")] == [
        "护士",
        "在市场",
        "戴眼镜的",
    ]


def test_a_corpus_with_nothing_to_copy_gets_copies_that_agree_on_both_sides():
    augmenter = Augmenter(TRAINING_PAIRS[:2000])
    made = [copy for pair in TRAINING_PAIRS for copy in augmenter.variants(*pair)]
    assert 0.05 < len(made) / len(TRAINING_PAIRS) < 0.15
    for pattern in r"X\d", r"B\d", r"(?<![XBE\d])\d+":
        assert sum(bool(re.search(pattern, source)) for source, _ in made) > 50
        for source, target in made:
            assert sorted(re.findall(pattern, source)) == sorted(re.findall(pattern, target))
    for source, target in made:
        assert all(name in source for name in re.findall("[A-Z][a-z]+", target))


def test_a_corpus_that_has_stand_ins_gets_no_more():
    pairs = [(f"X1 {source}", f"X1{target}") for source, target in TRAINING_PAIRS[:2000]]
    augmenter = Augmenter(pairs)
    made = [copy for pair in TRAINING_PAIRS for copy in augmenter.variants(*pair)]
    assert made and not any("X1" in source for source, _ in made)


def test_a_model_of_such_a_corpus_copies_stand_ins_and_says_that_it_was_taught(trained, translator):
    assert json.loads((trained / "config.json").read_text())["task"]["taught"] == ["stand-ins"]
    lines = [re.sub(r"^The \w+", "The {who}", line) for line in SOURCES if line.startswith("The")]
    results = list(translator.stream(lines))
    assert not any("fragments" in result.warnings for result in results)
    assert sum("X1" in result.candidates[0].tokens for result in results) == len(lines)
