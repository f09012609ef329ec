"""A package is the archive of an office file, whose parts have types and refer to each other."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from zhuyi.documents.archive import Archive, resolved
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.editing.values import add_text
from zhuyi.languages import base_language

_PROPERTIES = "title", "subject", "description"
# Parts of these types belong to one slide or sheet. Others, such as a layout, are shared.
_OWN = re.compile(r"\.(notesSlide|\w*comments|drawing|chart\w*|diagramD\w+)\+")


class Package(Archive):
    """A package finds parts by content type or by relationship. Its paths are in lower case."""

    def __init__(self, content: bytes, name: str, program: str, extension: str) -> None:
        cure = f"Open it in {program}, and save it as {extension} without a password."
        super().__init__(content, name, f"{program} file", cure)
        self._types, self._related = dict[str, str](), dict[str, dict[str, str]]()
        for entry in self.read("[Content_Types].xml").elements("Override"):
            path = entry.attributes.get("PartName", "").lstrip("/").lower()
            self._types[path] = entry.attributes.get("ContentType", "")[:200]

    def of_type(self, pattern: str) -> list[str]:
        """Return the path of each part whose content type matches a pattern, as 1, 2, … 10."""
        return _in_order(path for path, kind in self._types.items() if re.search(pattern, kind))

    def related(self, path: str) -> dict[str, str]:
        """Map the id of each of a part's relationships to the path that it leads to."""
        folder, name = posixpath.split(path)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if path not in self._related and listing in self:
            entries = [each.attributes for each in self.read(listing).elements()]
            self._related[path] = {
                each.get("Id", ""): resolved(each.get("Target", ""), path).lower()
                for each in entries
            }
        return self._related.get(path, {})

    def name_by_id(self, main: str, kind: str, entries: list[Element], attribute: str) -> list[str]:
        """Return the paths of the slides or sheets that `main` lists, and key them by their ids.

        Office numbers the paths anew when a slide is added, but an id lasts. So keys begin with
        `slide256`, and those of that slide's first chart with `slide256/chart1`.
        """
        paths = [self.related(main).get(_relationship(entry), "") for entry in entries]
        ids = [entry.attributes.get(attribute, "") for entry in entries]
        owners = {id: path for id, path in zip(ids, paths, strict=True) if id.isdigit()}
        for id, owner in owners.items():
            self.keys[owner], waiting, counts = f"{kind}{id}", [owner], Counter[str]()
            for part in waiting:  # it grows, as a sheet's drawing has charts
                for path in _in_order(self.related(part).values()):
                    if path not in self.keys and (own := _OWN.search(self._types.get(path, ""))):
                        counts[own[1]] += 1
                        self.keys[path] = f"{kind}{id}/{own[1]}{counts[own[1]]}"
                        waiting.append(path)
        return paths

    def add_properties(self) -> None:
        """Add the file's title and summary, from which Word also fills in a cover page."""
        for editor, root in self.edit(self.of_type(r"core-properties\+")):
            for element in root.elements(*_PROPERTIES):
                add_text(editor, element, element.name)


def _in_order(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: (re.sub(r"\d", "", path), len(path), path))


def _relationship(element: Element) -> str:
    """Return the id of the relationship that an element refers to, as `r:id` gives it."""
    return next((value for name, value in element.attributes.items() if name.endswith(":id")), "")


@lru_cache(64)
def with_region(code: str) -> str:
    """Return a language code with its likely region, as Office knows de-DE and not de."""
    from babel.core import get_global

    code, likely = code.replace("-", "_"), get_global("likely_subtags")
    full = likely.get(code) or (code if "_" in code else likely.get(base_language(code), code))
    language, *rest = full.split("_")
    return "-".join([language, *rest[-1:]])
