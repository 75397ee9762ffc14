"""fewtag run"""

import logging
import sys
from argparse import Namespace
from dataclasses import replace

from model_store.errors import ConfigError
from model_store.files import absolute, is_local, locate
from model_store.runtime.device import resolve_device
from pipeline.cli.choose_model import Choice, read_options
from pipeline.cli.config import apply_config
from pipeline.cli.console import progress_bars
from pipeline.cli.summary import print_plan, print_summary
from pipeline.runners import dataflow
from pipeline.runners.beam_flags import parse_beam_flags
from pipeline.runners.launch import launch, runner_kind
from pipeline.runs.job import Job
from pipeline.runs.plan import make_plan
from transforms.read.listing import list_sources
from transforms.write.output import Output

logger = logging.getLogger(__name__)


def _job(args: Namespace, store: str) -> Job:
    for flag in ("input", "output"):
        if not getattr(args, flag):
            raise ConfigError(f"--{flag} is missing.")
    job = Job(
        inputs=tuple(absolute(pattern) for pattern in args.input),
        output=Output(args.output),
        store=store,
        read=read_options(args),
        keep_text=args.keep_text,
        min_score=args.min_score,
        device="cuda" if args.gpu and args.device == "auto" else args.device,
        runtime=args.runtime,
        prune=args.prune,
        full=args.full,
        max_error_rate=args.max_error_rate,
    )
    _ = job.schemas  # refuses a kept field that clashes with a column
    return job


def _check_output(output: Output) -> None:
    fs, path = locate(output.url)
    if is_local(output.url) and fs.isfile(path):
        raise ConfigError(f"--output {output.url} is a file, and has to be a folder.")
    output.check_owned(output.state(), output.published())


def _dry_run(job: Job, choice: Choice, *, relearn: bool) -> None:
    if model := None if relearn else choice.existing():
        settings = job.row_settings(model)
    else:
        logger.info("A model would be adapted first.")
        weights = job.output.state().settings.get("model_weights")
        settings = {"model": choice.expected_ref(), "model_weights": weights, **job.own_settings()}
    print_plan(make_plan(job, settings))


def run(args: Namespace) -> int:
    if args.config:
        apply_config(args)
    options = parse_beam_flags(args.beam_flags, args.own_flags)
    kind, learns = runner_kind(options), args.learn_from_corpus or args.fast
    if args.relearn and not learns:
        raise ConfigError("--relearn goes with --learn-from-corpus or --fast.")
    if args.gpu and kind != "dataflow":
        raise ConfigError("--gpu is for --runner=DataflowRunner. Here, use --device cuda.")
    choice = Choice.of(args, args.input if learns else None)
    job = _job(args, choice.store.url)
    if kind == "dataflow":
        dataflow.configure_workers(options, args.gpu)
        dataflow.check_submission(job, options, store=args.store)
    elif kind == "local":
        resolve_device(job.device)
    # --device speaks of the workers, and this machine adapts on what it has.
    choice = replace(choice, device=job.device if kind == "local" else "auto")
    choice = replace(choice, exclude=job.own_folders)
    _check_output(job.output)
    if args.dry_run:
        _dry_run(job, choice, relearn=args.relearn)
        return 0

    with progress_bars() as progress:
        model = None if args.relearn else choice.existing()
        if kind == "other" or (kind == "local" and not model):
            list_sources(job.inputs, exclude=job.own_folders)  # else planning is the first work
        model = model or choice.make(progress, remember=True)
        if is_local(model.url) and not is_local(choice.store.url):
            model = choice.store.copy(model)
        # Inference threads come back for the interpreter after every sentence, and would wait up
        # to the default 5 ms, which is longer than a sentence takes.
        sys.setswitchinterval(0.0002)
        record = launch(job, model, options, wait=args.wait, progress=progress)
    if record is None:
        print(f"Submitted. Its record will be {job.output.at(job.output.run_file(job.run_id))}")
        return 0
    print_summary(record, job)
    return 3 if record.status == "too_many_errors" else 0
