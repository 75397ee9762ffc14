"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow.parquet as pq

from transforms.read.fields import Record, find_field, missing_text
from transforms.read.options import ReadOptions, kept_columns
from transforms.read.stream import BLOCK


def read_parquet(
    file: IO[bytes] | Any, options: ReadOptions, start: int = 0, end: int | None = None
) -> Iterator[Record]:
    """Rows `start` to `end`, of the needed columns only."""
    parquet = pq.ParquetFile(file, buffer_size=BLOCK, pre_buffer=False)
    names = parquet.schema_arrow.names
    if find_field(names, options.text_field) is None:
        raise missing_text(names, options)
    wanted = (options.text_field, options.id_field, *kept_columns(options.keep_fields).values())
    columns = sorted({name for field in wanted if (name := find_field(names, field))})
    end = parquet.metadata.num_rows if end is None else end
    group_end = 0
    for group in range(parquet.num_row_groups):
        row = group_end
        group_end += parquet.metadata.row_group(group).num_rows
        if group_end <= start:
            continue
        for batch in parquet.iter_batches(128, [group], columns, use_threads=False):
            if row >= end:
                return
            first = max(start - row, 0)
            for number, content in enumerate(batch[first : end - row].to_pylist(), row + first + 1):
                yield Record(number, f"row {number}", content)
            row += len(batch)
