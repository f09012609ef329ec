"""Glossaries and memories as other tools and people write them."""

import html

import pytest
from support import FIXTURES, Scripted, run_main

from zhuyi import Translator, ZhuyiError
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.jobs.contents import translate_documents
from zhuyi.translation.resources.entries import entries

FILES = FIXTURES / "faults" / "glossaries"
TERMS, MEMORY = FILES / "markup-glossary.tsv", FILES / "markup-memory.tsv"
CUES = {
    "vtt": "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\n{}\n",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n{}\n",
}


@pytest.fixture
def read(tmp_path):
    def read(content, source="en", target="de"):
        (path := tmp_path / "terms.csv").write_text(content, encoding="utf-8")
        return [pair[:2] for pair in entries([str(path)], CorpusOptions(source, target), "Terms")]

    return read


def through(format, content, **resources):
    document = open_document(content, format_named(format), "zh")
    [done] = translate_documents([document], Scripted(str, "zh", **resources).stream)
    return done.content


@pytest.mark.parametrize(
    ("model", "file", "text", "wanted", "flags"),
    [
        ("en-de", "glossary-four-columns.csv", "Open the folder in a window.", "Mappe", []),
        ("en-zh", "numbered.csv", "Restart the server.", "伺服机", []),
        ("en-de", "glossary-dot.csv", "It runs on .NET.", " .NET", []),
        ("de-en", "glossary-inflection.csv", "Die Verträge sind neu.", "covenant", []),
        ("zh-en", "glossary-cjk.csv", "新建工单列表。", "ticket", []),
        ("en-zh", "glossary-tw.csv", "Create a cluster.", "叢集", ["--to", "zh-TW"]),
    ],
)
def test_the_starters_use_each_sample(capsys, tmp_path, model, file, text, wanted, flags):
    (source := tmp_path / "a.txt").write_text(text, encoding="utf-8")
    flags = [*flags, "--glossary", FILES / file, "--fail-on", "glossary", "--threads", 1]
    status, output, _ = run_main(capsys, "translate", model, source, *flags)
    assert status == 0 and wanted in output and "fenêtre" not in output


def test_a_starter_tells_the_verb_go_from_the_name():
    translator = Translator("en-zh", glossary={"Go": "Go"}, threads=1)
    verb, name = translator.translate(["Go to the settings.", "Go is a language."])
    assert "Go" not in verb and "Go" in name


@pytest.mark.parametrize(
    "content",
    [
        "folder,Mappe,EN,DE\n",
        "window,fenêtre,EN,FR\nfolder,Mappe,EN-US,DE\nOrdner,folder,DE,EN\n",
        "Our terms,,,\nfolder,Mappe,EN,DE\nwindow,fenêtre,EN,FR\n",
        "source,target,source_lang,target_lang\nfolder,Mappe,en,de\nwindow,fenêtre,en,fr\n",
        "English,German,folder,Mappe\nEnglish,French,window,fenêtre\n",
        "1,folder,Mappe\n",
        "Our terms,,\n1.2E+11,folder,Mappe\n",
        "7;folder;8;Mappe\n",
        "Term [en],Description [en],Term [de],Description [de]\nfolder,Holds files,Mappe,\n",
        "term;forbidden;de;de_description\nfolder;no;Mappe;\nfolder;yes;Ordner;\n",
        "en,de,pos,status\nfolder,Mappe,noun,preferred\nfolder,Ordner,noun,deprecated\n",
    ],
)
def test_other_tools_columns_are_read_as_meant(read, content):
    assert read(content) == [("folder", "Mappe")]


def test_rows_that_name_only_other_directions_are_refused(read):
    with pytest.raises(ZhuyiError, match=r"nothing from de to en. It has: en to de, en to fr"):
        read("folder,Mappe,EN,DE\nwindow,fenêtre,EN,FR\n", "de", "en")


def test_names_of_languages_may_be_terms(read):
    rows = "en,de,kind,note\nFrench,Französisch,noun,new\n"
    assert read(rows) == [("French", "Französisch")]


