"""The output tables."""

from collections.abc import Sequence

import pyarrow as pa

from model_store.errors import ConfigError

FORMAT_VERSION = 1
"""Of the tables and of the state beside them."""
TABLES = ("entities", "documents", "errors")

_TEXT, _COUNT = pa.string(), pa.int64()
_ENTITIES = {
    "doc_id": _TEXT,
    "source": _TEXT,
    "start_char": _COUNT,
    "end_char": _COUNT,
    "text": _TEXT,
    "type": _TEXT,
    "score": pa.float64(),
    "sentence_index": _COUNT,
    "sentence_start_char": _COUNT,
    "sentence": _TEXT,
    "model": _TEXT,
    "run_id": _TEXT,
}
_DOCUMENTS = {
    "doc_id": _TEXT,
    "source": _TEXT,
    "n_chars": _COUNT,
    "n_sentences": _COUNT,
    "n_entities": _COUNT,
    "model": _TEXT,
    "run_id": _TEXT,
    "tagged_at": pa.timestamp("us", "UTC"),
}
_ERRORS = dict.fromkeys(("source", "doc_id", "stage", "reason", "message", "run_id"), _TEXT)


def versioned_schema(columns: dict[str, pa.DataType]) -> pa.Schema:
    return pa.schema(columns.items(), metadata={"fewtag_format_version": str(FORMAT_VERSION)})


def table_schemas(
    *, keep_fields: Sequence[str] = (), keep_text: bool = False
) -> dict[str, pa.Schema]:
    """The Arrow schema of each table. Kept fields are strings, whatever their source's type."""
    taken = {*_DOCUMENTS, "text"}
    for name in keep_fields:
        if name.casefold() in taken:
            raise ConfigError(
                f'--keep-field {name}: documents has a column "{name}" already. Give it another '
                f"name with --keep-field input_{name}={name}, or use --keep-text for the text."
            )
        taken.add(name.casefold())
    kept = dict.fromkeys([*keep_fields, *["text"] * keep_text], _TEXT)
    return {
        "entities": versioned_schema(_ENTITIES),
        "documents": versioned_schema(_DOCUMENTS | kept),
        "errors": versioned_schema(_ERRORS),
    }
