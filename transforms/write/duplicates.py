"""Counting documents that share an id."""

import tempfile
from collections.abc import Iterable

import pyarrow as pa

from transforms.write.output import Output


def count_duplicate_ids(output: Output, files: Iterable[str]) -> int:
    """How many rows of these `documents` files repeat an earlier row's id."""
    import duckdb

    batches = (batch for file in files for batch in output.batches(file, ["doc_id"]))
    ids = pa.RecordBatchReader.from_batches(pa.schema([("doc_id", pa.string())]), batches)
    with (
        tempfile.TemporaryDirectory(prefix="fewtag-") as spill,
        duckdb.connect(config={"memory_limit": "256MB", "temp_directory": spill}) as connection,
    ):
        query = connection.from_arrow(ids).aggregate("count(*) - count(DISTINCT doc_id)")
        return int(query.fetchall()[0][0])
