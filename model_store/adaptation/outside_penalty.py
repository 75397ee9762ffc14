"""Leaning against O where a task marks words that the base never learned to mark.

A few examples undo only part of that habit, so the adapted model would miss many mentions.
"""

from collections.abc import Sequence

import torch

from model_store.methods.network import Network
from model_store.methods.tadner import tag_log_probabilities
from model_store.store.manifest import Readout
from model_store.tasks.examples import Sentence

_MAX_SENTENCES = 48
_AT_ONCE = 8


@torch.no_grad()
def missed_share(base: Network, support: Sequence[Sentence]) -> float:
    """The mean probability of O that the base, not yet tuned, gives to the marked words."""
    marked = [sentence for sentence in support if sentence.spans]
    marked = marked[:: 1 + len(marked) // _MAX_SENTENCES]
    missed: list[float] = []
    for done in range(0, len(marked), _AT_ONCE):
        batch = marked[done : done + _AT_ONCE]
        outside = tag_log_probabilities(base.encode(batch).tag_logits)[..., 0].exp().tolist()
        for sentence, words in zip(batch, outside, strict=True):
            missed += (p for span in sentence.spans for p in words[span.start : span.end])
    return sum(missed) / max(len(missed), 1)


def penalise_outside(readout: Readout, penalty: float) -> Readout:
    """Make each O cost `penalty` logits more."""
    start, *step = ([row[0] - penalty, *row[1:]] for row in (readout.start, *readout.step))
    return readout.model_copy(update={"start": start, "step": step})
