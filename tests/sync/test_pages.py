"""Each kind of change to a page, as the manual's table lists them."""

from pathlib import Path

import pytest

ENGLISH = """---
title: The kiln
weight: 3
---

# Set up {#setup}

Install it with `pip`, as [the guide](guide.md) says. It needs 2 cores.
Then open the settings of your account.

```sh
kiln init  # once
```

- Start the server on port 8080
- Stop the workers

| Flag | Meaning |
|---|---|
| `-v` | Says more |

The server writes a log file every day, and keeps it for 30 days.

[home]: https://example.org/a
"""
GERMAN = """---
title: Der Ofen
weight: 3
---

# Einrichten {#setup}

Installiere es mit `pip`, wie [die Anleitung](/de/guide.md)
sagt. Es braucht 2 Kerne. Öffne dann die Einstellungen deines Kontos.

```sh
kiln init  # once
```

* Starte den Server auf Port 8080
* Stoppe die Worker

| Flag | Bedeutung |
|---|---|
| `-v` | Sagt mehr |

Der Server schreibt jeden Tag eine Logdatei und behält sie 30 Tage lang.

[home]: https://example.org/a
"""
LOG, PROTOKOLL = (page.split("\n\n")[-2] for page in (ENGLISH, GERMAN))


@pytest.fixture
def adopted(site):
    site["en/a.md"], site["de/a.md"] = ENGLISH, GERMAN
    assert site.sync() == [] and site["de/a.md"] == GERMAN and not site.asked
    return site


def states(report):
    return [line["state"] for line in report]


@pytest.mark.parametrize(
    ("old", "new", "was", "now"),
    [
        ("```sh", "Wait here.\n\n```sh", "```sh", "WAIT HERE.\n\n```sh"),
        ("- Stop", "- Wait\n- Stop", "* Stoppe", "* WAIT\n* Stoppe"),
        ("more |\n", "more |\n| `-q` | Hush |\n", "mehr |\n", "mehr |\n| `-q` | HUSH |\n"),
        ("weight", "description: Hot\nweight", "weight", 'description: "HOT"\nweight'),
        ("org/a\n", "org/a\n\nThe end.", "org/a\n", "org/a\n\nTHE END."),
    ],
)
def test_a_new_unit_is_drafted_in_its_place(adopted, old, new, was, now):
    adopted.edit("en/a.md", old, new)
    assert adopted.run("--check") == 1
    assert states(adopted.sync()) == ["draft"] and adopted["de/a.md"] == GERMAN.replace(was, now)
    assert adopted.run("--check") == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("8080", "9090"),
        ("30 ", "14 "),
        ("`pip`", "`uv`"),
        ("guide.md", "manual.md"),
        ("kiln init", "kiln start"),
        ("weight: 3", "weight: 4"),
        ("org/a", "org/b"),
        ("\n# ", "\n## "),
    ],
)
def test_a_value_or_markup_is_put_into_the_translation(adopted, old, new):
    adopted.edit("en/a.md", old, new)
    assert adopted.sync() == [] and adopted["de/a.md"] == GERMAN.replace(old, new)


def test_one_changed_sentence_is_drafted_and_the_others_are_kept(adopted):
    adopted.edit("en/a.md", "Then open the settings of", "Later, delete")
    [line] = adopted.sync()
    was = "\nsagt. Es braucht 2 Kerne. Öffne dann die Einstellungen deines Kontos."
    now = " sagt. Es braucht 2 Kerne. LATER, DELETE YOUR ACCOUNT."
    assert adopted["de/a.md"] == GERMAN.replace(was, now)
    assert (line["state"], line["line"]) == ("revised", 8) and was in line["previous"]["text"]
    old = "Then open the settings of your account.", "Öffne dann die Einstellungen deines Kontos."
    assert old in adopted.memory


def test_a_typo_keeps_the_translation_and_is_listed(adopted):
    adopted.edit("en/a.md", "writes a log", "wrties a log")
    [line] = adopted.sync()
    assert adopted["de/a.md"] == GERMAN and "typing mistake" in line["remark"]


