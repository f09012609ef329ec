"""The routes."""

import hmac
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect

from zhuyi.errors import DamagedModelError, ZhuyiError
from zhuyi.server import answers
from zhuyi.server.admission import Admission
from zhuyi.server.asking import (
    Asked,
    Asking,
    Inspecting,
    Limits,
    Translating,
    checked,
    described,
    read_parameters,
)
from zhuyi.server.metrics import Measured, Metrics
from zhuyi.server.models import ServedModels

Route = Callable[[Request], Awaitable[Response]]

ERRORS = {
    400: "Bad input, an unknown pair or too much text",
    403: "A wrong key",
    429: "A full queue",
}


def create_app(
    models: ServedModels, limits: Limits, key: str | None, origins: Sequence[str]
) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from outside.
    app = FastAPI(title="Zhuyi", version=version("zhuyi"), docs_url=None, redoc_url=None)
    admission = Admission(limits.max_queue)
    metrics = Metrics(lambda: admission.in_progress)
    app.add_middleware(Measured, metrics=metrics)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )
    for kind in ZhuyiError, HTTPException, ClientDisconnect, Exception:
        app.add_exception_handler(kind, _error)
    home = (files("zhuyi.server") / "home.html").read_text(encoding="utf-8")

    @asynccontextmanager
    async def admitted(kind: type[Asked], request: Request) -> AsyncIterator[Asked]:
        with admission.place():
            parameters = await read_parameters(request, limits)
            offered = str(parameters.get("api_key") or "")
            if key and not hmac.compare_digest(offered.encode(), os.fsencode(key)):
                raise HTTPException(403, "The api_key is missing or wrong.")
            yield checked(kind, parameters, limits)

    def post(path: str, kind: type[Asking], **options: Any) -> Callable[[Route], Route]:
        content = {"application/json": {"schema": answers.Error.model_json_schema()}}
        errors: Any = {s: {"description": text, "content": content} for s, text in ERRORS.items()}
        return app.post(path, openapi_extra=described(kind), responses=errors, **options)

    @post("/translate", Translating, response_model=answers.Translated)
    async def translate(request: Request) -> Response:
        """Translate a text, or each of several. Line breaks are kept."""
        async with admitted(Translating, request) as asked:
            answer = await admission.run(request, partial(answers.translate, models, asked))
        metrics.characters.inc(sum(map(len, asked.texts)))
        return JSONResponse(answer)

    @post("/detect", Asking, response_model=list[answers.Detection])
    async def detect(request: Request) -> Response:
        """Which of the loaded languages the text is in, the likeliest first."""
        async with admitted(Asking, request) as asked:
            return JSONResponse([g._asdict() for g in models.detect(" ".join(asked.texts))])

    @post("/inspect", Inspecting, response_class=HTMLResponse)
    async def inspect(request: Request) -> Response:
        """The attention explorer's page for one sentence."""
        async with admitted(Inspecting, request) as asked:
            work = partial(answers.inspect, models, asked)
            return HTMLResponse(await admission.run(request, work))

    @app.get("/languages", response_model=list[answers.Language])
    async def languages() -> Response:
        return JSONResponse(models.languages())

    @app.get("/health", response_model=answers.Health)
    async def health() -> Response:
        return JSONResponse({"status": "ok"})

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(home)

    return app


async def _error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, ZhuyiError):
        status = 500 if isinstance(error, DamagedModelError) else 400
        return JSONResponse({"error": str(error)}, status)
    if isinstance(error, ClientDisconnect):
        return Response(status_code=499)  # no one reads it, but the metrics count it
    return JSONResponse({"error": "The server failed. Its log says why."}, 500)
