"""TagEntities."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.utils import shared
from apache_beam.utils.windowed_value import WindowedValue

from model_store.runtime.tagger import Tagger
from model_store.store.manifest import StoredModel
from transforms.records import Document
from transforms.retry import retried
from transforms.tagging import BUFFER_CHARS, tag_documents, weight


class TagEntitiesFn(beam.DoFn):
    """Tags documents, gathered into a bounded buffer, with one copy of the model per process."""

    def __init__(self, model: StoredModel, **tagger_options: Any) -> None:
        super().__init__()
        self._model, self._options = model, tagger_options
        self._shared = shared.Shared()
        self._tagger: Tagger | None = None
        self.start_bundle()

    def _load(self) -> Tagger:
        started = time.monotonic()
        tagger = retried(Tagger, self._model, **self._options)
        elapsed = round(1000 * (time.monotonic() - started))
        Metrics.distribution("fewtag", "model_load_ms").update(elapsed)
        return tagger

    def tag(self, documents: Sequence[Document]) -> list[Document]:
        """Tag one buffer. The model is loaded on first use, so an idle run never does."""
        self._tagger = self._tagger or self._shared.acquire(self._load)
        batch_sizes: list[int] = []
        tagged = tag_documents(documents, self._tagger, batch_sizes)
        for size in batch_sizes:
            Metrics.distribution("fewtag", "batch_size").update(size)
        errors = sum(1 for document in tagged if document.failure)
        Metrics.counter("fewtag", "errors").inc(errors)
        Metrics.counter("fewtag", "documents").inc(len(tagged) - errors)
        Metrics.counter("fewtag", "words").inc(sum(len(d.text.split()) for d in tagged))
        Metrics.counter("fewtag", "entities").inc(sum(len(d.entities) for d in tagged))
        return tagged

    def start_bundle(self) -> None:
        self._buffer: list[WindowedValue] = []
        self._weight = 0

    def process(
        self,
        document: Document,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
    ) -> Iterator[WindowedValue]:
        self._buffer.append(WindowedValue(document, timestamp, [window]))
        self._weight += weight(document)
        if self._weight >= BUFFER_CHARS:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        held = self._buffer
        self.start_bundle()
        if held:
            tagged = self.tag([element.value for element in held])
            yield from map(WindowedValue.with_value, held, tagged)


class TagEntities(beam.PTransform):
    """Fills in each `Document`'s `entities`, splitting its sentences first if need be.

    The options are `Tagger`'s. Workers read the model from its store, so they have to reach it.
    """

    def __init__(
        self,
        model: StoredModel,
        *,
        device: str = "auto",
        min_score: float | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__()
        self._fn = TagEntitiesFn(model, device=device, min_score=min_score, threads=threads)

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        return documents | beam.ParDo(self._fn).with_output_types(Document)
