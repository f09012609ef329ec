"""These are LibreTranslate's routes for files."""

from typing import ClassVar
from urllib.parse import quote

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel

from zhuyi.server.routes.libretranslate import Detection, Directed, Warned, remarks
from zhuyi.server.schemas import FileField, described
from zhuyi.server.service import Service
from zhuyi.server.uploads import translate_upload


class TranslatingFile(Directed):
    HAS_FILE: ClassVar[bool] = True

    file: FileField


class TranslatedFile(BaseModel):
    translatedFileUrl: str
    detectedLanguage: Detection | None = None
    confidence: float
    warnings: list[Warned]


def add_routes(app: FastAPI, service: Service) -> None:
    downloads = service.downloads

    @app.post("/translate_file", response_model=TranslatedFile, **described(TranslatingFile))
    async def translate_file(request: Request) -> Response:
        """Translate a file of a kind that /frontend/settings lists."""
        async with service.admitted(TranslatingFile, request) as params:
            downloads.require_room()
            name, content, _, result = await translate_upload(
                service, request, params.file, params.source, params.target
            )
        link = f"{request.base_url}download_file/{downloads.add(name, content)}/{quote(name)}"
        return JSONResponse({"translatedFileUrl": link} | remarks(result, params))

    @app.get("/download_file/{token}/{name}", response_class=Response)
    async def download_file(token: str, name: str) -> Response:
        """What `translatedFileUrl` names. The link is the secret, so no key is needed."""
        return downloads.response(token, name)
