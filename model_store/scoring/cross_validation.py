"""Scoring a task on its own examples, each by a model that did not see it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from model_store.errors import ConfigError
from model_store.progress import Progress, silent
from model_store.runtime.entity import Entity
from model_store.tasks.task import Task

_FOLDS = 4
_ENOUGH_MENTIONS = 5
_ENOUGH_F1 = 0.6


def cross_validate(
    task: Task, *, unlabelled: Sequence[str] = (), device: str = "auto", progress: Progress = silent
) -> tuple[list[tuple[Entity, ...]], float]:
    """Each example's entities whatever their score, and the folds' mean threshold."""
    from model_store.adaptation.fit import fit

    examples = task.examples
    if len(examples) < 2:
        raise ConfigError("cross-validation needs two examples or more. Add some, or give --gold.")
    # Dealing them out in order of their types spreads each type over the folds.
    order = sorted(range(len(examples)), key=lambda i: sorted(s.label for s in examples[i].spans))
    folds = min(_FOLDS, len(examples))
    found: dict[int, tuple[Entity, ...]] = {}
    thresholds = []
    for fold in range(folds):
        progress("Cross-validating", fold, folds)
        held = order[fold::folds]
        rest = [example for index, example in enumerate(examples) if index not in held]
        fitted = fit(replace(task, examples=rest), unlabelled, device=device)
        tagged = fitted.tagger(min_score=0).tag([examples[index].text for index in held])
        found.update(zip(held, tagged, strict=True))
        thresholds.append(fitted.readout.min_score)
    return [found[index] for index in range(len(examples))], round(fmean(thresholds), 2)


def needing_examples(task: Task, scores: Mapping[str, Mapping[str, float]]) -> list[str]:
    """The types with few mentions or a low F1, the weakest first."""
    mentions = Counter(span.label for example in task.examples for span in example.spans)
    f1 = {label: scores.get(label, {}).get("f1", 0) for label in task.types}
    weak = (t for t in task.types if mentions[t] < _ENOUGH_MENTIONS or f1[t] < _ENOUGH_F1)
    return sorted(weak, key=lambda label: (f1[label], mentions[label]))
