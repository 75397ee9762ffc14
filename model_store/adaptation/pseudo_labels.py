"""Labelling the unlabelled corpus, by one model or by several that pool their evidence."""

from collections.abc import Sequence

import numpy as np
import torch

from model_store.adaptation.learner import UNSURE
from model_store.runtime.decode import decode
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.store.manifest import Readout
from model_store.tasks.examples import Sentence, Span
from model_store.text.words import split_words

_CONFIDENT = 0.35
_SURELY_OUTSIDE = 0.6


def outside_probability(scores: torch.Tensor, readout: Readout) -> torch.Tensor:
    """Of each word by itself, that it is in no mention: (words, scores) to (words,)."""
    tags = scores[:, :3] if readout.two_stage else scores[:, 3:] * readout.scale
    return tags.softmax(1)[:, 0]


def _pooled(readouts: Sequence[Readout]) -> Readout:
    means = {
        part: np.mean([getattr(readout, part) for readout in readouts], axis=0).tolist()
        for part in ("start", "step", "end")
    }
    return readouts[0].model_copy(update=means | {"filter_threshold": None})


def label_sentence(words: Sequence[str], scores: torch.Tensor, readout: Readout) -> Sentence:
    """Words in doubt are left open, so that they teach neither a type nor O."""
    found = decode(np, scores.numpy(), [len(words)], readout)
    is_open = outside_probability(scores, readout) < _SURELY_OUTSIDE
    spans = []
    for start, end, kind, score in zip(
        found.starts.tolist(), found.ends.tolist(), found.kinds, found.probabilities, strict=True
    ):
        is_open[start:end] = bool(score < _CONFIDENT)
        if score >= _CONFIDENT:
            spans.append(Span(start, end, readout.labels[kind]))
    spans += [Span(word, word + 1, UNSURE) for word in is_open.nonzero()[:, 0].tolist()]
    return Sentence(tuple(words), tuple(sorted(spans)))


def pseudo_label(taggers: Sequence[SentenceTagger], texts: Sequence[str]) -> list[Sentence]:
    """Decode the mean of the taggers' scores. They have to share their labels and kind of tags."""
    readout = _pooled([tagger.readout for tagger in taggers])
    opinions = [tagger.scores(texts) for tagger in taggers]
    return [
        label_sentence(
            [text[start:end] for start, end in split_words(text)],
            torch.stack([torch.as_tensor(scores[text]).cpu() for scores in opinions]).mean(0),
            readout,
        )
        for text in opinions[0]
    ]
