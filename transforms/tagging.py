"""Tagging whole documents, with their sentences batched together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from model_store.runtime.entity import Entity
from model_store.runtime.tagger import Tagger
from transforms.records import Document, failed
from transforms.sentences import split_sentences

BUFFER_CHARS = 1_000_000
"""Text that is gathered across documents before it is sorted by length and tagged."""
_SENTENCES_AT_ONCE = 20_000


def with_sentences(document: Document) -> Document:
    """The document, split unless it has been."""
    if document.failure or document.sentences is not None:
        return document
    if not isinstance(document.text, str):
        return failed(document, "split", "not_text", f"the text is {type(document.text).__name__}.")
    return replace(document, sentences=tuple(split_sentences(document.text)))


def _tag_together(
    documents: Sequence[Document], tagger: Tagger, batch_sizes: list[int] | None
) -> list[Document]:
    found: list[list[Entity]] = [[] for _ in documents]
    places = (
        (entities, start, document.text[start:end])
        for entities, document in zip(found, documents, strict=True)
        for start, end in document.sentences or ()
    )
    while group := list(islice(places, _SENTENCES_AT_ONCE)):
        tagged = tagger.tag([text for _, _, text in group], batch_sizes=batch_sizes)
        for (entities, at, _), local in zip(group, tagged, strict=True):
            entities += [Entity(e.start + at, e.end + at, e.type, e.score) for e in local]
    return [
        replace(document, entities=tuple(entities), model=tagger.model.ref)
        for document, entities in zip(documents, found, strict=True)
    ]


def tag_documents(
    documents: Sequence[Document], tagger: Tagger, batch_sizes: list[int] | None = None
) -> list[Document]:
    """Tag the documents. One that the model fails on gets a failure, and costs no other."""
    documents = [with_sentences(document) for document in documents]
    try:
        return _tag_together(documents, tagger, batch_sizes)
    except Exception as error:
        if len(documents) == 1:
            # If nothing can be tagged, the fault is the machine's, and this fails the run.
            tagger.check()
            return [failed(documents[0], "tag", "model_error", f"{type(error).__name__}: {error}")]
    halves = documents[: len(documents) // 2], documents[len(documents) // 2 :]
    return [done for half in halves for done in tag_documents(half, tagger, batch_sizes)]


def weight(document: Document) -> int:
    """What a document counts towards `BUFFER_CHARS`. Empty ones take memory too."""
    return 200 + (len(document.text) if isinstance(document.text, str) else 0)


def buffered(documents: Iterable[Document], max_chars: int) -> Iterator[list[Document]]:
    """Consecutive documents, in groups of about `max_chars`."""
    group: list[Document] = []
    size = 0
    for document in documents:
        group.append(document)
        size += weight(document)
        if size >= max_chars:
            yield group
            group, size = [], 0
    if group:
        yield group
