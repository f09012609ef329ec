import random
from collections import Counter
from functools import cache
from itertools import product
from math import exp

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.pairing import lattice
from zhuyi.pairing.harvest import Bitext, lexicon_of
from zhuyi.pairing.lattice import Steps, likely_links
from zhuyi.pairing.units import pair_units


def units(*paragraphs, format="markdown"):
    return open_document("\n\n".join(paragraphs), format_named(format), "zh").units


def texts(pairing, least=0):
    sure = (pair for pair in pairing.pairs if pair.chance >= least)
    return [(pair.source.source.written(), pair.target.source.written()) for pair in sure]


@cache
def made_up(count, seed=0):
    """Paragraphs in two languages that share no word, number or code."""
    dice = random.Random(seed)
    words = [
        ("".join(dice.choices("bcdfgaeiou", k=5)), "".join(dice.choices("бвгджаеиоу", k=6)))
        for _ in range(250)
    ]
    chances = [1 / (rank + 5) for rank in range(len(words))]
    chosen = (dice.choices(words, chances, k=dice.randint(4, 24)) for _ in range(count))
    return [tuple(" ".join(side) + "." for side in zip(*each, strict=True)) for each in chosen]


def learned(sources, targets):
    sides = units(*sources), units(*targets)
    return pair_units(*sides, lexicon=lexicon_of([Bitext("page", *sides)], ("en", "ru")))


def test_missing_and_added_paragraphs_are_left_alone():
    found = pair_units(
        units(
            "# Jobs", "Run `kiln init` first.", "A job fails after 30 minutes.", "See `kiln ls`."
        ),
        units("# 任务", "> 本页由社区翻译。", "请先运行 `kiln init`。", "参见 `kiln ls`。"),
    )
    assert [target for _, target in texts(found)] == [
        "任务",
        "请先运行 `kiln init`。",
        "参见 `kiln ls`。",
    ]
    assert [unit.line for unit in found.source_only] == [5]
    assert [unit.line for unit in found.target_only] == [3]


def test_of_two_equally_good_partners_neither_is_sure():
    found = pair_units(
        units("# Pets", "- Cats", "- Dogs", "# Help"), units("# 宠物", "- 小猫", "# 帮助")
    )
    assert texts(found) == [("Pets", "宠物"), ("Help", "帮助")]


def test_keys_alone_decide_where_they_are_names():
    found = pair_units(
        units('{"a": {"x": "Open", "y": "Save"}, "b": "Quit"}', format="json"),
        units('{"c": "退出", "a": {"y": "保存", "x": "打开"}}', format="json"),
        keyed=format_named("json").keyed,
    )
    assert texts(found) == [("Open", "打开"), ("Save", "保存")]
    assert [unit.key for unit in found.source_only + found.target_only] == ["b", "c"]
    assert not format_named("markdown").keyed


def test_learned_words_tell_a_stranger_of_the_same_length():
    truth = made_up(200)
    sources = [source for source, _ in truth]
    for i in range(5, 200, 10):
        sources[i] = min(
            (s for s, _ in made_up(600)[300:]), key=lambda s: abs(len(s) - len(truth[i][0]))
        )
    targets = [target for _, target in truth]
    before = set(texts(pair_units(units(*sources), units(*targets)), 0.9))
    after = set(texts(learned(sources, targets), 0.9))
    assert len(before - set(truth)) >= 18 and len(after - set(truth)) <= 5
    assert len(after & set(truth)) >= 175


def test_a_section_that_moved_is_found_and_marked():
    truth = made_up(200)
    targets = [target for _, target in truth[:20] + truth[30:150] + truth[20:30] + truth[150:]]
    found = learned([source for source, _ in truth], targets)
    assert texts(found) == truth
    assert [i for i, pair in enumerate(found.pairs) if pair.moved] == [*range(20, 30)]


@pytest.mark.parametrize("kept", [slice(0, 80), slice(160, 240)], ids=["start", "end"])
def test_a_long_page_of_which_a_third_is_translated(kept):
    truth = made_up(240)
    found = learned([source for source, _ in truth], [target for _, target in truth[kept]])
    assert texts(found) == truth[kept]


@given(st.lists(st.integers(0, 19), max_size=30), st.lists(st.integers(0, 19), max_size=30))
def test_each_unit_comes_back_once_and_only_moved_ones_cross(ours, theirs):
    sources = units(*(f"Step {n} of `make {n}`." for n in ours))
    targets = units(*(f"`make {n}` 的第 {n} 步。" for n in theirs))
    pairs, source_only, target_only = pair_units(sources, targets)
    assert Counter([pair.source for pair in pairs] + source_only) == Counter(sources)
    assert Counter([pair.target for pair in pairs] + target_only) == Counter(targets)
    lines = [pair.target.line for pair in pairs if not pair.moved]
    assert lines == sorted(lines) and all(0.5 < pair.chance <= 1 for pair in pairs)


@pytest.mark.parametrize("seed", range(10))
def test_chances_equal_those_of_listing_every_path(seed):
    dice, end, steps = random.Random(seed), (4, 3), Steps({(1, 1): 0, (2, 1): -1}, -0.8, -0.5)
    weights = {key: dice.gauss(1, 3) for key in product(range(4), range(3), (1, 2))}

    def paths(i, j, in_gap):
        if (i, j) == end:
            yield steps.gap * in_gap, []
        for a, b in (i + 1, j), (i, j + 1):
            if a <= end[0] and b <= end[1]:
                cost = steps.skip + steps.gap * (not in_gap)
                yield from ((cost + rest, links) for rest, links in paths(a, b, True))
        for (down, _), prior in steps.shapes.items():
            if i + down <= end[0] and j < end[1]:
                cost = prior + weights[i, j, down] + steps.gap * in_gap
                for rest, links in paths(i + down, j + 1, False):
                    yield cost + rest, [(i, j, down), *links]

    every = [(exp(weight), links) for weight, links in paths(0, 0, False)]
    total = sum(weight for weight, _ in every)
    chances = {key: sum(w for w, links in every if key in links) / total for key in weights}
    found = likely_links(end, lambda rows, columns: weights[rows[0], columns[0], len(rows)], steps)
    assert {(a[0], b[0], len(a)): chance for a, b, chance in found} == pytest.approx(
        {key: chance for key, chance in chances.items() if chance > 0.501}
    )


@pytest.mark.parametrize("shape", [(1, 1), (1, 8), (8, 1)])
def test_the_work_grows_with_the_length_and_not_its_square(shape):
    sizes = [
        sum(map(len, lattice._corridor((n * shape[0], n * shape[1]), []))) for n in (1000, 10_000)
    ]
    assert sizes[1] < 11 * sizes[0]
