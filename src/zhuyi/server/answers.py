"""What the API answers, and working it out. This runs in a request's own thread."""

from collections import defaultdict
from concurrent.futures import CancelledError
from threading import Event, Lock
from typing import Any

from pydantic import BaseModel, Field

from zhuyi.errors import ZhuyiError, require
from zhuyi.server.asking import Inspecting, Translating
from zhuyi.server.models import ServedModels
from zhuyi.text.lines import split_lines
from zhuyi.translation.results import Translation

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


def translate(models: ServedModels, asked: Translating, abandoned: Event) -> dict[str, Any]:
    require(asked.format != "html", "format=html is not supported yet. Send text, or its parts.")
    texts, count, auto = asked.texts, 1 + (asked.alternatives or 0), asked.source == "auto"
    guesses = [models.guess_source(text, asked.target) for text in texts] if auto else []
    places: dict[str, list[int]] = (
        defaultdict(list) if auto else {asked.source: [*range(len(texts))]}
    )
    for place, guess in enumerate(guesses):
        places[guess.language].append(place)

    versions = [[text] for text in texts]  # of each text, the best first
    for source, group in places.items():
        if route := models.route(source, asked.target):
            model, language = route
            lines = [line for i in group for line, _ in split_lines(texts[i])]
            translations = model.pipeline(language, count, abandoned).stream(lines)
            for i in group:
                own = [(next(translations), end) for _, end in split_lines(texts[i])]
                versions[i] = list(dict.fromkeys(_joined(own, rank) for rank in range(count)))

    answer: dict[str, list[Any]] = {"translatedText": [best for best, *_ in versions]}
    if auto:
        answer["detectedLanguage"] = [guess._asdict() for guess in guesses]
    if count > 1:
        answer["alternatives"] = [others for _, *others in versions]
    return {
        key: values[0] if isinstance(asked.q, str) else values for key, values in answer.items()
    }


def _joined(lines: list[tuple[Translation, str]], rank: int) -> str:
    """Each line's candidate of that rank, or its last, with the line breaks as they were."""
    return "".join(translation.candidates[: rank + 1][-1].text + end for translation, end in lines)


def inspect(models: ServedModels, asked: Inspecting, abandoned: Event) -> str:
    if not isinstance(asked.q, str):
        raise ZhuyiError("q must be one sentence.")
    auto = asked.source == "auto"
    source = models.guess_source(asked.q, asked.target).language if auto else asked.source
    if route := models.route(source, asked.target):
        with _inspecting:
            if abandoned.is_set():
                raise CancelledError
            return route[0].inspector.inspect(asked.q, None, route[1]).html()
    raise ZhuyiError("The text is already in the target language.")
