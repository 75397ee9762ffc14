"""A bounded, seeded sample of a corpus's sentences."""

import hashlib
import heapq
from collections.abc import Sequence
from itertools import islice

from model_store.errors import ConfigError
from transforms.read.documents import read_slice
from transforms.read.listing import list_sources
from transforms.read.options import ReadOptions
from transforms.read.slices import whole
from transforms.sentences import split_sentences

_MAX_READ_CHARS = 40_000_000
_MAX_SOURCES = 5_000
_MAX_SENTENCE_CHARS = 600


def _rank(text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()


def sample_sentences(
    patterns: Sequence[str], options: ReadOptions, n: int, *, exclude: Sequence[str] = ()
) -> list[str]:
    """Up to `n` distinct sentences in random order, the same for the same corpus.

    Of a large corpus only some sources are read, and only the beginning of a large one.
    """
    listed = list_sources(patterns, exclude=exclude)
    sources = heapq.nsmallest(_MAX_SOURCES, listed, key=lambda source: _rank(source.name))
    found: set[str] = set()
    budget, problem = _MAX_READ_CHARS, ""
    for done, source in enumerate(sorted(sources, key=lambda source: source.size)):
        allowance = budget // (len(sources) - done)
        for document in read_slice(whole(source, options), options):
            if document.failure:
                problem = f" {source.label}: {document.failure.message}"
            for start, end in islice(split_sentences(document.text), allowance // 100 + 1):
                if end - start <= _MAX_SENTENCE_CHARS:
                    found.add(" ".join(document.text[start:end].split()))
            spent = min(len(document.text) + 20, allowance)
            allowance, budget = allowance - spent, budget - spent
            if allowance <= 0:
                break
    if not found:
        raise ConfigError(f"there is no text in {', '.join(patterns)}.{problem}")
    return heapq.nsmallest(n, found, key=_rank)