@pytest.mark.parametrize(("old", "new"), [("keeps it", "never keeps it"), ("writes", "wipes")])
def test_another_meaning_is_no_typo(adopted, old, new):
    adopted.edit("en/a.md", old, new)
    assert states(adopted.sync()) == ["revised"] and new.upper() in adopted["de/a.md"]


def test_a_moved_unit_takes_its_translation_and_a_note_along(adopted):
    adopted.edit("de/a.md", PROTOKOLL, f"{PROTOKOLL}\n\nNur bei uns gilt das nicht.")
    adopted.edit("en/a.md", f"{LOG}\n\n", "")
    adopted.edit("en/a.md", "```sh", f"{LOG}\n\n```sh")
    moved = f"{PROTOKOLL}\n\nNur bei uns gilt das nicht.\n\n```sh"
    assert adopted.sync() == [] and not adopted.asked
    assert adopted["de/a.md"] == GERMAN.replace(f"{PROTOKOLL}\n\n", "").replace("```sh", moved)


def test_a_unit_that_moves_to_another_file_keeps_its_wording(adopted):
    adopted.edit("en/a.md", f"{LOG}\n\n", "")
    adopted["en/b.md"] = f"# Logs\n\n{LOG}\n"
    adopted.sync()
    assert adopted["de/b.md"].endswith(f"\n\n{PROTOKOLL}\n")


def test_the_report_keeps_a_deleted_translation_until_it_is_approved(adopted):
    adopted.edit("en/a.md", f"{LOG}\n\n", "")
    assert adopted.run() == 0 and adopted["de/a.md"] == GERMAN.replace(f"{PROTOKOLL}\n\n", "")
    assert [(line["state"], line["text"]) for line in adopted.sync()] == [("removed", PROTOKOLL)]
    assert adopted.sync("--approve", "de") == []


def test_a_changed_heading_gets_its_new_id(site):
    site["en/a.md"] = "Hi.\n\n## Set upp\n"
    site.model = lambda _: "Los"
    site.sync()
    site.edit("de/a.md", "## Los", "## Auf")
    site.edit("en/a.md", "Set upp", "Set up")
    site.sync()
    assert site["de/a.md"] == 'Los\n\n## Auf<a id="set-up"></a>\n'


def test_a_persons_own_code_is_left_alone_and_fails_the_check(adopted):
    adopted.edit("de/a.md", "# once", "# einmal")
    adopted.sync()
    adopted.edit("en/a.md", "kiln init", "kiln start")
    assert states(adopted.sync()) == ["out of date"] and "init  # einmal" in adopted["de/a.md"]
    assert adopted.run("--check") == 1 and "by hand" in adopted.said
    adopted.edit("de/a.md", "kiln init", "kiln start")
    assert adopted.run("--check") == 0


def test_a_translation_that_came_with_the_change_is_kept(adopted):
    adopted.edit("en/a.md", "Stop the workers", "Stop all the workers at once")
    adopted.edit("de/a.md", "Stoppe die Worker", "Stoppe alle Worker zugleich")
    adopted.edit("en/a.md", LOG, f"{LOG}\n\nCall `kiln.fire()` for 12 of 20 pots.")
    adopted.edit("de/a.md", PROTOKOLL, f"{PROTOKOLL}\n\nRufe `kiln.fire()` für 12 von 20 Töpfen.")
    before = adopted["de/a.md"]
    assert states(adopted.sync()) == ["approved"] * 2 and adopted["de/a.md"] == before


def test_what_an_adopted_page_lacks_is_listed_and_drafted_only_on_request(site):
    site["en/a.md"], site["de/a.md"] = ENGLISH, GERMAN.replace(f"{PROTOKOLL}\n\n", "")
    assert [(line["state"], line["source"]) for line in site.sync()] == [("missing", LOG)]
    assert site.run("--check") == 0 and not site.asked
    site.sync("--fill")
    assert site["de/a.md"] == GERMAN.replace(PROTOKOLL, LOG.upper().replace("DAYS", "TAGE"))


