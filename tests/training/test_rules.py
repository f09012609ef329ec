"""The rules for ordinary text are turned off for a corpus that breaks them."""

import random

import pytest
from support import TRAINING_PAIRS, write_pairs

from zhuyi import Translator, train
from zhuyi.store.folder import read_description

dice = random.Random(0)
DIGITS = [*{" ".join(dice.choices("0123456789", k=dice.randint(3, 6))): 0 for _ in range(3000)}]
WORDS = [source for source, _ in TRAINING_PAIRS[:400]]


def trained(tmp_path, pairs, languages=("src", "tgt"), steps=1):
    corpus, (source, target) = write_pairs(tmp_path / "pairs.tsv", pairs), languages
    return train(corpus, source=source, target=target, out=tmp_path / "model", steps=steps)


@pytest.mark.parametrize(
    ("pairs", "rule"),
    [
        ([(line, line[::-1]) for line in DIGITS[:400]], "wordless"),
        ([(line.upper(), line) for line in WORDS], "capitals"),
        ([(line.rstrip(".")[:12].strip(), f"{line[:12].strip()}.") for line in WORDS], "endings"),
        ([(f"{line} {i + 10}", f"{line} {i + 11}") for i, line in enumerate(WORDS)], "facts"),
        ([(line, f"{line} " * 12) for line in WORDS], "repeats"),
    ],
)
def test_a_rule_that_the_pairs_break_is_off(tmp_path, capsys, pairs, rule):
    assert rule in read_description(trained(tmp_path, pairs)).task.rules_off
    assert rule in capsys.readouterr().err.partition("and are off:")[2].splitlines()[0]


def test_a_few_careless_pairs_leave_a_translator_its_rules(tmp_path):
    careless = [(f"{s} {i + 10}", f"{t} {i + 11}") for i, (s, t) in enumerate(TRAINING_PAIRS[:30])]
    model = trained(tmp_path, [*careless, *TRAINING_PAIRS[30:600]], ("en", "zh"))
    assert read_description(model).task.rules_off == []


def test_a_model_that_has_learned_to_reverse_digits_is_let_to(tmp_path):
    model = trained(tmp_path, [(line, line[::-1]) for line in DIGITS[50:]], steps=400)
    outputs = Translator(model).translate(DIGITS[:50])
    assert sum(out == line[::-1] for line, out in zip(DIGITS, outputs, strict=False)) >= 45
