#!/bin/sh
# The Dockerfile's install step: install.sh cpu|cuda BEAM_VERSION
# Tagging on a CPU needs only ONNX Runtime. Leaving PyTorch out saves gigabytes on every worker.
set -eu
cd "$(dirname "$0")/.."

python - "$1" <<'PYTHON' > /tmp/fewtag-requirements.txt
import sys, tomllib

with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["s3"]:
    if sys.argv[1] == "cuda" or not requirement.startswith(("torch>", "transformers>", "onnx>")):
        print(requirement)
PYTHON

python -m pip install -c constraints.txt -r /tmp/fewtag-requirements.txt "apache-beam==$2"
python -m pip install --no-deps .
rm -r build /tmp/fewtag-requirements.txt
