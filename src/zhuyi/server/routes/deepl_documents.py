"""DeepL's routes for files. Its clients upload one, ask how it is doing, and then fetch it."""

import asyncio
import secrets
from contextlib import ExitStack
from typing import Any, ClassVar, NamedTuple

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import Field
from starlette.exceptions import HTTPException

from zhuyi.errors import ZhuyiError, require
from zhuyi.server import downloads
from zhuyi.server.jobs import AUTO
from zhuyi.server.routes.deepl import Directed, KeyedRequest
from zhuyi.server.schemas import FileField, Upload, described
from zhuyi.server.service import Service
from zhuyi.server.uploads import identify, translate_upload

# A question about an unfinished file waits this long for it. DeepL's Python client would sleep
# for 5 seconds before it asked again, and it gives up on an answer after 10.
PATIENCE = 4


class UploadRequest(Directed):
    HAS_FILE: ClassVar[bool] = True

    file: FileField
    filename: str | None = Field(None, description="In place of the file's own name")
    output_format: str | None = Field(None, description="Refused, unless it is the file's own")


class DocumentRequest(KeyedRequest):
    MAX_BYTES: ClassVar[int] = 10_000  # since the queue does not limit how many are being read

    document_key: str


class Outcome(NamedTuple):
    status: dict[str, Any]
    download: tuple[str, str] | None = None  # its token and name


def add_routes(app: FastAPI, service: Service) -> None:
    tasks: dict[tuple[str, str], asyncio.Task[Outcome]] = {}  # by id and key

    @app.post("/v2/document", response_model=dict[str, str], **described(UploadRequest, "message"))
    async def deepl_upload(request: Request) -> Response:
        """Begin to translate a file, and answer with its `document_id` and `document_key`."""
        async with service.admitted(UploadRequest, request) as params:
            upload = _checked_upload(service, params)
        handle, held = (secrets.token_hex(16).upper(), secrets.token_hex(32).upper()), ExitStack()
        held.enter_context(service.admission.place())  # the one that the request just left

        def finished(_: object) -> None:
            held.close()
            asyncio.get_running_loop().call_later(downloads.KEPT_SECONDS, tasks.pop, handle)

        tasks[handle] = asyncio.create_task(_translate(service, upload, params))
        tasks[handle].add_done_callback(finished)
        return JSONResponse({"document_id": handle[0], "document_key": handle[1]})

    async def outcome(document_id: str, request: Request) -> Outcome:
        # It takes no place in the queue, which the files that it asks about may have filled.
        params = await service.parameters(DocumentRequest, request)
        if not (task := tasks.get((document_id, params.document_key))):
            raise HTTPException(404, downloads.NO_SUCH_FILE)
        await asyncio.wait([task], timeout=PATIENCE)
        return task.result() if task.done() else Outcome({"status": "translating"})

    asking = described(DocumentRequest, "message")

    @app.post("/v2/document/{document_id}", response_model=dict[str, Any], **asking)
    async def deepl_status(document_id: str, request: Request) -> Response:
        """A `status` of `translating`, `done`, or `error` with an `error_message`."""
        status, _ = await outcome(document_id, request)
        return JSONResponse({"document_id": document_id} | status)

    @app.post("/v2/document/{document_id}/result", response_class=Response, **asking)
    async def deepl_download(document_id: str, request: Request) -> Response:
        """The translated file, or 503 while there is none yet."""
        status, download = await outcome(document_id, request)
        require(status["status"] != "error", status.get("error_message", ""))
        if not download:
            raise HTTPException(503, "The file is still being translated.")
        return service.downloads.response(*download)


def _checked_upload(service: Service, params: UploadRequest) -> Upload:
    """Return the file, or refuse at once what shows without opening it."""
    params.refuse_unsupported()
    service.downloads.require_room()
    upload = params.file._replace(name=params.filename or params.file.name)
    own = identify(upload)[0].suffix[1:].lower()
    require(
        (params.output_format or own).lower() == own,
        f"A file keeps its format. Leave out output_format, or save the translation as .{own}.",
    )
    if params.source != AUTO:
        service.models.route(params.source, params.target)
    return upload


async def _translate(service: Service, upload: Upload, params: UploadRequest) -> Outcome:
    try:
        done = await translate_upload(service, None, upload, params.source, params.target)
    except ZhuyiError as error:
        service.downloads.add(upload.name[-120:], b"")  # so that failures, too, are limited
        return Outcome({"status": "error", "error_message": str(error)})
    status = {"status": "done", "billed_characters": done.characters}
    status |= {"confidence": done.result.confidence, "warnings": done.result.warnings}
    return Outcome(status, (service.downloads.add(done.name, done.content), done.name))
