"""What users stored with any release still opens. The fixtures are never made again."""

import shutil

import pytest
from support import FIXTURES

from zhuyi import Translator, train
from zhuyi.store.folder import read_description

V1 = FIXTURES / "format-1"
PAIRS = [("The red cup.", "红杯子。"), ("The blue hat.", "蓝帽子。")]


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_model_folder_of_format_1(precision):
    translator = Translator(V1 / "model", precision=precision)
    assert translator.translate([source for source, _ in PAIRS]) == [target for _, target in PAIRS]


def test_a_stopped_run_of_format_1_resumes(tmp_path, capsys):
    out = shutil.copytree(V1 / "stopped", tmp_path / "model")
    corpus = V1 / "pairs.tsv"
    train(corpus, valid=corpus, source="en", target="zh", out=out, config=V1 / "model/recipe.toml")
    assert "Resuming after step 190" in capsys.readouterr().err
    finished, resumed = (list(Translator(folder).score(PAIRS)) for folder in (V1 / "model", out))
    assert resumed == pytest.approx(finished, abs=0.05)
    assert read_description(out).task.taught == []  # it goes on as it began


def test_a_model_folder_of_format_2():
    folder = FIXTURES / "format-2" / "model"
    assert read_description(folder).task.knows_stand_ins
    translations = Translator(folder).translate([source for source, _ in PAIRS])
    assert translations == [target for _, target in PAIRS]


def test_a_model_folder_of_format_3_with_two_directions():
    translator = Translator(FIXTURES / "format-3" / "both-ways")
    english, chinese = map(list, zip(*PAIRS, strict=True))
    assert translator.translate(english) == chinese
    assert translator.translate(chinese, source="zh") == english
