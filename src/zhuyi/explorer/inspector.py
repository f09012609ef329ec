"""An inspector follows a sentence through the model, and returns what it attended to."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from zhuyi.base.lines import checked_text
from zhuyi.engines.loading import LoadedModel
from zhuyi.errors import require, require_pytorch
from zhuyi.explorer.inspection import Inspection
from zhuyi.explorer.sentences import Followed
from zhuyi.explorer.trace import check_size
from zhuyi.search.requests import SearchOptions, SearchRequest
from zhuyi.store.description import Description
from zhuyi.text.sentences import normalize, normalize_source
from zhuyi.translation.model_input import make_request
from zhuyi.translation.planning import choose_target
from zhuyi.translation.spelling import spell

if TYPE_CHECKING:
    from zhuyi.explorer.tracing import Tracer


class Inspector:
    """An inspector loads the model a second time, in PyTorch, when it is first used."""

    def __init__(self, model: LoadedModel) -> None:
        self._model, self._description = model, model.description

    @cached_property
    def _tracer(self) -> "Tracer":
        require_pytorch("The attention explorer")
        from zhuyi.explorer.tracing import Tracer

        return Tracer(self._description, self._model.weights)

    def inspect(
        self, text: str, target: str | None, to: str | None, source: str | None = None
    ) -> Inspection:
        description, language = self._description.choose(source, to)
        task, tokenizer = description.task, description.tokenizer
        language, text = choose_target(task, checked_text(text), language)
        text, given = normalize_source(text), target is not None
        require(
            text and (target is None or checked_text(target).strip()),
            "There is no text to inspect.",
        )
        ids = tokenizer.source.encode(text)
        request = make_request(description, language, ids)
        check_size(description.config, len(request.source), 0)
        if target is None:
            [[best]] = self._model.scheduler.search([request], SearchOptions())
            tokens, target = best.tokens, spell(tokenizer, text, ids, best.tokens)[0]
        else:
            tokens, target = tokenizer.encode_target(target), normalize(target)
        facts = {"source": text, "translation": target, "given": given}
        return self._inspection(description, language, request, tokens, **facts)

    def explain(self, followed: Followed) -> Inspection:
        """Inspect the very search that a translation came from."""
        source, translation, description, language, request, (_, tokens, _) = followed
        tokenizer = description.tokenizer
        ids = request.source[len(description.task.prefix(language)) : -1]
        text = tokenizer.source.decode(ids)
        facts = {"source": text, "translation": spell(tokenizer, text, ids, tokens)[0]}
        return self._inspection(
            description,
            language,
            request,
            tokens,
            given=False,
            original=(source, translation),
            **facts,
        )

    def _inspection(
        self,
        description: Description,
        language: str,
        request: SearchRequest,
        tokens: list[int],
        **facts: Any,
    ) -> Inspection:
        tokens = [*request.opening, *tokens]
        check_size(description.config, len(request.source), len(tokens))
        facts["languages"] = description.task.source, language
        facts["prefix_length"] = len(description.task.prefix(language))
        return Inspection(**vars(self._tracer.trace(request.source, tokens, **facts)))
