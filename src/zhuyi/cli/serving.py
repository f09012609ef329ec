"""zhuyi serve."""

import os
from argparse import Namespace

from zhuyi.cli.translating import load_translator
from zhuyi.errors import import_extra, require
from zhuyi.options import field_names
from zhuyi.store import STARTERS

PACKAGES = "fastapi", "uvicorn", "prometheus_client", "py3langid", "python_multipart"


def run_serve(arguments: Namespace) -> None:
    for package in PACKAGES:
        import_extra(package, "serve")
    from zhuyi.server.app import create_app
    from zhuyi.server.asking import Limits
    from zhuyi.server.catalog import Catalog
    from zhuyi.server.listening import listen, serve

    given = {name: getattr(arguments, name) for name in field_names(Limits)}
    limits = Limits(**{name: value for name, value in given.items() if value is not None})
    key = os.environ.get("ZHUYI_API_KEY")
    require(key != "", "ZHUYI_API_KEY is empty. Give it a key, or unset it to serve without one.")
    with listen(arguments.host, arguments.port) as listener:
        catalog = Catalog([load_translator(arguments, m) for m in arguments.models or STARTERS])
        serve(create_app(catalog, limits, key, arguments.cors), listener, str(catalog), bool(key))
