"""zhuyi serve."""

import os
from argparse import Namespace

from zhuyi.base.checks import field_names
from zhuyi.cli.translating import engine_options
from zhuyi.engines.loading import load_model
from zhuyi.errors import import_extra, require
from zhuyi.store.folder import STARTERS
from zhuyi.translation.resources import GivenResources

PACKAGES = "fastapi", "uvicorn", "prometheus_client", "python_multipart"


def run_serve(arguments: Namespace) -> None:
    for package in PACKAGES:
        import_extra(package, "serve")
    from zhuyi.server.app import create_app
    from zhuyi.server.listening import listen, serve
    from zhuyi.server.models import ServedModels
    from zhuyi.server.schemas import Limits

    given = {name: getattr(arguments, name) for name in field_names(Limits)}
    limits = Limits(**{name: value for name, value in given.items() if value is not None})
    key = os.environ.get("ZHUYI_API_KEY")
    require(key != "", "ZHUYI_API_KEY is empty. Give it a key, or unset it to serve without one.")
    with listen(arguments.host, arguments.port) as listener:
        names = arguments.models or STARTERS
        loaded = [load_model(name, **engine_options(arguments)) for name in names]
        models = ServedModels(loaded, GivenResources(arguments.glossary, arguments.memory))
        serve(create_app(models, limits, key, arguments.cors), listener, str(models), bool(key))
