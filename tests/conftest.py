import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from tests import tiny
from tests.servers import free_port

# Set before any cloud library is imported, so that none looks for credentials or a real service.
os.environ.update(
    NO_GCE_CHECK="true",
    STORAGE_EMULATOR_HOST=f"http://localhost:{free_port()}",
    FSSPEC_GS_TOKEN="anon",
    GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT="false",
    AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-east-1",
)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")
pytest_plugins = ["tests.cloud"]


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA GPU")


@pytest.fixture(scope="session", autouse=True)
def store(tmp_path_factory):
    """The default store, moved out of the user's cache."""
    from model_store import ModelStore

    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("FEWTAG_STORE", None)
    if sys.platform != "linux":
        os.environ["FEWTAG_STORE"] = os.environ["XDG_CACHE_HOME"]
    return ModelStore()


@pytest.fixture(scope="session")
def task_file(tmp_path_factory):
    return tiny.write_task(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def task(task_file):
    from model_store import load_task

    return load_task(task_file)


@pytest.fixture(scope="session")
def model(task, store):
    from model_store import adapt

    return adapt(task, store=store, device="cpu")


@pytest.fixture(scope="session")
def tagger(model):
    from model_store import Tagger

    return Tagger(model, device="cpu")


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def fewtag(capsys):
    """Run the command line in this process, and check its exit status."""
    from pipeline import main

    def call(*arguments, status=0):
        capsys.readouterr()
        outcome = Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return call


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    for number in range(4):
        (folder / f"{number}.txt").write_text(tiny.prose(number))
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(fewtag, model, corpus, out):
    """`fewtag run` with the tiny model, from `corpus` to `out` unless told otherwise."""

    def call(*flags, source=corpus, output=out, status=0):
        arguments = ("--model", model.ref, "--input", source, "--output", output, "--device", "cpu")
        return fewtag("run", *arguments, *flags, status=status)

    return call


@pytest.fixture
def small_units(monkeypatch):
    """Cut work as finely as for a large corpus."""
    monkeypatch.setattr("transforms.read.slices.MIN_BYTES", 200)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("transforms.retry.FIRST_WAIT_SECONDS", 0)
