from pathlib import Path

import pytest

from zhuyi.jobs import kinds

MESSAGES, PROSE = '{"menu": {"open": "Open a file", "save": "Save"}}', "Read this first.\n"
RESOURCES = '<resources><string name="a">{}</string></resources>'


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("en.json", '{"ok": "ok", "count": 1}', None),
        ("locales/en-US/settings.json", '{"ok": "ok"}', None),
        ("_locales/en/messages.json", MESSAGES, None),
        ("lib/app_en.arb", '{"@@locale": "en", "a": "Tea", "@a": {"x": 1}}', None),
        ("i18n/menu.json", MESSAGES, None),
        ("en/_meta.json", MESSAGES, None),
        ("locales/zh-CN.json", MESSAGES, kinds.OTHER_LANGUAGE),
        ("l10n/app_de.arb", MESSAGES, kinds.OTHER_LANGUAGE),
        ("messages_de.json", MESSAGES, kinds.OTHER_LANGUAGE),
        ("data/menu.json", MESSAGES, kinds.SETTINGS),
        ("i18n/package.json", MESSAGES, kinds.SETTINGS),
        ("i18n/languages.json", '["en", "de"]', kinds.SETTINGS),
        ("en/_category_.json", '{"label": "Guide", "position": 2}', kinds.SETTINGS),
        ("package-lock.json", "{}", kinds.SETTINGS),
        ("mkdocs.yml", "site_name: Tea", kinds.SETTINGS),
        ("config/locales/en.yml", "a: 1", None),
        ("config/locales/models/user.yml", "en:\n  name: name\n  width: 2", None),
        ("config/locales/devise.yml", "de:\n  name: Der Name", kinds.OTHER_LANGUAGE),
        ("i18n/menu.yaml", "# The menu\nsave: Save it", None),
        ("en/toc.yml", "- title: Start here\n  depth: 2", kinds.SETTINGS),
        ("en/wrangler.jsonc", '// Ours\n{"name": "My site", "port": 1,}', kinds.SETTINGS),
        ("res/values/strings.xml", RESOURCES.format("ok"), None),
        ("res/values-night/labels.xml", RESOURCES.format("Good night"), None),
        ("res/values-zh-rCN/strings.xml", RESOURCES.format("茶"), kinds.OTHER_LANGUAGE),
        ("res/values-b+sr+Latn/strings.xml", RESOURCES.format("Čaj"), kinds.OTHER_LANGUAGE),
        ("res/values/keys.xml", RESOURCES.format("pk-live"), kinds.SETTINGS),
        ("res/values/donottranslate.xml", RESOURCES.format("Our App"), kinds.SETTINGS),
        ("res/values/colors.xml", "<resources><color>#fff</color></resources>", kinds.SETTINGS),
        ("locales/en.xml", "<messages><a>Save it</a></messages>", kinds.SETTINGS),
        ("node_modules/a/README.md", PROSE, kinds.THIRD_PARTY),
        ("LICENSE-MIT.md", PROSE, kinds.LICENCE),
        ("fonts/OFL.txt", PROSE, kinds.LICENCE),
        ("third-party-licenses.txt", PROSE, kinds.LICENCE),
        ("manage-licenses.md", PROSE, None),
        ("notice.txt", PROSE, None),
        ("dev-requirements.txt", "flask\n", kinds.FOR_PROGRAMS),
        ("CMakeLists.txt", "project(demo)\n", kinds.FOR_PROGRAMS),
        ("pins.txt", "# Our pins.\nflask\nrequests>=2.0\n", kinds.FOR_PROGRAMS),
        ("sitemap.txt", "https://example.com/\r\nhttps://example.com/a\r\n", kinds.FOR_PROGRAMS),
        ("sums.txt", f"{'ab' * 32}  app.zip\n", kinds.FOR_PROGRAMS),
        ("labels.txt", "Open\nSave\nNote: important\n", None),
        ("说明.txt", "请先阅读。\nhttps://example.com/\n版本=2，见a.md\n", None),
    ],
)
def test_a_file_is_copied_or_translated_by_its_kind(tmp_path, name, content, reason):
    (path := tmp_path / "my/site" / name).parent.mkdir(parents=True)
    path.write_bytes(content.encode())
    assert kinds.reason_to_copy(tmp_path / "my/site", Path(name), "en") == reason


def test_the_folders_own_name_counts(tmp_path):
    assert kinds.reason_to_copy(tmp_path / "locales/en", Path("common.json"), "en") is None


@pytest.mark.parametrize(
    ("folder", "reason"), [("in", None), ("my", None), ("locales/it", kinds.OTHER_LANGUAGE)]
)
def test_a_folders_short_name_is_a_language_only_among_locales(tmp_path, folder, reason):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "messages.json").write_text(MESSAGES)
    assert kinds.reason_to_copy(tmp_path / folder, Path("messages.json"), "en") == reason
