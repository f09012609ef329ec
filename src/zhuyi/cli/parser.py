"""Commands and flags."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from importlib import import_module
from typing import Any, NoReturn

from zhuyi.documents import formats

CORPUS = (
    "a prefix (data/train for data/train.en and data/train.de), two files joined by a comma, a "
    "file of pairs (TSV, CSV, xlsx, JSON Lines, TMX, TBX, XLIFF or PO), a folder, or a project's "
    "zhuyi.toml; a file of text may be gzipped"
)
MODEL = "a folder, a starter such as en-zh, or a hub name such as Helsinki-NLP/opus-mt-en-zh"


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        stop = "" if message.endswith((".", "?")) else "."
        self.exit(2, f"{self.prog}: {message}{stop} See `{self.prog} --help`.\n")


class CommandParser(Parser):
    """Flags may stand between positional arguments, as in `translate model --beam 1 in.txt`."""

    _mixing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._mixing:
            return super().parse_known_args(args, namespace)
        self._mixing = True
        return self.parse_known_intermixed_args(args, namespace)


def build_parser() -> Parser:
    parser = Parser(prog="zhuyi", description="Turn parallel text into a translator, and use it.")
    parser.set_defaults(run=lambda _: parser.print_help())
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", parser_class=CommandParser
    )
    for name, module, summary, add_arguments in (
        ("demo", "training", "train and try a model on made-up text", _demo),
        ("train", "training", "train a model on parallel text", _train),
        ("translate", "translating", "translate lines of text, a document or a folder", _translate),
        ("evaluate", "scoring", "BLEU and chrF of a model on parallel text", _evaluate),
        ("score", "scoring", "the log-probability of each pair, one a line", _score),
        ("corpus", "corpus", "show what training would read, and what it would skip", _corpus),
        ("align", "aligning", "make sentence pairs from documents and their translations", _align),
        ("sync", "syncing", "bring a project's translations in step with their sources", _sync),
        ("inspect", "inspecting", "see what a model attends to in a sentence", _inspect),
        ("serve", "serving", "serve models with LibreTranslate's API and DeepL's", _serve),
        ("import", "interop", "convert a published model into a model folder", _import),
        ("export", "interop", "write a model for CTranslate2 or Transformers", _export),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=_runner(module, name))
        add_arguments(command)
    return parser


def _runner(module: str, name: str) -> Callable[[Namespace], None]:
    return lambda arguments: getattr(import_module(f"zhuyi.cli.{module}"), f"run_{name}")(arguments)


def _demo(parser: Parser) -> None:
    parser.add_argument("--out", metavar="DIR", help="keep the corpus and the model in this folder")


def _pairs(parser: Parser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help=CORPUS)
    add("--columns", metavar="A,B", help="a table's source and target, by name or number")


def _languages(parser: Parser) -> None:
    add = parser.add_argument
    add("--from", dest="source", required=True, metavar="LANG", help="source language, such as en")
    add("--to", dest="target", required=True, metavar="LANG", help="target language, such as zh")


def _training_text(parser: Parser) -> None:
    _pairs(parser)
    _languages(parser)
    add = parser.add_argument
    add("--valid", action="append", metavar="CORPUS", help="validation pairs; may be repeated")


def _corpus(parser: Parser) -> None:
    _training_text(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="the pairs kept: .tsv, .csv or .tmx")
    _overwrite(parser)
    _encoding(parser)


def _align(parser: Parser) -> None:
    add = parser.add_argument
    add("original", metavar="SOURCE", help="a document, or a folder of them")
    add("translation", metavar="TARGET", help="its translation; a folder may be SOURCE, or in it")
    _languages(parser)
    add("-o", "--output", required=True, metavar="FILE", help="the pairs, as .tsv, .csv or .tmx")
    add("--model", metavar="MODEL", help="it checks the pairs; default: the languages' starter")
    add("--format", choices=formats.NAMES, help="default: by each file's extension")
    _overwrite(parser)
    _encoding(parser)
    _engine(parser)
    parser.set_defaults(encoding=None)  # a document may declare its own


def _sync(parser: Parser) -> None:
    add = parser.add_argument
    add("project", nargs="?", default="zhuyi.toml", metavar="PROJECT", help="default: zhuyi.toml")
    add("--to", action="append", default=[], metavar="LANG", help="only this one; may be repeated")
    add("--check", action="store_true", help="write nothing, and fail if anything is out of step")
    add("--report", metavar="FILE.jsonl", help="list what to review, the most doubtful first")
    add("--fill", action="store_true", help="draft what a translated page leaves out, too")
    add("--redraft", action="store_true", help="translate the untouched drafts again")
    add("--approve", action="append", default=[], metavar="PATH", help="mark drafts as reviewed")
    _fail_on(parser)
    _engine(parser)


def _train(parser: Parser) -> None:
    _training_text(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="MODEL", help="a new folder, or a stopped run's to resume")
    budget = parser.add_mutually_exclusive_group().add_argument
    budget("--minutes", type=float, metavar="N", help="train for this long")
    budget("--steps", type=int, metavar="N", help="or for this many updates")
    budget("--epochs", type=float, metavar="N", help="or passes (default: by the corpus's size)")
    add("--preset", choices=["auto", "base", "big"], help="auto (default), or the paper's models")
    add("--both-ways", action="store_true", help="learn the reverse too; --to may be a list: de,zh")
    add("--weights", metavar="3,1", help="how many times a pair of each CORPUS counts")
    add("--init", metavar="MODEL", help="fine-tune this model")
    add("--config", metavar="FILE.toml", help="a recipe, such as an earlier run's recipe.toml")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a recipe's key")
    add("--cache", metavar="DIR", help="keep the prepared corpus here, for other runs to reuse")
    add("--seed", type=int, metavar="N", help="default: 1")
    _encoding(parser)
    _hardware(parser)


def _translate(parser: Parser) -> None:
    _model(parser)
    add = parser.add_argument
    add("input", nargs="?", default="-", metavar="INPUT", help="a file or folder; default: stdin")
    add("-o", "--output", default="-", metavar="OUTPUT", help="default: standard output")
    add("--format", choices=formats.NAMES, help="default: by INPUT's extension")
    add("--n-best", type=int, default=1, metavar="N", help="N translations a line, between tabs")
    add("--json", action="store_true", help="an object a line, with tokens and log-probabilities")
    add("--align", action="store_true", help="with --json, link the words by cross-attention")
    add("--protect", action="append", metavar="REGEX", help="copy what it matches; may be repeated")
    add("--report", metavar="FILE.jsonl", help="list every line or entry, the least sure first")
    _fail_on(parser)
    _overwrite(parser)
    _wording(parser)
    _search(parser)
    parser.set_defaults(encoding=None)  # a document may declare its own


def _evaluate(parser: Parser) -> None:
    _model(parser)
    _pairs(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _wording(parser)
    _search(parser)


def _score(parser: Parser) -> None:
    _model(parser)
    _pairs(parser)
    parser.add_argument("--per-token", action="store_true", help="the mean, for filtering a corpus")


def _inspect(parser: Parser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL)
    add("text", metavar="TEXT", help="one sentence")
    add("-o", "--output", required=True, metavar="FILE", help="PAGE.html, or PICTURE.svg")
    add("--target", metavar="TEXT", help="inspect this translation, not the model's own")
    _overwrite(parser)
    _direction(parser)
    add = parser.add_argument_group("for a picture").add_argument
    add("--view", choices=["encoder", "decoder", "cross"], help="default: cross")
    add("--layer", type=int, metavar="N", help="from 1; default: the last")
    add("--head", type=int, metavar="N", help="from 1; default: the mean of all")


def _serve(parser: Parser) -> None:
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help=f"{MODEL}; default: the starters")
    add("--host", default="127.0.0.1", metavar="H", help="default: 127.0.0.1, this machine only")
    add("--port", type=int, default=5000, metavar="N", help="default: 5000; 0 picks a free one")
    add("--cors", action="append", default=[], metavar="ORIGIN", help="let its pages call the API")
    _wording(parser)
    _engine(parser)
    add = parser.add_argument_group("limits").add_argument
    add("--max-bytes", type=int, metavar="N", help="of a request's body; default: 1,000,000")
    add("--max-characters", type=int, metavar="N", help="of a request's text; default: 100,000")
    add("--max-texts", type=int, metavar="N", help="in a request's list; default: 1,000")
    add("--max-file-bytes", type=int, metavar="N", help="of an upload; default: 10,000,000")
    add("--max-queue", type=int, metavar="N", help="requests in progress; default: 64")


def _import(parser: Parser) -> None:
    add = parser.add_argument
    add("checkpoint", metavar="SOURCE", help="a Transformers folder, or a name on the hub")
    add("--out", required=True, metavar="MODEL", help="a new folder")
    add("--from", dest="source", metavar="LANG", help="default: what the checkpoint says")
    add("--to", dest="target", metavar="LANG", help="likewise; of several, the default")


def _export(parser: Parser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL)
    add("--format", required=True, choices=["ctranslate2", "transformers", "marian"])
    add("--out", required=True, metavar="DIR", help="a new folder, or an earlier export's")
    _overwrite(parser)


def _fail_on(parser: Parser) -> None:
    parser.add_argument(
        "--fail-on",
        action="append",
        default=[],
        type=_warning_name,
        metavar="WARNING",
        help="write the output, but exit with 1 on this warning or on 'any'; may be repeated",
    )


def _warning_name(name: str) -> str:
    from zhuyi.base.checks import check_keys
    from zhuyi.translation.results import WARNINGS
    from zhuyi.translation.review import ANY

    try:
        check_keys([name], [ANY, *WARNINGS], "warning")
    except ValueError as error:
        raise ArgumentTypeError(error) from None
    return name


def _overwrite(parser: Parser) -> None:
    add = parser.add_argument
    add("--overwrite", action="store_true", help="replace an output that a person made or edited")


def _wording(parser: Parser) -> None:
    add = parser.add_argument_group("your own words; each may be repeated").add_argument
    add("--glossary", action="append", metavar="FILE", help="terms and their translations")
    add("--memory", action="append", metavar="CORPUS", help="approved translations; later ones win")


def _search(parser: Parser) -> None:
    add = parser.add_argument_group("search").add_argument
    add("--beam", type=int, metavar="N", help="default: 4; 1 is greedy search")
    add("--length-penalty", type=float, default=0.6, metavar="A", help="default: 0.6")
    add("--exact", action="store_true", help="take no shortcut that could change the result")
    add("--no-split", action="store_true", help="treat each line as one sentence")


def _model(parser: Parser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL)
    _direction(parser)
    parser.set_defaults(protect=[], glossary=[], memory=[])
    _encoding(parser)
    _engine(parser)


def _direction(parser: Parser) -> None:
    add = parser.add_argument
    add("--from", dest="source", metavar="LANG", help="the text's language, if it reads several")
    add("--to", metavar="LANG", help="the target language, for a model that has several")


def _engine(parser: Parser) -> None:
    add = parser.add_argument
    add("--precision", choices=["int8", "float32", "bfloat16"], help="default: int8 on a CPU")
    add("--batch-size", type=int, metavar="N", help="sentences at a time")
    _hardware(parser)


def _encoding(parser: Parser) -> None:
    parser.add_argument("--encoding", default="utf-8", metavar="NAME", help="default: utf-8")


def _hardware(parser: Parser) -> None:
    add = parser.add_argument
    add("--device", metavar="D", help="cpu, cuda or another of PyTorch's; default: the best here")
    add("--threads", type=int, metavar="N", help="default: one for each core")
