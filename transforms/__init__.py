"""Beam transforms that read, split, tag and write documents in anyone's pipeline."""

from typing import TYPE_CHECKING

from model_store.lazy import lazy_exports

if TYPE_CHECKING:
    from transforms.read.options import ReadOptions
    from transforms.records import Document, Failure
    from transforms.schemas import table_schemas
    from transforms.steps.read import ReadDocuments
    from transforms.steps.split import SplitSentences
    from transforms.steps.tag import TagEntities
    from transforms.steps.write import WriteTables

__all__ = [
    "Document",
    "Failure",
    "ReadDocuments",
    "ReadOptions",
    "SplitSentences",
    "TagEntities",
    "WriteTables",
    "table_schemas",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Document": "records",
        "Failure": "records",
        "ReadOptions": "read.options",
        "ReadDocuments": "steps.read",
        "SplitSentences": "steps.split",
        "TagEntities": "steps.tag",
        "WriteTables": "steps.write",
        "table_schemas": "schemas",
    },
)
