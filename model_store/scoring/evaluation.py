"""The figures of `fewtag eval`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from model_store.runtime.entity import Entity
from model_store.scoring.f1 import Counts, as_spans, count, count_by_type
from model_store.tasks.examples import Example, Span

_THRESHOLDS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_MISTAKES_SHOWN = 10


def _scores(counts: Counts) -> dict[str, Any]:
    shares = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
    return shares | asdict(counts)


def _mistakes(example: Example, found: Sequence[Span]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each mistake as (kind, gold type, predicted type), with its text."""
    unexplained = [span for span in found if span not in example.spans]
    for gold in (span for span in example.spans if span not in found):
        text = example.text[gold.start : gold.end]
        near = [span for span in found if span.start < gold.end and gold.start < span.end]
        unexplained = [span for span in unexplained if span not in near]
        if not near:
            yield ("missed", gold.label, ""), text
        elif (near[0].start, near[0].end) == (gold.start, gold.end):
            yield ("wrong type", gold.label, near[0].label), text
        else:
            given = example.text[near[0].start : near[0].end]
            yield ("wrong edges", gold.label, near[0].label), f"{given} for {text}"
    for span in unexplained:
        yield ("spurious", "", span.label), example.text[span.start : span.end]


def commonest_mistakes(
    gold: Sequence[Example], predicted: Sequence[Sequence[Span]]
) -> list[dict[str, Any]]:
    texts: dict[tuple[str, ...], Counter[str]] = {}
    for example, found in zip(gold, predicted, strict=True):
        for kind, text in _mistakes(example, found):
            texts.setdefault(kind, Counter())[text] += 1
    return [
        dict(zip(("kind", "gold", "predicted"), kind, strict=True))
        | {"count": seen.total(), "examples": "; ".join(text for text, _ in seen.most_common(3))}
        for kind, seen in sorted(texts.items(), key=lambda item: -item[1].total())[:_MISTAKES_SHOWN]
    ]


def evaluate(
    gold: Sequence[Example],
    predicted: Sequence[Sequence[Entity]],
    min_score: float,
    *,
    io: bool = False,
) -> dict[str, Any]:
    """Score predictions that no threshold has been applied to yet."""

    def above(threshold: float) -> list[tuple[Span, ...]]:
        return [as_spans(entities, threshold) for entities in predicted]

    by_type = count_by_type(gold, above(min_score), io=io)
    return _scores(sum(by_type.values(), Counts())) | {
        "min_score": min_score,
        "per_type": {label: _scores(counts) for label, counts in by_type.items()},
        "thresholds": [
            {"min_score": threshold} | _scores(count(gold, above(threshold), io=io))
            for threshold in _THRESHOLDS
        ],
        "mistakes": commonest_mistakes(gold, above(min_score)),
    }
