"""These functions find the parts of a text that are not in the language that a model reads."""

import re
import unicodedata
from functools import lru_cache

from zhuyi.languages import CHINESE, DENSE, base_language, is_language, main_script, usual_script

# The commonest words of some languages in Latin script. A word is listed for each that has it.
_FUNCTION_WORDS = {
    "en": """the of and to is are for with that this you it be not or by from as at on in a an if
        can will was we your have has i my he she they what how do no all when so""",
    "de": """der die das und ist sind nicht mit für auf den dem des ein eine einen zu von sie ich
        wir es werden wird im in an was so oder wenn bei aus sich du er hat am um wie als zum
        zur""",
    "fr": """le la les des du et est sont une un pour dans pas que qui vous nous je il de sur avec
        ce au votre""",
    "es": "el la los las es una un para por con que del de en se su está y lo como al",
    "pt": "os uma um não para com que da dos em de se é você está ao seu",
    "it": "il la le gli di che è non per una un con del della sono si nel",
    "nl": "het een van en niet voor met op dat zijn ik je de te wordt",
    "pl": "nie się na jest że w z dla jak aby",
    "tr": "bir ve bu için ile değil çok",
    "id": "yang dan untuk dengan tidak ini anda di dari",
    "sv": "och att är för på inte med det som av",
    "vi": "của và là không các có được trong cho một bạn",
}
_WORDS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
_ANY = frozenset().union(*_WORDS.values())
# Only their lists are long enough for the lack of a word to count, and only they spare Babel.
_SCRIPTS = {"en": "Latin", "de": "Latin"} | dict.fromkeys(CHINESE, "Han")
_ALSO_USED = {"Japanese": {"Han"}, "Hangul": {"Han"}}
_LATIN_LETTERS = "A-Za-zªµºÀ-ÖØ-öø-\u02ff\u1e00-\u1eff"
_NOT_LATIN = re.compile(rf"[^\W\d_{_LATIN_LETTERS}]")
_NOT_HAN = re.compile(r"[^\W\d_\u3400-\u9fff]")
_LETTERS = re.compile(rf"[{_LATIN_LETTERS}\u0300-\u036f]+|[\u3400-\u9fff]+|[^\W\d_]")
_IN_RUN = re.compile(r"[^\w\ufdd0-\ufdef()（）“”\"]{0,3}")


@lru_cache(256)
def _own_scripts(language: str) -> set[str]:
    """Return the scripts of a language, or none for a made-up one."""
    if script := _SCRIPTS.get(base_language(language)):
        return {script}
    if not is_language(language):
        return set()
    script = usual_script(language)
    if base_language(language) in ("sr", "bs", "uz", "kk", "az"):  # either is usual
        return {script, "Latin", "Cyrillic"}
    return {script, *_ALSO_USED.get(script, ())}


@lru_cache(8192)
def _script(letter: str) -> str:
    """Return a letter's script, or "" if it is a digit, or goes with any script, like 々 and ℃."""
    letter = unicodedata.normalize("NFKC", letter)[0] if letter != "µ" else "u"
    if not letter.isalpha() or unicodedata.category(letter) == "Lm":
        return ""
    return main_script(letter)


def foreign_runs(text: str, language: str) -> list[tuple[int, int]]:
    """Return the places of the words in another script. Those not in Latin are joined into runs."""
    own = _own_scripts(language)
    if not own or (own == {"Latin"} and (text.isascii() or not _NOT_LATIN.search(text))):
        return []
    if own == {"Han"} and not _NOT_HAN.search(text):
        return []
    runs, may_join = list[tuple[int, int]](), False
    for match in _LETTERS.finditer(text):
        (start, end), script = match.span(), _script(match[0][0])
        while end < len(text) and unicodedata.category(text[end])[0] == "M":
            end += 1
        if script in own or not (script or may_join):
            may_join = False
            continue
        if (
            may_join
            and script != "Latin"
            and _IN_RUN.fullmatch(text, min(runs[-1][1], start), start)
        ):
            start = runs.pop()[0]
        runs.append((start, end))
        may_join = script != "Latin"
    return runs


def other_language(sentence: str, language: str) -> str | None:
    """Return the language or the script of a sentence that is plainly not in `language`."""
    base = base_language(language)
    if runs := foreign_runs(sentence, language):
        foreign = "".join(sentence[start:end] for start, end in runs)
        if _is_mostly(sentence, runs, foreign):
            script = "Japanese" if main_script(sentence) == "Japanese" else main_script(foreign)
            return (_by_its_words(sentence, base) if script == "Latin" else None) or script
    return _by_its_words(sentence, base) if _SCRIPTS.get(base) == "Latin" else None


def _is_mostly(sentence: str, runs: list[tuple[int, int]], foreign: str) -> bool:
    """Tell whether the foreign words are the sentence, and do not only stand in it."""
    own = _size(sentence) - (size := _size(foreign))
    if not own:
        return True
    if not DENSE.search(foreign) and DENSE.search(sentence):  # 使用 Kubernetes Deployment
        return False
    letters = [place for place, letter in enumerate(sentence) if letter.isalpha()]
    frames = runs[0][0] <= letters[0] and letters[-1] < runs[-1][1]
    is_japanese = main_script(sentence) == "Japanese" and not re.search("[A-Za-z]", sentence)
    ends_wide = sentence[-1] in "。！？：" and not DENSE.search(sentence[: runs[0][0]])
    return size > 4 * own or ends_wide or ((frames or is_japanese) and 2 * size > own)


def _size(text: str) -> int:
    """Count the letters of a text. One of a dense script, such as Han, counts as three."""
    return sum(map(str.isalpha, text)) + 2 * (0 if text.isascii() else len(DENSE.findall(text)))


def _by_its_words(sentence: str, language: str) -> str | None:
    """Return the language whose function words a sentence has, if it has none of `language`'s."""
    words = _ANY.intersection((sentence[:1].lower() + sentence[1:]).split())
    own = words & _WORDS.get(language, frozenset())
    if len(words - own) < 2 + len(own):
        return None
    best = max(_WORDS, key=lambda each: len(words & _WORDS[each]))
    theirs = words & _WORDS[best]
    return best if own <= theirs and len(theirs - own) >= 2 + len(own) else None


def third_language(other: str, target: str, sentence: str) -> str | None:
    """Return the name of what `other_language` found, unless that is the target or a mere word."""
    if other in _own_scripts(target) or other == base_language(target) or _size(sentence) < 12:
        return None
    if other not in _WORDS:
        return other if other == "Japanese" else f"a language in {other} script"
    from babel import Locale

    return str(Locale("en").languages[other])
