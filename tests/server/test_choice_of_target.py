"""The page chooses a target, in Chromium and in Firefox. All is done by keyboard."""

import shutil
from contextlib import ExitStack, closing

import firefox
import pytest

from zhuyi import Translator

TEXTS = {
    "en": "Where is the station, please?",
    "zh": "我明天很忙。",
    "de": "Ich möchte ein Glas Wasser.",
    "zh-Hant": "請開啟這個資料夾。",
}
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 553}
ANDROID = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 Chrome/120.0 Mobile Safari/537.36"


@pytest.fixture(scope="module")
def site(serving):
    with serving("--threads", 1) as server:  # the starters, as a new user has them
        yield server.url


@pytest.fixture(scope="module", params=["Chromium", "Firefox"])
def new_tab(request, tmp_path_factory):
    if request.param == "Chromium":
        browser = request.getfixturevalue("browser")
        yield lambda locale, viewport: browser.new_page(locale=locale, viewport=viewport)
    elif program := shutil.which("firefox-esr") or shutil.which("firefox"):
        with firefox.launched(program, tmp_path_factory.mktemp("firefox")) as send:
            yield lambda locale, viewport: firefox.Tab(send, locale, viewport)
    else:
        pytest.skip("needs Firefox on the PATH")


@pytest.fixture
def visit(new_tab, site):
    with ExitStack() as tabs:

        def opened(locale, viewport=DESKTOP):
            tab = tabs.enter_context(closing(new_tab(locale, viewport)))
            tab.goto(site)
            tab.wait_for_selector("#formats span")
            assert tab.evaluate("navigator.language") == locale
            return tab

        yield opened


def value(tab, name):
    return tab.evaluate(f"document.getElementById('{name}').value")


def target_for(tab, text=None):
    if text:
        tab.fill("#text", text)
    tab.wait_for_selector("body:not(.stale) #copy:enabled")
    return value(tab, "target")


@pytest.mark.parametrize(
    ("locale", "steps"),
    [
        ("zh-CN", "zh>en en>zh de>zh zh>de"),
        ("en-US", "zh>en en>zh de>en en>de"),
        ("de-DE", "de>en en>de zh>de de>zh"),
        ("zh-TW", "zh-Hant>en en>zh-Hant zh>en"),
        ("fr-FR", "zh>en de>en"),  # which no model writes
    ],
)
def test_text_goes_to_the_readers_language_or_else_the_last_other_or_english(visit, locale, steps):
    tab = visit(locale, PHONE if locale == "zh-CN" else DESKTOP)
    for source, target in (step.split(">") for step in steps.split()):
        assert (source, target_for(tab, TEXTS[source])) == (source, target)
        if (source, target) == ("zh", "en"):
            assert value(tab, "translation") == Translator("zh-en").translate(TEXTS["zh"])


def test_a_choice_by_hand_stays_and_the_page_only_offers_another(visit, site):
    tab = visit("zh-CN")
    assert target_for(tab, TEXTS["zh"]) == "en"
    tab.press("#target", "ArrowDown")
    assert target_for(tab) == "zh"
    assert [target_for(tab, TEXTS[code]) for code in ("en", "zh")] == ["zh", "zh"]
    tab.goto(site)
    assert (target_for(tab), value(tab, "translation")) == ("zh", TEXTS["zh"])
    tab.press("#suggestion", "Enter")
    assert target_for(tab) == "en" and value(tab, "translation") != TEXTS["zh"]


def test_the_first_words_of_a_text_do_not_count_as_a_language_used(visit):
    tab = visit("zh-CN")
    assert target_for(tab, "Ich möchte") == "zh"
    tab.type("#text", " 是什么意思？请你告诉我，这句话应该怎么用。")
    assert target_for(tab) == "en"


def test_a_word_that_is_still_being_composed_waits_except_on_android(browser, site):
    for agent, asks in (None, False), (ANDROID, True):
        with closing(browser.new_page(locale="zh-CN", user_agent=agent, has_touch=True)) as page:
            page.goto(site)
            page.wait_for_selector("#formats span")
            page.tap("#text")
            asked, keyboard = [], page.context.new_cdp_session(page)
            page.on("request", lambda request, asked=asked: asked.append(request))
            word = {"text": "Hello", "selectionStart": 5, "selectionEnd": 5}
            keyboard.send("Input.imeSetComposition", word)
            target_for(page) if asks else page.wait_for_timeout(500)
            assert bool(asked) == asks
            keyboard.send("Input.insertText", {"text": TEXTS["zh"]})
            assert target_for(page) == "en"
