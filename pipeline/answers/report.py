"""One self-contained HTML page about an output. Every list in it has a fixed limit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import jinja2
from duckdb import DuckDBPyConnection

from pipeline.answers.tables import run_records, with_tables
from transforms.write.output import Output, State, Tally

_BINS = 20
_TOP_MENTIONS = 10
_SAMPLED_SENTENCES = 300
_LEAST_CERTAIN = 40
_ERRORS_PER_REASON = 5
_RUNS = 30
_CONTEXT = 70
_MAX_SENTENCE = 600


@dataclass
class _Type:
    label: str
    count: int
    hue: int
    histogram: list[int] = field(default_factory=lambda: [0] * _BINS)
    top: list[tuple[str, int]] = field(default_factory=list)


@dataclass(frozen=True)
class _Segment:
    """A stretch of a sentence. The page is given these, not offsets, which browsers count apart."""

    text: str
    type: str | None = None
    score: float = 0.0


def segments(sentence: str, spans: Sequence[tuple[int, int, str, float]]) -> list[_Segment]:
    """The sentence cut at its spans, which are (start, end, type, score) in order."""
    parts: list[_Segment] = []
    position = 0
    for start, end, label, score in spans:
        if position <= start and (start < position + _MAX_SENTENCE or not parts):
            before = sentence[max(position, start - _MAX_SENTENCE) : start]
            parts += [_Segment(before), _Segment(sentence[start:end][:200], label, score)]
            position = end
    return [
        *parts[:80],
        _Segment(sentence[position : position + _MAX_SENTENCE] * (len(parts) <= 80)),
    ]


def _types(connection: DuckDBPyConnection, totals: Tally) -> dict[str, _Type]:
    # Steps of the golden angle keep neighbouring hues apart for any number of types.
    types = {
        label: _Type(label, count, round(215 + 137.5 * index) % 360)
        for index, (label, count) in enumerate(totals.entities.items())
    }
    bins = f"SELECT type, least(floor(score * {_BINS}), {_BINS - 1})::INT, count(*) FROM entities"
    for label, position, count in connection.execute(f"{bins} GROUP BY ALL").fetchall():
        types[label].histogram[position] = count
    top = f"""
        WITH spelt AS (SELECT type, text, count(*) AS n FROM entities GROUP BY ALL),
        folded AS (
            SELECT type, arg_max(text, n) AS text, sum(n) AS n FROM spelt GROUP BY type, fold(text)
        )
        SELECT type, max_by((left(text, 80), n), n, {_TOP_MENTIONS}) FROM folded GROUP BY type"""
    for label, mentions in connection.execute(top).fetchall():
        types[label].top = mentions
    return types


def _sentences(connection: DuckDBPyConnection, totals: Tally) -> list[dict[str, Any]]:
    """Sentences drawn by hash, evenly from each type so that the filter finds rare ones too."""
    quota = max(_SAMPLED_SENTENCES // max(len(totals.entities), 1), 3)
    query = f"""
        WITH keyed AS NOT MATERIALIZED (
            SELECT *, hash(source, doc_id, sentence_index) AS key FROM entities
        ), drawn AS (
            SELECT unnest(min(key, {2 * quota})) AS key FROM keyed GROUP BY type
        )
        SELECT key, doc_id, sentence, start_char - sentence_start_char AS start,
               end_char - sentence_start_char, type, score
        FROM keyed WHERE key IN (FROM drawn) ORDER BY key, sentence, start LIMIT 20000"""
    rows = connection.execute(query).fetchall()
    return [
        {"doc_id": doc_id, "segments": segments(sentence, [row[3:] for row in group])}
        for (_, doc_id, sentence), group in groupby(rows, key=lambda row: row[:3])
    ][: 2 * _SAMPLED_SENTENCES]


def _least_certain(connection: DuckDBPyConnection) -> list[dict[str, Any]]:
    query = f"""
        SELECT doc_id, sentence, start_char - sentence_start_char, end_char - sentence_start_char,
               type, score
        FROM entities ORDER BY score LIMIT {_LEAST_CERTAIN}"""
    return [
        {
            "doc_id": doc_id,
            "score": score,
            "segments": [
                _Segment("…" * (start > _CONTEXT) + sentence[max(start - _CONTEXT, 0) : start]),
                _Segment(sentence[start:end][:200], label, score),
                _Segment(sentence[end : end + _CONTEXT] + "…" * (len(sentence) > end + _CONTEXT)),
            ],
        }
        for doc_id, sentence, start, end, label, score in connection.execute(query).fetchall()
    ]


def _errors(connection: DuckDBPyConnection) -> dict[str, list[tuple[str, str]]]:
    query = f"""
        SELECT reason, unnest(min((source, message), {_ERRORS_PER_REASON}))
        FROM errors GROUP BY reason"""
    found = defaultdict(list)
    for reason, example in connection.execute(query).fetchall():
        found[reason].append(example)
    return found


def _figures(connection: DuckDBPyConnection, state: State) -> dict[str, Any]:
    totals = sum((part.tally for part in state.parts), Tally())
    return {
        "state": state,
        "totals": totals,
        "types": _types(connection, totals),
        "sentences": _sentences(connection, totals),
        "least_certain": _least_certain(connection),
        "errors": _errors(connection),
    }


def render_report(url: str) -> str:
    """The page. Autoescaping keeps all of the documents' text as text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pipeline.answers"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["n"] = "{:,.0f}".format
    output, figures = Output(url), with_tables(url, _figures, runs=False)
    return environment.get_template("report.html").render(
        url=output.url, runs=run_records(output, last=_RUNS)[::-1], **figures
    )
