"""What `fewtag run` prints: the plan of a dry run, and the closing summary."""

import logging
from collections.abc import Mapping

from pipeline.cli.console import harmless
from pipeline.runs.job import Job
from pipeline.runs.plan import Plan
from transforms.write.run_record import RunRecord, SourceCounts

logger = logging.getLogger(__name__)
_LISTED = 20


def _line(name: str, text: str) -> None:
    print(f"{name:<14}{harmless(text)}")


def _breakdown(counts: Mapping[str, int]) -> str:
    parts = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    return f"{sum(counts.values()):,}" + (f" ({parts})" if parts else "")


def _sources(counts: SourceCounts) -> str:
    shown = (pair for pair in counts if pair[1] or pair[0] in ("new", "changed", "unchanged"))
    return ", ".join(f"{count:,} {name}" for name, count in shown)


def print_plan(plan: Plan) -> None:
    if plan.retag_reasons and plan.changed:
        _line("Retag all", "; ".join(plan.retag_reasons))
    _line("Sources", _sources(plan.counts))
    _line("To read", f"{sum(source.size for source in plan.new + plan.changed):,} bytes")
    for name, labels in (
        ("new", [source.label for source in plan.new]),
        ("changed", [source.label for source in plan.changed]),
        ("pruned", plan.pruned),
        ("absent", plan.absent),
    ):
        for label in labels[:_LISTED]:
            _line(f"  {name}", label)
        if len(labels) > _LISTED:
            _line(f"  {name}", f"and {len(labels) - _LISTED:,} more")


def print_summary(record: RunRecord, job: Job) -> None:
    tagged, tables = record.tagged, record.tables
    _line("Sources", _sources(record.sources))
    _line("Documents", f"{tagged.documents:,}")
    _line("Sentences", f"{tagged.sentences:,}")
    _line("Entities", _breakdown(tagged.entities))
    _line("Errors", _breakdown(tagged.errors))
    if record.duplicate_ids:
        _line("Duplicate ids", f"{record.duplicate_ids:,} (tell them apart by source)")
    if record.resumed_words:
        _line("Resumed", f"{record.resumed_words:,} words that an unfinished run had tagged")
    words, seconds = tagged.words - record.resumed_words, record.seconds or 1
    _line("Speed", f"{words / seconds:,.0f} words a second ({words:,} in {seconds:,.1f} s)")
    _line("Model", str(record.model))
    _line(
        "Tables",
        f"{job.output.url} now holds {tables.documents:,} documents, "
        f"{sum(tables.entities.values()):,} entities and {sum(tables.errors.values()):,} errors",
    )
    if record.sources.absent:
        logger.warning(
            "%s sources are no longer in the input. Their rows stay until a run with --prune.",
            f"{record.sources.absent:,}",
        )
    if tagged.errors:
        logger.warning(
            '%.1f%% of the documents failed%s. For the causes: fewtag query %s "FROM errors"',
            100 * record.error_rate,
            ", which is more than --max-error-rate allows" * (record.status == "too_many_errors"),
            job.output.url,
        )
