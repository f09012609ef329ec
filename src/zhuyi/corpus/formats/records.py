"""JSON Lines has a pair on each line: {"en": ..., "de": ...}, alone or under "translation"."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from zhuyi.base.lines import read_lines
from zhuyi.corpus.formats.columns import find_columns, flags_drafts, is_draft, numbered
from zhuyi.corpus.pairs import FUZZY, ONE_LANGUAGE, CorpusOptions, MissingLanguageError, Pair
from zhuyi.errors import ZhuyiError

KEY_CURE = "Name two of these with --columns."


def read_json_lines(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    @lru_cache(256)
    def columns_for(keys: tuple[str, ...]) -> tuple[int, int] | None:
        return numbered(options) or find_columns(keys, options, name)

    @lru_cache(256)
    def flags_for(keys: tuple[str, ...]) -> list[str]:
        return [*filter(flags_drafts, keys)]

    name, found, seen = str(path), False, dict[str, None]()
    for line, text in enumerate(read_lines(path, options.encoding), 1):
        if not text.strip():
            continue
        try:
            record, skip = json.loads(text), None
            if isinstance(record, dict) and any(
                is_draft(key, str(record[key])) for key in flags_for(tuple(record))
            ):
                skip = FUZZY
            if isinstance(record, dict) and isinstance(record.get("translation"), dict):
                record = record["translation"]
            columns: tuple[int, int] | None
            if isinstance(record, list):
                columns, values = numbered(options) or (0, 1), record
            else:
                columns, values = columns_for(tuple(record.keys())), list(record.values())
                seen |= dict.fromkeys(record if len(seen) < 30 else [])
            sides = [_text(values[i]) for i in columns or () if i < len(values)]
        except ZhuyiError:
            raise
        except (ValueError, AttributeError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "not a record of text"
            message = f"{name}, line {line}: {cause}. JSON Lines has one whole object on each line."
            raise ZhuyiError(message) from error
        found |= len(sides) == 2
        yield (
            Pair(sides[0], sides[1], name, line, skip)
            if len(sides) == 2
            else Pair("", "", name, line, ONE_LANGUAGE)
        )
    if seen and not found:
        raise MissingLanguageError(name, options, seen, KEY_CURE)


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError
    text = "" if value is None else str(value)
    text.encode()  # refuses half of a surrogate pair
    return text
