import re

import pytest
from lxml import etree
from pretend import backwards, through, unchanged, unruly

from zhuyi import Translator, ZhuyiError
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.documents.document import State
from zhuyi.documents.xliff import read_xliff

OLD = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file target-language="de" source-language="en"><body>{}</body></file></xliff>"""
NEW = """<xliff trgLang="de" xmlns="urn:oasis:names:tc:xliff:document:2.0"
version="2.0" srcLang="en"><file id="f"><unit id="1">{}</unit></file></xliff>"""
REVIEW = ' state="needs-review-translation" state-qualifier="mt-suggestion"'


def old(content, attributes=""):
    return OLD.format(f'<trans-unit id="1"{attributes}>{content}</trans-unit>')


@pytest.mark.parametrize("target", ["", "<target/>", "<target> </target>"])
def test_an_empty_target_is_filled_and_marked_for_review(target):
    source = "<source>Café &amp; <![CDATA[<]]> tea</source>"
    output = through("xliff", old(f"{source}{target}<note>Hi</note>"))[0]
    assert output == old(f"{source}<target{REVIEW}>CAFÉ &amp; &lt; TEA</target><note>Hi</note>")
    output = through("xliff", NEW.format(f'<segment state="initial">{source}{target}</segment>'))[0]
    marked = '<segment subState="zhuyi:needs-review" state="initial">'
    assert output == NEW.format(f"{marked}{source}<target>CAFÉ &amp; &lt; TEA</target></segment>")


@pytest.mark.parametrize(
    "text",
    [
        old("<source>Tea</source><target state='new'>Tee</target>"),
        old("<source>Tea</source><target state='final'/>"),
        old("<source>Tea</source><target state='translated'>Tea</target>"),
        old("<source>Tea</source><target>Tea</target>"),
        old("<source><x id='1'/></source><target><x id='1'/></target>"),
        old("<source>Tea</source><target><mrk mtype='x-sdl-deleted'>Tee</mrk></target>"),
        old("<source>Tea</source>", ' translate="no"'),
        OLD.format("<group translate='no'><trans-unit><source>Tea</source></trans-unit></group>"),
        NEW.format("<ignorable><source>Tea</source></ignorable>"),
    ],
    ids=range(9),
)
def test_what_is_translated_or_is_not_to_be_stays(text):
    assert through("xliff", text) == (text, [])


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ('<g id="1">', "</g>"),
        ('<pc id="1">', "</pc>"),
        ('<bpt id="1">&lt;b></bpt>', '<ept id="1">&lt;/b></ept>'),
        ('<sc id="1"/>', '<ec startRef="1"/>'),
        ('<x id="START_LINK_1"/>', '<x id="CLOSE_LINK"/>'),
    ],
)
def test_codes_follow_their_words(opening, closing):
    source = f'<source>{opening}Tea{closing} beats\n    <ph id="2">name</ph>.</source>'
    output, asked = through("xliff", old(source), backwards)
    assert asked == ["B1 Tea E1 beats X1."]
    assert f'{REVIEW}><ph id="2">name</ph> beats {opening}Tea{closing}.</target>' in output


def test_segments_are_filled_one_by_one():
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    sources = f"<source>Go. Stay.</source><seg-source>{marks.format('Go.', 'Stay.')}</seg-source>"
    half = f"<target>{marks.format('Geh.', '')}</target>"
    for target, first in ("", "GO."), (half, "Geh."):
        filled = f"<target{REVIEW}>{marks.format(first, 'STAY.')}</target>"
        assert through("xliff", old(sources + target))[0] == old(sources + filled)


@pytest.mark.parametrize(
    ("state", "content"),
    [
        (' state="new"', 'Open <x id="1"/>\n now'),
        (' state="needs-translation"', 'Open <x id="1"/> now'),
        ("", '<x id="1"/>'),
        ("", ' <g id="2"><ph id="1">name</ph></g>'),
    ],
)
@pytest.mark.parametrize("mark", ["{}", '<mrk mtype="seg" mid="1">{}</mrk>'])
def test_a_copy_of_the_source_or_of_its_codes_is_no_translation(state, content, mark, caplog):
    source = 'Open <x id="1"/> now'
    sources = f"<source>{source}</source><seg-source>{mark.format(source)}</seg-source>"
    output = through("xliff", old(f"{sources}<target{state}>{mark.format(content)}</target>"))[0]
    assert ">" + mark.format('OPEN <x id="1"/> NOW') + "</target>" in output
    assert 'state="needs-review-translation"' in output and not caplog.text


def test_a_copy_is_filled_in_version_2_and_for_other_tools():
    sides = "<source>Tea</source><target>Tea</target>"
    initial = NEW.format(f'<segment state="initial">{sides}</segment>')
    for text in initial, old(sides, ' xmlns:mq="MQXliff" mq:status="NotStarted"'):
        assert ">TEA</target>" in through("xliff", text)[0]


def test_an_untranslated_segment_that_is_left_is_named(caplog):
    through("xliff", old("<source>Tea</source><target state='new'>Tee?</target>"))
    assert "in, line 3: an untranslated segment was left as it is (1 in all)" in caplog.text


def test_the_text_of_a_binary_unit_is_filled():
    unit = (
        '<bin-unit id="b"><bin-source/><trans-unit><source>Tea</source>{}</trans-unit></bin-unit>'
    )
    output = through("xliff", OLD.format(unit.format("")))[0]
    assert output == OLD.format(unit.format(f"<target{REVIEW}>TEA</target>"))


@pytest.mark.parametrize(
    ("translate", "sources", "targets"),
    [
        ("yes", ["Press {no}Big Red{end} now"], ["PRESS {no}Big Red{end} NOW"]),
        ("yes", ["Go {no}one <pc>two{end} on</pc>"], ["GO {no}one <pc>two{end} ON</pc>"]),
        ("yes", ["Go {no}one", "two", "six{end} on"], ["GO {no}one", "two", "six{end} ON"]),
        ("yes", ["Go {yes}on{end} now"], ["GO {yes}ON{end} NOW"]),
        ("no", ["Keep {yes}but go{end} so"], ["Keep {yes}BUT GO{end} so"]),
        ("no", ['So <mrk translate="yes">go</mrk>.'], ['So <mrk translate="yes">GO</mrk>.']),
    ],
)
def test_an_annotation_overrules_its_unit_on_what_is_translated(translate, sources, targets):
    marks = {value: f'<sm id="m" translate="{value}"/>' for value in ("yes", "no")}
    marks["end"] = '<em startRef="m"/>'
    segments = "".join(f"<segment><source>{s.format(**marks)}</source></segment>" for s in sources)
    text = NEW.format(segments).replace("<unit ", f'<unit translate="{translate}" ')
    found = re.findall("<target>(.*?)</target>", through("xliff", text)[0])
    assert found == [target.format(**marks) for target in targets]


def test_every_segment_is_listed_with_its_key_target_and_state():
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    units = [
        '<trans-unit id="a"><source>Tea</source><target>Tee</target></trans-unit>',
        f'<trans-unit id="b"><source/><seg-source>{marks.format("Go.", "Stay.")}</seg-source>'
        f"<target{REVIEW}>{marks.format('Geh.', '')}</target></trans-unit>",
        '<trans-unit id="a" translate="no"><source>Zhuyi</source></trans-unit>',
    ]
    text = OLD.replace("<file ", '<file original="menu" ').format("\n".join(units))
    document = read_xliff(text, "in", "de")
    assert [(u.key, u.target and u.target.written(), u.state) for u in document.units] == [
        ("menu/a", "Tee", State.APPROVED),
        ("menu/b/1", "Geh.", State.DRAFT),
        ("menu/b/2", None, State.UNTRANSLATED),
        ("menu/a#2", None, State.IGNORED),
    ]
    document.units[1].block.remove()
    assert document.write() == text.replace(f"{units[1]}\n", "")
    [unit] = read_xliff(
        NEW.format('<segment id="s"><source>A</source></segment>'), "in", None
    ).units
    assert (unit.key, unit.state, unit.languages) == ("f/1/s", State.UNTRANSLATED, ("en", "de"))


def test_the_language_and_the_charset_are_set():
    text = old("<source>42</source><target>Tür</target>")
    saved = text.replace(' target-language="de"', "").replace("UTF-8", "ISO-8859-1")
    assert through("xliff", saved.encode("latin-1"))[0] == text.encode()
    assert through("xliff", text.replace("UTF-8", "UTF-16").encode("utf-16"))[0] == text.encode()
    with pytest.raises(ZhuyiError, match="translated into de, and the model writes fr"):
        through("xliff", text, target="fr")


def test_entities_are_never_expanded():
    text = '<!DOCTYPE xliff [<!ENTITY a "ha">]>\n' + NEW.format(
        "<segment><source>&a;</source></segment>"
    )
    with pytest.raises(ZhuyiError, match="line 1: the entity a"):
        through("xliff", text)


def test_training_does_not_take_the_result_for_a_translation(tmp_path):
    for text in old("<source>Tea</source>"), NEW.format("<segment><source>Tea</source></segment>"):
        (tmp_path / "a.xlf").write_text(through("xliff", text)[0])
        assert [
            pair.skip for pair in read_pairs(tmp_path / "a.xlf", CorpusOptions("en", "de"))
        ] == ["fuzzy"]


def test_real_files_only_gain_targets(data):
    for path in (data / "formats/xliff").glob("*.xlf"):
        text = path.read_bytes().decode()
        language = re.findall(r'(?:trgLang|target-language)="(.*?)"', text)[0]
        output = through("xliff", text, unchanged, language)[0]
        added = r'\s*<target>Sentence 5.*?</target>| subState="zhuyi:needs-review"| state="initial"'
        output = output.replace(' state-qualifier="mt-suggestion"', "")  # on copies of the source
        assert re.sub(added, "", output.replace("needs-review-", "needs-")) == text.replace(
            "needs-review-", "needs-"
        )
        bare = re.sub(r"<target[ >].*?</target>", "", text, flags=re.S).replace(
            language + '"', 'zh"'
        )
        outputs = [through("xliff", bare, unruly(1), "zh")[0]]
        if len(bare) < 5000:
            outputs.append(Translator("en-zh").translate(bare, format="xliff"))
        for filled in outputs:
            trees = [etree.fromstring(each.encode()) for each in (text, filled)]
            before, after = (
                [etree.tostring(s, with_tail=False) for s in t.iter("{*}source")] for t in trees
            )
            assert before == after
            for unit in trees[1].iter("{*}segment", "{*}trans-unit"):
                source, target = unit.find("{*}source"), unit.find("{*}target")
                assert [code.attrib for code in source] == [code.attrib for code in target]
