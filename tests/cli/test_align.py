"""`zhuyi align`, from a team's files to pairs that Zhuyi's other commands read."""

import json
import tarfile
from pathlib import Path

import pytest
from pretend import word_file
from support import kept_pairs, run_main

from zhuyi import Translator

PAGE = [
    ("# Getting started", "# 入门"),
    (
        "Kiln builds your project. Run `kiln init`, and then read [the guide](jobs.md).",
        "Kiln 会构建你的项目。请运行 `kiln init`，然后阅读[指南](jobs.md)。",
    ),
    (
        "**Save your files first.** A job fails after 30 minutes.",
        "**请先存好文件。** 任务在 30 分钟后失败。",
    ),
    ("Click **Retry** to run the job again.", "点一下**重试**即可再次运行任务。"),
    ("The server writes a log file every day.", "服务器每天都写一个日志文件。"),
]
ENGLISH, CHINESE = ("\n\n".join(side) + "\n" for side in zip(*PAGE, strict=True))
PLAIN = [
    ("Open the settings of your account.", "打开你的账户设置。"),
    ("Wait 5 minutes.", "等待 5 分钟。"),
    (
        "The server restarts, and then sends a message to all users.",
        "服务器会重启，然后向所有用户发送消息。",
    ),
]
LOG = PAGE[-1]


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture
def align(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("en/index.md", ENGLISH)
    write("zh/index.md", CHINESE)

    def run(arguments, languages="--from en --to zh", output="pairs.tsv"):
        return run_main(capsys, *f"align {arguments} {languages} -o {output} --threads 1".split())

    return run


def pairs(name="pairs.tsv"):
    return kept_pairs(name, "zh")


@pytest.mark.parametrize("name", ["pairs.tsv", "pairs.csv", "pairs.tmx", "pairs.tmx.gz"])
def test_the_pairs_are_a_memory_for_the_same_page(align, name):
    status, summary, progress = align("en zh", output=name)
    assert status == 0 and "7 of 7 pairs kept" in summary and "en-zh" in summary
    assert "Reading files: 1 of 1" in progress
    again = Translator("en-zh", memory=name, threads=1).translate(ENGLISH, format="markdown")
    again = again.replace('<a id="getting-started"></a>\n\n', "")
    assert again.replace(" ", "") == CHINESE.replace(" ", "")


def test_the_summary_says_what_was_left_out_and_why(align):
    write("en/index.md", ENGLISH.replace("30", "45") + "\nThis is new to the page.\n")
    write("zh/index.md", CHINESE + "\nThis is new to the page.\n")
    write("en/new.md", "# New")
    write("zh/old.md", "# 旧")
    _, summary, _ = align("en zh")
    for line in (
        "Files: 1 aligned",
        "1 without a translation: en/new.md",
        "1 without a source: zh/old.md",
        "6 of 8 pairs kept",
        "1 whose numbers, code or placeholders differ: zh/index.md line 5",
        "1 not translated: zh/index.md line 11",
    ):
        assert line in summary
    assert len(pairs()) == 6 and "45" not in str(pairs())


def test_the_starter_finds_a_paragraph_that_was_rewritten(align):
    write("en/index.md", ENGLISH.replace(LOG[0], "Blue buttons are easier for people to see."))
    assert "1 that the model takes for no translation: zh/index.md line 9" in align("en zh")[1]
    assert len(pairs()) == 6
    # Length and place alone cannot tell.
    assert "No model" in align("en zh", "--from en --to yue")[1] and len(pairs()) == 7


@pytest.mark.parametrize(
    ("source", "target", "arguments"),
    [
        ("a/b.md", "a/zh-cn/b.md", "a a/zh-cn"),
        ("a/en/b.md", "a/b.md", "a/en a"),
        ("a/b.md", "a/b.zh.md", "a a"),
        ("one.md", "two.md", "one.md two.md"),
    ],
)
def test_the_two_sides_may_lie_anywhere(align, source, target, arguments):
    write(source, ENGLISH)
    write(target, "\ufeff" + CHINESE.replace("\n", "\r\n"))
    status, summary, _ = align(arguments)
    assert status == 0 and "Skipped" not in summary and len(pairs()) == 7 and LOG in pairs()


def cues(texts, head=""):
    mark = "." if head else ","
    times = (f"00:00:0{2 * i}{mark}000 --> 00:00:0{2 * i + 1}{mark}000" for i in range(3))
    return head + "".join(f"1\n{time}\n{text}\n\n" for time, text in zip(times, texts, strict=True))


FORMS = {
    "txt": "\n\n".join,
    "html": lambda texts: "".join(f"<p>{text}</p>" for text in texts),
    "yml": lambda texts: "".join(f"k{i}: {text}\n" for i, text in enumerate(texts)),
    "xml": lambda texts: "<resources>{}</resources>".format(
        "".join(f'<string name="k{i}">{text}</string>' for i, text in enumerate(texts))
    ),
    "srt": cues,
    "vtt": lambda texts: cues(texts, "WEBVTT\n\n"),
    "docx": lambda texts: word_file(
        "".join(f"<w:p><w:r><w:t>{t}</w:t></w:r></w:p>" for t in texts)
    ),
    "json": lambda texts: json.dumps(
        dict(sorted(zip("abc", texts, strict=True), key=lambda p: p[1]))
    ),
}


@pytest.mark.parametrize("ending", FORMS)
def test_each_format(align, ending):
    for name, texts in zip(("a", "b"), zip(*PLAIN, strict=True), strict=True):
        write(f"{name}.{ending}", FORMS[ending](texts))
    assert align(f"a.{ending} b.{ending}")[0] == 0 and sorted(pairs()) == sorted(PLAIN)


def catalog(language, *entries):
    head = f'msgid ""\nmsgstr "Language: {language}\\n"\n\n'
    return head + "".join(f'{flag}msgid "{a}"\nmsgstr "{b}"\n\n' for flag, a, b in entries)


def test_a_catalog_gives_its_approved_translations(align):
    (settings, chinese), wait, restart = PLAIN
    german = "Öffnen Sie die Einstellungen Ihres Kontos."
    write("app.pot", catalog("", *(("", source, "") for source, _ in PLAIN)))
    write("zh.po", catalog("zh_CN", ("", *restart), ("#, fuzzy\n", *wait), ("", *PLAIN[0])))
    write("de.po", catalog("de", ("", settings, german), ("", restart[0], "")))
    assert "1 not translated" in align("app.pot zh.po")[1] and pairs() == [PLAIN[0], restart]
    assert align("de.po zh.po", "--from de --to zh")[0] == 0 and pairs() == [(german, chinese)]


def test_an_xliff_target_of_an_older_source_is_left_out(align):
    form = '<xliff version="1.2"><file source-language="en"><body>{}</body></file></xliff>'
    unit = '<trans-unit id="{}"><source>{}</source><target>{}</target></trans-unit>'
    sources = [PLAIN[0][0], "Rest 5 minutes.", PLAIN[2][0]]
    write("a.xlf", form.format("".join(unit.format(i, s, "") for i, s in enumerate(sources))))
    write("b.xlf", form.format("".join(unit.format(i, *pair) for i, pair in enumerate(PLAIN))))
    assert align("a.xlf b.xlf")[0] == 0 and pairs() == PLAIN[::2]


@pytest.mark.parametrize(
    ("arguments", "languages", "message"),
    [
        ("zh en", "--from en --to zh", "look swapped"),
        ("de en", "--from en --to de", "'en' reads as German"),
        ("en other", "--from en --to zh", "no translations of each other: no two"),
        ("en/index.md other/tea.md", "--from en --to zh", "no translations of each other: too few"),
        ("named/en.md named/zh.md", "--from en --to zh", "no translations of each other: too few"),
        ("locales/zh locales/en", "--from en --to zh", "look swapped"),
        ("en copy", "--from en --to zh", "copy is no translation into 'zh'"),
        ("en zh/index.md", "--from en --to zh", "only one is a folder"),
        ("en nowhere", "--from en --to zh", "nowhere: No such file"),
        ("en zh", "--from en --to zh --model en-de", "translates into de"),
        ("en zh", "--from en --to fr", "zh is in Han script"),
        ("long.txt long.txt", "--from en --to zh", "over 20,000 paragraphs"),
        ("en zh", "--from en --to en", "the same language"),
    ],
)
def test_a_mistake_gets_a_message_and_no_file(align, arguments, languages, message):
    write(
        "other/tea.md",
        "- 绿茶\n- 红茶要用 95 度的水来泡，等 3 分钟之后就可以倒进杯子里慢慢喝了。\n- 白茶\n",
    )
    names = "# Kiln API\n\n## Python SDK\n\n## Docker Compose\n\n"  # all that two strangers share
    write("named/en.md", names + ENGLISH * 2)
    write("named/zh.md", names + "| 茶 |\n|-|\n" + "| 绿茶 |\n" * 12)
    for language, texts in zip(("en", "zh"), zip(*PLAIN, strict=True), strict=True):
        write(f"locales/{language}/app.json", FORMS["json"](texts))
    write("long.txt", "Tea\n" * 20_001)
    write("copy/index.md", ENGLISH)
    write("de/index.md", "Der Server schreibt jeden Tag eine Datei, die Sie später lesen können.")
    status, _, said = align(arguments, languages)
    assert status == 1 and message in said and not Path("pairs.tsv").exists()


def test_what_a_folder_job_would_copy_gives_no_pairs(align):
    for language, theme in ("en", "Light blue"), ("zh", "深红"):
        write(f"{language}/config.yml", f"theme: {theme}\nport: 80\n")
        write(f"{language}/diagram.xml", "<mxfile/>")
    status, summary, _ = align("en zh")
    assert status == 0 and "2 as settings or data" in summary and len(pairs()) == 7
    assert align("en/config.yml zh/config.yml", "--from en --to yue")[0] == 0


def test_a_few_files_that_agree_among_many_strangers_are_no_corpus(align):
    for name in "ab":
        write(f"en/{name}.md", ENGLISH)
        write(f"zh/{name}.md", "- 绿茶\n- 红茶\n- 白茶\n")
    assert "no translations of each other" in align("en zh")[2]


def test_a_broken_file_is_named_and_the_rest_are_used(align):
    write("en/b.md", "Tea")
    write("zh/b.md", "红茶".encode("gbk"))
    status, summary, said = align("en zh")
    assert status == 1 and "zh/b.md, line 1: not utf-8" in said and len(pairs()) == 7
    assert "1 that could not be read: zh/b.md" in summary


def test_an_unedited_draft_is_not_learned_from(align):
    write("en/b.md", "\n\n".join(source for source, _ in PLAIN))
    Translator("en-zh", threads=1).translate_file("en/b.md", "zh/b.md")
    assert "1 that are Zhuyi's own drafts" in align("en zh")[1] and len(pairs()) == 7
    write("zh/b.md", "\n\n".join(target for _, target in PLAIN))
    assert align("en zh")[0] == 0 and len(pairs()) == 10


def test_nothing_of_a_persons_is_overwritten_or_exposed(align):
    write("pairs.tsv", "Mine")
    assert "--overwrite" in align("en zh")[2] and Path("pairs.tsv").read_text() == "Mine"
    assert "is the input" in align("en zh --overwrite", output="zh/index.md")[2]
    Path("zh/index.md").chmod(0o600)
    assert align("en zh --overwrite")[0] == 0 and Path("pairs.tsv").stat().st_mode & 0o077 == 0


def test_real_pages_that_have_drifted(align, data):
    with tarfile.open(data / "projects/drifted.tar.xz") as archive:
        wanted = [m for m in archive if m.name.startswith("en-zh/") and "-display" in m.name]
        archive.extractall(members=[*wanted, archive.getmember("en-zh/truth.tsv")], filter="data")
    assert align("en-zh/en en-zh/zh")[0] == 0
    rows = (line.split("\t") for line in Path("en-zh/truth.tsv").read_text("utf-8").splitlines())
    truth = {source: target for page, source, target in rows if "-display" in page}
    right = [target == truth[source] for source, target in pairs() if source in truth]
    assert sum(right) >= 0.98 * len(right) and sum(right) >= 0.75 * len(truth)