@pytest.mark.parametrize("kind", ["glossary", "memory"])
@pytest.mark.parametrize(
    ("content", "message", "cured"),
    [
        ((FILES / "swapped.csv").read_bytes(), "look swapped.*first row zh,en", "zh,en\n{}"),
        ((FILES / "gbk.csv").read_bytes(), "line 2: not utf-8.*CSV UTF-8", "{}"),
        ("1,server,伺服机,a note\n".encode(), "heads the two columns en and zh", "n,en,zh,x\n{}"),
        ("en,zh,zh\nserver,伺服机,主机\n".encode(), "Rename all but one", "en,zh\nserver,伺服机"),
    ],
    ids=["swapped", "gbk", "unnamed", "twice"],
)
def test_a_file_that_cannot_be_read_gets_a_cure_that_works(tmp_path, kind, content, message, cured):
    (path := tmp_path / "terms.csv").write_bytes(content)
    with pytest.raises(ZhuyiError, match=message) as error:
        Scripted(str, "zh", **{kind: path}).translate("server")
    assert " --" not in str(error.value)
    text = content.decode("gbk" if "utf-8" in message else "utf-8")
    path.write_text(cured.format(text), encoding="utf-8")
    assert "服" in Scripted(str, "zh", **{kind: path}).translate("server")


def test_swapped_columns_in_one_script_are_noticed_by_the_text(caplog):
    right, swapped = (Scripted(str, glossary=[("folder", "Mappe")[::step]]) for step in (1, -1))
    list(right.stream(["Open the folder.", "Mappe is a word."]))
    assert not caplog.messages
    list(swapped.stream(["Open the folder.", "Close the folder."]))
    assert ["columns are swapped" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("content", "target", "expected"),
    [
        ("en,zh\napp,软件\n", "zh-TW", "軟體"),
        ("en,zh\napp,软件\n", "zh-HK", "軟件"),
        ("app,软件\n", "zh-TW", "軟體"),
        ("en,zh-TW\napp,軟體\n", "zh", "软件"),
        ("en,zh,zh-TW\napp,软件,程式\n", "zh-TW", "程式"),
        ("en,zh\napp,軟件\n", "zh-TW", "軟件"),
        ("app,文件\n", "zh-TW", "文件"),
    ],
)
def test_chinese_is_converted_only_if_it_is_in_the_other_script(read, content, target, expected):
    assert read(content, "en", target) == [("app", expected)]
    assert read("en,zh\napp,软件\n", "zh-TW", "en") == [("軟體", "app")]


@pytest.mark.parametrize("format", CUES)
def test_an_entrys_tags_stay_text_in_subtitles(format):
    cue = CUES[format].format
    term = through(format, cue("Open <b>the</b> widget."), glossary=TERMS)
    assert "<b>the</b>" in term and "<img" not in term
    assert "<img src=x onerror=alert(1)>" in html.unescape(term).replace("＜", "<")
    remembered = through(format, cue("Open the file."), memory=MEMORY)
    assert "打开" in remembered and "<" not in remembered
    own = [("Open <b>it</b> now.", "现在<b>打开</b>。")]
    assert "现在<b>打开</b>。" in through(format, cue(own[0][0]), memory=own)


@pytest.mark.parametrize("form", ['#, c-format\nmsgid "{}"\nmsgstr ""\n', '{{"key": "{}"}}'])
def test_a_programs_message_gains_no_placeholder_or_tag(form, caplog):
    def translated(text, **resources):
        output = through("po" if "msgid" in form else "json", form.format(text), **resources)
        return output.rpartition("msgstr")[2]

    for text in "Open the gadget.", "Open the widget.", "Save it.", "Open the file.":
        assert text in translated(text, glossary=TERMS, memory=MEMORY)
    assert sum("not used in messages" in message for message in caplog.messages) == 2
    assert "Nom&nbsp;:<br>" in translated("Name:", memory=[("Name:", "Nom&nbsp;:<br>")])
    reordered = "%2$s 中的 %1$s"
    assert reordered in translated("Move %s to %s", memory=[("Move %s to %s", reordered)])
    assert ("100%" in translated("Full", glossary={"full": "100%"})) == ("msgid" not in form)
