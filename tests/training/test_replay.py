import lzma
import shutil

import pytest
from support import TRAINING_PAIRS, write_pairs

from zhuyi import Translator, ZhuyiError, train
from zhuyi.store.folder import STARTERS, find_model
from zhuyi.store.replay import REPLAY, read_replay
from zhuyi.training.recipes.recipe import gather_settings

GENERAL = [pair for pair in TRAINING_PAIRS if "杯子" in pair[1]]
OWN = [pair for pair in TRAINING_PAIRS if "杯子" not in pair[1]][:600]


@pytest.fixture
def start(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "start", ignore=shutil.ignore_patterns("run"))
    rows = "".join(f"{source}\t{target}\n" for source, target in [("en", "zh"), *GENERAL])
    (folder / REPLAY).write_bytes(lzma.compress(rows.encode()))
    return folder


def tune(start, out, pairs=OWN, target="zh", steps=1, **settings):
    corpus = write_pairs(out.with_suffix(".tsv"), pairs)
    return train(
        corpus, source="en", target=target, init=start, out=out, steps=steps, settings=settings
    )


def test_replay_keeps_a_word_that_the_corpus_would_overwrite(start, tmp_path):
    sources = [source for source, _ in GENERAL[-40:]]
    shouted = [(source, f"{target}！") for source, target in OWN]
    kept = []
    for share in 0, 0.25:
        settings = {"replay_share": share, "keep_share": 0, "learning_rate": 0.004}
        tuned = tune(start, tmp_path / f"share-{share * 100:.0f}", shouted, steps=60, **settings)
        outputs = Translator(tuned).translate(sources, exact=True)
        kept.append(sum("杯子" in text and "！" not in text for text in outputs))
    assert kept[0] < 5 < 20 < kept[1]


def test_it_is_a_quarter_of_a_pass_and_is_passed_on(start, tmp_path, capsys):
    tuned = tune(start, tmp_path / "tuned")
    count = int(capsys.readouterr().err.partition("also replays ")[2].split()[0])
    assert 0.2 < count / (count + len(OWN)) < 0.3
    assert gather_settings(tuned / "recipe.toml", {})["replay_share"] == 0.25
    assert (tuned / REPLAY).read_bytes() == (start / REPLAY).read_bytes()


def test_other_languages_replay_nothing(start, tmp_path, capsys):
    tuned = tune(start, tmp_path / "tuned", target="ja")
    assert "also replays" not in capsys.readouterr().err and not (tuned / REPLAY).exists()
    with pytest.raises(ZhuyiError, match="replay_share needs"):
        tune(start, tmp_path / "asked", target="ja", replay_share=0.5)


@pytest.mark.parametrize("content", [b"", b"text", lzma.compress(b"en\tzh\none side\n")])
def test_a_damaged_file_is_named(start, tmp_path, content):
    (start / REPLAY).write_bytes(content)
    with pytest.raises(ZhuyiError, match=f"{REPLAY} is damaged"):
        tune(start, tmp_path / "tuned")


@pytest.mark.parametrize("name", STARTERS)
def test_each_starter_has_pairs_for_its_own_direction(name):
    source, target = name.split("-")
    assert len(read_replay(find_model(name), (source, target))) > 10_000
    assert not read_replay(find_model(name), (target, source))
