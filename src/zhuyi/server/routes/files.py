"""These are LibreTranslate's routes for files."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import PurePosixPath
from threading import Event
from typing import Annotated, ClassVar
from urllib.parse import quote

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, InstanceOf, WithJsonSchema

from zhuyi.base.lines import ENCODING_CURE
from zhuyi.documents.formats import FORMATS, LINES
from zhuyi.documents.opening import open_document
from zhuyi.errors import ZhuyiError, require
from zhuyi.server.downloads import Downloads
from zhuyi.server.jobs import AUTO, Job, Result
from zhuyi.server.models import DetectedError
from zhuyi.server.routes.libretranslate import Detection, Directed, Warned, remarks
from zhuyi.server.schemas import Upload, described
from zhuyi.server.service import Service

EXTENSIONS = {f".{end}": kind for kind in (LINES, *FORMATS.values()) for end in kind.extensions}
FILES_AT_ONCE = 2  # an open document takes many times its size
TEXTS_IN_A_FILE = 10  # a file may have this many times the characters that a text may
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f<>:"|?*]')


class TranslatingFile(Directed):
    HAS_FILE: ClassVar[bool] = True

    file: Annotated[InstanceOf[Upload], WithJsonSchema({"type": "string", "format": "binary"})]


class TranslatedFile(BaseModel):
    translatedFileUrl: str
    detectedLanguage: Detection | None = None
    confidence: float
    warnings: list[Warned]


def add_routes(app: FastAPI, service: Service) -> None:
    downloads, threads = Downloads(), ThreadPoolExecutor(FILES_AT_ONCE)

    @app.post("/translate_file", response_model=TranslatedFile, **described(TranslatingFile))
    async def translate_file(request: Request) -> Response:
        """Translate a file of a kind that /frontend/settings lists."""
        async with service.admitted(TranslatingFile, request) as params:
            downloads.require_room()
            path = PurePosixPath(
                _NOT_IN_A_NAME.sub("_", params.file.name).replace("\\", "/")[-120:]
            )
            work = partial(_translate, service, params, path)
            result, characters = await service.admission.run(request, work, threads)
        service.count(characters)
        name = f"{path.stem}.{re.sub(r'[^A-Za-z0-9_-]', '_', params.target)}{path.suffix}"
        assert isinstance(result.content, bytes)
        link = (
            f"{request.base_url}download_file/{downloads.add(name, result.content)}/{quote(name)}"
        )
        return JSONResponse({"translatedFileUrl": link} | remarks(result, params))

    @app.get("/download_file/{token}/{name}", response_class=Response)
    async def download_file(token: str, name: str) -> Response:
        """What `translatedFileUrl` names. The link is the secret, so no key is needed."""
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(downloads.get(token, name), 200, headers, "application/octet-stream")


def _translate(
    service: Service, params: TranslatingFile, path: PurePosixPath, abandoned: Event
) -> tuple[Result, int]:
    """Return an upload's translation, and the number of characters that were translated."""
    format, content = EXTENSIONS.get(path.suffix.lower()), params.file.content
    if format is None:
        raise ZhuyiError(f"{path.name} is none of these kinds of file: {' '.join(EXTENSIONS)}")
    try:
        document = open_document(content, format, params.target, path.name)
    except ZhuyiError as error:  # there is no flag to give here
        raise ZhuyiError(str(error).replace(ENCODING_CURE, "Save it as UTF-8.")) from None
    characters = sum(len(unit.source.written()) for unit in document.untranslated)
    most = TEXTS_IN_A_FILE * service.limits.max_characters
    require(characters <= most, f"{path.name} has over {most:,} characters of text. Split it.")
    job = Job(service.models, params.source, params.target, abandoned)
    [result] = job.documents([content], [document])
    if params.source == AUTO and characters and not job.translator(result.source.language):
        raise DetectedError(f"{path.name} seems to be in {params.target!r} already.", result.source)
    return result, characters
