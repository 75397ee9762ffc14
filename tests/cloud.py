"""Fixtures for buckets in emulators of Cloud Storage and S3."""

import os
import uuid
from urllib.parse import urlparse

import pytest

from tests.servers import python_server


@pytest.fixture(scope="session")
def gcs_server():
    port = urlparse(os.environ["STORAGE_EMULATOR_HOST"]).port
    flags = ("--host", "localhost", "--port", port, "--in-memory", "--default-bucket", "bucket")
    with python_server(port, "-m", "gcp_storage_emulator", "start", *flags):
        yield


@pytest.fixture(scope="session")
def s3_server():
    import fsspec

    port = urlparse(os.environ["AWS_ENDPOINT_URL"]).port
    with python_server(port, "-m", "moto.server", "-H", "127.0.0.1", "-p", port):
        fsspec.filesystem("s3").mkdir("bucket")
        yield


@pytest.fixture
def gcs(gcs_server):
    return f"gs://bucket/{uuid.uuid4().hex[:8]}"


@pytest.fixture
def s3(s3_server):
    return f"s3://bucket/{uuid.uuid4().hex[:8]}"
