"""The deployment files, against the code that they describe."""

import json
import os
import re
import runpy
import subprocess
import tomllib
from pathlib import Path

import apache_beam
import pyarrow as pa
import pytest

from pipeline.cli.flags import command_parser
from transforms import table_schemas

ROOT = Path(__file__).parents[2]
PARAMETERS = json.loads((ROOT / "deploy/metadata.json").read_text())["parameters"]


def test_every_image_has_the_tested_versions():
    dockerfile = (ROOT / "Dockerfile").read_text()
    versions = dict(re.findall(r"^ARG (\w+)_VERSION=(.+)$", dockerfile, re.MULTILINE))
    assert versions["BEAM"] == apache_beam.__version__
    assert f"apache-beam=={versions['BEAM']}\n" in (ROOT / "constraints.txt").read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={versions['PYTHON']}"
    assert [dockerfile.count(version) for version in versions.values()] == [1, 1]
    assert {"worker-cpu", "worker-cuda", "launcher"} <= set(re.findall(r" AS (\S+)", dockerfile))


@pytest.mark.parametrize("parameter", PARAMETERS, ids=lambda parameter: parameter["name"])
def test_each_template_parameter_sets_a_real_flag(parameter):
    to_flags = runpy.run_path(str(ROOT / "deploy/flex_template.py"))["to_flags"]
    name, value = parameter["name"], "true" if parameter["paramType"] == "BOOLEAN" else "1"
    flags = list(to_flags([f"--{name}={value}", "--temp_location=x"]))
    parsed, for_beam = command_parser("run").parse_known_args(flags)
    assert getattr(parsed, name) in (1, "1", ["1"])
    assert for_beam == ["--temp_location=x"]


def test_the_entry_point_stages_a_template(model, corpus, out, tmp_path, monkeypatch):
    arguments = {"model": model.ref, "input": corpus, "output": out, "prune": "false"}
    arguments |= {"runner": "DataflowRunner", "project": "my-project", "region": "europe-west4"}
    arguments |= {"temp_location": tmp_path, "staging_location": tmp_path, "gpu": "nvidia-l4"}
    arguments |= {"sdk_container_image": "localhost/worker", "template_location": tmp_path / "job"}
    arguments |= {"dataflow_endpoint": "http://localhost:1"}
    monkeypatch.setattr(
        "sys.argv", ["", "--no_auth", *(f"--{k}={v}" for k, v in arguments.items())]
    )
    with pytest.raises(SystemExit, match=r"^0$"):
        runpy.run_path(str(ROOT / "deploy/flex_template.py"), run_name="__main__")
    assert "worker_accelerator=type:nvidia-l4" in (tmp_path / "job").read_text()


@pytest.mark.parametrize("gpu", ["", "nvidia-l4"])
def test_the_schedule_posts_parameters_that_the_template_accepts(tmp_path, gpu):
    (tmp_path / "gcloud").write_text(f'#!/bin/sh\nprintf "%s\\0" "$@" > {tmp_path}/last\n')
    (tmp_path / "gcloud").chmod(0o755)
    settings = {"PROJECT": "p", "REGION": "r", "REPOSITORY": "i", "BUCKET": "b", "GPU": gpu}
    settings |= {"INPUT": "gs://in/**", "MODEL": "abcd1234", "PATH": f"{tmp_path}:{os.defpath}"}
    subprocess.run([ROOT / "deploy/schedule.sh"], env=settings, check=True)
    last = (tmp_path / "last").read_text().split("\0")
    launch = json.loads(last[last.index("--message-body") + 1])["launchParameter"]
    known = {parameter["name"]: parameter for parameter in PARAMETERS}
    assert {name for name in known if not known[name]["isOptional"]} <= set(launch["parameters"])
    assert all(re.match(known[k]["regexes"][0], v) for k, v in launch["parameters"].items())
    assert launch["environment"]["sdkContainerImage"].endswith("cuda" if gpu else "cpu")


def test_bigquery_tables_match_the_schemas():
    types = {"STRING": pa.string(), "INT64": pa.int64(), "FLOAT64": pa.float64()}
    types["TIMESTAMP"] = pa.timestamp("us", "UTC")
    statement = (
        r"`DATASET\.(\w+)` \((.*?)\) OPTIONS \(format = 'PARQUET', uris = \['OUTPUT/\1/\*\.parquet"
    )
    defined = {
        table: pa.schema((name, types[kind]) for name, kind in map(str.split, columns.split(",")))
        for table, columns in re.findall(
            statement, (ROOT / "deploy/bigquery.sql").read_text(), re.S
        )
    }
    assert defined == table_schemas()
