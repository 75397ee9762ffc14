"""A linear-chain CRF's training loss."""

from dataclasses import dataclass

import torch
from torch import Tensor

IMPOSSIBLE = -1e4
"""Finite, so that gradients stay defined."""


@dataclass(frozen=True)
class Transitions:
    """Scores of the first tag (tags,), of each step (from, to), and of the last tag (tags,)."""

    start: Tensor
    step: Tensor
    end: Tensor


def log_partition(emissions: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    """The log of the summed scores of all paths: (batch, words, tags) to (batch,)."""
    words = emissions.unbind(1)
    alpha = transitions.start + words[0]
    for position in range(1, len(words)):
        advanced = (alpha[:, :, None] + transitions.step).logsumexp(1) + words[position]
        alpha = torch.where(mask[:, position, None], advanced, alpha)
    return (alpha + transitions.end).logsumexp(1)


def negative_log_likelihood(
    emissions: Tensor, allowed: Tensor, mask: Tensor, transitions: Transitions
) -> Tensor:
    """Per sentence, of all paths through the `allowed` (batch, words, tags) tags."""
    both = torch.cat([emissions, emissions.masked_fill(~allowed, IMPOSSIBLE)])
    everything, labelled = log_partition(both, mask.repeat(2, 1), transitions).chunk(2)
    return everything - labelled
