"""From a record of JSON, CSV or Parquet to a document."""

import datetime
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from model_store.text.words import without_surrogates
from transforms.read.listing import Source, printable
from transforms.read.options import ReadOptions, kept_columns
from transforms.read.stream import ReadError, check_decoded, decode, too_large
from transforms.records import Document, Failure


@dataclass(frozen=True, slots=True)
class Record:
    """A source's row, or why it could not be parsed."""

    number: int
    """Counted from 1 among the rows that are not empty."""
    place: str
    """For messages: "line 7"."""
    content: Mapping[str, Any] | ReadError


def find_field(names: Iterable[str], wanted: str) -> str | None:
    """The name as the file spells it, whatever its letter case and padding."""
    names = list(names)
    if wanted in names:
        return wanted
    return next((n for n in names if n.strip().casefold() == wanted.strip().casefold()), None)


def missing_text(names: Iterable[str], options: ReadOptions) -> ReadError:
    listed = ", ".join(name[:40] for name in list(names)[:30])
    return ReadError(
        "missing_text_field",
        f'there is no field "{options.text_field}". The fields are: {listed}. '
        "Name the right one with --text-field.",
    )


def _value(content: Mapping[str, Any], field: str) -> Any:
    return content[field] if field in content else content.get(find_field(content, field) or field)


def _as_text(value: Any, options: ReadOptions) -> str | None:
    if value is None:
        return None
    if isinstance(value, bytes):
        value = "".join(decode([value], options.encoding))
    elif isinstance(value, datetime.date | datetime.time):
        value = value.isoformat()
    elif isinstance(value, float) and value.is_integer():
        value = int(value)  # pandas turns a column of ids with one gap into floats
    elif isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False, default=_plain)
    check_decoded(text := str(value), options)
    return without_surrogates(text)


def _plain(value: Any) -> float | str:
    return float(value) if isinstance(value, Decimal) else str(value)


def to_document(record: Record, source: Source, options: ReadOptions) -> Document:
    """The record's document, or its failure. Null text is an empty document, as in CSV."""
    doc_id, content = f"{printable(source.name)}:{record.number}", record.content
    try:
        if isinstance(content, ReadError):
            raise content
        if not isinstance(content, Mapping):
            raise ReadError("malformed_record", "expected an object with fields.")
        doc_id = (_as_text(_value(content, options.id_field), options) or "").strip() or doc_id
        if find_field(content, options.text_field) is None:
            raise missing_text(content, options)
        value = _value(content, options.text_field)
        if isinstance(value, dict | list | bool):
            raise ReadError("not_text", f'the field "{options.text_field}" does not hold text.')
        text = _as_text(value, options) or ""
        if len(text) > options.max_document_size:
            raise too_large(options)
        fields = {
            column: _as_text(_value(content, field), options) or None
            for column, field in kept_columns(options.keep_fields).items()
        }
    except ReadError as error:
        failure = Failure("read", error.reason, f"{record.place}: {error}")
        return Document(doc_id=doc_id, source=source.label, failure=failure)
    return Document(doc_id=doc_id, source=source.label, text=text, fields=fields)
