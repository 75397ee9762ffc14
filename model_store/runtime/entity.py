"""What tagging finds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entity:
    """A mention: `text[start:end]`, in code points."""

    start: int
    end: int
    type: str
    score: float
