"""fewtag query"""

import csv
import datetime
import json
import math
import re
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

from duckdb import DuckDBPyConnection

from pipeline.answers.tables import VIEWS, with_tables
from pipeline.cli.console import print_table
from transforms.write.output import State, Tally

_TABLE_ROWS = 1000
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def _rows(result: DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while rows := result.fetchmany(2048):
        yield from rows


def _for_json(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else str(value)


def _for_spreadsheet(value: Any) -> Any:
    """A leading apostrophe makes a spreadsheet show a formula as text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _write(result: DuckDBPyConnection, kind: str, file: IO[str]) -> None:
    file.seek(0)
    file.truncate()
    columns = [column[0] for column in result.description or ()]
    if kind == "csv":
        writer = csv.writer(file)
        writer.writerow(map(_for_spreadsheet, columns))
        writer.writerows(map(_for_spreadsheet, row) for row in _rows(result))
        return
    keys = [
        f"{name}_{n}" if (n := columns[:i].count(name)) else name for i, name in enumerate(columns)
    ]
    file.write("[")
    for index, row in enumerate(_rows(result)):
        finite = (None if isinstance(v, float) and not math.isfinite(v) else v for v in row)
        line = json.dumps(
            dict(zip(keys, finite, strict=True)), default=_for_json, ensure_ascii=False
        )
        file.write(f"{',' * bool(index)}\n {line}")
    file.write("\n]\n")


def _show(result: DuckDBPyConnection) -> None:
    rows = result.fetchmany(_TABLE_ROWS + 1)
    print_table([column[0] for column in result.description or ()], rows[:_TABLE_ROWS])
    if len(rows) > _TABLE_ROWS:
        print(f"Only the first {_TABLE_ROWS:,} rows. --format csv gives all.", file=sys.stderr)


def _describe(connection: DuckDBPyConnection, state: State) -> None:
    totals = sum((part.tally for part in state.parts), Tally())
    for view in VIEWS:
        print(f"{view}: {', '.join(connection.table(view).columns)}")
    print(
        f"\n{totals.documents:,} documents, {totals.sentences:,} sentences, "
        f"{sum(totals.entities.values()):,} entities and {sum(totals.errors.values()):,} errors, "
        f"as of run {state.run_id}\n"
    )
    print_table(("type", "entities"), totals.entities.items())


def run(args: Namespace) -> None:
    if not args.sql:
        with_tables(args.dir, _describe)
        return
    # The records are a file for each run, so they are fetched only for a query that may use them.
    runs = bool(re.search("runs|show|tables|information_schema", args.sql, re.IGNORECASE))
    if args.format == "table":
        with_tables(args.dir, lambda connection, _: _show(connection.execute(args.sql)), runs=runs)
        return
    # The query may have to start again, so nothing is printed before it has ended.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        with_tables(
            args.dir, lambda c, _: _write(c.execute(args.sql), args.format, spool), runs=runs
        )
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
