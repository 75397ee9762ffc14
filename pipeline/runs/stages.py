"""The three stages of a run, as plain functions: begin, do each unit of work, finish."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from model_store.store.store import content_address
from pipeline.runs.job import Job
from pipeline.runs.plan import Rewrite, make_plan, source_version
from pipeline.runs.receipts import resume, write_receipt
from transforms.read.documents import read_slices
from transforms.read.slices import Slice, pack, slice_source
from transforms.records import Document
from transforms.tagging import BUFFER_CHARS, buffered
from transforms.write.duplicates import count_duplicate_ids
from transforms.write.output import LEDGER, Part, State, Tally
from transforms.write.part import LEDGER_SCHEMA, PartWriter
from transforms.write.publish import publish
from transforms.write.run_record import RunRecord, begin_record, end_record

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Unit:
    """A piece of work for one worker. It holds references, never text."""

    generation: int
    settings_digest: str
    work: list[Slice] | Rewrite

    @property
    def weight(self) -> int:
        return 0 if isinstance(self.work, Rewrite) else sum(piece.weight for piece in self.work)


@dataclass(frozen=True)
class Begun:
    """What planning hands to publishing."""

    draft: State
    record: RunRecord
    resumed: list[Part]
    is_idle: bool


@dataclass(frozen=True)
class Done:
    """A unit's staged result."""

    part: Part
    was_tagged: bool


def begin(job: Job, settings: dict[str, Any]) -> tuple[Begun, list[Unit]]:
    record = RunRecord(
        run_id=job.run_id,
        model=settings["model"],
        settings={"inputs": list(job.inputs), "device": job.device, "prune": job.prune, **settings},
    )
    plan = make_plan(job, settings)
    record.retag_reasons, record.sources = plan.retag_reasons, plan.counts
    begin_record(job.output, record)
    if plan.retag_reasons and plan.changed:
        logger.info("Retagging everything: %s.", "; ".join(plan.retag_reasons))
    previous, digest = plan.previous, content_address(settings)
    generation = previous.generation + 1
    sources = sorted(plan.new + plan.changed, key=lambda source: source.url)
    slices = [piece for source in sources for piece in slice_source(source, job.read)]
    resumed, slices = resume(job.output, generation, slices, digest)
    columns = job.schemas["documents"].names
    draft = State(
        generation=generation,
        run_id=job.run_id,
        settings=settings,
        document_columns=columns,
        parts=plan.keep,
        blanks={
            table: file
            for table, file in previous.blanks.items()
            if file in plan.published and columns == previous.document_columns
        },
        duplicate_ids=previous.duplicate_ids,
    )
    is_idle = not sources and len(plan.keep) == len(previous.parts)
    work: list[list[Slice] | Rewrite] = [*pack(slices), *plan.rewrites]
    return Begun(draft, record, resumed, is_idle), [Unit(generation, digest, w) for w in work]


def _tag(
    job: Job, unit: Unit, slices: list[Slice], tag: Callable[[Sequence[Document]], list[Document]]
) -> Part:
    writer = PartWriter(job.schemas, job.run_id)
    to_retry = set()
    for documents in buffered(read_slices(slices, job.read), BUFFER_CHARS):
        for document in tag(documents):
            writer.add(document)
            if document.failure and document.failure.reason in ("storage_error", "model_error"):
                to_retry.add(document.source)
    for source in dict.fromkeys(piece.source for piece in slices):
        version = "" if source.label in to_retry else source_version(source, unit.settings_digest)
        writer.add_source(source.label, version)
    part = writer.stage(job.output, unit.generation)
    if not to_retry:
        write_receipt(job.output, unit.generation, slices, unit.settings_digest, part)
    return part


def _rewrite(job: Job, unit: Unit, rewrite: Rewrite) -> Part:
    writer = PartWriter(job.schemas, job.run_id)
    schemas = {**job.schemas, LEDGER: LEDGER_SCHEMA}
    dropped = pa.array(sorted(rewrite.dropped), pa.string())
    for table, file in (entry for part in rewrite.parts for entry in part.files.items()):
        for batch in job.output.batches(file):
            rows = batch.filter(pc.invert(pc.is_in(batch["source"], dropped)))
            # Rows that outlive their source take the table's new columns as nulls.
            columns = [
                rows[field.name] if field.name in rows.schema.names else pa.nulls(len(rows))
                for field in schemas[table]
            ]
            writer.add_table(table, pa.table(columns, schema=schemas[table]))
    return writer.stage(job.output, unit.generation)


def work_on(job: Job, unit: Unit, tag: Callable[[Sequence[Document]], list[Document]]) -> Done:
    job.output.check_open(unit.generation)
    try:
        if isinstance(unit.work, Rewrite):
            return Done(_rewrite(job, unit, unit.work), was_tagged=False)
        return Done(_tag(job, unit, unit.work, tag), was_tagged=True)
    except Exception:
        job.output.check_open(unit.generation)  # a rival's sweep is the likeliest cause
        raise


def finish(job: Job, begun: Begun, done: Sequence[Done]) -> RunRecord:
    """Publish, and complete the run's record."""
    draft, staged = begun.draft, [*begun.resumed, *(result.part for result in done)]
    if not begun.is_idle:
        try:
            files = State(parts=[*draft.parts, *staged]).files("documents")
            draft = draft.model_copy(
                update={"duplicate_ids": count_duplicate_ids(job.output, files)}
            )
        except Exception:
            # If the files went because this generation is published, `publish` tells by whom.
            if draft.generation > max(job.output.generations(), default=0):
                raise
    state = publish(job.output, draft, staged, job.schemas)
    resumed = sum((part.tally for part in begun.resumed), Tally())
    tagged = sum((result.part.tally for result in done if result.was_tagged), resumed)
    errors = sum(tagged.errors.values())
    rate = errors / max(errors + tagged.documents, 1)
    return end_record(
        job.output,
        begun.record,
        state,
        status="too_many_errors" if rate > job.max_error_rate else "succeeded",
        tagged=tagged,
        resumed_words=resumed.words,
        error_rate=rate,
    )
