"""Few-NERD's N-way K~2K-shot episodes (Ding et al. 2021)."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from model_store.errors import ConfigError
from model_store.files import read_text
from model_store.scoring.f1 import Counts, as_spans, count
from model_store.tasks.conll import tags_to_spans
from model_store.tasks.examples import Example
from model_store.tasks.labelled import json_records
from model_store.tasks.task import Task

_ATTEMPTS = 100


@dataclass(frozen=True)
class Episode:
    """A small task, and the sentences that it is scored on."""

    labels: Sequence[str]
    support: Sequence[Example]
    query: Sequence[Example]


def _draw(candidates: list[Example], labels: Sequence[str], shots: int) -> list[Example] | None:
    """Greedily take sentences off the list until each type has K mentions and none over 2K."""
    drawn, counts = [], Counter[str]()
    while any(counts[label] < shots for label in labels):
        if not candidates:
            return None
        added = Counter(span.label for span in candidates[-1].spans)
        example = candidates.pop()
        is_needed = any(counts[label] < shots for label in added)
        if is_needed and max((counts + added).values()) <= 2 * shots:
            drawn.append(example)
            counts += added
    return drawn


def sample_episode(
    pool: Sequence[Example], *, ways: int, shots: int, rng: random.Random
) -> Episode:
    """Support and query sets whose sentences mention only the episode's types."""
    every = sorted({span.label for example in pool for span in example.spans})
    for _ in range(_ATTEMPTS if len(every) >= ways else 0):
        labels = rng.sample(every, ways)
        candidates = [e for e in pool if e.spans and all(s.label in labels for s in e.spans)]
        rng.shuffle(candidates)
        support = _draw(list(candidates), labels, shots)
        query = _draw([e for e in candidates if e not in (support or ())], labels, shots)
        if support and query:
            return Episode(labels, support, query)
    raise ConfigError(f"there are too few mentions for a {ways}-way {shots}-shot episode.")


def _examples(side: Mapping[str, Any]) -> list[Example]:
    pairs = zip(side["word"], side["label"], strict=True)
    return [Example.from_tokens(words, tags_to_spans(tags)) for words, tags in pairs]


def read_episodes(url: str) -> list[Episode]:
    """One of the official episode files."""
    episodes = []
    for line, record in json_records(url, read_text(url)):
        try:
            sides = _examples(record["support"]), _examples(record["query"])
            episodes.append(Episode(record["types"], *sides))
        except (KeyError, TypeError, ValueError):
            raise ConfigError(
                f"{url}:{line}: expected an episode's types, support and query."
            ) from None
    return episodes


def score_episode(
    episode: Episode, *, names: Mapping[str, str], base: str, method: str | None = None
) -> Counts:
    """Adapt afresh and count, with IO tags. The benchmark pools counts over episodes."""
    from model_store.adaptation.fit import fit

    types = {label: names.get(label, label) for label in episode.labels}
    tagger = fit(Task(types=types, examples=episode.support, base=base, method=method)).tagger()
    found = tagger.tag([example.text for example in episode.query])
    return count(episode.query, [as_spans(entities) for entities in found], io=True)
