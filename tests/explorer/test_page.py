"""The page, in Chromium."""

import checkpoints
import pytest
from numpy.testing import assert_allclose
from support import SOURCES, plain_attention

from zhuyi import Translator
from zhuyi.interop.importing import import_model


def show(page, inspection, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(inspection.html(), encoding="utf-8")
    page.goto(path.as_uri())


@pytest.mark.parametrize("kind", ["trained", "imported"])
def test_its_numbers_are_the_models(page, trained, tmp_path, kind):
    folder = trained
    if kind == "imported":
        checkpoints.t5(tmp_path / "checkpoint")
        import_model(str(tmp_path / "checkpoint"), folder := tmp_path / "t5")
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
            titles = page.locator("#heat title").all_text_contents()
            cells = [float(title.split()[-1].replace("masked", "0")) for title in titles]
            assert_allclose(cells, expected[layer, head].ravel(), atol=1.5e-3)
            worked = page.locator("#equation tr:last-child td").all_text_contents()
            assert_allclose([*map(float, worked)], expected[layer, head, 2], atol=1.5e-3)
    shown = [float(text[:-1]) for text in page.locator("#target-tokens small").all_text_contents()]
    assert_allclose(shown, 100 * probabilities, atol=0.51)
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
        assert ("masked" in page.text_content("#heat")) == page.is_checked("[value=decoder]")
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
