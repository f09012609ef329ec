"""An uploaded file is translated here, for both APIs."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import PurePosixPath
from threading import Event
from typing import NamedTuple

from starlette.requests import Request

from zhuyi.base.lines import ENCODING_CURE
from zhuyi.documents.formats import FORMATS, LINES, Format
from zhuyi.documents.opening import open_document
from zhuyi.errors import ZhuyiError, require
from zhuyi.server.jobs import AUTO, Job, Result
from zhuyi.server.models import DetectedError
from zhuyi.server.schemas import Upload
from zhuyi.server.service import Service

EXTENSIONS = {f".{end}": kind for kind in (LINES, *FORMATS.values()) for end in kind.extensions}
FILES_AT_ONCE = 2  # an open document takes many times its size
TEXTS_IN_A_FILE = 10  # a file may have this many times the characters that a text may
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f<>:"|?*]')
_THREADS = ThreadPoolExecutor(FILES_AT_ONCE)


class TranslatedUpload(NamedTuple):
    name: str  # notes.zh.txt, for notes.txt
    content: bytes
    characters: int  # that were translated
    result: Result


def identify(upload: Upload) -> tuple[PurePosixPath, Format]:
    """Return an upload's name, made safe to save it under, and the format that it implies."""
    path = PurePosixPath(_NOT_IN_A_NAME.sub("_", upload.name).replace("\\", "/")[-120:])
    if path.suffix.lower() not in EXTENSIONS:
        raise ZhuyiError(f"{path.name} is none of these kinds of file: {' '.join(EXTENSIONS)}")
    return path, EXTENSIONS[path.suffix.lower()]


async def translate_upload(
    service: Service, request: Request | None, upload: Upload, source: str, target: str
) -> TranslatedUpload:
    """Translate a file when its turn comes. It is given up if the client of `request` leaves."""
    work = partial(_translate, service, upload, source, target)
    done = await service.admission.run(request, work, _THREADS)
    service.count(done.characters)
    return done


def _translate(
    service: Service, upload: Upload, source: str, target: str, abandoned: Event
) -> TranslatedUpload:
    path, format = identify(upload)
    try:
        document = open_document(upload.content, format, target, path.name)
    except ZhuyiError as error:  # there is no flag to give here
        raise ZhuyiError(str(error).replace(ENCODING_CURE, "Save it as UTF-8.")) from None
    characters = sum(len(unit.source.written()) for unit in document.untranslated)
    most = TEXTS_IN_A_FILE * service.limits.max_characters
    require(characters <= most, f"{path.name} has over {most:,} characters of text. Split it.")
    job = Job(service.models, source, target, abandoned)
    [result] = job.documents([upload.content], [document])
    if source == AUTO and characters and not job.translator(result.source.language):
        raise DetectedError(f"{path.name} seems to be in {target!r} already.", result.source)
    assert isinstance(result.content, bytes)
    name = f"{path.stem}.{re.sub(r'[^A-Za-z0-9_-]', '_', target)}{path.suffix}"
    return TranslatedUpload(name, result.content, characters, result)
