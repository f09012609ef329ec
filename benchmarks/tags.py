"""Whether inline tags come through, on the right words, and what they cost the translation."""

import re
from argparse import ArgumentParser
from collections import Counter
from dataclasses import replace

from harness.work import Work
from lxml import etree
from sacrebleu.metrics import CHRF

from zhuyi import Translator
from zhuyi.store.folder import find_model

TAG = re.compile(r"</?\w+[^<>]*>")
WORD = re.compile(r"[\u3000-\u9fff]|[^\s\u3000-\u9fff]+")


def elements(line: str) -> list[tuple[tuple[str, ...], str]] | None:
    """Each element's path and text, by an XML parser. None if the line is not well formed."""
    try:
        root = etree.fromstring(f"<line>{line}</line>")
    except etree.XMLSyntaxError:
        return None
    return [
        ((each.tag, *(a.tag for a in each.iterancestors())), "".join(each.itertext()))
        for each in root.iterdescendants()
    ]


def by_proportion(source: str, bare_output: str) -> str:
    """Each tag goes as far through the output's words as it was through the source's."""
    words, parts, end = [*WORD.finditer(bare_output)], [], 0
    for tag in TAG.finditer(source):
        share = len(TAG.sub("", source[: tag.start()]).split()) / len(TAG.sub("", source).split())
        count = round(share * len(words))
        place = words[count - 1].end() if count else 0
        parts, end = [*parts, bare_output[end:place], tag[0]], max(end, place)
    return "".join(parts) + bare_output[end:]


def inner_chrf(outputs: list[str], references: list[str]) -> float:
    """The mean over the references' elements, each against the best of the output's of its name."""
    chrf, scores = CHRF(), []
    for output, reference in zip(outputs, references, strict=True):
        ours = elements(output) or []
        for path, text in elements(reference) or []:
            found = [chrf.sentence_score(t, [text]).score for p, t in ours if p[0] == path[0]]
            scores += [max(found, default=0)] if text.strip() else []
    return sum(scores) / len(scores)


def paths(line: str) -> Counter[tuple[str, ...]] | None:
    found = elements(line)
    return None if found is None else Counter(path for path, _ in found)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", help="pairs with inline XML on both sides")
    parser.add_argument("--every", type=int, default=1, help="take only every n-th line")
    arguments = parser.parse_args()
    translator = Translator(arguments.model)
    work = Work.load(find_model(arguments.model), arguments.corpus).every(arguments.every)
    tagged = translator.translate(work.sources)
    bare = translator.translate([TAG.sub("", source) for source in work.sources])
    baseline = [*map(by_proportion, work.sources, bare)]
    plain = replace(work, references=[TAG.sub("", line) for line in work.references])
    print(
        "| Tags placed by | Well formed, with the source's tags | BLEU without tags | chrF inside |"
    )
    for name, outputs in ("Zhuyi", tagged), ("Proportion, in the bare translation", baseline):
        whole = [
            paths(o) == paths(s) is not None for s, o in zip(work.sources, outputs, strict=True)
        ]
        bleu = plain.bleu([TAG.sub("", output) for output in outputs])
        inner = inner_chrf(outputs, work.references)
        print(f"| {name} | {sum(whole)} of {len(whole)} | {bleu:.1f} | {inner:.1f} |")


if __name__ == "__main__":
    main()
