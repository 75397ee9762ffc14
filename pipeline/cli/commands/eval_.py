"""fewtag eval"""

import json
import logging
from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from model_store.errors import ConfigError, did_you_mean
from model_store.runtime.entity import Entity
from model_store.runtime.tagger import Tagger
from model_store.scoring.cross_validation import cross_validate, needing_examples
from model_store.scoring.evaluation import evaluate
from model_store.tasks.examples import Example
from model_store.tasks.labelled import known_label, read_labelled
from model_store.tasks.task import Task
from pipeline.cli.choose_model import Choice, chosen_tagger
from pipeline.cli.console import print_table, progress_bars
from transforms.records import Document
from transforms.tagging import tag_documents

logger = logging.getLogger(__name__)
_ONE_SENTENCE_CHARS = 600


def _gold(url: str, types: Collection[str]) -> list[Example]:
    """The file's examples, without mentions of types that the task leaves out."""
    examples = read_labelled(url)
    labels = {span.label: known_label(span.label, types) for e in examples for span in e.spans}
    unknown = sorted(label for label, known in labels.items() if known is None)
    if unknown and len(unknown) == len(labels):
        hint = did_you_mean(unknown[0], types)
        raise ConfigError(f"{url}: none of its types ({', '.join(unknown)}) is the task's.{hint}")
    if unknown:
        logger.warning("Not scored, since the task has no such type: %s.", ", ".join(unknown))
    return [
        Example(e.text, tuple(replace(s, label=new) for s in e.spans if (new := labels[s.label])))
        for e in examples
    ]


def _predict(gold: list[Example], tagger: Tagger) -> list[tuple[Entity, ...]]:
    """A short line is taken as the one sentence that it was labelled as; the rest is split."""
    documents = [
        Document(doc_id="", text=text, sentences=((0, len(text)),) if is_one else None)
        for text in (example.text for example in gold)
        for is_one in [len(text) <= _ONE_SENTENCE_CHARS and "\n" not in text]
    ]
    return [document.entities for document in tag_documents(documents, tagger)]


def _print(result: dict[str, Any]) -> None:
    def percents(scores: dict[str, Any]) -> list[Any]:
        shares = (round(100 * scores[key], 1) for key in ("precision", "recall", "f1"))
        return [*shares, scores["gold"], scores["predicted"]]

    columns = ("precision", "recall", "F1", "gold", "predicted")
    by_type = [*result["per_type"].items(), ("overall", result)]
    print_table(("type", *columns), [(label, *percents(scores)) for label, scores in by_type])
    print(f"\nThose are at a minimum score of {result['min_score']:g}. At others:")
    print_table(
        ("min score", *columns),
        [(row["min_score"], *percents(row)) for row in result["thresholds"]],
    )
    if result["mistakes"]:
        print("\nThe commonest mistakes:")
        print_table(list(result["mistakes"][0]), [list(row.values()) for row in result["mistakes"]])
    if result.get("needs_examples"):
        print(f"\nTypes that need more examples: {', '.join(result['needs_examples'])}")


def run(args: Namespace) -> None:
    choice = Choice.of(args, args.unlabelled)
    task = choice.origin
    if args.gold:
        gold = _gold(args.gold, task.types if isinstance(task, Task) else task.manifest.types)
        tagger = chosen_tagger(args, choice, min_score=0)
        own_score = tagger.model.manifest.readout.min_score
        predicted, extra = _predict(gold, tagger), {"model": tagger.model.ref}
    elif not isinstance(task, Task) or args.fast:
        raise ConfigError(
            "--gold is missing. Only a --task, without --fast, can be cross-validated."
        )
    else:
        with progress_bars() as progress:
            predicted, own_score = cross_validate(
                task, unlabelled=choice.sample(), device=args.device, progress=progress
            )
        gold, extra = list(task.examples), {}
    min_score = own_score if args.min_score is None else args.min_score
    result = evaluate(gold, predicted, min_score, io=args.io)
    result.update(extra)
    if isinstance(task, Task) and not args.gold:
        result["needs_examples"] = needing_examples(task, result["per_type"])
    if args.json:
        print(json.dumps(result, indent=1))
    else:
        _print(result)
