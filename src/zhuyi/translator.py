"""`Translator` is the public face of translating. It checks arguments, and delegates the work."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from zhuyi.base.checks import check_value
from zhuyi.base.collector import rare_collections
from zhuyi.base.lines import checked_text
from zhuyi.documents.document import Document
from zhuyi.documents.formats import TEXT, choose_format, format_named
from zhuyi.documents.opening import open_document
from zhuyi.engines.loading import LoadedModel, load_model
from zhuyi.errors import require
from zhuyi.interop.fetching import fetch_model
from zhuyi.jobs.contents import translate_documents
from zhuyi.jobs.files import FileJob, note_all
from zhuyi.search.requests import SearchOptions
from zhuyi.text.coded import CodedText
from zhuyi.text.markup import Patterns, compile_patterns
from zhuyi.translation.pipeline import Pipeline
from zhuyi.translation.resources import GivenResources, GlossaryArgument, MemoryArgument
from zhuyi.translation.results import Translation
from zhuyi.translation.review import Review, reviewing

if TYPE_CHECKING:
    from zhuyi.explorer.inspection import Inspection
    from zhuyi.explorer.inspector import Inspector
    from zhuyi.jobs.folders import FolderJob
    from zhuyi.translation.alignment import Alignment


class Translator:
    """A model folder, loaded for translating. Threads may share one.

    Args:
        model: the folder, a starter such as "en-zh", or a published model: its Transformers
            folder, or its name on the hub, such as "Helsinki-NLP/opus-mt-en-zh".
        precision: "int8" (the native engine, the default on CPUs), "float32" or "bfloat16".
        device: "cpu", or a PyTorch device such as "cuda". By default the best for the model.
        threads: by default, one for each core that this process may use.
        batch_size: sentences searched at once. It changes speed and memory, not int8 results.
        protect: regular expressions. What they match is copied into the translation.
        glossary: files of terms and their translations, or a dict of them.
        memory: corpora of approved translations, or pairs. Later ones win.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        precision: str | None = None,
        device: str | None = None,
        threads: int | None = None,
        batch_size: int | None = None,
        protect: Patterns = (),
        glossary: GlossaryArgument = None,
        memory: MemoryArgument = None,
    ) -> None:
        options: dict[str, Any] = {
            "precision": precision,
            "device": device,
            "threads": threads,
            "batch_size": batch_size,
        }
        self._protected = compile_patterns(protect)
        self._resources = GivenResources(glossary, memory)
        folder = fetch_model(model)
        self._load = partial(load_model, folder.absolute(), **options)
        self._model = load_model(folder, **options)
        self._task = self._model.description.task
        # With several languages on either side, the files may be for any of them.
        if len(self.targets) == 1 and not self._task.sources:
            self._resources.read(self.source, self.targets[0])

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_model", "_inspector")}

    @cached_property
    def _model(self) -> LoadedModel:
        """Load an unpickled translator's model only now, as a Pool hangs if unpickling fails."""
        return self._load()

    @property
    def source(self) -> str:
        """The language that it reads, or "mul" for several."""
        return self._task.source

    @property
    def targets(self) -> list[str]:
        """The languages that it writes. The first is the default."""
        return list(self._task.targets)

    @property
    def engine(self) -> str:
        """What runs the model, in words."""
        return self._model.scheduler.backend.name

    @overload
    def translate(self, text: str, **options: Any) -> str: ...
    @overload
    def translate(self, text: Iterable[str], **options: Any) -> list[str]: ...
    def translate(
        self, text: str | Iterable[str], *, format: str = TEXT, **options: Any
    ) -> str | list[str]:
        """Translate a text, or each of several. Takes the options of `stream`, but for `n_best`.

        Line breaks are kept. Warnings go to the logger "zhuyi".

        Args:
            format: as for `translate_file`. Each text is then a document, or a fragment of one.
        """
        require("n_best" not in options, "translate gives one translation. Use stream for n_best.")
        _, target = self._model.description.choose(options.get("source"), options.get("to"))
        kind, results = format_named(format), []

        def documents() -> Iterator[Document]:
            done = 0  # a warning counts the lines of plain text through all of the texts
            for item in [text] if isinstance(text, str) else text:
                numbering: dict[str, Any] = {"first_line": done + 1} if format == TEXT else {}
                yield (
                    document := open_document(checked_text(item, None), kind, target, **numbering)
                )
                done += len(document.units)

        with rare_collections(), reviewing() as review:
            for done in translate_documents(documents(), partial(self.stream, **options)):
                note_all(review, "", done)
                results.append(str(done.content))
        return results[0] if isinstance(text, str) else results

    def translate_file(
        self,
        input: str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        format: str | None = None,
        encoding: str | None = None,
        overwrite: bool = False,
        **options: Any,
    ) -> None:
        """Translate a file or a folder, as `zhuyi translate` does. Takes `stream`'s options.

        Args:
            format: a name that `--format` takes, such as "markdown", "html" or "docx". By
                default, the one that the input's name implies.
            encoding: of the input. By default, the one that it declares, or UTF-8. The output is
                UTF-8, and is written whole or not at all.
            overwrite: replace an output even if a person made or edited it.
        """
        require("n_best" not in options, "A file holds one translation. Use stream for n_best.")
        path, overwrite = os.fspath(input), check_value("overwrite", overwrite, bool)
        if path != "-" and Path(path).is_dir():
            from zhuyi.jobs.folders import FolderJob

            self._run(FolderJob(Path(path), Path(output), format, encoding, overwrite), options)
        else:
            format = choose_format(path, format)
            self._run(FileJob(path, os.fspath(output), format, encoding, overwrite), options)

    def _languages(self, source: str | None, to: str | None) -> tuple[str, str]:
        """Return the languages as they were given, or else as the model would choose them."""
        description, language = self._model.description.choose(source, to)
        return source or description.task.source, to or language

    def _run(self, job: "FileJob | FolderJob", options: dict[str, Any]) -> Review:
        """Run a job with `stream`'s options. The command makes its own jobs, and comes here too."""
        self.stream([], **options)  # a wrong option shows before anything is read
        description, language = self._model.description.choose(
            options.get("source"), options.get("to")
        )
        source, target = description.task.source, options.get("to") or language
        job.protect(self._resources.files(source, language))
        with rare_collections():
            return job.run(partial(self.stream, **options), source, target)

    def stream(
        self,
        lines: Iterable[str | CodedText],
        *,
        source: str | None = None,
        to: str | None = None,
        beam: int | None = None,
        n_best: int = 1,
        length_penalty: float = 0.6,
        exact: bool = False,
        split: bool = True,
    ) -> Iterator[Translation]:
        """Yield a `Translation` for each line, in order and in bounded memory. It reads ahead.

        Args:
            source: the text's language, for a model that reads several.
            to: the target language, for a model that has several.
            beam: 4 by default, or `n_best` if that is more. 1 is greedy search.
            n_best: how many candidates to give.
            length_penalty: the paper's α. More favours longer outputs.
            exact: take no shortcut that could change the search's result.
            split: translate a line sentence by sentence.
        """
        require(not isinstance(lines, str), "stream takes a list of lines. Use translate for one.")
        beam = max(4, check_value("n_best", n_best, int)) if beam is None else beam
        options = SearchOptions(beam, n_best, length_penalty, exact)
        scheduler = self._model.scheduler
        scheduler.check(options)
        description, language = self._model.description.choose(source, to)
        resources = partial(self._resources.read, description.task.source)
        resources(language)  # a fault in its files shows now
        pipeline = Pipeline(
            description, scheduler, language, options, split, self._protected, resources
        )
        return pipeline.stream(iter(lines))

    def score(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        source: str | None = None,
        to: str | None = None,
        per_token: bool = False,
    ) -> Iterator[float]:
        """Yield the natural log of the probability of each (source, target), as one sentence.

        Args:
            per_token: divide by the target's tokens, so that long and short pairs compare.
        """
        from zhuyi.translation.scoring import score_pairs

        description, language = self._model.description.choose(source, to)
        model = self._model._replace(description=description)
        yield from score_pairs(model, pairs, language, per_token)

    def inspect(
        self,
        text: str,
        *,
        target: str | None = None,
        source: str | None = None,
        to: str | None = None,
    ) -> "Inspection":
        """Follow one sentence through the model in float32, with its own translation or `target`.

        The text goes in as it is, without splitting or protected spans. This imports PyTorch.
        """
        return self._inspector.inspect(text, target, to, source)

    def align(
        self,
        source: str,
        translation: str,
        *,
        source_language: str | None = None,
        to: str | None = None,
    ) -> "Alignment":
        """Link each word of a translation to the source's word that cross-attention favoured."""
        from zhuyi.translation.alignment import align

        description, language = self._model.description.choose(source_language, to)
        return align(description, self._model.scheduler.backend, source, translation, language)

    @cached_property
    def _inspector(self) -> "Inspector":
        from zhuyi.explorer.inspector import Inspector

        return Inspector(self._model)
