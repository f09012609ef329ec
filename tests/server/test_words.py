"""The page's words. These tests need no browser."""

import re
from importlib.resources import files

from zhuyi.languages import HAN
from zhuyi.translation.results import WARNINGS


def test_every_warning_has_its_chinese_on_the_page():
    script = (files("zhuyi.server.routes.page") / "words.js").read_text("utf-8")
    table = script.partition("const WARNINGS = {")[2].partition("};")[0]
    chinese = dict(re.findall(r'(\w+): "(.*)",', table))
    assert sorted(chinese) == sorted(WARNINGS)
    assert all(map(HAN.search, chinese.values()))
