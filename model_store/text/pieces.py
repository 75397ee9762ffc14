"""Turn words into an encoder's input: word pieces, capitalisation, and overlapping windows."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from model_store.text.words import without_surrogates

WINDOW = 160
"""The most pieces that the encoder reads at once, special tokens apart."""
CONTEXT = 24
"""Pieces at a window's inner edges that only give context: their words are tagged next door."""
N_SHAPES = 5
# A word is represented by its first piece, so the tail of a huge one (a hash, a URL) adds nothing.
_MAX_WORD_CHARS = 64
_MAX_WORD_PIECES = 12


@dataclass(frozen=True, slots=True)
class Window:
    """One encoder input. `firsts` holds the position of each word that this window tags."""

    ids: list[int]
    shapes: list[int]
    firsts: list[int]


@dataclass(frozen=True, slots=True)
class Padded:
    """Arrays of windows. The first three are (batch, pieces), the rest (batch, words)."""

    ids: NDArray[np.int64]
    shapes: NDArray[np.int64]
    mask: NDArray[np.bool_]
    firsts: NDArray[np.int64]
    word_mask: NDArray[np.bool_]


def _shape(word: str) -> int:
    """Capitalisation, which an uncased encoder cannot see otherwise."""
    if word.islower():
        return 1
    if word.istitle():
        return 2
    if word.isupper():
        return 3
    return 4 if word.lower() != word else 0


class PieceEncoder:
    """A Hugging Face tokenizer applied word by word, so that offsets never depend on it."""

    def __init__(self, tokenizer_json: str) -> None:
        self.tokenizer_json = tokenizer_json
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        probe = self._tokenizer.encode("?")
        inner = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self._prefix, self._suffix = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        self._stand_in = probe.ids[inner[-1]]
        self._word = lru_cache(maxsize=100_000)(self._encode_word)

    def _encode_word(self, word: str) -> tuple[list[int], list[int]]:
        text = " " + without_surrogates(word).replace("’", "'")
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids[:_MAX_WORD_PIECES]
        ids = ids or [self._stand_in]
        return ids, [_shape(word)] * len(ids)

    def windows(self, words: Sequence[str]) -> list[Window]:
        """Cover the words with windows. Each word is tagged in exactly one, in order."""
        if not words:
            return []
        ids, shapes = zip(*[self._word(word[:_MAX_WORD_CHARS]) for word in words], strict=True)
        at = [0, *accumulate(map(len, ids))]
        windows, tagged = [], 0
        while tagged < len(words):
            first = tagged
            while first and at[tagged] - at[first - 1] <= CONTEXT:
                first -= 1
            end = stop = len(words)
            if at[end] - at[first] > WINDOW:
                end = tagged
                while at[end + 1] - at[first] <= WINDOW:
                    end += 1
                stop = end
                while at[end] - at[stop - 1] <= CONTEXT:
                    stop -= 1
            shift = len(self._prefix) - at[first]
            windows.append(
                Window(
                    [*self._prefix, *chain.from_iterable(ids[first:end]), *self._suffix],
                    [
                        *[0] * len(self._prefix),
                        *chain.from_iterable(shapes[first:end]),
                        *[0] * len(self._suffix),
                    ],
                    [position + shift for position in at[tagged:stop]],
                )
            )
            tagged = stop
        return windows


def pad(windows: Sequence[Window]) -> Padded:
    """Stack windows into arrays, padded on the right."""

    def stack(rows: list[list[int]]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        values = np.zeros(mask.shape, np.int64)
        values[mask] = list(chain.from_iterable(rows))
        return values, mask

    ids, mask = stack([window.ids for window in windows])
    shapes, _ = stack([window.shapes for window in windows])
    firsts, word_mask = stack([window.firsts for window in windows])
    return Padded(ids, shapes, mask, firsts, word_mask)


def length_batches(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Group indices by length, so that no batch exceeds `budget` once padded (or holds one)."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > budget:
            batches.append([])
        batches[-1].append(index)
    return batches


def shuffled_batches(lengths: Sequence[int], budget: int, rng: random.Random) -> list[list[int]]:
    """One pass of training batches: of like length, but with other neighbours each time."""
    batches = length_batches([round(n * rng.uniform(0.85, 1.15)) for n in lengths], budget)
    return rng.sample(batches, len(batches))
