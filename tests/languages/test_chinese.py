import pytest
from support import run_main

from zhuyi import Translator, ZhuyiError
from zhuyi.languages.chinese import conversion


@pytest.mark.parametrize(
    ("code", "written"),
    [("zh-TW", "軟體裡\0頭髮"), ("zh-Hant", "軟件裡\0頭髮"), ("zh_HK", "軟件裏\0頭髮")],
)
def test_each_region_gets_its_own_characters_and_words(code, written):
    _, to_model, from_model = conversion(code, ["de", "zh"])
    assert (from_model("软件里\0头发"), to_model(written)) == (written, "软件里\0头发")
    _, to_model, from_model = conversion("zh-CN", [code])
    assert (to_model("软件里\0头发"), from_model(written)) == (written, "软件里\0头发")


def test_a_model_that_has_the_script_is_not_converted():
    assert conversion("zh-TW", ["zh", "zh-Hant"]) is None
    assert conversion("zh-CN", ["zh"]) is conversion("zh-TW", ["ja"]) is None


def test_prose_is_converted_but_not_code_or_traditional_terms(trained):
    line = "The cook sold two cups `厨师`."
    assert "厨师卖" in Translator(trained).translate(line)
    output = Translator(trained, glossary={"cup": "台盞"}).translate(line, to="zh-TW")
    assert "廚師賣" in output and "`厨师`" in output and "台盞" in output
    with pytest.raises(ZhuyiError, match="translates from en"):
        Translator(trained).translate(line, source="zh-TW")


def test_traditional_text_is_read_like_simplified(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("我們喜歡網球 `網球`。\n", encoding="utf-8")
    _, output, messages = run_main(
        capsys, "translate", "zh-en", tmp_path / "a.txt", "--from", "zh-Hant"
    )
    assert "tennis" in output and "`網球`" in output and "does not know" not in messages


def test_a_page_says_that_it_is_traditional(translator):
    page = translator.translate(
        '<html lang="en"><p>The cook sold two cups.', format="html", to="zh-TW"
    )
    assert 'lang="zh-TW"' in page and "廚師" in page
