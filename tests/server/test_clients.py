"""Requests as other programs send them, by their source, and what each reads of the answer."""

import re

import deepl
import httpx
import pytest
from lxml import etree, html

from zhuyi import Translator

HAN = re.compile("[一-鿿]")
POST = (
    '<p>I love <span translate="no">:blobcat:</span> and tennis &amp; music, '
    '<a href="https://example.org/?a=1&amp;b=2" class="mention">my friend</a>.</p><p>Thank you.</p>'
)


def elements(markup):
    return sorted(
        (e.tag, sorted(e.items())) for e in html.fragment_fromstring(markup, "div").iter()
    )


def test_mastodon(url):
    headers = {"Content-Type": "application/json"}
    languages = httpx.get(f"{url}/languages", headers=headers).json()
    assert "zh" in {each["code"]: each["targets"] for each in languages}["en"]
    asked = {"q": [POST, "My cat is sleeping."], "source": "auto", "target": "zh", "format": "html"}
    answer = httpx.post(f"{url}/translate", json=asked | {"api_key": None}).json()
    post, description = answer["translatedText"]
    assert elements(post) == elements(POST) and ">:blobcat:<" in post and "Thank" not in post
    assert description == Translator("en-zh").translate("My cat is sleeping.")
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en", "en"]


@pytest.mark.parametrize("target", ["en", "de"], ids=["direct", "through English"])
def test_discourse(url, target):
    cooked = '<p>我喜欢<a href="/t/1">网球</a>和<b>音乐</b>。</p>\n<pre><code>打印(1)</code></pre>'
    stripped = html.fromstring(cooked).text_content()
    [best, *_] = httpx.post(f"{url}/detect", data={"q": stripped, "api_key": ""}).json()
    assert best["language"] in [each["code"] for each in httpx.get(f"{url}/languages").json()]
    asked = {"q": cooked, "source": best["language"], "target": target, "format": "html"}
    text = httpx.post(f"{url}/translate", data=asked | {"api_key": ""}).json()["translatedText"]
    prose, code = text.split("\n")
    assert elements(text) == elements(cooked) and code == cooked.split("\n")[1]
    assert not HAN.search(prose)


def test_weblate(url):
    asked = {
        "api_key": "",
        "q": ["Open the [X9X] file.", "Good night."],
        "source": "en",
        "target": "zh",
    }
    first, second = httpx.post(f"{url}/translate", json=asked).json()["translatedText"]
    assert first.count("[X9X]") == 1 and HAN.search(first) and HAN.search(second)

    languages = httpx.get(f"{url}/v3/languages?resource=translate_text").json()
    assert {each["lang"].upper() for each in languages if each["usable_as_source"]} == {"EN", "ZH"}
    assert "ZH-HANS" in {each["lang"].upper() for each in languages if each["usable_as_target"]}
    assert httpx.get(f"{url}/v3/languages?resource=glossary").json() == []
    assert httpx.get(f"{url}/v2/glossary-language-pairs").json() == {"supported_languages": []}
    asked = {
        "text": ['Tom &amp; <x id="6"></x> like music.'],
        "source_lang": "EN",
        "target_lang": "ZH-HANS",
    }
    asked |= {"formality": "default", "tag_handling": "xml", "ignore_tags": ["x"]}
    [answer] = httpx.post(f"{url}/v2/translate", json=asked).json()["translations"]
    assert answer["text"].count('<x id="6"></x>') == 1 and HAN.search(answer["text"])


def test_subtitle_edit(url):
    body = '{"q": "Good morning.<br />Thank you.", "source": "en", "target": "zh"}'
    headers = {"Content-Type": "application/json"}
    text = httpx.post(f"{url}/translate", content=body, headers=headers).json()["translatedText"]
    assert [bool(HAN.search(line)) for line in text.split("<br />")] == [True, True]


def test_empty_parameters_of_a_form_count_as_absent(url):
    asked = {"q": "Hello.", "source": "en", "target": "zh", "format": "", "alternatives": ""}
    answer = httpx.post(f"{url}/translate", data=asked).json()
    assert answer["translatedText"] == Translator("en-zh").translate("Hello.")