def test_a_table_that_the_translation_leaves_out_gets_no_row(site):
    short = GERMAN.replace("| Flag | Bedeutung |\n|---|---|\n| `-v` | Sagt mehr |\n\n", "")
    site["en/a.md"], site["de/a.md"] = ENGLISH, short
    site.sync()
    site.edit("en/a.md", "more |\n", "more |\n| `-q` | Hush |\n")
    assert {*states(site.sync())} == {"missing"} and site["de/a.md"] == short


def test_what_cannot_be_told_apart_is_left_alone(site):
    other = GERMAN.replace(PROTOKOLL, "> Ganz anders.\n\n> Und noch mehr.")
    site["en/a.md"], site["de/a.md"] = ENGLISH, other
    assert states(site.sync()) == ["unsure"]
    site.edit("en/a.md", "every day", "whenever it starts")
    assert states(site.sync()) == ["out of date"] and site["de/a.md"] == other


def test_line_ends_and_a_byte_order_mark_stay(site):
    site["en/a.md"], site["de/a.md"] = ENGLISH, "\ufeff" + GERMAN.replace("\n", "\r\n")
    site.sync()
    site.edit("en/a.md", "```sh", "Wait here.\n\n```sh")
    site.sync()
    expected = GERMAN.replace("```sh", "WAIT HERE.\n\n```sh")
    assert site["de/a.md"] == "\ufeff" + expected.replace("\n", "\r\n")


def test_a_renamed_source_takes_its_translation_along(adopted):
    Path("en/a.md").unlink()
    adopted["en/guide/b.md"] = ENGLISH.replace("8080", "9090")
    assert adopted.sync() == [] and not Path("de/a.md").exists()
    assert adopted["de/guide/b.md"] == GERMAN.replace("8080", "9090")


def test_only_an_untouched_draft_is_deleted_with_its_source(adopted):
    for name in "bc":
        adopted[f"en/{name}.md"] = f"Page {name * 5}.\n"
    adopted.sync()
    adopted["de/c.md"] += "<!-- ok -->\n"
    for name in "abc":
        Path(f"en/{name}.md").unlink()
    assert states(adopted.sync()) == ["no source"] * 2 and "de/c.md" in adopted.said
    assert sorted(path.name for path in Path("de").iterdir()) == ["a.md", "c.md"]


def test_a_deleted_target_is_drafted_in_peoples_wording(adopted):
    Path("de/a.md").unlink()
    adopted.sync()
    assert PROTOKOLL in adopted["de/a.md"]


def test_redrafting_spares_what_was_edited_or_approved(site):
    site["en/a.md"], site["en/b.md"] = "Red cup.\n\nBlue hat.\n", "Green pot.\n"
    assert states(site.sync()) == ["draft"] * 3
    site.edit("de/a.md", "RED CUP.", "Rote Tasse.")
    site.sync("--approve", "de/b.md")
    site.model = str.lower
    assert states(site.sync("--redraft")) == ["draft"]
    assert (site["de/a.md"], site["de/b.md"]) == ("Rote Tasse.\n\nblue hat.\n", "GREEN POT.\n")
    assert site.table.split()[-6:] == ["de", "2", "1", "0", "0", "0"]


def test_a_link_keeps_its_definition_while_the_translation_uses_it(site):
    site["en/a.md"] = "See [the docs][a].\n\nAsk [us][b] about 3 cups.\n\n[a]: x\n[b]: y\n"
    site["de/a.md"] = "Siehe [die Doku](x).\n\nFrag [uns][b] nach 3 Tassen.\n\n[b]: y\n"
    site.sync()
    site["de/a.md"] = "Oder [hier][b].\n\n" + site["de/a.md"]
    site["en/a.md"] = "See [the docs][a].\n\n- Read [more][a].\n\n[a]: x\n"
    site.sync()
    assert {"- READ [MORE][a].", "[a]: x", "[b]: y"} < {*site["de/a.md"].splitlines()}
