"""Dataflow: refusing what would fail later, and the worker options that a job needs."""

from pathlib import Path
from urllib.parse import urlparse

from apache_beam.options.pipeline_options import (
    DebugOptions,
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    WorkerOptions,
)

from model_store.errors import ConfigError, did_you_mean
from model_store.files import is_local, locate
from pipeline.runs.job import Job
from transforms.read.listing import split_pattern

MACHINE_TYPES = {
    "nvidia-l4": "g2-standard-8",
    "nvidia-tesla-t4": "n1-standard-8",
}
_DISK_GB = 80


def _is_mocked(options: PipelineOptions) -> bool:
    endpoint: str = options.view_as(GoogleCloudOptions).dataflow_endpoint
    return urlparse(endpoint).hostname == "localhost"


def check_submission(job: Job, options: PipelineOptions, *, store: str | None) -> None:
    """Raise for what a worker would only find out after it has started. `store` is the flag."""
    cloud = options.view_as(GoogleCloudOptions)
    missing = [name for name in ("project", "region", "temp_location") if not getattr(cloud, name)]
    if missing:
        raise ConfigError(f"Dataflow needs {' and '.join(f'--{name}' for name in missing)}.")
    places = [
        *(("--input", pattern) for pattern in job.inputs),
        ("--output", job.output.url),
        ("--store", store),
        ("--temp_location", cloud.temp_location),
        ("--staging_location", cloud.staging_location),
    ]
    for flag, url in places:
        if url and is_local(url) and not _is_mocked(options):
            raise ConfigError(
                f"{flag} {url} is on this machine, where Dataflow's workers cannot reach it. "
                "Use a gs:// URL."
            )
    for pattern in job.inputs:
        # Listing is the job's work. That the root exists takes one request to find out.
        fs, path = locate(pattern)
        if not fs.exists(split_pattern(fs, path)[0]):
            raise ConfigError(f"{pattern} matches no file.")


def _ship_code(options: PipelineOptions, gpu: str | None) -> None:
    setup = options.view_as(SetupOptions)
    if setup.save_main_session is None:
        setup.save_main_session = False
    if options.view_as(WorkerOptions).sdk_container_image:
        if setup.sdk_location == "default":
            setup.sdk_location = "container"
        return
    if gpu:
        raise ConfigError(
            "--gpu needs --sdk_container_image: build the Dockerfile's worker-cuda target."
        )
    if not (setup.setup_file or setup.extra_packages or setup.requirements_file):
        checkout = Path(__file__).parents[2]
        if not all((checkout / name).exists() for name in ("setup.py", "constraints.txt")):
            raise ConfigError(
                "the workers need fewtag's code. Give --sdk_container_image, --extra_package with "
                "its wheel, or --setup_file with the setup.py of a checkout."
            )
        setup.setup_file = str(checkout / "setup.py")


def configure_workers(options: PipelineOptions, gpu: str | None) -> None:
    """Fill in the options that the user left open."""
    _ship_code(options, gpu)
    cloud, workers = options.view_as(GoogleCloudOptions), options.view_as(WorkerOptions)
    debug = options.view_as(DebugOptions)
    workers.disk_size_gb = workers.disk_size_gb or _DISK_GB
    # A CPU worker has a process per vCPU, so more threads would only hold more units hostage. On a
    # GPU a second one reads and writes while the first has the device.
    debug.number_of_worker_harness_threads = debug.number_of_worker_harness_threads or 1 + bool(gpu)
    if not gpu:
        return
    if gpu not in MACHINE_TYPES and not workers.machine_type:
        hint = did_you_mean(gpu, MACHINE_TYPES)
        raise ConfigError(f"--gpu {gpu} needs a --machine_type, since it has no default.{hint}")
    workers.machine_type = workers.machine_type or MACHINE_TYPES[gpu]
    service = list(cloud.dataflow_service_options or [])
    if not any(o.startswith("worker_accelerator=") for o in [*service, *(debug.experiments or [])]):
        # The default driver can be older than the CUDA that PyTorch is built with.
        service.append(f"worker_accelerator=type:{gpu};count:1;install-nvidia-driver:latest")
    cloud.dataflow_service_options = service
    if not debug.lookup_experiment("use_multiple_sdk_containers"):
        debug.add_experiment("no_use_multiple_sdk_containers")  # one copy of the model per GPU


def threads_per_process(options: PipelineOptions) -> int | None:
    """None, for all cores, where a worker has just one process."""
    is_single = options.view_as(DebugOptions).lookup_experiment("no_use_multiple_sdk_containers")
    return None if is_single else 1


def console_link(options: PipelineOptions, job_id: str) -> str:
    cloud = options.view_as(GoogleCloudOptions)
    return (
        f"https://console.cloud.google.com/dataflow/jobs/{cloud.region}/{job_id}"
        f"?project={cloud.project}"
    )
