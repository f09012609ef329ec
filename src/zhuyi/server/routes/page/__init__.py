"""The page at /, and the routes that it needs beyond translating."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from pydantic import Field

from zhuyi.documents.formats import LINES
from zhuyi.documents.opening import open_document
from zhuyi.errors import require
from zhuyi.explorer.page import one_file
from zhuyi.explorer.sentences import Sentences
from zhuyi.server import downloads
from zhuyi.server.jobs import Job
from zhuyi.server.models import Leg, ServedModels, language_name
from zhuyi.server.routes.libretranslate import Directed
from zhuyi.server.schemas import described
from zhuyi.server.service import Service
from zhuyi.server.uploads import EXTENSIONS
from zhuyi.translation.results import WARNINGS

TYPING_PAUSE = 200  # milliseconds
ALTERNATIVES = 3
SCRIPTS = "words.js", "causes.js", "requests.js", "languages.js", "page.js"


class InspectRequest(Directed):
    q: str = Field(description="The text", examples=["I love tennis."])
    sentence: int | None = Field(
        None, ge=1, description="From 1: follow this sentence as /translate treats it"
    )


def add_routes(app: FastAPI, service: Service) -> None:
    models = service.models
    home = one_file(__name__, *SCRIPTS).replace("/*warnings*/", json.dumps(WARNINGS))
    # Each takes up to 100 MB, which the allocator then keeps for the thread that asked for it.
    inspecting = ThreadPoolExecutor(1)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(home)

    @app.get("/frontend/settings", response_model=dict[str, Any])
    async def settings() -> Response:
        """What a page needs to know of this server, under LibreTranslate's names."""
        return JSONResponse(_settings(service))

    @app.post("/frontend/sentences", include_in_schema=False)
    async def sentences(request: Request) -> Response:
        async with service.admitted(InspectRequest, request) as params:
            work = partial(_sentences, models, params)
            return JSONResponse(await service.admission.run(request, work))

    @app.post("/inspect", response_class=HTMLResponse, **described(InspectRequest))
    async def inspect(request: Request) -> Response:
        """The attention explorer's page for one sentence."""
        async with service.admitted(InspectRequest, request) as params:
            work = partial(_inspect, models, params)
            return HTMLResponse(await service.admission.run(request, work, inspecting))


def _settings(service: Service) -> dict[str, Any]:
    pair = zip(("source", "target"), service.models.first_direction, strict=True)
    return {
        "charLimit": service.limits.max_characters,
        "frontendTimeout": TYPING_PAUSE,
        "apiKeys": bool(service.key),
        "keyRequired": bool(service.key),
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": list(EXTENSIONS),
        "language": {side: {"code": code, "name": language_name(code)} for side, code in pair},
        "fileByteLimit": service.limits.max_file_bytes,
        "fileKeptSeconds": downloads.KEPT_SECONDS,
    }


def _last_leg(
    models: ServedModels, params: InspectRequest, abandoned: Event
) -> tuple[list[Leg], str]:
    """Return the models that a request goes through, and the text that the last is given."""
    job = Job(models, params.source, params.target, abandoned)
    source = job.source_of(open_document(params.q, LINES, params.target)).language
    legs = models.route(source, params.target)
    if len(legs) < 2:
        return legs, params.q
    [english] = Job(models, source, legs[0].target, abandoned).texts([params.q])
    return legs, str(english.content)


def _sentences(models: ServedModels, params: InspectRequest, abandoned: Event) -> dict[str, Any]:
    legs, text = _last_leg(models, params, abandoned)
    sentences = Sentences(legs[-1].pipeline(abandoned), text) if legs else None
    if not sentences or not sentences.sources:
        return {"sentences": [], "translation": "", "alternatives": []}
    number = params.sentence or 1
    translation = sentences.follow(number).translation
    others = [text for text in sentences.versions(number, ALTERNATIVES + 1) if text != translation]
    return {
        "sentences": sentences.sources,
        "translation": translation,
        "alternatives": others[:ALTERNATIVES],
        "through": {"source": legs[-1].source, "q": text} if len(legs) > 1 else None,
    }


def _inspect(models: ServedModels, params: InspectRequest, abandoned: Event) -> bytes:
    legs, text = _last_leg(models, params, abandoned)
    require(legs, "The text is already in the target language.")
    model, source, target = legs[-1]
    if params.sentence is None:
        return model.inspector.inspect(text, None, target, source).html().encode()
    followed = Sentences(legs[-1].pipeline(abandoned), text).follow(params.sentence)
    return model.inspector.explain(followed).html().encode()
