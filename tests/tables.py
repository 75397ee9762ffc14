"""Reading an output the way its users do: by a plain glob."""

import io
import json

import fsspec
import pyarrow.parquet as pq


def rows(output, table):
    fs, path = fsspec.url_to_fs(str(output))
    fs.invalidate_cache()
    files = [name for name in fs.ls(f"{path}/{table}", detail=False) if name.endswith(".parquet")]
    assert files, f"{table} has no file"
    return [
        row for name in files for row in pq.read_table(io.BytesIO(fs.cat_file(name))).to_pylist()
    ]


def content(output, *, without=()):
    """All three tables, less the columns that tell runs apart."""
    skipped = {"run_id", "tagged_at", *without}
    return {
        table: sorted(
            ({key: row[key] for key in row if key not in skipped} for row in rows(output, table)),
            key=repr,
        )
        for table in ("entities", "documents", "errors")
    }


def last_record(output):
    records = [json.loads(path.read_text()) for path in (output / "_fewtag/runs").glob("*.json")]
    return max(records, key=lambda record: record["started_at"])
