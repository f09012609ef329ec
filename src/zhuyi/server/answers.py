"""What the API answers, and working it out. This runs in a request's own thread."""

from collections import defaultdict
from concurrent.futures import CancelledError
from threading import Event, Lock
from typing import Any

from pydantic import BaseModel, Field

from zhuyi.errors import ZhuyiError, require
from zhuyi.results import Translation
from zhuyi.server.asking import Inspecting, Translating
from zhuyi.server.catalog import Catalog

_inspecting = Lock()  # one at a time: each can take 100 MB, outside the shared batch


class Detection(BaseModel):
    language: str
    confidence: float = Field(ge=0, le=100)


class Translated(BaseModel):
    """Each field is shaped like `q`."""

    translatedText: str | list[str]
    detectedLanguage: Detection | list[Detection] | None = Field(None, description="For `auto`")
    alternatives: list[str] | list[list[str]] | None = Field(None, description="If asked for")


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


class Health(BaseModel):
    status: str


class Error(BaseModel):
    error: str


def translate(catalog: Catalog, asked: Translating, abandoned: Event) -> dict[str, Any]:
    require(asked.format != "html", "format=html is not supported yet. Send text, or its parts.")
    texts, count, auto = asked.texts, 1 + (asked.alternatives or 0), asked.source == "auto"
    guesses = [catalog.guess_source(text, asked.target) for text in texts] if auto else []
    places: dict[str, list[int]] = (
        defaultdict(list) if auto else {asked.source: [*range(len(texts))]}
    )
    for place, guess in enumerate(guesses):
        places[guess.language].append(place)

    versions = [[text] for text in texts]  # of each text, the best first
    for source, group in places.items():
        if route := catalog.route(source, asked.target):
            lines = [line.removesuffix("\r") for i in group for line in texts[i].split("\n")]
            translations = route[0].for_request(abandoned).stream(lines, to=route[1], n_best=count)
            for i in group:
                own = [(line, next(translations)) for line in texts[i].split("\n")]
                versions[i] = list(dict.fromkeys(_joined(own, rank) for rank in range(count)))

    answer: dict[str, list[Any]] = {"translatedText": [best for best, *_ in versions]}
    if auto:
        answer["detectedLanguage"] = [guess._asdict() for guess in guesses]
    if count > 1:
        answer["alternatives"] = [others for _, *others in versions]
    return {
        key: values[0] if isinstance(asked.q, str) else values for key, values in answer.items()
    }


def _joined(lines: list[tuple[str, Translation]], rank: int) -> str:
    """Each line's candidate of that rank, or its last, with the line breaks as they were."""
    return "\n".join(
        translation.candidates[: rank + 1][-1].text + "\r" * line.endswith("\r")
        for line, translation in lines
    )


def inspect(catalog: Catalog, asked: Inspecting, abandoned: Event) -> str:
    if not isinstance(asked.q, str):
        raise ZhuyiError("q must be one sentence.")
    auto = asked.source == "auto"
    source = catalog.guess_source(asked.q, asked.target).language if auto else asked.source
    if route := catalog.route(source, asked.target):
        with _inspecting:
            if abandoned.is_set():
                raise CancelledError
            return route[0].translator.inspect(asked.q, to=route[1]).html()
    raise ZhuyiError("The text is already in the target language.")
