"""What all routes share, and the steps by which a request gets in."""

import hmac
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

from zhuyi.server.admission import Admission
from zhuyi.server.downloads import Downloads
from zhuyi.server.metrics import Metrics
from zhuyi.server.models import ServedModels
from zhuyi.server.schemas import Limits, Schema, checked, read_parameters


class Service:
    def __init__(self, models: ServedModels, limits: Limits, key: str | None) -> None:
        self.models, self.limits, self.key = models, limits, key
        self.admission, self.characters = Admission(limits.max_queue), 0
        self.metrics = Metrics(lambda: self.admission.in_progress)
        self.downloads = Downloads()

    @asynccontextmanager
    async def admitted(self, schema: type[Schema], request: Request) -> AsyncIterator[Schema]:
        """Yield a request's checked parameters, and hold its place in the queue meanwhile."""
        with self.admission.place():
            yield await self.parameters(schema, request)

    async def parameters(self, schema: type[Schema], request: Request) -> Schema:
        """Return a request's checked parameters, if it has the key."""
        parameters = await read_parameters(request, schema, self.limits)
        self._check_key(request, parameters.get(schema.KEY), schema.KEY_HELP)
        return checked(schema, parameters, self.limits)

    def count(self, characters: int) -> None:
        self.characters += characters
        self.metrics.characters.inc(characters)

    def _check_key(self, request: Request, parameter: Any, help: str) -> None:
        if not self.key:
            return
        header = request.headers.get("authorization", "").encode("latin-1")
        offers = str(parameter or "").encode(), header.partition(b" ")[2].strip()
        if not any(hmac.compare_digest(offer, os.fsencode(self.key)) for offer in offers):
            raise HTTPException(403, help)
