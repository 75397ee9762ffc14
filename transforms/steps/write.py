"""WriteTables."""

import os
from collections.abc import Iterator, Mapping, Sequence

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics import Metrics
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

from transforms.read.options import kept_columns
from transforms.records import Document
from transforms.schemas import table_schemas
from transforms.write.duplicates import count_duplicate_ids
from transforms.write.output import Output, Part, State, Tally, new_run_id
from transforms.write.part import PartWriter
from transforms.write.publish import publish
from transforms.write.run_record import RunRecord, begin_record, end_record


class _StageFn(beam.DoFn):
    """Writes a part for each bundle."""

    def __init__(self, output: Output, draft: State, schemas: Mapping[str, pa.Schema]) -> None:
        super().__init__()
        self._output, self._draft, self._schemas = output, draft, schemas

    def start_bundle(self) -> None:
        self._writer = PartWriter(self._schemas, self._draft.run_id)
        self._sources: set[str] = set()

    def process(self, document: Document) -> None:
        if document.model is None and document.failure is None:
            raise ValueError("WriteTables takes tagged documents: apply TagEntities first.")
        self._writer.add(document)
        if document.source not in self._sources:
            self._sources.add(document.source)
            self._writer.add_source(document.source, "")

    def finish_bundle(self) -> Iterator[WindowedValue]:
        part = self._writer.stage(self._output, self._draft.generation)
        Metrics.counter("fewtag", "bytes_staged").inc(part.n_bytes)
        yield GlobalWindows.windowed_value(part.model_dump_json())


def _publish(
    _: bytes, staged: list[str], output: Output, draft: State, schemas: Mapping[str, pa.Schema]
) -> str:
    parts = [Part.model_validate_json(part) for part in staged]
    record = RunRecord(run_id=draft.run_id, tagged=sum((part.tally for part in parts), Tally()))
    begin_record(output, record)
    if draft.generation not in output.generations():
        duplicates = count_duplicate_ids(output, State(parts=parts).files("documents"))
        draft = draft.model_copy(update={"duplicate_ids": duplicates})
    end_record(output, record, publish(output, draft, parts, schemas), status="succeeded")
    return draft.run_id


class WriteTables(beam.PTransform):
    """Replaces the tables in `output` with these tagged `Document`s, and yields the run's id."""

    def __init__(
        self,
        output: str | os.PathLike[str],
        *,
        keep_fields: Sequence[str] = (),
        keep_text: bool = False,
    ) -> None:
        super().__init__()
        self._output = Output(os.fspath(output))
        columns = list(kept_columns(keep_fields))
        self._schemas = table_schemas(keep_fields=columns, keep_text=keep_text)

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        output, schemas = self._output, self._schemas
        output.check_owned(previous := output.state(), output.published())
        draft = State(
            generation=previous.generation + 1,
            run_id=new_run_id(),
            document_columns=schemas["documents"].names,
        )
        parts = (
            documents
            | beam.WindowInto(GlobalWindows())
            | "Stage" >> beam.ParDo(_StageFn(output, draft, schemas)).with_output_types(str)
        )
        return (
            documents.pipeline
            | beam.Impulse()
            | "Publish" >> beam.Map(_publish, beam.pvalue.AsList(parts), output, draft, schemas)
        )
