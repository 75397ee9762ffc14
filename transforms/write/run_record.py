"""The JSON record that each run leaves for schedulers and monitoring."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from model_store.errors import check_format
from model_store.files import write_whole
from transforms.retry import retried
from transforms.schemas import FORMAT_VERSION
from transforms.write.output import Output, State, Tally


class SourceCounts(BaseModel):
    """The input files, by what the run had to do about them."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    pruned: int = 0
    absent: int = 0
    """No longer in the input, with their rows kept."""


class RunRecord(BaseModel):
    """docs/output.md describes the fields."""

    format_version: int = FORMAT_VERSION
    run_id: str
    status: Literal["started", "succeeded", "too_many_errors", "failed"] = "started"
    message: str | None = None
    started_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    finished_at: datetime | None = None
    seconds: float | None = None
    model: str | None = None
    settings: dict[str, Any] = {}
    retag_reasons: list[str] = []
    sources: SourceCounts = SourceCounts()
    tagged: Tally = Tally()
    resumed_words: int = 0
    error_rate: float = 0.0
    tables: Tally = Tally()
    duplicate_ids: int = 0


def begin_record(output: Output, record: RunRecord) -> None:
    """Write the record unless it is there: a repeated bundle must not undo a finished one."""
    url, content = output.at(output.run_file(record.run_id)), record.model_dump_json(indent=1)
    with suppress(FileExistsError):
        retried(write_whole, url, content.encode(), exclusive=True)


def end_record(output: Output, record: RunRecord, state: State | None, **outcome: Any) -> RunRecord:
    """Write the finished record, with the totals of the `state` that the run published."""
    now = datetime.now(UTC)
    outcome |= {"finished_at": now, "seconds": (now - record.started_at).total_seconds()}
    if state:
        tables = sum((part.tally for part in state.parts), Tally())
        outcome |= {"tables": tables, "duplicate_ids": state.duplicate_ids}
    record = record.model_copy(update=outcome)
    url = output.at(output.run_file(record.run_id))
    retried(
        write_whole, url, record.model_dump_json(indent=1, exclude={"tables": {"words"}}).encode()
    )
    return record


def read_record(output: Output, run_id: str) -> RunRecord:
    content = output.read_json(output.run_file(run_id))
    check_format(content["format_version"], FORMAT_VERSION, f"The record of run {run_id}")
    return RunRecord.model_validate(content)
