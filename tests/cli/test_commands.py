import json
import tomllib

import pytest
import sacrebleu
from support import SOURCES, TEST_PAIRS, TINY, run_main, write_pairs

from zhuyi import demo
from zhuyi.evaluation import margins
from zhuyi.store.folder import read_description


@pytest.fixture
def command(capsys, tmp_path, monkeypatch, trained):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path / "pairs.tsv", TEST_PAIRS)
    (tmp_path / "trained").symlink_to(trained)
    return lambda line: run_main(capsys, *line.split())


def test_two_text_files_become_a_model_that_translates(command, tmp_path):
    for side, language in enumerate(["en", "zh"]):
        text = "".join(f"{pair[side]}\n" for pair in [*TEST_PAIRS, ("Alone.", "")])
        (tmp_path / f"text.{language}").write_text(text, encoding="gb18030")
    settings = " ".join(f"--set {key}={value}" for key, value in TINY.items())
    status, out, err = command(
        f"train text pairs.tsv --from en --to zh --out m --epochs 1 {settings}"
    )
    assert status == 1 and "text.zh, line 1" in err and not (tmp_path / "m").exists()
    status, out, err = command(
        f"train text --from en --to zh --out m --epochs 1 --encoding gb18030 {settings} "
        "--set optimizer=adam --set norm_first=False --set learning_rate=1e-3"
    )
    assert (status, out) == (0, "")
    assert "100 of 101 pairs kept" in err and "tokens/s" in err and "left" in err
    recipe = tomllib.loads((tmp_path / "m/recipe.toml").read_text())
    assert (recipe["optimizer"], recipe["norm_first"], recipe["learning_rate"]) == (
        "adam",
        False,
        0.001,
    )
    assert command("translate m text.en --beam 1")[1].count("\n") == 101


def test_evaluate_is_sacrebleu_on_raw_text(command, translator):
    scores = json.loads(command("evaluate trained pairs.tsv --json --beam 1")[1])
    outputs, references = translator.translate(SOURCES, beam=1), [[t for _, t in TEST_PAIRS]]
    assert scores["bleu"] == sacrebleu.corpus_bleu(outputs, references, tokenize="zh").score
    assert scores["chrf"] == sacrebleu.corpus_chrf(outputs, references).score
    assert "tok:zh" in scores["signature"]
    assert scores["signature"] in command("evaluate trained pairs.tsv")[1]
    assert scores["margins"].keys() == {"bleu", "chrf", "prose_bleu"}


def test_score_gives_a_number_for_each_line(command, trained, tmp_path):
    (source, right), (_, wrong) = TEST_PAIRS[:2]
    write_pairs(tmp_path / "few.tsv", [(source, right), ("", ""), (source, wrong)])
    good, _, bad = map(float, command("score trained few.tsv")[1].splitlines())
    assert bad + 10 < good < 0
    mean, *_ = map(float, command("score trained few.tsv --per-token")[1].splitlines())
    tokens = read_description(trained).tokenizer.encode_target(right)
    assert mean == pytest.approx(good / len(tokens), abs=1e-5)


def test_four_times_the_lines_halve_the_margin_of_a_score():
    references = [target for _, target in TEST_PAIRS[:50]]
    outputs = [references[i - i % 2] for i in range(50)]  # every other one is wrong
    few, many = (margins(outputs * n, references * n, "zh") for n in (1, 4))
    assert all(1.7 < few[score] / many[score] < 2.3 for score in few)
    assert margins(references, references, "zh")["bleu"] == 0
    some_zero = margins(["The red door is open.", "zzz"], ["The red door is open.", "Yes"], "en")
    assert some_zero["chrf"] == 50


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("translate nowhere pairs.tsv", "no model at nowhere"),
        ("translate . pairs.tsv", "has no config.json"),
        ("translate trained missing.txt", "missing.txt: No such file"),
        ("translate trained pairs.tsv -o missing/out.txt", "missing/out.txt: No such file"),
        ("translate trained pairs.tsv --beam 2 --n-best 3", "Widen the beam"),
        ("translate trained pairs.tsv --threads 0", "threads must be"),
        ("translate trained pairs.tsv --batch-size 0", "batch_size must be"),
        ("translate trained pairs.tsv --device abacus", "Cannot use the device 'abacus'"),
        ("translate trained pairs.tsv --device cuda --precision int8", "only on the CPU"),
        ("translate trained pairs.tsv --beam wide", "invalid int value"),
        ("evaluate trained missing", "no corpus 'missing'"),
        ("score trained pairs.tsv --to de", "not 'de'"),
        ("train pairs.tsv --from en --to zh", "required: --out"),
        ("train pairs.tsv --from en --to zh --out m --steps 1 --epochs 1", "not allowed with"),
        ("train pairs.tsv --from en --to zh --out m --set dropout", "KEY=VALUE"),
        ("train pairs.tsv --from en --to zh --out m --set d_modl=8", "Did you mean 'd_model'"),
        ("train pairs.tsv --from en --to zh --out m --set vocab_size=99", "minimum is"),
        ("train pairs.tsv --from en --to zh --out m --config pairs.tsv", "TOML"),
        ("train pairs.tsv --from en --to z/h --out m", "not a language code"),
        ("demo --out .", "holds other files"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(command, line, message):
    status, out, err = command(line)
    assert status != 0 and out == ""
    assert message in err and err.count("\n") == 1


def test_the_demo_says_what_it_is_and_what_to_do_next(command, monkeypatch, tmp_path):
    monkeypatch.setitem(demo.SETTINGS, "steps", 3)
    status, out, _ = command("demo --out kept")
    assert status == 0
    assert all(word in out for word in ("synthetic", "BLEU", "Reference", "zhuyi train"))
    assert "端口" in out.partition("synthetic")[0] and out.count("`config.yaml`") == 2
    assert (tmp_path / "kept/attention.html").as_uri() in out
    train, test = (
        set((tmp_path / f"kept/{n}.tsv").read_text().splitlines()) for n in ("train", "test")
    )
    assert len(test) == demo.TEST and not train & test
