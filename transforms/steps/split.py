"""SplitSentences."""

import apache_beam as beam
from apache_beam.metrics import Metrics

from transforms.records import Document
from transforms.tagging import with_sentences


def _split(document: Document) -> Document:
    document = with_sentences(document)
    Metrics.counter("fewtag", "sentences_split").inc(len(document.sentences or ()))
    return document


class SplitSentences(beam.PTransform):
    """Fills in each `Document`'s `sentences`."""

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        return documents | beam.Map(_split)
