"""Choosing the sentences whose labels would teach the model most."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from model_store.runtime.entity import Entity
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.runtime.tagger import Tagger
from model_store.scoring.f1 import as_spans
from model_store.tasks.examples import Example

CANDIDATES = 3000
"""The most sentences worth tagging to choose from."""
_COMFORTABLE_WORDS = 40
_SAME_TYPE = 0.9
_SAME_WORD = 0.3


@dataclass
class _Covered:
    """What the sentences chosen so far teach already."""

    types: Counter[str]
    words: Counter[str]

    def gain(self, text: str, entities: Sequence[Entity]) -> float:
        """Uncertain mentions count most, and less for each like them, here or in earlier picks."""
        total, types, seen = 0.0, Counter[str](), set()
        for entity in entities:
            words = text[entity.start : entity.end].casefold().split()
            novelty = sum(_SAME_WORD ** (self.words[w] + (w in seen)) for w in words) / len(words)
            repeats = self.types[entity.type] + 3 * types[entity.type]
            total += (0.25 + 4 * entity.score * (1 - entity.score)) * novelty * _SAME_TYPE**repeats
            types[entity.type] += 1
            seen.update(words)
        # A person has to read the whole sentence.
        return total / max(len(text.split()) / _COMFORTABLE_WORDS, 1)

    def add(self, text: str, entities: Sequence[Entity]) -> None:
        for entity in entities:
            self.types[entity.type] += 1
            self.words.update(text[entity.start : entity.end].casefold().split())


def suggest(
    tagger: Tagger | SentenceTagger,
    sentences: Sequence[str],
    n: int,
    *,
    known: Sequence[Example],
    min_score: float,
) -> list[Example]:
    """Greedily pick `n` uncertain and varied sentences, marked where the score is `min_score`.

    `tagger` has to have no threshold of its own, and `known` are the task's examples.
    """
    covered = _Covered(Counter(), Counter())
    for example in known:
        covered.add(example.text, [Entity(s.start, s.end, s.label, 1) for s in example.spans])
    labelled = {" ".join(example.text.split()) for example in known}
    texts = [text for text in sentences if text not in labelled][: max(CANDIDATES, n)]
    candidates = dict(zip(texts, tagger.tag(texts), strict=True))
    chosen: list[Example] = []
    while candidates and len(chosen) < n:
        text = max(candidates, key=lambda text: covered.gain(text, candidates[text]))
        entities = candidates.pop(text)
        covered.add(text, entities)
        chosen.append(Example(text, as_spans(entities, min_score)))
    return chosen