def test_the_deepl_package_translates_lists_and_counts(team):
    client, texts = deepl.Translator("sesame", server_url=team), ["我明天很忙。", "谢谢你。"]
    before = client.get_usage()
    results = client.translate_text(texts, target_lang="EN-US")
    assert [result.text for result in results] == Translator("zh-en").translate(texts)
    assert [result.detected_source_lang for result in results] == ["ZH", "ZH"]
    assert client.get_usage().character.count == before.character.count + len("".join(texts))
    assert not before.any_limit_reached
    assert [language.code for language in client.get_source_languages()] == ["EN", "ZH"]
    assert {"DE", "EN-US", "ZH-HANS", "ZH-HANT"} <= {
        language.code for language in client.get_target_languages()
    }


def test_the_deepl_package_has_its_tags_handled(team):
    client, pair = (
        deepl.Translator("sesame", server_url=team),
        {"source_lang": "EN", "target_lang": "ZH"},
    )
    page = client.translate_text(POST, tag_handling="html", **pair).text
    assert elements(page) == elements(POST) and HAN.search(page)
    xml = "<doc><title>Good night.</title><par>I like <keep>red wine</keep> very much.</par></doc>"
    result = client.translate_text(xml, tag_handling="xml", ignore_tags="keep,other", **pair)
    tree = etree.fromstring(result.text)
    assert tree.findtext("title") == Translator("en-zh").translate("Good night.")
    assert tree.findtext("par/keep") == "red wine" and HAN.search("".join(tree[1].itertext()))


def test_the_deepl_package_is_told_what_is_wrong(team):
    with pytest.raises(deepl.AuthorizationException, match="DeepL-Auth-Key"):
        deepl.Translator("wrong", server_url=team).get_usage()
    client = deepl.Translator("sesame", server_url=team)
    for options, message in [
        ({"target_lang": "FR"}, "No model translates"),
        ({"formality": "more"}, "Formality"),
        ({"glossary": "1234"}, "no such glossary"),
        ({"tag_handling": "xml"}, "line 1"),
    ]:
        with pytest.raises(deepl.DeepLException, match=message):
            client.translate_text("a <b> c", **{"source_lang": "EN", "target_lang": "ZH"} | options)


def test_older_deepl_clients_send_a_form_with_the_key_in_it(team):
    asked = {
        "auth_key": "sesame",
        "text": ["Hello.", "Thank you."],
        "target_lang": "de",
        "source_lang": "en",
    }
    translations = httpx.post(f"{team}/v2/translate", data=asked).json()["translations"]
    assert [each["text"] for each in translations] == Translator("en-de").translate(asked["text"])


def test_a_glossary_and_a_memory_reach_every_route_of_their_directions(team):
    def ask(route, q=None, source="en", target="zh", **more):
        fields = {"q": q, "text": q, "api_key": "sesame", "auth_key": "sesame", "sentence": 1}
        fields |= {"source": source, "target": target, "source_lang": source, "target_lang": target}
        return httpx.post(f"{team}/{route}", data=fields | more.pop("data", {}), timeout=60, **more)

    text = "I love tennis. Mind the gap."
    link = ask("translate_file", files={"file": ("a.txt", text)}).json()["translatedFileUrl"]
    for translation in (
        ask("translate", text).json()["translatedText"],
        ask("translate", f"<p>{text}</p>", data={"format": "html"}).json()["translatedText"],
        ask("v2/translate", text).json()["translations"][0]["text"],
        httpx.get(link).text,
    ):
        assert "墙球" in translation and "小心站台空隙。" in translation
    assert "墙球" in ask("frontend/sentences", text).json()["translation"]
    assert "墙球".encode("unicode_escape") in ask("inspect", text).content
    assert (
        ask("translate", "小心站台空隙。", "zh", "en").json()["translatedText"] == "Mind the gap."
    )
    # The file that names no language is for the first direction, also as a second leg.
    assert "Wandball" in ask("translate", "我喜欢墙球。", "zh", "de").json()["translatedText"]
    # A Simplified file serves Traditional too, converted as the region's other text is.
    for target, term in ("zh-TW", "應用軟體"), ("zh-Hant", "應用軟件"):
        answer = ask("translate", "Open the app. Mind the gap.", target=target).json()
        assert term in answer["translatedText"] and "小心站臺空隙。" in answer["translatedText"]
