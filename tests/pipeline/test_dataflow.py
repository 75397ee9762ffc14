"""Submission to a mock of Dataflow on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from model_store import ModelStore
from pipeline.runners import launch
from pipeline.runs import stages
from pipeline.runs.graph import _WorkFn

IMAGE = "localhost/fewtag/worker"
PROJECT = ("--runner=DataflowRunner", "--project=my-project", "--region=europe-west4", "--no_auth")


class _Dataflow(BaseHTTPRequestHandler):
    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def do_POST(self):
        assert self.path.startswith("/v1b3/projects/my-project/locations/europe-west4/jobs")
        self.server.jobs.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.on_submit()
        self.do_GET()

    def do_GET(self):
        job = {"id": "job-1", "currentState": self.server.state}
        self.reply({} if "/messages" in self.path else job)

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Dataflow) as server:
        server.jobs, server.state, server.on_submit = [], "JOB_STATE_PENDING", lambda: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def submit(run, service, tmp_path):
    def call(*flags, temp=tmp_path / "temp", **options):
        (tmp_path / "staging").mkdir(exist_ok=True)
        endpoint = f"--dataflow_endpoint=http://localhost:{service.server_port}"
        places = (f"--temp_location={temp}", f"--staging_location={tmp_path / 'staging'}")
        return run(*PROJECT, endpoint, *places, "--device=auto", *flags, **options)

    return call


@pytest.fixture
def graphs(monkeypatch):
    """The job and the model of each graph that is built."""
    built, build = [], launch.build_graph

    def spy(pipeline, job, model):
        built.append((job, model))
        build(pipeline, job, model)

    monkeypatch.setattr(launch, "build_graph", spy)
    return built


def pool_and_options(job):
    [pool] = job["environment"]["workerPools"]
    return pool, job["environment"]["sdkPipelineOptions"]["options"]


def test_a_gpu_job_gets_what_it_needs(submit, service, graphs, out):
    printed = submit("--gpu", "nvidia-l4", f"--sdk_container_image={IMAGE}", "--no-wait").out
    assert "/dataflow/jobs/europe-west4/job-1?project=my-project" in printed
    [job] = service.jobs
    pool, options = pool_and_options(job)
    assert (pool["machineType"], pool["diskSizeGb"]) == ("g2-standard-8", 80)
    assert [image["containerImage"] for image in pool["sdkHarnessContainerImages"]] == [IMAGE]
    assert job["environment"]["serviceOptions"] == [
        "worker_accelerator=type:nvidia-l4;count:1;install-nvidia-driver:latest"
    ]
    experiments = set(job["environment"]["experiments"])
    assert "no_use_multiple_sdk_containers" in experiments
    assert "use_multiple_sdk_containers" not in experiments
    assert (options["sdk_location"], options["save_main_session"]) == ("container", False)
    assert pool["numThreadsPerWorker"] == 2
    assert graphs[0][0].device == "cuda"
    assert not out.exists()


def test_the_users_own_options_win(submit, service):
    accelerator = "worker_accelerator=type:nvidia-l4;count:1;install-nvidia-driver"
    own = (
        "--machine_type=g2-standard-4",
        "--disk_size_gb=200",
        "--number_of_worker_harness_threads=5",
    )
    flags = ("--gpu=nvidia-l4", f"--sdk_container_image={IMAGE}", "--no-wait")
    submit(*flags, *own, f"--dataflow_service_options={accelerator}")
    pool, _ = pool_and_options(service.jobs[0])
    assert (pool["machineType"], pool["diskSizeGb"], pool["numThreadsPerWorker"]) == (
        "g2-standard-4",
        200,
        5,
    )
    assert service.jobs[0]["environment"]["serviceOptions"] == [accelerator]


def test_a_cpu_job_ships_the_checkout_and_the_cached_model(
    submit, service, graphs, model, gcs, tmp_path
):
    submit("--no-wait", temp=gcs)
    [job], [(settings, shipped)] = service.jobs, graphs
    pool, options = pool_and_options(job)
    assert "serviceOptions" not in job["environment"]
    assert "use_multiple_sdk_containers" in job["environment"]["experiments"]
    assert (pool["numThreadsPerWorker"], settings.threads) == (1, 1)
    assert options["setup_file"] == str(Path(__file__).parents[2] / "setup.py")
    assert "workflow.tar.gz" in [package["name"] for package in pool["packages"]]
    assert shipped == ModelStore(f"{gcs}/fewtag").get(model.ref)
    assert shipped.read("model.onnx") == model.read("model.onnx")


def test_the_launcher_lists_nothing_and_the_graph_does_not_grow(
    submit, corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr("transforms.read.listing._find", None)
    sizes = []
    for more in (0, 500):
        for number in range(more):
            (corpus / f"more{number}.txt").touch()
        submit(f"--sdk_container_image={IMAGE}", "--no-wait")
        [graph] = (tmp_path / "staging").rglob("pipeline.pb")
        sizes.append(graph.stat().st_size)
        graph.unlink()
    assert sizes[1] == pytest.approx(sizes[0], rel=0.02)


def test_following_a_job_ends_with_its_summary_or_its_failure(submit, service, graphs):
    def work():
        job, model = graphs[-1]
        begun, units = stages.begin(job, job.row_settings(model))
        stages.finish(job, begun, [done for u in units for done in _WorkFn(job, model).process(u)])

    service.state, service.on_submit = "JOB_STATE_DONE", work
    assert "Documents     4" in submit(f"--sdk_container_image={IMAGE}").out
    service.state, service.on_submit = "JOB_STATE_FAILED", lambda: None
    assert "FAILED" in submit(f"--sdk_container_image={IMAGE}", status=1).err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"--input": "docs"}, "--input"),
        ({"--output": "tables"}, "--output"),
        ({"--store": "models"}, "--store"),
        ({"--temp_location": "tmp"}, "--temp_location"),
        ({"--temp_location": None}, "needs --temp_location"),
        ({"--project": None, "--region": None}, "needs --project and --region"),
        (
            {"--gpu": "nvidia-l4", "--sdk_container_image": None},
            "--gpu needs --sdk_container_image",
        ),
        ({"--gpu": "nvidia-l5"}, "nvidia-l4"),
        ({}, "matches no file"),
    ],
)
def test_what_would_fail_later_is_refused(change, message, fewtag, task_file, gcs, monkeypatch):
    monkeypatch.setattr("pipeline.cli.commands.run_.launch", None)
    flags = {"--input": f"{gcs}/in/*", "--output": f"{gcs}/out", "--temp_location": f"{gcs}/tmp"}
    flags |= {"--project": "my-project", "--region": "europe-west4", "--sdk_container_image": IMAGE}
    given = [f"{flag}={value}" for flag, value in (flags | change).items() if value]
    assert (
        message
        in fewtag("run", "--task", task_file, "--runner=DataflowRunner", *given, status=2).err
    )
