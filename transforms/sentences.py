"""Splitting a text into sentences."""

import re
from collections.abc import Iterator

import sentencex

from model_store.text.words import split_words, without_surrogates, word_end

MAX_CHARS = 2000
"""Each entity's row repeats its sentence, so text with no full stop has to be cut somewhere."""

_EOL = r"(?:\r\n|\r(?!\n)|\n)"
# A single line end is a hard wrap, unless a blank line, list item, table row or heading meets it.
_BREAK = re.compile(
    rf"{_EOL}[^\S\r\n]*+(?:[\r\n]\s*+|(?=(?:[-*+•|]|#{{1,6}}|\d{{1,2}}[.)])[ \t]))|[\f\u2029]"
)
_HEADING = re.compile(r"\s*+#{1,6} [^\r\n]*")
_INSIDE_WORD = re.compile(r"[.\w][a-z0-9]")
_LAST_GAPS = [re.compile(rf"(?s:.*){gap}") for gap in (r"[\r\n]", r"[;:,。；，]\s", r"\s")]


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end, following in [*(match.span() for match in _BREAK.finditer(text)), (len(text), 0)]:
        if heading := _HEADING.match(text, start, end):
            yield heading.span()
            start = heading.end()
        yield start, end
        start = following


def _cut(text: str, start: int, end: int, max_chars: int) -> int:
    """Where to cut an over-long sentence: at the best gap near the limit, never inside a word."""
    for gap in _LAST_GAPS:
        if found := gap.match(text, start + max_chars // 2, start + max_chars):
            return found.end()
    # With no white space near, the cut comes before the last word in reach, or after a huge one.
    words = split_words(text[start : start + max_chars])
    if len(words) != 1:
        return start + (words[-1][0] if words else max_chars)
    return word_end(text, start + words[0][0], end)


def split_sentences(text: str, *, max_chars: int = MAX_CHARS) -> Iterator[tuple[int, int]]:
    """Yield each sentence's start and end in `text`, without the white space around it."""
    for offset, block_end in _blocks(text):
        block = without_surrogates(text[offset:block_end]).replace("\r", " ").replace("\n", " ")
        ends = [found["end_index"] for found in sentencex.get_sentence_boundaries("en", block)]
        start = offset
        for stop in [*ends, len(block)]:
            if stop and _INSIDE_WORD.match(block, stop - 1):
                continue
            end = offset + stop
            while start < end:
                cut = end if end - start <= max_chars else _cut(text, start, end, max_chars)
                if size := len((part := text[start:cut].lstrip()).rstrip()):
                    yield cut - len(part), cut - len(part) + size
                start = cut
