"""The built package, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import fsspec
import pytest

from tests.servers import free_port, python_server
from tests.tables import content

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Options for a process that sees fewtag only as installed from its wheel."""
    folder = tmp_path_factory.mktemp("package")
    skipped = shutil.ignore_patterns(".*", "out", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, folder / "checkout", ignore=skipped)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run(
        [*pip, "--no-index", "--target", folder / "site", folder / "checkout"], check=True
    )
    shutil.rmtree(folder / "checkout")
    # Beam's worker pool starts whichever `python` is on the PATH.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {
        "cwd": folder,
        "env": os.environ | {"PYTHONPATH": str(folder / "site"), "PATH": path},
    }
    probe = [sys.executable, "-c", "import model_store; print(model_store.__file__)"]
    assert subprocess.check_output(probe, text=True, **options).startswith(str(folder))
    return options


def test_the_wheel_holds_the_bases_and_the_reports_templates(installed):
    site = installed["cwd"] / "site"
    for folder in ("model_store/bundled", "pipeline/answers/templates"):
        wanted = {p.relative_to(ROOT) for p in (ROOT / folder).rglob("*") if p.is_file()}
        assert wanted == {p.relative_to(site) for p in (site / folder).rglob("*") if p.is_file()}
    assert "fewtag 0." in subprocess.check_output(
        [site / "bin/fewtag", "--version"], text=True, **installed
    )


def test_portable_workers_give_the_rows_of_a_local_run(installed, run, corpus, out, gcs):
    fs = fsspec.filesystem("gs")
    for path in corpus.iterdir():
        fs.pipe_file(f"{gcs}/in/{path.name}", path.read_bytes())
    jobs, workers = free_port(), free_port()
    service = ("-m", "apache_beam.runners.portability.local_job_service_main", "--port", jobs)
    pool = ("-m", "apache_beam.runners.worker.worker_pool_main", "--service_port", workers)
    with python_server(jobs, *service, **installed), python_server(workers, *pool, **installed):
        summary = run(
            "--runner=PortableRunner",
            f"--job_endpoint=localhost:{jobs}",
            "--environment_type=EXTERNAL",
            f"--environment_config=localhost:{workers}",
            f"--temp_location={gcs}/temp",
            "--sdk_location=container",
            source=f"{gcs}/in",
            output=f"{gcs}/out",
        ).out
    assert "Documents     4" in summary
    run()
    assert content(f"{gcs}/out", without=["source"]) == content(out, without=["source"])
