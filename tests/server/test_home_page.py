"""The page at /, in Chromium, at the sizes of a desktop and a phone."""

import re
from pathlib import Path

import httpx
from pages import english_only, is_in_sight
from playwright.sync_api import expect

from zhuyi import Translator
from zhuyi.documents.formats import FORMATS
from zhuyi.translation.results import warning

ENGLISH, CHINESE = "I love tennis very much.", "我明天很忙。"
USERS_OWN = "#alternatives, #sentence, #sentence-translation"
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
WARNINGS = [
    ("numbers", "250, 3.5", "被改动：250, 3.5"),
    ("repeats", "", "有重复"),
    ("untranslated", "its translation has over 255 characters", "：译文超过了 255 个字符"),
]
BAD_FILES = [
    ("a.txt", "Hello\n你好".encode("gbk"), "第 2 行：文字编码不对"),
    ("a.txt", "我们明天在这里见面。".encode(), "已经是中文"),
    ("a.txt", (b"a" * 999 + b"\n") * 1002, "超过了 1,000,000 个字符"),
    ("a.docx", b"Hello", "不是完整的 Word 文件"),
    ("a.json", b'{\n\n"a": }', "第 3 行：JSON 语法有误"),
    ("a.xlf", b"<xliff>", "XML 语法有误"),
    ("a.xlf", b"<a/>", "不是 XLIFF"),
    ("a.srt", b"1\nHello\n", "缺少时间行"),
    ("a.vtt", b"Hello", "应以 WEBVTT 开头"),
    ("a.po", b'msgid "Hello', "第 1 行：内容不符合"),
    ("a.po", b'msgid ""\nmsgstr "Language: de\\n"\n', "要译成的是 de"),
]


expect.set_options(timeout=30_000)


def translated(page, text=None):
    if text is not None:
        page.fill("#text", text)
    page.wait_for_selector("body:not(.stale) #copy:enabled")
    return page.input_value("#translation")


def opened(page, url, target="zh"):
    page.goto(url)
    page.select_option("#target", target)


def test_it_detects_turns_around_swaps_and_remembers(sized_page, url):
    page = sized_page
    page.goto(url)
    english = translated(page, CHINESE)
    assert english == Translator("zh-en").translate(CHINESE)
    assert "中文" in page.inner_text("#source option:checked") and is_in_sight(page, "#translation")
    page.click("#swap")
    assert translated(page) == Translator("en-zh").translate(english)

    page.goto("data:text/html,elsewhere")
    page.go_back()
    translated(page)
    assert [page.input_value(f"#{id}") for id in ("source", "target", "text")] == [
        "en",
        "zh",
        english,
    ]

    page.fill("#text", CHINESE)
    page.click("#suggestion")
    assert translated(page) == english and page.input_value("#source") == "zh"
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_an_old_translation_is_dimmed_and_a_new_one_copied_by_keyboard(sized_page, url):
    page = sized_page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    opened(page, url)
    translation = translated(page, "<img src=x> " + ENGLISH)
    page.focus("#clear")
    page.keyboard.press("Tab")
    page.keyboard.press("Control+a")
    page.keyboard.press("Control+c")
    assert page.evaluate("navigator.clipboard.readText()") == translation
    page.evaluate("navigator.clipboard.writeText('')")
    page.press("#copy", "Enter")
    expect(page.locator("#status")).to_contain_text("已复制")
    assert page.evaluate("navigator.clipboard.readText()") == translation
    assert "<img src=x>" in translation and page.locator("img").count() == 0

    held = []
    page.route("**/translate", lambda route: held.append(route))
    with page.expect_request("**/translate"):
        page.fill("#text", "Good night.")
    expect(page.locator("#translation")).to_have_css("opacity", "0.35")
    assert "翻译中" in page.inner_text("#status") and is_in_sight(page, "#status")
    assert page.is_disabled("#copy") and all(request.startswith(url) for request in page.requests)
    held[0].continue_()
    assert translated(page) != translation


