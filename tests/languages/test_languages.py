import subprocess
import sys

import pytest
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB

from zhuyi.languages import match_language, ordinary_codes, same_language, usual_script


def test_spellings_of_a_language_code():
    for code in "zh", "zh-CN", "zh-Hans", "ZH_hans", "zh-SG", "zho", "chs", "cn", "Chinese":
        assert match_language(code, ["zh-TW", "cmn_Hans"]) == "cmn_Hans"
    for code in "zt", "zh-CHT", "zh-TW", "zh_HK", "zh_TW.Big5", "zho_Hant", "zht":
        assert match_language(code, ["cmn_Hans", "cmn_Hant"]) == "cmn_Hant"
    assert match_language("zh-TW", ["zh-CN"]) is None
    assert match_language("EN-US", ["de", "en"]) == "en"


@pytest.mark.parametrize(
    "pair",
    [
        "bg:bul",
        "he:heb",
        "iw:he",
        "el:ell",
        "ca:cat",
        "hu:hun",
        "sr:srp_Cyrl",
        "de:ger",
        "tl:tgl",
        "nb:no",
        "jp:jpn",
    ],
)
def test_two_codes_of_one_language(pair):
    assert same_language(*pair.split(":")) and not same_language(pair[:2], "en")


def test_the_closest_variety_is_chosen():
    for tags in ["por", "pob"], ["pob", "por"]:
        found = [match_language(code, tags) for code in ("pt-BR", "pb", "pt", "pt-PT")]
        assert found == ["pob", "pob", "por", "por"]
    assert match_language("pt-BR", ["por"]) == "por"
    assert match_language("ko-KR", ["kor_Latn", "kor"]) == "kor"
    assert match_language("sr-Latn", ["srp_Cyrl"]) is None


def test_published_codes_become_ordinary_ones_and_still_work():
    theirs = "cmn_Hans cmn_Hant cmn yue_Hant yue pob por fr_BE srp_Latn kor_Hang src ROMANCE"
    ours = "zh zh-Hant zh-x-cmn yue-Hant yue pt-BR pt fr-BE sr-Latn ko src ROMANCE"
    assert ordinary_codes(theirs.split()) == ours.split()
    for codes in theirs.split(), NLLB:
        names = ordinary_codes(codes)
        assert [match_language(code, names) for code in codes] == names == ordinary_codes(names)
        assert len(set(names)) == len(names)


def test_usual_scripts():
    codes = "en zh ja ko ru sr-Latn bn el heb src"
    scripts = "Latin Han Japanese Hangul Cyrillic Latin Bengali Greek Hebrew Latin"
    assert [*map(usual_script, codes.split())] == scripts.split()


def test_plain_translating_starts_without_numpy_or_the_tables_of_codes():
    code = "zhuyi.Translator('en-zh').translate('Tom sings.', source='en', to='zh')"
    code = f"import sys, zhuyi; {code}; print({{'babel', 'numpy'}} & sys.modules.keys())"
    fitting, later = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert b"babel" not in fitting and later.strip() == b"set()"
