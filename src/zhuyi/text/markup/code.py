"""These rules tell a line of a program from a line of prose."""

import re
import sys
from collections.abc import Sequence

MAX_LENGTH = 500  # characters; a longer line is prose

_TARGET = r"[A-Za-z_$][\w.$]*+(?:\[[^\[\]]*+\])?"
_SURELY = r"""(?x)
    \s*+(?:>>>(?:\s|$)|\$[ ]++[a-z./]|In[ ]\[\d+\]:|\#!/|\#(?:include|define|ifn?def)\s
    |```\w*$|\.\.[ ][\w:-]+::(?:[ ]\S+)?$|Traceback[ ]\(most|File[ ]".*",[ ]line[ ]\d
    |from[ ][\w.]+[ ]import[ ](?:[\w*]+(?:[ ]as[ ]\w+)?(?:,[ ]|$))+$
    |import[ ](?:\w+(?:\.\w+)+|[\w.]+[ ]as[ ]\w+);?$
    |(?:async[ ]|pub[ ])?(?:def|fn|func|function)[ ]\w+\(.*[:{;]$|class[ ]\w+(?:\(.*\))?(?::|[ ]\{)$
    |(?:else|try|finally):$
    |(?:let|var|const)[ ](?:mut[ ])?\w+(?::[ ]\S+)?[ ]=[ ]
    |[a-z}].*(?:\w!?\(.*\)|[ ][-+]?=[ ].*\S);$|[a-z}].*\)[ ]\{$
    |(?:sudo[ ][a-z]\S*|pip3?[ ]install|npm[ ](?:install|run)|apt(?:-get)?[ ]install|git[ ]clone)
        (?:[ ][!-~]+){1,3}(?<![.:])$)"""
# These are code if Python can parse them too.
_PERHAPS = rf"""(?x)\s*+(?:\.\.\.[ ]++)?(?:
    (?:return|raise|yield|assert|del|await|lambda)\b.*[-+*/=<>_.'"(\[]
    |(?:if|while|for|with)\b.*(?:[=<>_.'"(\[].*|\b\w\b.*):$
    |{_TARGET}(?:,[ ]{_TARGET})*[ ]?[-+*/|]?=[ ]?\S
    |[A-Za-z_][\w.]*+(?!\((?:e?s|n|en)\))\([ -~]+\)$)"""


def is_code(line: str) -> bool:
    if len(line) > MAX_LENGTH:
        return False
    if re.match(_SURELY, line):
        return True
    if line.startswith("import "):
        return line.removeprefix("import ") in sys.stdlib_module_names
    return bool(re.match(_PERHAPS, line)) and _is_python(line)


def _is_python(line: str) -> bool:
    import ast

    statement = line.strip().removeprefix("...").strip().replace("\\", "/")
    # The parser would print a warning about 1in or 2or.
    if re.search(r"\b\d+[a-z]", statement):
        return False
    try:
        ast.parse(f"{statement} pass" if statement.endswith(":") else statement)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def code_lines(lines: Sequence[str]) -> list[bool]:
    """Tell which lines of one message are code: its fences, sessions and indented blocks."""
    flags: list[bool] = []
    fenced = session = block = False
    for i, line in enumerate(lines):
        text, indented = line.strip(), line.startswith(("    ", "\t"))
        previous = lines[i - 1].rstrip() if i else ""
        fence = text.startswith(("```", "~~~")) and "`" not in text.lstrip("`")
        # What a prompt prints follows it, up to a blank line.
        session = text.startswith((">>>", "$ ")) or (session and bool(text))
        if text and not line[0].isspace():
            block = False
        elif text and i:
            listed = re.match(r"[-*+]|\d+[.)]|\S.*\s\s\S", text)
            block = block or (indented and not previous and not listed) or flags[-1]
        literal = text.endswith("::") and not is_code(line)
        flags.append(fence or fenced or session or (block and bool(text)) or is_code(line))
        fenced ^= fence
        block = block or (literal and i + 1 < len(lines) and not lines[i + 1][:1].strip())
    filled = [flag for flag, line in zip(flags, lines, strict=True) if any(map(str.isalpha, line))]
    # A message that begins as a program and mostly goes on as one is a program.
    if len(filled) > 2 and filled[0] and 2 * sum(filled) > len(filled) and "```" not in lines[0]:
        return [True] * len(lines)
    return flags
