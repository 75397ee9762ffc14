"""Running the graph, and following it to its record."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import apache_beam as beam
from apache_beam.options.pipeline_options import (
    DirectOptions,
    GoogleCloudOptions,
    PipelineOptions,
    StandardOptions,
)
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from model_store.errors import ConfigError, FewtagError
from model_store.progress import Progress, silent
from model_store.store.manifest import StoredModel
from model_store.store.store import ModelStore
from pipeline.runners import dataflow
from pipeline.runs.graph import METERS, Meter, build_graph
from pipeline.runs.job import Job
from transforms.write.run_record import RunRecord, end_record, read_record

logger = logging.getLogger(__name__)


def runner_kind(options: PipelineOptions) -> Literal["local", "dataflow", "other"]:
    """DirectRunner means FnApiRunner here: left to Beam, it downloads and prefers Prism."""
    given = options.view_as(StandardOptions).runner or "direct"
    name = given.rpartition(".")[2].lower().removesuffix("runner")
    if name in ("direct", "switchingdirect", "fnapi"):
        return "local"
    if name not in ("dataflow", "portable", "flink", "spark", "prism"):
        raise ConfigError(
            f'unknown or unsupported runner "{given}". Choose from: DirectRunner, DataflowRunner, '
            "PortableRunner, FlinkRunner, SparkRunner, PrismRunner."
        )
    return "dataflow" if name == "dataflow" else "other"


def _run_here(job: Job, model: StoredModel, options: PipelineOptions, progress: Progress) -> None:
    direct = options.view_as(DirectOptions)
    if direct.direct_running_mode == "multi_processing":
        # There a dead worker hangs the driver, and each process would load the model.
        logger.warning("Using threads, not multi_processing: they use every core already.")
        direct.direct_running_mode = "multi_threading"
    pipeline = beam.Pipeline(FnApiRunner(), options)
    build_graph(pipeline, job, model)
    METERS[job.run_id] = Meter(progress)
    try:
        pipeline.run().wait_until_finish()
    finally:
        del METERS[job.run_id]


def _run_elsewhere(job: Job, model: StoredModel, options: PipelineOptions, *, wait: bool) -> bool:
    """Whether the job was followed to its end."""
    cloud, on_dataflow = options.view_as(GoogleCloudOptions), runner_kind(options) == "dataflow"
    if cloud.temp_location and "://" not in model.url:
        model = ModelStore(f"{cloud.temp_location.rstrip('/')}/fewtag").copy(model)
    if on_dataflow:
        job = replace(job, threads=dataflow.threads_per_process(options))
        cloud.job_name = cloud.job_name or f"fewtag-{job.run_id.lower()}"
    pipeline = beam.Pipeline(options=options)
    build_graph(pipeline, job, model)
    result = pipeline.run()
    if cloud.template_location or (on_dataflow and not result.has_job):
        return False
    if on_dataflow:
        print(dataflow.console_link(options, result.job_id()), flush=True)
    if wait and (state := result.wait_until_finish()) != "DONE":
        raise FewtagError(f"the job ended as {state}.")
    return wait


def _cause(error: Exception) -> str:
    """Beam appends the step's name to an error's message."""
    return str(error).partition(" [while running")[0].strip() or type(error).__name__


def launch(
    job: Job,
    model: StoredModel,
    options: PipelineOptions,
    *,
    wait: bool = True,
    progress: Progress = silent,
) -> RunRecord | None:
    """Run the job and return its record; or None, if it was only submitted."""
    try:
        if runner_kind(options) == "local":
            _run_here(job, model, options, progress)
        elif not _run_elsewhere(job, model, options, wait=wait):
            return None
    except Exception as error:
        with suppress(Exception):  # storage may be the very thing that failed
            if (record := read_record(job.output, job.run_id)).status == "started":
                end_record(job.output, record, None, status="failed", message=_cause(error))
        kind = ConfigError if isinstance(error, ConfigError) else FewtagError
        raise kind(_cause(error)) from error
    return read_record(job.output, job.run_id)
