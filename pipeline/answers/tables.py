"""One generation of an output, as DuckDB views."""

import json
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import duckdb
import pyarrow as pa

from model_store.errors import ConfigError, FewtagError
from model_store.files import is_local, locate
from transforms.schemas import TABLES
from transforms.write.output import Output, State
from transforms.write.run_record import RunRecord, read_record

Result = TypeVar("Result")

VIEWS = (*TABLES, "runs", "mentions", "cooccurrences")
_ATTEMPTS = 5
_DERIVED = r"""
CREATE MACRO fold(text) AS lower(trim(regexp_replace(text, '[\s\p{Z}]+', ' ', 'g')));

CREATE VIEW mentions AS
SELECT type, fold(text) AS mention, mode(text) AS text, count(*) AS n_mentions,
       count(DISTINCT (source, doc_id)) AS n_documents, round(avg(score), 4) AS mean_score
FROM entities GROUP BY type, mention ORDER BY n_mentions DESC, type, mention;

CREATE VIEW cooccurrences AS
WITH found AS (
    SELECT DISTINCT source, doc_id, sentence_index, type, fold(text) AS mention FROM entities
)
SELECT a.type AS type_a, a.mention AS mention_a, b.type AS type_b, b.mention AS mention_b,
       count(*) AS n_sentences, count(DISTINCT (source, doc_id)) AS n_documents
FROM found a JOIN found b USING (source, doc_id, sentence_index)
WHERE (a.type, a.mention) < (b.type, b.mention)
GROUP BY ALL ORDER BY n_sentences DESC, type_a, mention_a, type_b, mention_b;
"""
_TIME, _TEXT, _COUNT = pa.timestamp("us", "UTC"), pa.string(), pa.int64()
_RUNS = pa.schema(
    {
        "run_id": _TEXT,
        "status": _TEXT,
        "started_at": _TIME,
        "seconds": pa.float64(),
        "model": _TEXT,
        "sources": _COUNT,
        "documents": _COUNT,
        "words": _COUNT,
        "entities": _COUNT,
        "errors": _COUNT,
        "message": _TEXT,
        "settings": _TEXT,
    }.items()
)


def run_records(output: Output, *, last: int | None = None) -> list[RunRecord]:
    """The runs, oldest first."""
    names = [name for name in output.names("_fewtag/runs") if name.endswith(".json")]
    ids = [name.removesuffix(".json") for name in names[-last if last else 0 :]]
    with ThreadPoolExecutor(16) as pool:
        records = pool.map(lambda run_id: read_record(output, run_id), ids)
        return sorted(records, key=lambda record: record.started_at)


def _runs_table(records: Sequence[RunRecord]) -> pa.Table:
    rows = [
        dict(record)
        | {
            "sources": record.sources.new + record.sources.changed,
            "documents": record.tagged.documents,
            "words": record.tagged.words,
            "entities": sum(record.tagged.entities.values()),
            "errors": sum(record.tagged.errors.values()),
            "message": record.message or "; ".join(record.retag_reasons) or None,
            "settings": json.dumps(record.settings),
        }
        for record in records
    ]
    return pa.Table.from_pylist(rows, _RUNS)


def _connect(output: Output, state: State) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": "false"})
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    if not is_local(output.url):
        connection.register_filesystem(locate(output.url)[0])
    for table in TABLES:
        # DuckDB reads every path as a glob.
        paths = [re.sub(r"[*?\[]", r"[\g<0>]", output.at(file)) for file in state.files(table)]
        connection.read_parquet(paths, hive_partitioning=False).create_view(table)
    connection.execute(_DERIVED)
    return connection


def with_tables(
    url: str, use: Callable[[duckdb.DuckDBPyConnection, State], Result], *, runs: bool = True
) -> Result:
    """Call `use` on the latest generation, and again if a run replaces it meanwhile.

    Published files never change, so a result is never a mixture of two generations.
    """
    output = Output(url)
    for _ in range(_ATTEMPTS):
        state = output.state()
        if not state.generation:
            raise ConfigError(f"{url} is not the output of a finished `fewtag run`.")
        try:
            with _connect(output, state) as connection:
                if runs:
                    connection.register("runs", _runs_table(run_records(output)))
                return use(connection, state)
        except (duckdb.Error, OSError) as error:
            if output.state().generation != state.generation:
                continue
            is_usage = isinstance(error, duckdb.ProgrammingError)
            raise (ConfigError if is_usage else FewtagError)(str(error)) from error
    raise FewtagError(f"{url} kept changing while it was read. Try again.")
