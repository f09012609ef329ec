"""One model for several directions."""

import json
from itertools import product

import pytest
from support import TINY, random_model, run_main, write_pairs

from zhuyi import Translator, ZhuyiError, train
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_found
from zhuyi.engines.loading import load_model
from zhuyi.server.models import ServedModels
from zhuyi.store.folder import read_description
from zhuyi.training.directions import corpora_by_target

COLOURS = [("red", "rote", "红"), ("blue", "blaue", "蓝"), ("green", "grüne", "绿")]
THINGS = [("cup", "Tasse", "杯子"), ("door", "Tür", "门"), ("cat", "Katze", "猫")]
ROWS = [
    {"en": f"The {c[0]} {t[0]}.", "de": f"Die {c[1]} {t[1]}.", "zh": f"{c[2]}{t[2]}。"}
    for c, t in product(COLOURS, THINGS)
]
TEXT = {code: [row[code] for row in ROWS] for code in ROWS[0]}
BOTH = [CorpusOptions("en", "de"), CorpusOptions("en", "zh")]


def write_sides(folder):
    for code, lines in TEXT.items():
        (folder / f"train.{code}").write_text("\n".join(lines * 8), encoding="utf-8")
    return folder / "train"


def targets_read(corpora):
    found = zip(corpora_by_target(corpora, BOTH), BOTH, strict=True)
    return [sorted({pair.target for pair in read_found(*each)}) for each in found]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("directions")
    corpus, languages = write_sides(folder), {"source": "en", "target": "de,zh", "both_ways": True}
    settings = TINY | {"d_model": 32, "dropout": 0, "token_dropout": 0, "batch_tokens": 256}
    return train(corpus, valid=corpus, out=folder / "m", steps=250, settings=settings, **languages)


@pytest.mark.parametrize("direction", ["en-de", "en-zh", "de-en", "zh-en"])
def test_it_learns_every_direction(model, direction):
    source, to = direction.split("-")
    assert Translator(model).translate(TEXT[source], source=source, to=to) == TEXT[to]
    assert f"{source} to {to}: BLEU" in (model / "README.md").read_text(encoding="utf-8")


def test_a_language_that_is_left_out_follows_from_the_other(model, capsys):
    translator = Translator(model)
    assert translator.translate(TEXT["en"]) == TEXT["de"]
    assert translator.translate(TEXT["en"], to="zh-CN") == TEXT["zh"]
    assert translator.translate("紅門。", source="zh-TW") == "The red door."
    assert translator.translate("The red door.", to="zh-TW") == "紅門。"
    _, out, _ = run_main(capsys, "evaluate", model, model.parent / "train", "--from=de", "--json")
    assert json.loads(out)["chrf"] == 100


def test_a_direction_that_is_in_doubt_or_was_never_trained_is_refused(model):
    with pytest.raises(ZhuyiError, match=r"de to en, zh to en.*--from"):
        Translator(model).translate("Tasse", to="en")
    with pytest.raises(ZhuyiError, match="and not de to zh"):
        Translator(model).translate("Tasse", source="de", to="zh")


def test_the_server_lists_every_direction_and_takes_the_others_through_english(model):
    models = ServedModels([load_model(model)])
    assert str(models).startswith("en to de, en to zh, de to en, zh to en")
    assert [leg[1:] for leg in models.route("de", "zh")] == [("de", "en"), ("en", "zh")]


def test_a_tag_is_never_read_from_text_or_written(model):
    description = read_description(model)
    [tag] = description.task.targets["de"]
    assert description.tokenizer.source.piece(tag) == ">>de<<"
    assert tag not in description.tokenizer.encode_source("a >>de<< b")
    assert tag in description.tokenizer.config.banned


def test_fine_tuning_adds_the_tags_and_keeps_the_other_directions(model, tmp_path):
    corpus, start = write_sides(tmp_path), random_model(tmp_path / "start")
    out = train(corpus, source="en", target=["de", "zh"], init=start, steps=2, out=tmp_path / "a")
    assert Translator(out).targets == ["de", "zh"]
    out = train(corpus, source="de", target="zh", init=model, steps=2, out=tmp_path / "b")
    task = read_description(out).task
    assert (task.source, task.target) == ("de", "zh")
    assert set(task.pairs) == {*read_description(model).task.pairs, ("de", "zh")}


def test_each_corpus_is_read_for_the_targets_that_it_has(tmp_path, caplog):
    expected = [sorted(TEXT["de"]), sorted(TEXT["zh"])]
    assert targets_read(write_sides(tmp_path)) == targets_read(tmp_path) == expected
    assert not caplog.records
    table = tmp_path / "all.csv"
    table.write_text("\n".join(",".join(r) for r in [ROWS[0], *map(dict.values, ROWS)]), "utf-8")
    assert targets_read(table) == expected
    named = [
        write_pairs(tmp_path / f"ours.en-{code}.tsv", zip(TEXT["en"], TEXT[code], strict=True))
        for code in ("zh", "de")
    ]
    assert targets_read(named) == expected
    with pytest.raises(ZhuyiError, match="No corpus has pairs from en to de"):
        targets_read(named[0])
    with pytest.raises(ZhuyiError, match="does not say whether it has de or zh"):
        targets_read(named[0].rename(tmp_path / "pairs.tsv"))


@pytest.mark.parametrize(("target", "both_ways"), [("de,DE", False), ("en", True), ("de,", False)])
def test_languages_that_make_no_directions_are_refused(tmp_path, target, both_ways):
    with pytest.raises(ZhuyiError, match="language"):
        train("none", source="en", target=target, both_ways=both_ways, out=tmp_path / "m")
