# Targets: worker-cpu, worker-cuda and launcher. See docs/dataflow.md.
# Every target takes its versions from these two lines, since Dataflow needs launcher and workers to
# agree. The install fails if constraints.txt pins another Beam.
ARG PYTHON_VERSION=3.11
ARG BEAM_VERSION=2.78.0
ARG LAUNCHER_TAG=latest

FROM apache/beam_python${PYTHON_VERSION}_sdk:${BEAM_VERSION} AS beam

FROM gcr.io/dataflow-templates-base/flex-template-launcher-image:${LAUNCHER_TAG} AS template

FROM python:${PYTHON_VERSION}-slim AS base
ARG BEAM_VERSION
ENV PIP_NO_CACHE_DIR=1
WORKDIR /opt/fewtag
COPY . .
RUN sh deploy/install.sh cpu "${BEAM_VERSION}"
WORKDIR /

FROM base AS worker-cpu
COPY --from=beam /opt/apache/beam /opt/apache/beam
# Everything is installed already, so Beam need not build a virtual environment at each start.
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1
ENTRYPOINT ["/opt/apache/beam/boot"]

FROM worker-cpu AS worker-cuda
ARG BEAM_VERSION
# PyTorch's wheels bring the CUDA libraries. Dataflow mounts the driver's at this path.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
RUN sh /opt/fewtag/deploy/install.sh cuda "${BEAM_VERSION}"

FROM base AS launcher
COPY --from=template /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/fewtag/deploy/flex_template.py
ENTRYPOINT ["/opt/google/dataflow/python_template_launcher"]
