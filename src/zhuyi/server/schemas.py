"""Reading a request's parameters, from its query and from a body of JSON or a form."""

import asyncio
import json
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, InstanceOf, ValidationError, WithJsonSchema
from starlette.requests import Request

from zhuyi.base.checks import check_range, field_names
from zhuyi.errors import ZhuyiError, require

READING_SECONDS, UPLOAD_SECONDS = 30, 120
AROUND_A_FILE = 10_000  # bytes of a form besides its file
ERRORS = {
    400: "Bad input, an unknown pair or too much text",
    403: "A wrong key",
    429: "A full queue",
}
NOT_UTF8 = "The parameters are not UTF-8. Encode them so."
JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 1_000_000
    max_characters: int = 100_000
    max_texts: int = 1000
    max_queue: int = 64
    max_file_bytes: int = 10_000_000

    def __post_init__(self) -> None:
        check_range(self, 1, 10**9, *field_names(Limits))
        check_range(self, 1, 4096, "max_queue")  # each has a thread


class Upload(NamedTuple):
    name: str
    content: bytes


FileField = Annotated[InstanceOf[Upload], WithJsonSchema({"type": "string", "format": "binary"})]


class RequestSchema(BaseModel):
    """A route's parameters. Unknown ones are ignored, as clients send some for other servers."""

    KEY: ClassVar[str] = "api_key"
    KEY_HELP: ClassVar[str] = "The api_key is missing or wrong."
    TEXT: ClassVar[str] = "q"  # the parameter that the limits on text apply to
    LISTS: ClassVar[tuple[str, ...]] = ("q",)  # a form repeats these to give several
    HAS_FILE: ClassVar[bool] = False
    MAX_BYTES: ClassVar[int] = 10**9  # where a route needs less than the server's limit

    @property
    def texts(self) -> list[str]:
        given = getattr(self, self.TEXT, [])
        return [given] if isinstance(given, str) else given


Schema = TypeVar("Schema", bound=RequestSchema)


async def read_parameters(
    request: Request, schema: type[RequestSchema], limits: Limits
) -> dict[str, Any]:
    if schema.HAS_FILE:
        too_large = f"The file has over {limits.max_file_bytes:,} bytes. Split it."
        most_bytes, seconds = limits.max_file_bytes + AROUND_A_FILE, UPLOAD_SECONDS
    else:
        most_bytes, seconds = min(limits.max_bytes, schema.MAX_BYTES), READING_SECONDS
        too_large = f"The request has over {most_bytes:,} bytes. Send the text in parts."
    body = await _body(request, most_bytes, too_large, seconds)
    kind = request.headers.get("content-type", FORM).partition(";")[0].strip().lower()
    most = limits.max_texts + 32
    fields = _fields(request.scope["query_string"], most)
    if body and kind == JSON:
        fields += _object(body).items()
    elif body and kind == MULTIPART:
        # Starlette would take anything else for Latin-1.
        require(schema.HAS_FILE or body.decode(errors="ignore").encode() == body, NOT_UTF8)
        fields += await _parts(request, body, most, schema.HAS_FILE)
    elif body:
        require(kind == FORM, f"Send the parameters as {JSON}, {FORM} or {MULTIPART}.")
        require(body[:1] != b"{", f"To send JSON, set the header Content-Type: {JSON}.")
        fields += _fields(body, most)
    uploads = [value for _, value in fields if isinstance(value, Upload)]
    require(all(len(upload.content) <= limits.max_file_bytes for upload in uploads), too_large)
    return _gathered(fields, schema.LISTS)


async def _body(request: Request, most: int, too_large: str, seconds: float) -> bytes:
    require(int(request.headers.get("content-length", 0)) <= most, too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):  # meanwhile it holds a place in the queue
            async for chunk in request.stream():
                body += chunk
                require(len(body) <= most, too_large)
    except TimeoutError:
        raise ZhuyiError(f"The body did not arrive within {seconds} seconds.") from None
    return bytes(body)


async def _parts(request: Request, body: bytes, most: int, has_file: bool) -> list[tuple[str, Any]]:
    async def again() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    sizes = {"max_files": int(has_file), "max_fields": most, "max_part_size": len(body)}
    async with Request(request.scope, again).form(**sizes) as form:
        return [
            (key, part if isinstance(part, str) else Upload(part.filename or "", await part.read()))
            for key, part in form.multi_items()
        ]


def _gathered(fields: list[tuple[str, Any]], lists: tuple[str, ...]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for name, value in fields:
        if name.removesuffix("[]") not in lists:
            require(parameters.setdefault(name, value) == value, f"{name!r:.40} is given twice.")
    for listed in lists:
        if given := [(name, value) for name, value in fields if name in (listed, f"{listed}[]")]:
            single = len(given) == 1 and given[0][0] == listed
            parameters[listed] = given[0][1] if single else [value for _, value in given]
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


def checked(schema: type[Schema], parameters: dict[str, Any], limits: Limits) -> Schema:
    texts = parameters.get(schema.TEXT)
    require(
        not isinstance(texts, list) or len(texts) <= limits.max_texts,
        f"{schema.TEXT} has over {limits.max_texts:,} texts. Send them in parts.",
    )
    # A form has no null, so its clients leave a parameter empty.
    given = {k: v for k, v in parameters.items() if v not in ("", None) or k == schema.TEXT}
    try:
        params = schema.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise ZhuyiError(f"Invalid parameter {first['loc'][0]}: {first['msg']}.") from None
    require(
        sum(map(len, params.texts)) <= limits.max_characters,
        f"{schema.TEXT} has over {limits.max_characters:,} characters. Send the text in parts.",
    )
    return params


def described(schema: type[RequestSchema], error_field: str = "error") -> dict[str, Any]:
    """Return a route's OpenAPI options, which FastAPI cannot infer as the route reads the body."""
    encodings = [MULTIPART] if schema.HAS_FILE else [JSON, FORM, MULTIPART]
    content = {name: {"schema": schema.model_json_schema()} for name in encodings}
    note = "Any of these but a file may be in the query. In a form, repeat one to give a list."
    body = {"description": note, "required": True, "content": content}
    error = {"type": "object", "properties": {error_field: {"type": "string"}}}
    refusal = {JSON: {"schema": error | {"required": [error_field]}}}
    return {
        "openapi_extra": {"requestBody": body},
        "responses": {s: {"description": text, "content": refusal} for s, text in ERRORS.items()},
    }
