import subprocess
import sys

import pytest
from support import run_main

from zhuyi import Translator, ZhuyiError
from zhuyi.languages.chinese import conversion, reader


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


@pytest.mark.parametrize("code", [None, "zh", "zh-CN", "zh-Hant", "zh-TW"])
def test_either_script_is_read_whatever_the_source_is_called(code):
    pairs = {
        "請重新啟動伺服器，然後開啟「下載」資料夾。": "请重新启动服务器，然后打开“下载”文件夹。",
        "伺服器已停止。": "服务器已停止。",  # every character of it is in both scripts
        "妳在哪裏？": "你在哪里？",
    }
    translator = Translator("zh-en")
    expected = translator.translate(list(pairs.values()))
    assert "server" in expected[0] and "folder" in expected[0]
    assert translator.translate([*pairs, *pairs.values()], source=code) == 2 * expected
    both = next(iter(pairs.items()))
    scores = translator.score([(text, expected[0]) for text in both], source=code)
    assert len(set(scores)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "打开文件，核对资料。",
        "文件和程序",  # in Taiwan these mean document and process
        "他的著作很著名。",
        "解方程式",
        "朱镕基和王堃",  # GB 2312 lacks two of these
        "这个字的繁体写作「體」。",
    ],
)
def test_simplified_text_reaches_the_model_as_it_is(text):
    assert reader("zh", "zh", lambda _: True)(text) == text


def test_simplified_text_loads_neither_opencc_nor_babel():
    program = (
        "import sys, zhuyi; zhuyi.Translator('zh-en', threads=1).translate('你好。我们明天见。');"
        "assert not {'opencc', 'babel'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_model_that_learned_traditional_text_gets_that():
    assert reader("zh", "zh", "們這個".__contains__)("這個軟體") == "這個軟體"
    for code in "zh", "zh-TW":
        read = reader(code, "zh-TW", "們這個".__contains__)
        assert [read("这个软件"), read("這個文件")] == ["這個軟體", "這個文件"]


@pytest.mark.parametrize("term", ["服务器", "伺服器"])
def test_a_glossary_and_a_memory_of_either_script_serve_traditional_text(term):
    memory = [("小心站台空隙，请勿靠近。", "Mind the gap."), ("請勿吸菸。", "No fumes.")]
    translator = Translator("zh-en", glossary={term: "mainframe"}, memory=memory)
    first, *others = translator.translate(
        ["請重新啟動伺服器。", "小心站臺空隙，請勿靠近。", "請勿吸菸。"]
    )
    assert "mainframe" in first and others == ["Mind the gap.", "No fumes."]
