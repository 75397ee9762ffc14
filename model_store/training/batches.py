"""The seeded sequence of batches that a recipe trains on."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from model_store.errors import ConfigError
from model_store.files import beside
from model_store.methods.dualenc import SupportSampler
from model_store.tasks.examples import Example, Sentence, fit_to_windows, to_sentence
from model_store.tasks.labelled import read_labelled
from model_store.text.pieces import PieceEncoder, length_batches
from model_store.training.recipe import Recipe, Source


@dataclass(frozen=True)
class Corpus:
    """A source, read."""

    sentences: list[Sentence]
    labels: list[str]
    marks: tuple[str, ...]
    sampler: SupportSampler


@dataclass(frozen=True)
class SourceBatch:
    """Sentences of one corpus and similar length."""

    corpus: Corpus
    sentences: list[Sentence]


def favour_rare_types(examples: Sequence[Example], n: int, rng: random.Random) -> list[Example]:
    """Draw `n` without replacement, each weighted by how rare its rarest type is."""
    counts = Counter(span.label for example in examples for span in example.spans)
    common = 4 * max(counts.values(), default=1)

    def arrival(example: Example) -> float:
        rarest = min((counts[span.label] for span in example.spans), default=common)
        return rng.expovariate(1) * math.sqrt(rarest)

    return sorted(examples, key=arrival)[:n]


def read_corpus(source: Source, anchor: str, pieces: PieceEncoder, rng: random.Random) -> Corpus:
    examples = read_labelled(beside(anchor, source.file), where=source.where)[: source.first]
    examples = favour_rare_types(examples, source.sentences or len(examples), rng)
    sentences = [part for e in examples for part in fit_to_windows(to_sentence(e), pieces)]
    labels = sorted({span.label for sentence in sentences for span in sentence.spans})
    if not labels:
        raise ConfigError(f"{source.file}: no mention is labelled in the chosen sentences.")
    return Corpus(sentences, labels, source.marks, SupportSampler(sentences))


def source_batches(recipe: Recipe, anchor: str, pieces: PieceEncoder) -> list[SourceBatch]:
    """Every step's batch, in order. Source files are looked for beside `anchor`."""
    rng = random.Random(recipe.training.seed)
    corpora = [read_corpus(source, anchor, pieces, rng) for source in recipe.sources]
    steps = []
    for _ in range(recipe.training.epochs):
        epoch = []
        for corpus in corpora:
            shuffled = rng.sample(corpus.sentences, len(corpus.sentences))
            lengths = [len(pieces.windows(sentence.words)[0].ids) for sentence in shuffled]
            for rows in length_batches(lengths, recipe.training.batch_pieces):
                epoch.append(SourceBatch(corpus, [shuffled[row] for row in rows]))
        steps += rng.sample(epoch, len(epoch))
    return steps
