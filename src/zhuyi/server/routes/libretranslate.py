"""LibreTranslate's routes for text."""

from functools import partial
from threading import Event
from typing import Any, Literal

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from zhuyi.documents.formats import format_named
from zhuyi.server.detection import SAMPLE
from zhuyi.server.jobs import AUTO, Job, Result
from zhuyi.server.models import ServedModels, language_name
from zhuyi.server.schemas import RequestSchema, described
from zhuyi.server.service import Service
from zhuyi.text.markup import find_codes

MAX_ALTERNATIVES = 10
LISTED = 1  # percent; /detect leaves out a less likely language, unless it is loaded


class KeyedRequest(RequestSchema):
    api_key: str | None = Field(None, description="Needed if the server was given one")


class DetectRequest(KeyedRequest):
    q: str | list[str] = Field(description="The text, or several", examples=["I love tennis."])


class Directed(KeyedRequest):
    source: str = Field(
        description="A code from /languages, or `auto`", examples=["en"], max_length=35
    )
    target: str = Field(description="A code from /languages", examples=["zh"], max_length=35)


class TranslateRequest(DetectRequest, Directed):
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, ge=0, le=MAX_ALTERNATIVES, description="At most this many")


class Detection(BaseModel):
    language: str
    confidence: float = Field(ge=0, le=100)


class Warned(BaseModel):
    code: str
    message: str
    line: int


class Translated(BaseModel):
    """The answer of /translate. Each field is a list if `q` is one."""

    translatedText: str | list[str]
    detectedLanguage: Detection | list[Detection] | None = Field(None, description="For `auto`")
    alternatives: list[str] | list[list[str]] | None = Field(None, description="If asked for")
    confidence: float | list[float] = Field(description="From 0 to 1, of the least sure line")
    warnings: list[Warned] | list[list[Warned]]


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


def add_routes(app: FastAPI, service: Service) -> None:
    models = service.models
    listed = [
        {"code": code, "name": language_name(code), "targets": targets}
        for code, targets in models.targets.items()
    ]

    @app.post("/translate", response_model=Translated, **described(TranslateRequest))
    async def translate(request: Request) -> Response:
        """Translate a text, or each of several. Line breaks are kept."""
        async with service.admitted(TranslateRequest, request) as params:
            answer = await service.admission.run(request, partial(_translate, models, params))
        service.count(sum(map(len, params.texts)))
        return JSONResponse(answer)

    @app.post("/detect", response_model=list[Detection], **described(DetectRequest))
    async def detect(request: Request) -> Response:
        """The languages that the text may be in, the likeliest first."""
        async with service.admitted(DetectRequest, request) as params:
            lines = "\n".join(params.texts)[: 4 * SAMPLE].split("\n")
            guesses = models.detector.rank(map(find_codes, lines))
        shown = [g for g in guesses if g.confidence >= LISTED or g.language in models.targets]
        return JSONResponse([guess._asdict() for guess in shown])

    @app.get("/languages", response_model=list[Language])
    async def languages() -> Response:
        return JSONResponse(listed)


def remarks(result: Result, params: Directed) -> dict[str, Any]:
    """Return an answer's confidence and warnings, and for `auto` the detected language."""
    detected = {"detectedLanguage": result.source._asdict()} if params.source == AUTO else {}
    return detected | {"confidence": result.confidence, "warnings": result.warnings}


def _translate(models: ServedModels, params: TranslateRequest, abandoned: Event) -> dict[str, Any]:
    job = Job(models, params.source, params.target, abandoned, params.alternatives)
    answers = [
        {"translatedText": result.content, "alternatives": result.alternatives}
        | remarks(result, params)
        for result in job.texts(params.texts, format_named(params.format))
    ]
    absent = {"alternatives": not params.alternatives, "detectedLanguage": params.source != AUTO}
    return {
        name: answers[0][name] if isinstance(params.q, str) else [each[name] for each in answers]
        for name in Translated.model_fields
        if not absent.get(name)
    }
