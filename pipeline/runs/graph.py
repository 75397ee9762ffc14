"""The job's Beam graph, whose size does not depend on the corpus.

    Plan -> Spread -> Work -> Publish
      \\________________________/

A unit of work is read, split, tagged and staged within one step. That is what lets it leave a
receipt, and no text ever enters a shuffle.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics

from model_store.progress import Progress, silent
from model_store.store.manifest import StoredModel
from pipeline.runs import stages
from pipeline.runs.job import Job
from transforms.records import Document
from transforms.steps.tag import TagEntitiesFn


class Meter:
    """A run's progress, as seen by whatever part of it runs in the launcher's process."""

    def __init__(self, report: Progress = silent) -> None:
        self._report = report
        self._done = self.total = 0

    def advance(self, weight: int) -> None:
        self._done += weight
        if self.total:
            self._report("Tagging", min(self._done, self.total), self.total)


METERS: dict[str, Meter] = {}
"""By run id. Steps are pickled, so this is how they find the launcher's."""


def _plan(_: bytes, job: Job, settings: dict[str, Any]) -> Iterator[Any]:
    begun, units = stages.begin(job, settings)
    for name, count in begun.record.sources:
        Metrics.counter("fewtag", f"sources_{name}").inc(count)
    meter = METERS.get(job.run_id, Meter())
    meter.total = sum(unit.weight for unit in units)
    meter.advance(0)
    yield beam.pvalue.TaggedOutput("begun", begun)
    yield from units


class _WorkFn(beam.DoFn):
    def __init__(self, job: Job, model: StoredModel) -> None:
        super().__init__()
        self._job = job
        self._tag_fn = TagEntitiesFn(
            model,
            device=job.device,
            min_score=job.min_score,
            runtime=job.runtime,
            threads=job.threads,
        )

    def process(self, unit: stages.Unit) -> Iterator[stages.Done]:
        meter, remaining = METERS.get(self._job.run_id, Meter()), unit.weight

        def tag(documents: Sequence[Document]) -> list[Document]:
            nonlocal remaining
            tagged = self._tag_fn.tag(documents)
            step = min(sum(len(document.text) for document in documents), remaining)
            remaining -= step
            meter.advance(step)
            return tagged

        yield stages.work_on(self._job, unit, tag)
        meter.advance(remaining)


def _publish(begun: stages.Begun, done: list[stages.Done], job: Job) -> None:
    stages.finish(job, begun, done)


def build_graph(pipeline: beam.Pipeline, job: Job, model: StoredModel) -> None:
    planning = beam.FlatMap(_plan, job, job.row_settings(model)).with_outputs("begun", main="units")
    planned = pipeline | beam.Impulse() | "Plan" >> planning
    done = planned.units | "Spread" >> beam.Reshuffle() | "Work" >> beam.ParDo(_WorkFn(job, model))
    _ = planned.begun | "Publish" >> beam.Map(_publish, beam.pvalue.AsList(done), job)
