"""Counting documents that share an id."""

import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from model_store.files import read_bytes
from transforms.retry import retried
from transforms.write.output import Output


def read_batches(
    output: Output, file: str, columns: Sequence[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """The rows of one of the output's files, which are small enough to fetch at once."""
    parquet = pq.ParquetFile(io.BytesIO(retried(read_bytes, output.at(file))))
    yield from parquet.iter_batches(10_000, columns=columns, use_threads=False)


def count_duplicate_ids(output: Output, files: Iterable[str]) -> int:
    """How many rows of these `documents` files repeat an earlier row's id."""
    import duckdb

    batches = (batch for file in files for batch in read_batches(output, file, ["doc_id"]))
    ids = pa.RecordBatchReader.from_batches(pa.schema([("doc_id", pa.string())]), batches)
    with (
        tempfile.TemporaryDirectory(prefix="fewtag-") as spill,
        duckdb.connect(config={"memory_limit": "256MB", "temp_directory": spill}) as connection,
    ):
        query = connection.from_arrow(ids).aggregate("count(*) - count(DISTINCT doc_id)")
        return int(query.fetchall()[0][0])
