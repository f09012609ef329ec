"""DeepL's routes for text."""

from functools import partial
from threading import Event
from typing import Any, ClassVar, Literal

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from zhuyi.documents.formats import XML, format_named
from zhuyi.errors import require
from zhuyi.languages import base_language
from zhuyi.server.jobs import AUTO, Job
from zhuyi.server.models import ServedModels, language_name
from zhuyi.server.routes.libretranslate import Warned
from zhuyi.server.schemas import RequestSchema, described
from zhuyi.server.service import Service

PREFIXES = "/v2/", "/v3/"
UNLIMITED = 10**12  # characters; what DeepL reports for an account without a limit
# DeepL's clients look for these among the targets.
VARIANTS = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"], "zh": ["zh", "zh-Hans"]}


class KeyedRequest(RequestSchema):
    KEY: ClassVar[str] = "auth_key"
    KEY_HELP: ClassVar[str] = "Send the right key, as Authorization: DeepL-Auth-Key KEY."
    TEXT: ClassVar[str] = "text"
    LISTS: ClassVar[tuple[str, ...]] = "text", "ignore_tags", "splitting_tags", "non_splitting_tags"


class LanguagesRequest(KeyedRequest):
    type: Literal["source", "target"] = "source"  # in version 2
    resource: str = "translate_text"  # in version 3


class Directed(KeyedRequest):
    source_lang: str = Field(AUTO, examples=["EN"], max_length=35)
    target_lang: str = Field(examples=["ZH"], max_length=35)
    formality: str = Field("default", description="`more` and `less` are refused")
    glossary_id: str | None = Field(None, description="Refused")

    @property
    def source(self) -> str:
        return self.source_lang.lower()

    @property
    def target(self) -> str:
        """The target in the usual case, as a file is to name it: `en-GB` for DeepL's `EN-GB`."""
        language, *tags = self.target_lang.lower().split("-")
        return "-".join([language, *(tag.title() if tag[2:] else tag.upper() for tag in tags)])

    def refuse_unsupported(self) -> None:
        require(self.glossary_id is None, "There is no such glossary. Give one to zhuyi serve.")
        require(
            self.formality not in ("more", "less"),
            "Formality cannot be chosen. Use prefer_more or prefer_less.",
        )


class TranslateRequest(Directed):
    text: str | list[str] = Field(examples=[["I love tennis."]])
    split_sentences: Literal["0", "1", "nonewlines", 0, 1] = "1"
    tag_handling: Literal["html", "xml"] | None = None
    ignore_tags: str | list[str] = ""
    splitting_tags: str | list[str] = ""
    non_splitting_tags: str | list[str] = ""


class Translation(BaseModel):
    text: str
    detected_source_language: str
    billed_characters: int
    confidence: float
    warnings: list[Warned]


class Translations(BaseModel):
    translations: list[Translation]


def add_routes(app: FastAPI, service: Service) -> None:
    listed = _languages(service.models)

    @app.post(
        "/v2/translate", response_model=Translations, **described(TranslateRequest, "message")
    )
    async def deepl_translate(request: Request) -> Response:
        """Translate each text, as DeepL's route does."""
        async with service.admitted(TranslateRequest, request) as params:
            work = partial(_translate, service.models, params)
            translations = await service.admission.run(request, work)
        service.count(sum(map(len, params.texts)))
        return JSONResponse({"translations": translations})

    @app.get("/v2/languages", response_model=list[dict[str, str | bool]])
    async def deepl_languages(request: Request) -> Response:
        """The sources, or with `type=target` the targets."""
        async with service.admitted(LanguagesRequest, request) as params:
            return JSONResponse(listed[params.type])

    @app.get("/v3/languages", response_model=list[dict[str, Any]])
    async def deepl_languages_by_resource(request: Request) -> Response:
        """Sources and targets in one list, which is empty but for text and documents."""
        async with service.admitted(LanguagesRequest, request) as params:
            return JSONResponse(listed.get(params.resource, []))

    @app.get("/v2/usage", response_model=dict[str, int])
    async def deepl_usage(request: Request) -> Response:
        """The characters translated since the server started."""
        async with service.admitted(KeyedRequest, request):
            usage = {"character_count": service.characters, "character_limit": UNLIMITED}
            return JSONResponse(usage)

    @app.get("/v2/glossary-language-pairs", response_model=dict[str, list[str]])
    async def deepl_glossary_pairs() -> Response:
        """An empty list. Weblate asks for it, and would otherwise upload a glossary."""
        return JSONResponse({"supported_languages": []})

    # Older clients use these methods.
    app.get("/v2/translate", include_in_schema=False)(deepl_translate)
    app.post("/v2/languages", include_in_schema=False)(deepl_languages)
    app.post("/v2/usage", include_in_schema=False)(deepl_usage)


def _languages(models: ServedModels) -> dict[str, list[dict[str, Any]]]:
    """Return the language lists, each under the `type` or `resource` that asks for it."""
    sources = dict.fromkeys(base_language(code) for code, to in models.targets.items() if to)
    reached = dict.fromkeys(code for targets in models.targets.values() for code in targets)
    targets = dict.fromkeys(variant for code in reached for variant in VARIANTS.get(code, [code]))

    def entry(code: str) -> dict[str, Any]:
        return {"language": code.upper(), "name": language_name(code)}

    both_sides = [
        {"lang": code, "name": language_name(code), "features": {}}
        | {"usable_as_source": code in sources, "usable_as_target": code in targets}
        for code in sources | targets
    ]
    return {
        "source": [*map(entry, sources)],
        "target": [entry(code) | {"supports_formality": False} for code in targets],
        "translate_text": both_sides,
        "translate_document": both_sides,
    }


def _translate(
    models: ServedModels, params: TranslateRequest, abandoned: Event
) -> list[dict[str, Any]]:
    params.refuse_unsupported()
    split = str(params.split_sentences) != "0"
    job = Job(models, params.source, params.target_lang, abandoned, split=split)
    if params.tag_handling == "xml":
        results = job.texts(
            params.texts,
            XML,
            ignored=_tags(params.ignore_tags),
            splitting=_tags(params.splitting_tags),
            non_splitting=_tags(params.non_splitting_tags),
        )
    else:
        results = job.texts(params.texts, format_named(params.tag_handling or "text"))
    return [
        {
            "text": result.content,
            "detected_source_language": base_language(result.source.language).upper(),
            "billed_characters": len(text),
            "confidence": result.confidence,
            "warnings": result.warnings,
        }
        for text, result in zip(params.texts, results, strict=True)
    ]


def _tags(given: str | list[str]) -> set[str]:
    joined = given if isinstance(given, str) else ",".join(given)
    return {tag.strip() for tag in joined.split(",")}
