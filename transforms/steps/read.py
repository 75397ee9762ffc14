"""ReadDocuments."""

import os
from collections.abc import Iterator, Sequence

import apache_beam as beam
from apache_beam.metrics import Metrics

from model_store.files import absolute
from transforms.read.documents import read_slices
from transforms.read.listing import list_sources
from transforms.read.options import ReadOptions
from transforms.read.slices import Slice, pack, slice_source
from transforms.records import Document


def _plan(_: bytes, patterns: Sequence[str], options: ReadOptions) -> list[list[Slice]]:
    sources = list_sources(patterns)
    Metrics.counter("fewtag", "sources").inc(len(sources))
    return pack([piece for source in sources for piece in slice_source(source, options)])


def _read(slices: list[Slice], options: ReadOptions) -> Iterator[Document]:
    for document in read_slices(slices, options):
        Metrics.counter("fewtag", "documents_read").inc()
        yield document


class ReadDocuments(beam.PTransform):
    """The `Document`s in files, folders or globs. One that cannot be read has a `failure`."""

    def __init__(
        self, *patterns: str | os.PathLike[str], options: ReadOptions | None = None
    ) -> None:
        super().__init__()
        self._patterns = [absolute(os.fspath(pattern)) for pattern in patterns]
        self._options = options or ReadOptions()

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return (
            begin
            | beam.Impulse()
            | "List" >> beam.FlatMap(_plan, self._patterns, self._options)
            | beam.Reshuffle()
            | "Read" >> beam.FlatMap(_read, self._options)
        )
