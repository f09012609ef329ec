"""The application: its routes put together, and what its errors look like."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect

from zhuyi.errors import DamagedModelError, ZhuyiError
from zhuyi.server.metrics import Measured
from zhuyi.server.models import DetectedError, ServedModels
from zhuyi.server.routes import deepl, deepl_documents, files, libretranslate, page
from zhuyi.server.schemas import Limits
from zhuyi.server.service import Service


def create_app(
    models: ServedModels, limits: Limits, key: str | None, origins: Sequence[str]
) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from outside.
    app = FastAPI(title="Zhuyi", version=version("zhuyi"), docs_url=None, redoc_url=None)
    service = Service(models, limits, key)
    app.add_middleware(Measured, metrics=service.metrics)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )
    for kind in ZhuyiError, HTTPException, ClientDisconnect, Exception:
        app.add_exception_handler(kind, _error)
    for routes in libretranslate, files, deepl, deepl_documents, page:
        routes.add_routes(app, service)

    @app.get("/health", response_model=dict[str, str])
    async def health() -> Response:
        return JSONResponse({"status": "ok"})

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus() -> Response:
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app


async def _error(request: Request, error: Exception) -> Response:
    field = "message" if request.scope["path"].startswith(deepl.PREFIXES) else "error"
    if isinstance(error, HTTPException):
        return JSONResponse({field: error.detail}, error.status_code, error.headers)
    if isinstance(error, ZhuyiError):
        answer: dict[str, Any] = {field: str(error)}
        if isinstance(error, DetectedError):
            answer["detectedLanguage"] = error.guess._asdict()
        return JSONResponse(answer, 500 if isinstance(error, DamagedModelError) else 400)
    if isinstance(error, ClientDisconnect):
        return Response(status_code=499)  # no one reads it, but the metrics count it
    return JSONResponse({field: "The server failed. Its log says why."}, 500)
