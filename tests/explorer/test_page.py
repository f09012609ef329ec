"""The page, in Chromium."""

import checkpoints
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pages import english_only, is_in_sight
from support import SOURCES, TEST_PAIRS, plain_attention, random_model

from zhuyi import Translator
from zhuyi.interop.importing import import_model

CUT_OFF = """[...document.querySelectorAll("body *")].filter((element) => {
  const isClipped = getComputedStyle(element).overflow !== "visible";
  const { scrollWidth, scrollHeight, clientWidth, clientHeight } = element;
  const overflows = scrollWidth > clientWidth || scrollHeight > clientHeight;
  return (isClipped && overflows) || element.getBoundingClientRect().right > innerWidth + 0.5;
}).slice(0, 5).map((element) => element.closest("[id]")?.id)"""


def show(page, inspection, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(inspection.html(), encoding="utf-8")
    page.goto(path.as_uri())


def equation(page):
    """Each row's numbers, by the English of its name."""
    cells = "rows => rows.map(r => [...r.cells].map(c => c.firstChild?.textContent ?? ''))"
    _, *rows = page.eval_on_selector_all("#equation tr", cells)
    return {
        name.strip(): [float(x.replace("−", "-").replace("∞", "inf")) for x in values if x]
        for name, *values in rows
    }


def chances(page):
    texts = page.locator("#target-tokens small").all_text_contents()
    plain = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
    return [float(t.replace("%", "e-2").replace("×10", "e").translate(plain)) for t in texts]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    checkpoints.t5(folder / "checkpoint")
    import_model(str(folder / "checkpoint"), folder / "t5")
    return folder / "t5"


@pytest.mark.parametrize("kind", ["trained", "imported"])
def test_its_numbers_are_the_models(page, request, tmp_path, kind):
    folder = request.getfixturevalue(kind)
    inspection = Translator(folder).inspect(
        SOURCES[0], target=SOURCES[1] * (kind != "trained") or None
    )
    weights, probabilities = plain_attention(folder, inspection)
    show(page, inspection, tmp_path)
    for view, expected in weights.items():
        page.check(f"[value={view}]")
        for layer, head in (0, 0), (len(expected) - 1, 1):
            page.select_option("#layer", index=layer)
            page.select_option("#head", index=head)
            page.select_option("#query", index=2)
            titles = page.eval_on_selector_all("#heat td", "cells => cells.map(c => c.title)")
            cells = [float(title.split()[0].replace("masked", "0")) for title in titles]
            assert_allclose(cells, expected[layer, head].ravel(), atol=1.5e-3)
            worked = equation(page)["softmax"]
            assert_allclose(worked, [*expected[layer, head, 2], 1], atol=1.5e-3)
    assert_allclose(chances(page), probabilities, atol=0.0051)
    assert page.locator("#positions canvas").count() == 2


def test_the_keyboard_changes_the_picture_in_a_narrow_window(page, translator, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    show(page, translator.inspect(SOURCES[0]), tmp_path)
    pictures = []
    for control, key in [
        ("#overview button >> nth=0", "Enter"),
        ("#layer", "ArrowDown"),
        ("#head", "ArrowDown"),
        ("#heat-frame", "ArrowDown"),
        ("[value=cross]", "ArrowLeft"),
        ("[value=decoder]", "ArrowLeft"),
    ]:
        page.press(control, key)
        pictures.append(page.locator("#heat").screenshot())
        assert page.is_visible("#scale .masked") == page.is_checked("[value=decoder]")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert len(set(pictures)) == len(pictures)
    assert page.requests == [page.url]


def test_markup_in_the_sentence_stays_text(page, translator, tmp_path):
    text = "</script><img src=x> <!-- /*data*/ /*script*/"
    show(page, translator.inspect(text, target="</script><b>好"), tmp_path)
    assert (page.text_content("#source"), page.text_content("#translation")) == (
        text,
        "</script><b>好",
    )
    assert page.locator("img, h1 b").count() == 0 and page.requests == [page.url]


def test_a_long_sentences_chosen_cell_and_labels_stay_in_sight(sized_page, translator, tmp_path):
    page, (sources, targets) = sized_page, zip(*TEST_PAIRS[:7], strict=True)
    seen = translator.inspect(" ".join(sources), target="".join(targets))
    assert min(seen.cross.weights.shape[2:]) > 60
    show(page, seen, tmp_path)
    page.locator("#heat-frame").evaluate("frame => frame.scrollIntoView({ block: 'end' })")
    page.focus("#heat-frame")
    for key in ["ArrowDown"] * 45 + ["End", "ArrowLeft"]:
        page.keyboard.press(key)
    for part in "td.chosen", "tr.chosen th", "th.chosen":
        assert is_in_sight(page, f"#heat {part}"), part
    layer, head = (int(page.input_value(control)) for control in ("#layer", "#head"))
    weight = seen.cross.weights[layer, head, 45, -2]
    assert float(page.inner_text("#cell").split()[-1]) == pytest.approx(weight, abs=1.5e-3)
    assert is_in_sight(page, "#cell") and is_in_sight(page, "#scale .ramp")

    page.locator("#equation-frame").scroll_into_view_if_needed()
    for key in "ArrowLeft", "Home", "End":
        page.press("#equation-frame", key)
        for part in "td.chosen", "th", ".sum":
            assert is_in_sight(page, f"#equation tr:last-child {part}"), (key, part)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_each_group_is_one_tab_stop(sized_page, translator, tmp_path):
    page, stops = sized_page, []
    show(page, translator.inspect(SOURCES[0]), tmp_path)
    for _ in range(8):
        page.keyboard.press("Tab")
        stops.append(page.evaluate("document.activeElement.closest('[id]').id"))
    groups = "target-tokens views layer head query heat-frame overview equation-frame"
    assert stops == groups.split()
    page.press("#target-tokens [tabindex='0']", "ArrowRight")
    assert page.input_value("#query") == "1"


def test_after_back_the_controls_name_the_picture(sized_page, translator, tmp_path):
    page = sized_page
    show(page, translator.inspect(SOURCES[0]), tmp_path)
    page.check("[value=decoder]")
    page.select_option("#head", index=(int(page.input_value("#head")) + 1) % 2)
    page.goto("data:text/html,elsewhere")
    page.go_back()
    assert page.is_checked("[value=decoder]") == (page.locator("[title^=masked]").count() > 0)
    assert f"head {int(page.input_value('#head')) + 1}" in page.inner_text("#worked")


def test_unlikely_tokens_and_bytes_are_readable_and_explained(sized_page, translator, tmp_path):
    page, seen = sized_page, translator.inspect(SOURCES[0], target=TEST_PAIRS[1][1] + "饺")
    assert seen.probabilities.min() < 1e-4
    show(page, seen, tmp_path)
    assert_allclose(chances(page), seen.probabilities, rtol=0.5)
    tokens = page.locator("#target-tokens button")
    marked = tokens.evaluate_all("all => all.map(button => button.matches('.unsure'))")
    assert {*np.flatnonzero(marked)} == {*seen.probabilities.argsort()[:3]}
    names = tokens.evaluate_all("all => all.map(button => button.firstChild.textContent)")
    assert names[-4:] == ["饺 1/3", "饺 2/3", "饺 3/3", "</s>"] and "饺 2/3" in seen.svg()
    legend = page.inner_text("#legend")
    assert all(words in legend for words in ("least sure", "UTF-8 bytes", "</s>"))
    assert "prefix" not in legend and "length cap" not in legend


def test_in_the_decoder_a_word_is_worked_out_from_the_one_before(sized_page, translator, tmp_path):
    page, seen = sized_page, translator.inspect(SOURCES[0])
    before, word = (token.removeprefix("▁") for token in seen.target_tokens[1:3])
    show(page, seen, tmp_path)
    page.check("[value=decoder]")
    page.click("#target-tokens button >> nth=2")
    assert page.inner_text("#heat tr.chosen th") == f"{before} → {word}"
    assert page.locator("#worked b").all_inner_texts() == [before, word]
    assert page.is_visible("text=one token behind")


def test_a_translation_that_was_cut_off_says_so(sized_page, tmp_path):
    endless = Translator(random_model(tmp_path / "model", favour={"▁the": 50}))
    show(sized_page, endless.inspect("the"), tmp_path)
    assert "length cap" in sized_page.inner_text("#legend")


def test_t5_is_shown_with_its_prefix_and_its_own_arithmetic(sized_page, imported, tmp_path):
    page, seen = sized_page, Translator(imported).inspect(SOURCES[0], target=SOURCES[1])
    show(page, seen, tmp_path)
    prefix = "".join(page.locator("#source-tokens .prefix").all_inner_texts())
    assert prefix == "▁translate▁English▁to▁German:" and page.is_visible("#about-prefix")
    page.check("[value=encoder]")
    rows = equation(page)
    assert "√" not in page.inner_text("main") and rows["mask: none"] == rows["score + B"]
    assert_allclose(np.add(rows["q · k"], rows["bias B"]), rows["score + B"], atol=0.016)
    powers = np.exp(rows["score + B"])
    assert_allclose(powers / powers.sum(), rows["softmax"][:-1], atol=0.005)
    own = "h1, #rewritten [dir], .tokens, #heat, #lines, #query, #candidates tr"
    assert not english_only(page, users_own=own)


@pytest.mark.parametrize(("view", "paper"), [("cross", (718, 1047)), ("decoder", (980, 740))])
def test_nothing_is_cut_off_in_print(page, translator, tmp_path, view, paper):
    sources, targets = zip(*TEST_PAIRS[:7], strict=True)
    seen = translator.inspect(" ".join(sources), target="".join(targets))
    show(page, seen, tmp_path)
    page.check(f"[value={view}]")
    page.set_viewport_size({"width": paper[0], "height": paper[1]})  # A4, and Letter on its side
    assert page.evaluate(CUT_OFF)
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []
    for picture in "#heat", "#lines", "#overview":
        assert 50 < page.locator(picture).bounding_box()["height"] < paper[1]
    last = [cell.bounding_box() for cell in page.locator("#equation tr > :last-child").all()]
    assert len({box["y"] for box in last}) == 1  # the sums are in one row, under their columns
