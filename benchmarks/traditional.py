"""BLEU of Chinese in each script, through DeepL's and LibreTranslate's own Python clients."""

from argparse import ArgumentParser
from pathlib import Path

import deepl
from libretranslatepy import LibreTranslateAPI
from opencc import OpenCC
from sacrebleu import corpus_bleu
from serving import serving

SCRIPTS = {
    "Simplified": str,
    "Taiwan": OpenCC("s2twp").convert,
    "Hong Kong": OpenCC("s2hk").convert,
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="English, a tab and Simplified Chinese")
    parser.add_argument("--count", type=int, default=200, help="pairs, taken evenly")
    arguments = parser.parse_args()
    rows = [line.split("\t") for line in arguments.pairs.read_text("utf-8").splitlines()]
    rows = [rows[i * len(rows) // arguments.count] for i in range(arguments.count)]
    with serving("zh-en") as (_, port):
        url = f"http://127.0.0.1:{port}"
        theirs, libre = deepl.Translator("any", server_url=url), LibreTranslateAPI(url)
        for script, convert in SCRIPTS.items():
            texts = [convert(row[1]) for row in rows]
            for source in "zh", None:
                results = theirs.translate_text(texts, source_lang=source, target_lang="EN-US")
                outputs = {
                    "DeepL": [result.text for result in results],
                    "LibreTranslate": [libre.translate(t, source or "auto", "en") for t in texts],
                }
                for client, output in outputs.items():
                    bleu = corpus_bleu(output, [[row[0] for row in rows]]).score
                    print(f"{script:10}  {client:14}  {source or 'auto':4}  {bleu:.1f}")


if __name__ == "__main__":
    main()
