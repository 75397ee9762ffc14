"""Labelling the unlabelled corpus, by one model or by several that pool their evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from model_store.runtime.decode import decode
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.store.manifest import Readout
from model_store.tasks.examples import Sentence, Span
from model_store.text.words import split_words

_CONFIDENT = 0.35
_SHARES = (0.6, 0.4)
"""Of a model and of its partner."""


@dataclass(frozen=True)
class PseudoLabels:
    scores: dict[Sentence, torch.Tensor]
    """Each sentence with its confident mentions, and the (words, scores) that they came from."""
    readout: Readout


def _mean(opinions: Sequence[ArrayLike]) -> NDArray[np.float32]:
    weights = _SHARES[: len(opinions)]
    return np.asarray(np.average(np.stack(opinions), axis=0, weights=weights), np.float32)


def _pooled(readouts: Sequence[Readout]) -> Readout:
    means = {
        part: _mean([getattr(readout, part) for readout in readouts]).tolist()
        for part in ("start", "step", "end")
    }
    return readouts[0].model_copy(update=means | {"filter_threshold": None})


def _label_sentence(words: Sequence[str], scores: torch.Tensor, readout: Readout) -> Sentence:
    found = decode(np, scores.numpy(), [len(words)], readout)
    columns = (found.starts.tolist(), found.ends.tolist(), found.kinds, found.probabilities)
    spans = (
        Span(start, end, readout.labels[kind])
        for start, end, kind, score in zip(*columns, strict=True)
        if score >= _CONFIDENT
    )
    return Sentence(tuple(words), tuple(spans))


def pseudo_label(taggers: Sequence[SentenceTagger], texts: Sequence[str]) -> PseudoLabels:
    """Decode the mean of the taggers' scores. They have to share their labels and kind of tags."""
    readout = _pooled([tagger.readout for tagger in taggers])
    opinions = [tagger.scores(texts) for tagger in taggers]
    labelled = {}
    for text in opinions[0]:
        scores = torch.from_numpy(_mean([torch.as_tensor(s[text]).cpu() for s in opinions]))
        words = [text[start:end] for start, end in split_words(text)]
        labelled[_label_sentence(words, scores, readout)] = scores
    return PseudoLabels(labelled, readout)
