"""From sentences to entities: words, windows, a runtime and decoding, put together."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate, chain, pairwise

import numpy as np

from model_store.runtime.backend import Backend
from model_store.runtime.chain import Array
from model_store.runtime.decode import decode
from model_store.runtime.entity import Entity
from model_store.store.manifest import Readout
from model_store.text.pieces import PieceEncoder, Window
from model_store.text.words import split_words

Entities = tuple[Entity, ...]


class SentenceTagger:
    """Each of the runtime's threads takes a chunk of sentences through every step."""

    def __init__(self, backend: Backend, pieces: PieceEncoder, readout: Readout) -> None:
        self.backend, self.pieces, self.readout = backend, pieces, readout
        self._pool = ThreadPoolExecutor(backend.threads, thread_name_prefix="fewtag")

    def _chunks(self, texts: Iterable[str]) -> Iterator[list[str]]:
        """Texts of like length decode together in few steps. The longest start first."""
        chunk: list[str] = []
        size = 0
        for text in sorted(texts, key=len, reverse=True):
            chunk.append(text)
            size += len(text)
            if size >= self.backend.chunk_chars:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _words(self, texts: list[str]) -> tuple[dict[str, list[tuple[int, int]]], list[Window]]:
        words = {text: spans for text in texts if (spans := split_words(text))}
        return words, [
            window
            for text, spans in words.items()
            for window in self.pieces.windows([text[start:end] for start, end in spans])
        ]

    def _score_chunk(self, texts: list[str]) -> dict[str, Array]:
        words, windows = self._words(texts)
        scores = self.backend.score(windows, []) if words else []
        edges = pairwise([0, *accumulate(map(len, words.values()))])
        return {text: scores[start:end] for text, (start, end) in zip(words, edges, strict=True)}

    def scores(self, texts: Sequence[str]) -> dict[str, Array]:
        """The scorer's (words, scores) for each text that has a word."""
        parts = self._pool.map(self._score_chunk, self._chunks(dict.fromkeys(texts)))
        return {text: scores for part in parts for text, scores in part.items()}

    def _tag_chunk(self, texts: list[str], batch_sizes: list[int]) -> dict[str, Entities]:
        found: dict[str, list[Entity]] = {text: [] for text in texts}
        words, windows = self._words(texts)
        if words:
            lengths = [len(spans) for spans in words.values()]
            scores = self.backend.score(windows, batch_sizes)
            spans = decode(self.backend.xp, scores, lengths, self.readout)
            starts = spans.starts.tolist()
            owners = np.searchsorted(np.cumsum(lengths), starts, side="right").tolist()
            lists, edges = [found[text] for text in words], list(chain(*words.values()))
            columns = (spans.ends.tolist(), spans.kinds.tolist(), spans.probabilities.tolist())
            for owner, first, end, kind, exact in zip(owners, starts, *columns, strict=True):
                if (score := round(exact, 4)) >= self.readout.min_score:
                    label = self.readout.labels[kind]
                    lists[owner].append(Entity(edges[first][0], edges[end - 1][1], label, score))
        return {text: tuple(entities) for text, entities in found.items()}

    def tag(self, texts: Sequence[str], batch_sizes: list[int] | None = None) -> list[Entities]:
        work = partial(self._tag_chunk, batch_sizes=[] if batch_sizes is None else batch_sizes)
        found: dict[str, Entities] = {}
        for part in self._pool.map(work, self._chunks(dict.fromkeys(texts))):
            found |= part
        return [found[text] for text in texts]
