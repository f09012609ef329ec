"""Reading a request's parameters, from its query and from a body of JSON or a form."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any, Literal, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request

from zhuyi.base.checks import check_range, field_names
from zhuyi.errors import ZhuyiError, require

MAX_ALTERNATIVES = 10
READING_SECONDS = 30
NOT_UTF8 = "The parameters are not UTF-8. Encode them so."
JSON, FORM, MULTIPART = (
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data",
)


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 1_000_000
    max_characters: int = 100_000
    max_texts: int = 1000
    max_queue: int = 64

    def __post_init__(self) -> None:
        check_range(self, 1, 10**9, *field_names(Limits))
        check_range(self, 1, 4096, "max_queue")  # each has a thread


class Asking(BaseModel):
    """Other parameters are ignored, since clients send some for features of other servers."""

    q: str | list[str] = Field(description="The text, or several", examples=["I love tennis."])
    api_key: str | None = Field(None, description="Needed if the server was given one")

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class Inspecting(Asking):
    source: str = Field(description="A code from /languages, or `auto`", examples=["en"])
    target: str = Field(description="A code from /languages", examples=["zh"])


class Translating(Inspecting):
    format: Literal["text", "html"] | None = Field(None, description="`html` is refused for now")
    alternatives: int | None = Field(
        None, ge=0, le=MAX_ALTERNATIVES, description="At most this many"
    )


Asked = TypeVar("Asked", bound=Asking)


async def read_parameters(request: Request, limits: Limits) -> dict[str, Any]:
    too_large = f"The request has over {limits.max_bytes:,} bytes. Send the text in parts."
    require(int(request.headers.get("content-length", 0)) <= limits.max_bytes, too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(READING_SECONDS):  # meanwhile it holds a place in the queue
            async for chunk in request.stream():
                body += chunk
                require(len(body) <= limits.max_bytes, too_large)
    except TimeoutError:
        raise ZhuyiError(f"The body did not arrive within {READING_SECONDS} seconds.") from None
    kind = request.headers.get("content-type", FORM).partition(";")[0].strip().lower()
    most = limits.max_texts + 32
    fields = _fields(request.scope["query_string"], most)
    if body and kind == JSON:
        fields += _object(bytes(body)).items()
    elif body and kind == MULTIPART:
        # Starlette would take anything else for Latin-1.
        require(body.decode(errors="ignore").encode() == body, NOT_UTF8)

        async def again() -> dict[str, Any]:
            return {"type": "http.request", "body": bytes(body)}

        form = Request(request.scope, again).form(
            max_files=0, max_fields=most, max_part_size=len(body)
        )
        fields += (await form).multi_items()
    elif body:
        require(kind == FORM, f"Send the parameters as {JSON}, {FORM} or {MULTIPART}.")
        require(body[:1] != b"{", f"To send JSON, set the header Content-Type: {JSON}.")
        fields += _fields(bytes(body), most)

    parameters: dict[str, Any] = {}
    for name, value in fields:
        if name != "q" and name != "q[]":
            require(parameters.setdefault(name, value) == value, f"{name!r:.40} is given twice.")
    texts = [(name, value) for name, value in fields if name in ("q", "q[]")]
    if texts:
        single = len(texts) == 1 and texts[0][0] == "q"
        parameters["q"] = texts[0][1] if single else [value for _, value in texts]
    return parameters


def _fields(encoded: bytes, most: int) -> list[tuple[str, Any]]:
    require(encoded.count(b"&") < most, f"There are over {most:,} fields. Send the texts in parts.")
    try:
        return list(parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        raise ZhuyiError(NOT_UTF8) from None


def _object(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
        json.dumps(value, ensure_ascii=False).encode()  # half of a surrogate pair is not text
    except (ValueError, RecursionError) as error:
        raise ZhuyiError(f"The body is not valid JSON text: {error}") from None
    require(isinstance(value, dict), "The JSON body must be an object.")
    return value


def checked(kind: type[Asked], parameters: dict[str, Any], limits: Limits) -> Asked:
    q = parameters.get("q")
    require(
        not isinstance(q, list) or len(q) <= limits.max_texts,
        f"q has over {limits.max_texts:,} texts. Send them in parts.",
    )
    try:
        asked = kind.model_validate(parameters)
    except ValidationError as error:
        first = error.errors()[0]
        raise ZhuyiError(f"Invalid parameter {first['loc'][0]}: {first['msg']}.") from None
    require(
        sum(map(len, asked.texts)) <= limits.max_characters,
        f"q has over {limits.max_characters:,} characters. Send the text in parts.",
    )
    return asked


def described(kind: type[Asking]) -> dict[str, Any]:
    """For OpenAPI, which cannot learn it from a route that reads its own body."""
    content = {name: {"schema": kind.model_json_schema()} for name in (JSON, FORM, MULTIPART)}
    note = "Any of these may be in the query instead. In a form, repeat `q` for several texts."
    return {"requestBody": {"description": note, "required": True, "content": content}}
