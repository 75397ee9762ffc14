"""The one record that goes through every step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from model_store.runtime.entity import Entity


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a document or a file gave no rows. It becomes a row of `errors`."""

    stage: str
    reason: str
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """A text on its way to the tables. One with a `failure` passes later steps untouched."""

    doc_id: str | None
    """None only for the failure of a whole file."""
    text: str = ""
    source: str = ""
    fields: Mapping[str, str | None] = field(default_factory=dict)
    sentences: tuple[tuple[int, int], ...] | None = None
    """The start and end of each, once split."""
    entities: tuple[Entity, ...] = ()
    """In order, with offsets into `text`."""
    model: str | None = None
    failure: Failure | None = None


def failed(document: Document, stage: str, reason: str, message: str) -> Document:
    return replace(document, text="", sentences=None, failure=Failure(stage, reason, message))
