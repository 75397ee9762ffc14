"""Writing one part of the tables into staging."""

import tempfile
import uuid
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from model_store.files import locate
from model_store.text.words import without_surrogates
from transforms.records import Document
from transforms.retry import retried
from transforms.schemas import versioned_schema
from transforms.write.output import LEDGER, Output, Part, Tally

LEDGER_SCHEMA = versioned_schema({"source": pa.string(), "version": pa.string()})
_ROW_GROUP_BYTES = 8_000_000
_PENDING_ROWS = 5_000


def _counts(column: pa.Array) -> Counter[str]:
    return Counter({row["values"]: row["counts"] for row in pc.value_counts(column).to_pylist()})


class PartWriter:
    """Streams rows into local files, and stages them under names that no other attempt has.

    A bundle may run twice, even at once. Only the `Part` that Beam keeps is ever published.
    """

    def __init__(self, schemas: Mapping[str, pa.Schema], run_id: str) -> None:
        self._schemas = {**schemas, LEDGER: LEDGER_SCHEMA}
        self._run_id = run_id
        self._folder = tempfile.TemporaryDirectory(prefix="fewtag-")
        self._rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in self._schemas}
        self._tables: dict[str, list[pa.Table]] = {table: [] for table in self._schemas}
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._pending_chars = 0
        self._tally = Tally()

    def add(self, document: Document) -> None:
        """Add a tagged or failed document's rows."""
        doc_id = document.doc_id and without_surrogates(document.doc_id)
        source, rows = without_surrogates(document.source), self._rows
        if failure := document.failure:
            message = without_surrogates(failure.message[:2000])
            rows["errors"].append(
                (source, doc_id, failure.stage, failure.reason, message, self._run_id)
            )
        else:
            text, sentences = without_surrogates(document.text), document.sentences or ()
            starts, origin = [start for start, _ in sentences], (document.model, self._run_id)
            for entity in document.entities:
                index = bisect_right(starts, entity.start) - 1
                start, end = sentences[index]
                mention = (entity.start, entity.end, text[entity.start : entity.end], entity.type)
                context = (index, start, text[start:end])
                rows["entities"].append((doc_id, source, *mention, entity.score, *context, *origin))
                if len(rows["entities"]) >= _PENDING_ROWS:
                    self._convert()
            sizes = (len(text), len(sentences), len(document.entities))
            row = (doc_id, source, *sizes, *origin, datetime.now(UTC))
            extra = self._schemas["documents"].names[len(row) :]
            kept = (text if name == "text" else document.fields.get(name) for name in extra)
            rows["documents"].append((*row, *kept))
            self._tally.words += len(text.split())
            self._pending_chars += len(text)
        is_many = len(rows["documents"]) + len(rows["errors"]) >= _PENDING_ROWS
        if is_many or self._pending_chars >= _ROW_GROUP_BYTES:
            self._convert()

    def add_source(self, source: str, version: str) -> None:
        """Record that this part holds rows of `source`. An empty version is never current."""
        self._rows[LEDGER].append((source, version))

    def add_table(self, name: str, table: pa.Table) -> None:
        """Add rows that are in the table's schema already."""
        if not len(table):
            return
        tally = self._tally
        if name == "documents":
            tally.documents += len(table)
            tally.sentences += pc.sum(table["n_sentences"]).as_py()
        elif name == "entities":
            tally.entities = dict(Counter(tally.entities) + _counts(table["type"]))
        elif name == "errors":
            tally.errors = dict(Counter(tally.errors) + _counts(table["reason"]))
        self._tables[name].append(table)
        if sum(held.nbytes for held in self._tables[name]) >= _ROW_GROUP_BYTES:
            self._write(name)

    def _convert(self) -> None:
        for name, rows in self._rows.items():
            if rows:
                columns = list(zip(*rows, strict=True))
                self.add_table(name, pa.table(columns, schema=self._schemas[name]))
                rows.clear()
        self._pending_chars = 0

    def _write(self, name: str) -> None:
        if name not in self._writers:
            path = Path(self._folder.name, name)
            self._writers[name] = pq.ParquetWriter(path, self._schemas[name], compression="zstd")
        self._writers[name].write_table(pa.concat_tables(self._tables[name]))
        self._tables[name].clear()

    def stage(self, output: Output, generation: int) -> Part:
        """Close the files and move them into the generation's staging folder."""
        self._convert()
        for name in [name for name, tables in self._tables.items() if tables]:
            self._write(name)
        files, n_bytes = {}, 0
        attempt = f"{output.staging(generation)}/{uuid.uuid4().hex}"
        with self._folder:
            for name, writer in self._writers.items():
                writer.close()
                local = Path(self._folder.name, name)
                files[name] = f"{attempt}.{name}"
                fs, path = locate(output.at(files[name]))
                retried(fs.put_file, str(local), path)
                n_bytes += local.stat().st_size
        return Part(files=files, n_bytes=n_bytes, tally=self._tally)
