"""Labelled text, in characters as users give it and in words as the networks read it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from model_store.text.pieces import PieceEncoder
from model_store.text.words import split_words


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A labelled range, `end` exclusive."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Example:
    """A text with all of its mentions marked, in code points."""

    text: str
    spans: tuple[Span, ...] = ()

    @classmethod
    def from_tokens(cls, tokens: Sequence[str], spans: Iterable[Span]) -> "Example":
        """Join tokens by spaces; `spans` count tokens."""
        at = [0, *accumulate(len(token) + 1 for token in tokens)]
        in_chars = (Span(at[span.start], at[span.end] - 1, span.label) for span in spans)
        return cls(" ".join(tokens), tuple(sorted(in_chars)))


@dataclass(frozen=True, slots=True)
class Sentence:
    """Words with their mentions, in word positions."""

    words: tuple[str, ...]
    spans: tuple[Span, ...] = ()

    def mention(self, span: Span) -> str:
        return " ".join(self.words[span.start : span.end])


def to_sentence(example: Example) -> Sentence:
    """Split an example into words. A mark inside a word splits the word there."""
    marks = sorted({edge for span in example.spans for edge in (span.start, span.end)})
    words = [
        part
        for start, end in split_words(example.text)
        for part in pairwise([start, *(mark for mark in marks if start < mark < end), end])
    ]
    starts = [start for start, _ in words]
    spans = (
        Span(bisect_left(starts, span.start), bisect_left(starts, span.end), span.label)
        for span in example.spans
    )
    return Sentence(
        tuple(example.text[start:end] for start, end in words),
        tuple(span for span in spans if span.start < span.end),
    )


def fit_to_windows(sentence: Sentence, pieces: PieceEncoder) -> list[Sentence]:
    """Cut a sentence into parts of one window each, between mentions where possible."""
    parts = []
    while len(windows := pieces.windows(sentence.words)) > 1:
        cut = len(windows[0].firsts)
        cut = next((s.start for s in sentence.spans if 0 < s.start < cut < s.end), cut)
        head = (Span(s.start, min(s.end, cut), s.label) for s in sentence.spans if s.start < cut)
        tail = (
            Span(max(s.start - cut, 0), s.end - cut, s.label) for s in sentence.spans if s.end > cut
        )
        parts.append(Sentence(sentence.words[:cut], tuple(head)))
        sentence = Sentence(sentence.words[cut:], tuple(tail))
    return [*parts, sentence] if sentence.words else parts
