"""The translated entries of a PO catalog."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from zhuyi.base.files import open_bytes
from zhuyi.base.lines import CHUNK, read_lines
from zhuyi.corpus.pairs import (
    FUZZY,
    OBSOLETE,
    UNTRANSLATED,
    CorpusOptions,
    MissingLanguageError,
    Pair,
    direction,
)
from zhuyi.documents.po.parsing import (
    catalog_language,
    declared_charset,
    parse_catalog,
    plural_forms,
)
from zhuyi.languages import same_language


def read_po(path: Path, reading: CorpusOptions) -> Iterator[Pair]:
    name, declared = str(path), None
    with open_bytes(path) as file, suppress(OSError, EOFError, zlib.error):  # named below
        declared = declared_charset(file.read(CHUNK)) if reading.encoding == "utf-8" else None
    catalog = parse_catalog(list(read_lines(path, declared or reading.encoding)), name)
    language = catalog_language(catalog)
    # By custom the ids are English, unless the translations are.
    english = language and not same_language(language, "en")
    has = catalog.metadata.get("X-Source-Language") or ("en" if english else None), language
    step = direction(has, reading)
    if not step:
        cure = "If its ids are in another language, name that in an X-Source-Language header."
        raise MissingLanguageError(name, reading, filter(None, has), cure)
    forms = plural_forms(catalog)
    for entry in catalog.entries:
        sides = [(entry.msgid, entry.msgstr.get(0, ""))]
        if entry.msgid_plural:
            texts = entry.msgstr
            one, many = (forms.index(1), forms.index(5)) if forms else (0, max(texts, default=0))
            sides = [(entry.msgid, texts.get(one, ""))] if one != many else []
            sides.append((entry.msgid_plural, texts.get(many, "")))
        for pair in sides:
            if entry.obsolete:
                skip: str | None = OBSOLETE
            elif not pair[1]:
                skip = UNTRANSLATED
            else:
                skip = FUZZY if "fuzzy" in entry.flags else None
            source, target = pair[::step]
            yield Pair(source, target, name, entry.first + 1, skip)
