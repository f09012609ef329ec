import subprocess
import sys
from dataclasses import replace
from threading import Event

import httpx
import pytest
from libretranslatepy import LibreTranslateAPI
from support import random_model, run_main

from zhuyi import Translator
from zhuyi.engines.loading import load_model
from zhuyi.server.models import ServedModels

PAIR = {"source": "en", "target": "zh"}
TEXTS = ["I love tennis.", "", "Where is Tom?\r\n\nHe is at home. Call %s now."]


def post(url, route="translate", **options):
    return httpx.post(f"{url}/{route}", timeout=60, **options)


def test_the_libretranslate_client_works_unchanged(url):
    client = LibreTranslateAPI(url)
    assert client.translate("我喜欢网球。", "zh", "en") == Translator("zh-en").translate(
        "我喜欢网球。"
    )
    assert client.detect("Wo ist der Bahnhof?")[0]["language"] == "de"
    listed = {language["code"]: language for language in client.languages()}
    assert listed["de"] == {"code": "de", "name": "German", "targets": []}
    assert {"en", "de"} <= {*listed["zh"]["targets"]} and "zh" not in listed["zh"]["targets"]


@pytest.mark.parametrize("q", [TEXTS[2], TEXTS], ids=["one", "several"])
@pytest.mark.parametrize("way", ["json", "data", "params", "files"])
def test_every_way_to_ask_gives_what_the_translator_does(url, q, way):
    fields = PAIR | {"q": q}
    if way == "files":
        texts = [("q", text) for text in ([q] if isinstance(q, str) else q)]
        fields = [(name, (None, value)) for name, value in [*PAIR.items(), *texts]]
    assert post(url, **{way: fields}).json()["translatedText"] == Translator("en-zh").translate(q)


def test_auto_detects_each_text(url):
    q = ["我明天很忙。", "I am very busy tomorrow and on the weekend."]
    answer = post(url, json={"q": q, "source": "auto", "target": "en"}).json()
    assert answer["translatedText"] == [Translator("zh-en").translate(q[0]), q[1]]
    assert [guess["language"] for guess in answer["detectedLanguage"]] == ["zh", "en"]
    one = post(url, json={"q": "Hi.", "source": "auto", "target": "zh-Hans"}).json()
    assert one["detectedLanguage"]["language"] == "en"
    assert 0 < one["detectedLanguage"]["confidence"] <= 100


@pytest.mark.parametrize(
    ("q", "language"),
    [
        ("Je suis très fatigué aujourd'hui.", "fr"),
        ("明日は東京に行きます。", "ja"),
        ("我们明天在这里见面。", "zh"),
        ("我們明天在這裡見面。", "zh-Hant"),
        ("请运行 `kubectl get pods --all-namespaces` 命令。", "zh"),
        ("Good morning", "en"),
    ],
)
def test_detection_considers_every_language(url, q, language):
    assert post(url, "detect", json={"q": q}).json()[0]["language"] == language


def test_a_language_without_a_model_is_named_and_not_passed_off_as_english(url):
    response = post(
        url, json={"q": "Où est la gare, s'il vous plaît ?", "source": "auto", "target": "en"}
    )
    assert response.status_code == 400 and response.json()["detectedLanguage"]["language"] == "fr"


def test_answers_carry_the_warnings_and_the_confidence(url, endless):
    [found] = Translator(endless).stream(["I have 250 dollars."])
    answer = post(url, json=PAIR | {"q": ["47", "\nI have 250 dollars."], "target": "eo"}).json()
    expected = [{"code": c, "message": m, "line": 2} for c, m in found.warnings.items()]
    assert expected and answer["warnings"] == [[], expected]
    assert answer["confidence"] == [1, round(found.confidence, 3)]


def test_without_a_direct_model_it_goes_through_english(url):
    q = "我明天很忙。\n请给 %s 打电话。"
    answer = post(url, json={"q": q, "source": "zh", "target": "de"}).json()
    assert answer["translatedText"] == Translator("en-de").translate(
        Translator("zh-en").translate(q)
    )


@pytest.mark.parametrize("code", ["zh-Hant", "zh-TW", "zt"])
def test_a_chinese_model_is_offered_for_traditional_too(url, code):
    listed = {language["code"]: language for language in httpx.get(f"{url}/languages").json()}
    assert "zh-Hant" in listed["en"]["targets"] and "de" in listed["zh-Hant"]["targets"]
    assert listed["zh-Hant"]["name"] == "Chinese (Traditional)"
    english, chinese = "We speak about software.", "我們明天在這裡見面。"
    written = post(url, json={"q": english, "source": "en", "target": code}).json()
    assert written["translatedText"] == Translator("en-zh").translate(english, to=code)
    for source in code, "auto":
        read = post(url, json={"q": chinese, "source": source, "target": "en"}).json()
        assert read["translatedText"] == Translator("zh-en").translate(chinese, source=code)


def test_between_the_scripts_of_chinese_the_text_is_only_converted(url):
    q = '<p>这个<a href="/软件">软件</a> &lt; <code>软件</code></p>'
    asked = {"q": q, "source": "auto", "target": "zh-TW", "format": "html"}
    converted = '<p>這個<a href="/软件">軟體</a> &lt; <code>软件</code></p>'
    assert post(url, json=asked).json()["translatedText"] == converted
    back = post(url, json={"q": "我們見面。", "source": "zh-Hant", "target": "zh"}).json()
    assert back["translatedText"] == "我们见面。"


