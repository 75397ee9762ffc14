"""Precision, recall and F1 on exact spans and types."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from model_store.runtime.entity import Entity
from model_store.tasks.examples import Example, Span


@dataclass(frozen=True)
class Counts:
    """Mentions, pooled over sentences."""

    right: int = 0
    predicted: int = 0
    gold: int = 0

    @property
    def precision(self) -> float:
        return self.right / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.right / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.predicted + self.gold) if self.right else 0.0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.right + other.right, self.predicted + other.predicted, self.gold + other.gold
        )


def as_spans(entities: Iterable[Entity], min_score: float = 0.0) -> tuple[Span, ...]:
    return tuple(Span(e.start, e.end, e.type) for e in entities if e.score >= min_score)


def merge_touching(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Spans as IO tags would give them, which is how both papers score."""
    merged: list[Span] = []
    for span in sorted(spans):
        last = merged[-1] if merged else None
        if last and last.label == span.label and not text[last.end : span.start].strip():
            merged[-1] = Span(last.start, span.end, span.label)
        else:
            merged.append(span)
    return tuple(merged)


def count_by_type(
    gold: Sequence[Example], predicted: Sequence[Iterable[Span]], *, io: bool = False
) -> dict[str, Counts]:
    """Compare predictions with the examples' own spans."""
    right, found, wanted = Counter[str](), Counter[str](), Counter[str]()
    for example, spans in zip(gold, predicted, strict=True):
        truth = set(merge_touching(example.text, example.spans) if io else example.spans)
        guess = set(merge_touching(example.text, spans) if io else spans)
        right.update(span.label for span in truth & guess)
        found.update(span.label for span in guess)
        wanted.update(span.label for span in truth)
    return {key: Counts(right[key], found[key], wanted[key]) for key in sorted(found | wanted)}


def count(
    gold: Sequence[Example], predicted: Sequence[Iterable[Span]], *, io: bool = False
) -> Counts:
    """`count_by_type`, over all types."""
    return sum(count_by_type(gold, predicted, io=io).values(), Counts())
