import subprocess
import sys

import httpx
import pytest
from libretranslatepy import LibreTranslateAPI
from support import run_main

from zhuyi import Translator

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
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["de", "zh"]},
        {"code": "zh", "name": "Chinese", "targets": ["en"]},
        {"code": "de", "name": "German", "targets": []},
    ]


@pytest.mark.parametrize("q", [TEXTS[2], TEXTS], ids=["one", "several"])
@pytest.mark.parametrize("way", ["json", "data", "params", "files"])
def test_every_way_to_ask_gives_what_the_translator_does(url, q, way):
    fields = PAIR | {"q": q}
    if way == "files":
        texts = [("q", text) for text in ([q] if isinstance(q, str) else q)]
        fields = [(name, (None, value)) for name, value in [*PAIR.items(), *texts]]
    assert post(url, **{way: fields}).json() == {"translatedText": Translator("en-zh").translate(q)}


def test_auto_detects_each_text(url):
    q = ["我明天很忙。", "I am very busy tomorrow and on the weekend."]
    answer = post(url, json={"q": q, "source": "auto", "target": "en"}).json()
    assert answer["translatedText"] == [Translator("zh-en").translate(q[0]), q[1]]
    assert [guess["language"] for guess in answer["detectedLanguage"]] == ["zh", "en"]
    one = post(url, json={"q": "Hi.", "source": "auto", "target": "zh-Hans"}).json()
    assert one["detectedLanguage"]["language"] == "en"
    assert 0 < one["detectedLanguage"]["confidence"] <= 100


def test_alternatives_are_the_runners_up(url):
    [found] = Translator("en-zh").stream(TEXTS[:1], n_best=3)
    best, *others = dict.fromkeys(candidate.text for candidate in found.candidates)
    answer = post(url, data=PAIR | {"q": TEXTS[0], "alternatives": "2"}).json()
    assert others and answer == {"translatedText": best, "alternatives": others}
    answer = post(url, json=PAIR | {"q": TEXTS[:2], "alternatives": 2}).json()
    assert answer["alternatives"] == [others, []]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"json": PAIR}, "parameter q"),
        ({"json": PAIR | {"q": [1]}}, "parameter q"),
        ({"json": PAIR | {"q": "a", "format": "html"}}, "not supported"),
        ({"json": PAIR | {"q": "a", "alternatives": 11}}, "parameter alternatives"),
        ({"json": PAIR | {"q": [], "target": "fr"}}, "This server has: en to de"),
        ({"json": {"q": "a", "source": "auto", "target": "zh-TW"}}, "No model translates into"),
        (
            {
                "json": {
                    "q": "Ich weiß nicht, wo der Bahnhof ist.",
                    "source": "auto",
                    "target": "en",
                }
            },
            "'de' to 'en'",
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
    flags = f"--checks {checks} --max-examples 25 --seed 1 --phases examples,coverage,fuzzing"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
    result = subprocess.run(
        [*command, *flags.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0 and " generated" in result.stdout, result.stdout + result.stderr


def test_the_page_translates_and_opens_the_explorer(url, page):
    page.goto(url)
    page.select_option("#pair", "en zh")
    page.fill("#text", TEXTS[0])
    page.wait_for_selector("#alternatives li")
    [found] = Translator("en-zh").stream(TEXTS[:1], n_best=4)
    assert page.text_content("#translation") == found.text
    page.click("#inspect")
    explorer = page.frame_locator("#explorer")
    explorer.locator("#heat td").first.wait_for(timeout=60_000)
    assert explorer.locator("#source").text_content() == TEXTS[0]
    page.fill("#text", "<img src=x>")
    page.wait_for_selector("#translation:has-text('<img src=x>')")
    assert page.locator("img").count() == 0 and all(r.startswith(url) for r in page.requests)
