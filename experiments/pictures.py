"""The pictures in the README and docs/how-it-works.md, from the starter models. Needs Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from zhuyi import Translator

PICTURES = Path(__file__).parents[1] / "docs/pictures"
GERMAN = "en-de", "I think that my father bought a new car."
CHINESE = "zh-en", "我父亲昨天买了一辆新车。"


def main() -> None:
    german, chinese = (Translator(name).inspect(text) for name, text in (GERMAN, CHINESE))
    for name, picture in {
        "encoder": german.svg("encoder", layer=1),
        "decoder": german.svg("decoder", layer=1),
        "cross": german.svg("cross"),
    }.items():
        (PICTURES / f"{name}.svg").write_text(picture, encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1060, "height": 900})
        page.set_content(chinese.html())
        attention = page.locator("#attention").bounding_box()
        top = {"x": 0, "y": 0, "width": 1060, "height": attention["y"] + attention["height"] + 12}
        page.screenshot(path=PICTURES / "explorer.png", full_page=True, clip=top)
        page = browser.new_page(viewport={"width": 1060, "height": 900})
        page.set_content(german.html())
        query, key = german.target_tokens.index("▁gekauft"), german.source_tokens.index("▁bought")
        finding = german.cross.weights[:, :, query, key]
        layer, head = divmod(int(finding.argmax()), finding.shape[1])
        for control, index in ("#layer", layer), ("#head", head), ("#query", query):
            page.select_option(control, index=index)
        for name, part in {
            "tokens": ".pair",
            "equation": "#equation",
            "heads": "#overview",
            "positions": "#positions",
        }.items():
            page.locator(part).screenshot(path=PICTURES / f"{name}.png")


if __name__ == "__main__":
    main()
