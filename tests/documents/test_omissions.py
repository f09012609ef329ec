import json

from pretend import shouting
from support import Scripted

from zhuyi.documents.document import joined_parts
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text
from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.jobs.contents import translate_documents
from zhuyi.jobs.files import FileJob
from zhuyi.text.coded import CodedText
from zhuyi.translation.results import Translation

QUOTED = "> <div>\n> Some words\n> </div>\n\n"


def skipped(done):
    pairs = [(unit.line, each) for unit, each in done.translations if "skipped" in each.warnings]
    return [(line, each.text) for line, each in pairs]


def test_text_that_is_left_is_named_counted_and_reported(tmp_path, caplog):
    source, report = tmp_path / "a.md", tmp_path / "report.jsonl"
    source.write_bytes(f"Hello there.\n\n{QUOTED * 12}".replace("\n", "\r\n").encode())
    job = FileJob(str(source), str(tmp_path / "b.md"), "markdown", report=str(report))
    job.run(Scripted(shouting, "de").stream, "en", "de")
    assert "a.md, line 3: some of the file's text was left untranslated: it is HTML" in caplog.text
    assert "12 of 13 lines" in caplog.text
    records = map(json.loads, report.read_text().splitlines())
    assert [r["line"] for r in records if "skipped" in r["warnings"]] == [*range(3, 51, 4)]


def test_a_translation_that_cannot_be_written_is_reported_once_as_its_source():
    def losing_codes(texts):
        return (Translation.given(text.written(), CodedText("Lost")) for text in texts)

    document = open_document("One.\n\nA *b* c.\n", format_named("markdown"), "de")
    [done] = translate_documents([document], losing_codes)
    assert done.content == "Lost\n\nA *b* c.\n"
    assert skipped(done) == [(3, "A *b* c.")] and len(done.translations) == 2


def test_in_an_archive_the_line_is_the_number_of_the_next_unit():
    def part():
        editor = Editor("Save chart", "part")
        editor.add(0, 4, ["Save"], as_text, "key")
        editor.leave_untranslated(5, "it is a chart")
        return editor.document()

    whole = joined_parts([part(), part()], bytes)
    [done] = translate_documents([whole], Scripted(shouting, "de").stream)
    assert skipped(done) == [(2, "chart"), (3, "chart")]
