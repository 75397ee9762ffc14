"""fewtag suggest"""

import json
import math
import sys
from argparse import Namespace
from dataclasses import asdict

import yaml

from model_store.errors import ConfigError
from model_store.tasks.examples import Example
from model_store.tasks.markup import to_markup
from model_store.tasks.task import Task
from pipeline.answers.suggest import CANDIDATES, suggest
from pipeline.cli.choose_model import Choice, chosen_tagger, read_options
from transforms.read.sample import sample_sentences


def as_task_line(example: Example) -> str:
    """An item of a task file's `examples`."""
    quoted = yaml.safe_dump(
        to_markup(example), default_style='"', allow_unicode=True, width=math.inf
    )
    return f"  - {quoted.rstrip()}"


def as_json_line(example: Example) -> str:
    """`spans` is what fewtag and Prodigy read, and `label` what doccano does."""
    label = [[span.start, span.end, span.label] for span in example.spans]
    return json.dumps(asdict(example) | {"label": label})


def run(args: Namespace) -> None:
    if not args.input:
        raise ConfigError("--input is missing.")
    choice = Choice.of(args)
    known = choice.origin.examples if isinstance(choice.origin, Task) else ()
    wanted = max(CANDIDATES, args.count) + len(known)
    sentences = sample_sentences(args.input, read_options(args), wanted)
    tagger = chosen_tagger(args, choice, min_score=0)
    min_score = tagger.model.manifest.readout.at(args.min_score).min_score
    print(f"Choosing among {len(sentences):,} sentences...", file=sys.stderr)
    for example in suggest(tagger, sentences, args.count, known=known, min_score=min_score):
        print(as_json_line(example) if args.jsonl else as_task_line(example))
    where = "list the file under example_files" if args.jsonl else "paste the lines under examples"
    print(f"These marks are the model's guesses. Correct them, then {where}.", file=sys.stderr)
