"""Traditional Chinese, as real clients send it under their defaults."""

import deepl
import pytest
from libretranslatepy import LibreTranslateAPI

from zhuyi import Translator


def by_every_client(url, texts):
    theirs, libre = deepl.Translator("any", server_url=url), LibreTranslateAPI(url)
    found = {}
    for source in "zh", None:
        results = theirs.translate_text(texts, source_lang=source, target_lang="EN-US")
        found["DeepL", source] = [result.text for result in results]
        found["LibreTranslate", source] = [
            libre.translate(t, source or "auto", "en") for t in texts
        ]
    return found


def test_taiwans_own_words_are_understood(url):
    expected = Translator("zh-en").translate(["请打开服务器上的文件夹。", "服务器已停止。"])
    found = by_every_client(url, ["請開啟伺服器上的資料夾。", "伺服器已停止。"])
    assert found == dict.fromkeys(found, expected)


@pytest.mark.parametrize(("target", "expected"), [("ZH-HANS", "我们"), ("ZH-HANT", "我們")])
def test_deepls_zh_goes_into_either_script_from_either(url, target, expected):
    client = deepl.Translator("any", server_url=url)
    results = client.translate_text(["我們", "我们"], source_lang="ZH", target_lang=target)
    assert [result.text for result in results] == [expected, expected]


def test_a_simplified_glossary_and_memory_serve_traditional_text(team):
    client, texts = deepl.Translator("sesame", server_url=team), ["我喜歡牆球。", "小心站臺空隙。"]
    term, remembered = client.translate_text(texts, source_lang="ZH", target_lang="EN-US")
    assert "tennis" in term.text and remembered.text == "Mind the gap."
