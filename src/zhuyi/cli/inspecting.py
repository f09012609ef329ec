"""zhuyi inspect."""

from argparse import Namespace
from pathlib import Path

from zhuyi.base.files import extension
from zhuyi.base.outputs import Outputs
from zhuyi.errors import require
from zhuyi.translator import Translator


def run_inspect(arguments: Namespace) -> None:
    name, kind = arguments.output, extension(Path(arguments.output))
    require(name == "-" or kind in ("html", "htm", "svg"), f"{name} must end in .html or .svg.")
    view, layer, head = choice = arguments.view, arguments.layer, arguments.head
    require(
        kind == "svg" or choice == (None, None, None),
        "--view, --layer and --head choose a picture for an .svg file. A page has them all.",
    )
    outputs = Outputs(arguments.overwrite)
    outputs.check(name)
    translator = Translator(arguments.model, device="cpu")
    inspection = translator.inspect(
        arguments.text, target=arguments.target, source=arguments.source, to=arguments.to
    )
    content = inspection.svg(view or "cross", layer, head) if kind == "svg" else inspection.html()
    with outputs.open(name) as output:
        output.write(content.encode())
    if name != "-":
        print(inspection.translation)
