"""The inline codes of TMX and XLIFF, in pairs, in training and in a memory."""

import pytest
from support import kept_pairs

from zhuyi import Translator, ZhuyiError
from zhuyi.corpus import spool
from zhuyi.corpus.formats import bilingual
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import find_corpora
from zhuyi.translation.examples import examples_of
from zhuyi.translation.resources.entries import entries

OPTIONS = CorpusOptions("en", "de")
# The codes change places, and no model would write these words.
SOURCE, TARGET = (
    "Put {0}tea{1} and {2}milk{3} in {4} now.",
    "Nun {2}Muh{3} samt {0}Chai{1} gen {4}!",
)
NATIVE = (
    *('<bpt i="1" id="1">&lt;b></bpt>', '<ept i="1" id="1">&lt;/b></ept>'),
    *('<bpt i="2" id="2">&lt;i></bpt>', '<ept i="2" id="2">&lt;/i></ept>', '<ph id="3">%s</ph>'),
)
GENERIC = '<g id="7">', "</g>", '<g id="8">', "</g>", '<x id="9"/>'
RTF = (
    *('<bpt i="1" x="1">{\\b </bpt>', '<ept i="1">}</ept>'),
    *('<hi x="2">', "</hi>", '<ph x="3">\\chdate</ph>'),
)
NUMBERED = "<g1>", "</g1>", "<g2>", "</g2>", "{x3}"
HTML = '<a href="/tea">', "</a>", '<a href="/milk">', "</a>", "<code>cup</code>"


def xliff(source, target=None):
    sides = f"<source>{source}</source>" + (f"<target>{target}</target>" if target else "")
    return (
        '<xliff version="1.2"><file source-language="en" target-language="de"><body>'
        f"<trans-unit>{sides}</trans-unit></body></file></xliff>"
    )


def tmx(source, target):
    sides = f'<tuv lang="en"><seg>{source}</seg></tuv><tuv lang="de"><seg>{target}</seg></tuv>'
    return f"<tmx><body><tu>{sides}</tu></body></tmx>"


@pytest.fixture
def save(tmp_path):
    def save(kind, codes, source=SOURCE, target=TARGET):
        path = tmp_path / f"a.{kind.__name__}"
        path.write_text(kind(source.format(*codes), target.format(*codes)))
        return path

    return save


@pytest.mark.parametrize(
    ("kind", "codes", "written"),
    [
        (tmx, NATIVE, ("<b>", "</b>", "<i>", "</i>", "%s")),
        (xliff, NATIVE, ("<b>", "</b>", "<i>", "</i>", "%s")),
        (xliff, GENERIC, NUMBERED),
        (tmx, RTF, NUMBERED),
    ],
)
def test_codes_are_kept_and_teach_their_stand_ins(save, kind, codes, written):
    [pair] = kept_pairs(save(kind, codes))
    assert pair == (SOURCE.format(*written), TARGET.format(*written))
    assert examples_of(*pair, "en", "de") == [
        ("Put B1 tea E1 and B2 milk E2 in X1 now.", "Nun B2 Muh E2 samt B1 Chai E1 gen X1!")
    ]


@pytest.mark.parametrize(("kind", "codes"), [(tmx, NATIVE), (tmx, RTF), (xliff, GENERIC)])
def test_a_memory_matches_the_same_sentence_in_any_format(save, kind, codes):
    translate = Translator("en-de", memory=save(kind, codes), threads=1).translate
    for own in NATIVE, GENERIC:
        output = translate(xliff(SOURCE.format(*own)), format="xliff")
        assert f">{TARGET.format(*own)}</target>" in output
    page = translate(f"<p>{SOURCE.format(*HTML)}</p>", format="html")
    assert page == f"<p>{TARGET.format(*HTML)}</p>"
    assert translate("Put tea and milk in now.") == "Nun Muh samt Chai gen !"


def test_a_tagged_match_allows_for_numbers_and_for_blanks_inside_a_pair(save):
    memory = save(xliff, GENERIC, "{0}Brew {1}5 cups.", "5 Pötte {0}kochen{1}!")
    translate = Translator("en-de", memory=memory, threads=1).translate
    assert translate("<p><b>Brew </b>8 cups.</p>", format="html").endswith("<b>kochen</b>!</p>")
    assert "8 Pötte" in translate("<p><b>Brew</b> 8 cups.</p>", format="html")


def test_a_glossarys_terms_stay_plain(save):
    path = save(tmx, NATIVE, "{0}tea{1}", "{0}Chai{1}")
    assert [pair[:2] for pair in entries([str(path)], OPTIONS, "Glossary")] == [("tea", "Chai")]


def test_a_run_that_began_without_codes_goes_on_without_them(save, tmp_path):
    def read(path, **options):
        files = find_corpora(path, OPTIONS)
        return spool.spool(tmp_path / "cache", "Corpus", files, OPTIONS, 1000, **options)

    begun, path = read(save(xliff, [""] * 5)).digest, save(tmx, NATIVE)
    assert read(path).digest != begun
    assert read(path, begun_with=begun).digest == begun


def test_an_xliff_corpus_has_the_limit_of_a_document(save, monkeypatch):
    monkeypatch.setattr(bilingual, "MAX_DOCUMENT", 100)
    with pytest.raises(ZhuyiError, match="over 100 characters"):
        kept_pairs(save(xliff, GENERIC))