def test_a_model_of_many_sources_yields_to_one_made_for_the_pair(tmp_path):
    one = load_model(random_model(tmp_path))
    task = replace(one.description.task, source="mul", sources={"en": [5], "fr": [6], "de": [7]})
    many = one._replace(description=replace(one.description, task=task))
    models = ServedModels([many, one])
    [english], [french] = models.route("en", "zh"), models.route("fr-CA", "zh")
    assert english.model.description is one.description
    assert french.pipeline(Event()).description.task.prefix("zh") == [6]
    assert models.targets["de"] == ["zh", "zh-Hant"] and "mul" not in models.targets


def test_alternatives_are_the_runners_up(url):
    [found] = Translator("en-zh").stream(TEXTS[:1], n_best=3)
    best, *others = dict.fromkeys(candidate.text for candidate in found.candidates)
    answer = post(url, data=PAIR | {"q": TEXTS[0], "alternatives": "2"}).json()
    assert others and (answer["translatedText"], answer["alternatives"]) == (best, others)
    answer = post(url, json=PAIR | {"q": TEXTS[:2], "alternatives": 2}).json()
    assert answer["alternatives"] == [others, []]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"json": PAIR}, "parameter q"),
        ({"json": PAIR | {"q": [1]}}, "parameter q"),
        ({"json": PAIR | {"q": "a", "format": "pdf"}}, "parameter format"),
        ({"json": PAIR | {"q": "a", "alternatives": 11}}, "parameter alternatives"),
        ({"json": PAIR | {"q": [], "target": "fr"}}, "This server has: en to de"),
        ({"json": {"q": "a", "source": "auto", "target": "fr"}}, "No model translates into"),
        (
            {
                "json": {
                    "q": "Ich weiß nicht, wo der Bahnhof ist.",
                    "source": "auto",
                    "target": "en",
                }
            },
            "seems to be in 'de'",
        ),
        ({"files": {"q": (None, "你好".encode("gbk"))}}, "not UTF-8"),
        ({"json": PAIR | {"q": "a" * 100_001}}, "100,000 characters"),
        ({"json": PAIR | {"q": ["a"] * 1001}}, "1,000 texts"),
        ({"content": b"q=" + b"a" * 1_000_000}, "1,000,000 bytes"),
        ({"content": [b"a" * 600_000] * 2}, "1,000,000 bytes"),
        ({"content": b"q=%C4%E3%BA%C3&source=zh&target=en"}, "not UTF-8"),
        ({"content": b'{"q": "a"}'}, "Content-Type"),
        ({"content": b'{"q": "\\ud800"}', "headers": {"content-type": "application/json"}}, "JSON"),
        ({"content": b"[" * 50_000, "headers": {"content-type": "application/json"}}, "JSON"),
        ({"files": {"q": ("a.txt", b"a")}}, "files"),
        ({"data": PAIR | {"q": "a"}, "params": {"target": "de"}}, "twice"),
    ],
)
def test_bad_input_gets_400_with_the_cause(url, request_, message):
    response = post(url, **request_)
    assert response.status_code == 400 and message in response.json()["error"]


def test_other_origins_are_not_let_in_and_metrics_count(url):
    health = httpx.get(f"{url}/health", headers={"origin": "https://example.org"})
    assert health.json() == {"status": "ok"} and "access-control-allow-origin" not in health.headers
    assert httpx.get(f"{url}/secret-path").json() == {"error": "Not Found"}
    metrics = httpx.get(f"{url}/metrics").text
    assert (
        'zhuyi_requests_total{route="/health",status="200"}' in metrics and "secret" not in metrics
    )


def test_a_key_an_origin_and_nothing_logged(serving):
    with serving("en-zh", "--cors", "https://example.org", ZHUYI_API_KEY="芝麻") as server:
        asked = PAIR | {"q": "A private 🪁 matter of 47."}
        for route in "translate", "detect", "inspect":
            assert post(server.url, route, params=asked | {"api_key": "wrong"}).status_code == 403
        headers = {"origin": "https://example.org"}
        response = post(server.url, params=asked | {"api_key": "芝麻"}, headers=headers)
        assert response.status_code == 200
        assert response.headers["access-control-allow-origin"] == "https://example.org"
        server.terminate()
        assert (server.stdout.read(), server.wait()) == ("", 0)


def test_mistakes_in_starting(url, capsys):
    for arguments, message in [
        (["--port", url.rpartition(":")[2]], "Cannot listen"),
        (["en-zh", "en-zh", "--port", "0"], "Two models"),
        (["--max-queue", "0"], "max_queue must be"),
    ]:
        status, _, error = run_main(capsys, "serve", *arguments)
        assert status == 1 and message in error


def test_schemathesis_finds_no_server_error(url, tmp_path):
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    flags = f"--checks {checks} --max-examples 12 --seed 1 --phases examples,coverage,fuzzing"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
    result = subprocess.run(
        [*command, *flags.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0 and " generated" in result.stdout, result.stdout + result.stderr
