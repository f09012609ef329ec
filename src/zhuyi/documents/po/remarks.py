"""An entry of a catalog has a translator's comments, Zhuyi's notes, and perhaps the fuzzy flag."""

import re

NOTE = "# zhuyi: "

_FUZZY = re.compile(r"^#, fuzzy\n|(?<=^#,) fuzzy,", re.MULTILINE)


def with_remarks_of(old: str, new: str, keeps_state: bool) -> str:
    """Return a newly filled entry with the translator's comments of the entry that it replaces.

    With `keeps_state`, it is fuzzy only if that one was.
    """
    own = re.findall(rf"^(?!{NOTE})#(?: .*)?\n", old, re.MULTILINE)
    is_fuzzy = re.search(r"^#,.*\bfuzzy\b", old, re.MULTILINE)
    new = _FUZZY.sub("", new) if keeps_state and not is_fuzzy else new
    return "".join(line for line in own if line not in new) + new
