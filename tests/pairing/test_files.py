from pathlib import Path

import pytest

from zhuyi.pairing.files import pair_files


def paired(sources, targets, languages=("en", "zh")):
    found = pair_files(map(Path, sources.split()), map(Path, targets.split()), languages)
    assert 2 * len(found.pairs) + len(found.source_only + found.target_only) == len(
        f"{sources} {targets}".split()
    )
    return [f"{source.as_posix()} {target.as_posix()}" for source, target in found.pairs]


@pytest.mark.parametrize(
    "pair",
    [
        "a/guide.md a/guide.md",
        "guide.md guide.zh.md",
        "README.md README_CN.md",
        "guide.en.md guide.zh-Hans-CN.md",
        "guide-en.html guide-zh_CN.html",
        "en.json zh-CN.json",
        "app_en.arb app_zh.arb",
        "en/指南.md zh-cn/指南.md",
        "how-to-use.md zh/how-to-use.md",
        "values/strings.xml values-zh-rCN/strings.xml",
        "values/strings.xml values-b+zh+Hans/strings.xml",
        "guide.mdx guide.md",
        "app.pot app.zh.po",
        "guide.zh.md guide.en.md",  # swapped, which the text then shows
    ],
)
def test_a_language_in_the_path_is_allowed_for(pair):
    source, target = pair.split()
    assert paired(f"{source} other.md", f"{target} another.md") == [pair]


@pytest.mark.parametrize("target", ["guide.zh-TW.md", "guide.de.md", "b/guide.md", "guidezh.md"])
def test_another_language_or_place_is_another_file(target):
    assert paired("guide.md", target) == []


def test_the_closest_language_wins():
    found = paired("en-GB.json en.json fr.json", "de-AT.json de-DE.json", ("en", "de-DE"))
    assert found == ["en.json de-DE.json"]


def test_a_word_that_looks_like_a_code_does_not_part_equal_paths():
    names = "tax-de.md tax.md"
    assert paired(names, names, ("en", "de")) == ["tax-de.md tax-de.md", "tax.md tax.md"]