def test_the_explorer_shows_the_chosen_sentence_each_time(sized_page, url):
    page = sized_page
    opened(page, url)
    for text, sentence in (
        (f"Good night. Ask <b>Tom</b> about %s now.\n{ENGLISH}", "Ask <b>Tom</b> about %s now."),
        (f"Thank you. {ENGLISH}", ENGLISH),
    ):
        whole = translated(page, text)
        with page.expect_response(lambda r: '"sentence":2' in (r.request.post_data or "")):
            page.select_option("#sentence", "2")
        page.click("#inspect")
        explorer = page.frame_locator("#explorer iframe")
        expect(explorer.locator("#source")).to_have_text(sentence)
        expect(explorer.locator("#source")).to_be_in_viewport()
        assert explorer.locator("#heat").bounding_box()["height"] > 50
        own = explorer.locator("#translation").inner_text()
        assert own == page.inner_text("#sentence-translation") and own in whole and own != whole
        assert explorer.locator("#rewritten").is_visible() or sentence == ENGLISH
    [found] = Translator("en-zh").stream([ENGLISH], n_best=4)
    others = [text for text in dict.fromkeys(c.text for c in found.candidates) if text != own]
    assert others and page.locator("#alternatives li").all_inner_texts() == others[:3]


def test_warnings_stand_beside_the_text_and_all_is_in_both_languages(sized_page, url):
    page = sized_page
    opened(page, url, "eo")
    translated(page, "I have 250 dollars.")
    warnings = page.locator("#warnings li").all_inner_texts()
    assert warnings and all(re.search("[a-z].*[一-鿿]", text, re.DOTALL) for text in warnings)
    assert not english_only(page, USERS_OWN)
    for code, detail, ending in WARNINGS:
        _, chinese = page.evaluate("a => warningInBoth(...a)", [code, warning(code, detail)[code]])
        assert chinese.endswith(ending)


def test_the_page_lists_every_format_and_says_in_chinese_why_a_file_fails(page, url):
    page.expected_errors.append("Failed to load resource")
    opened(page, url)
    listed = page.inner_text("#formats").split()
    assert {f".{end}" for kind in FORMATS.values() for end in kind.extensions} < set(listed)
    for name, content, chinese in BAD_FILES:
        page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": content})
        expect(page.locator("#error [lang=zh]")).to_contain_text(chinese)
    page.fill("#text", "one more stone and " * 40)
    page.click("#inspect")
    expect(page.locator("#error [lang=zh]")).to_contain_text("句子太长")


def test_a_dropped_file_is_translated_for_download(sized_page, url):
    page = sized_page
    opened(page, url)
    page.evaluate(DROP, ["notes.txt", ENGLISH])
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "notes.zh.txt"
    assert Path(download.value.path()).read_text("utf-8") == Translator("en-zh").translate(ENGLISH)
    page.set_input_files("#file", {"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%"})
    expect(page.locator("#error")).to_contain_text("不支持这种文件")
    assert page.is_hidden("#download")


def test_trouble_is_told_in_plain_words_in_sight_and_can_be_retried(sized_page, team):
    page = sized_page

    def told(words):
        expect(page.locator("#error")).to_contain_text(words)
        assert is_in_sight(page, "#trouble") and not english_only(page, USERS_OWN)
        assert not re.search(r"\bq\b|api_key|fetch|JSON", page.inner_text("#error"))

    page.expected_errors.append("Failed to load resource")
    page.route("**/languages", lambda route: route.abort(), times=1)
    page.goto(team)
    told("cannot be reached")
    page.click("#retry")
    page.fill("#text", ENGLISH)
    told("needs an access key")
    page.fill("#key", "sesame")
    page.route(
        "**/translate", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"), times=1
    )
    page.press("#key", "Enter")
    told("not working just now")
    page.click("#retry")
    assert translated(page) and page.is_hidden("#trouble")
    page.fill("#text", "a\n" * 101)
    told("At most 200")
    page.fill("#text", "Où est la gare, s'il vous plaît ?")
    told("seems to be French")
    assert page.input_value("#translation") == ""


def test_through_english_the_second_step_is_followed(url):
    asked = {"q": CHINESE + "谢谢你。", "source": "zh", "target": "de"}
    whole = httpx.post(f"{url}/translate", json=asked).json()["translatedText"]
    answer = httpx.post(f"{url}/frontend/sentences", json=asked).json()
    assert answer["through"] == {"source": "en", "q": Translator("zh-en").translate(asked["q"])}
    assert (
        whole.startswith(answer["translation"]) and answer["sentences"][0] in answer["through"]["q"]
    )
    refused = httpx.post(f"{url}/inspect", json=asked | {"sentence": 9})
    assert refused.status_code == 400 and "no sentence 9" in refused.json()["error"]
