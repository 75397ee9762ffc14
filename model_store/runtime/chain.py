"""Batched Viterbi decoding, and each span's probability from the chain's marginals.

Sentences lie one after another in one array, unpadded. `xp` is numpy or torch, so that the same
code runs without PyTorch on a CPU and on the device on a GPU. No step mixes sentences, so a
sentence's result does not depend on its neighbours.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

Array = Any
_FIXED_POINT = 2.0**30


@dataclass(frozen=True)
class Chain:
    """Tags are O, then one per kind of span; with `bio`, a B per kind and then an I per kind."""

    start: Array
    step: Array
    """(from, to)."""
    end: Array
    bio: bool


@dataclass(frozen=True)
class Spans:
    """Parallel arrays. Positions count words from the start of the batch."""

    starts: Array
    ends: Array
    kinds: Array
    probabilities: Array


def span_sums(xp: ModuleType, values: Array, starts: Array, ends: Array) -> Array:
    """Sums of rows. Integers keep the running total exact, whatever came before a span."""
    totals = xp.asarray(values * _FIXED_POINT, dtype=xp.int64).cumsum(0)
    totals = xp.concatenate([xp.zeros_like(totals[:1]), totals])
    return xp.asarray(totals[ends] - totals[starts], dtype=xp.float64) / _FIXED_POINT


def _steps(xp: ModuleType, lengths: Sequence[int], device: Any) -> list[Array]:
    """For each position, the rows of the sentences that reach it, the longest sentence first."""
    sizes = np.array(lengths)
    order = np.argsort(-sizes, kind="stable")
    firsts = xp.asarray((sizes.cumsum() - sizes)[order], device=device)
    reaching = np.searchsorted(-sizes[order], -np.arange(sizes.max()))
    return [firsts[:n] + position for position, n in enumerate(reaching.tolist())]


def _viterbi(xp: ModuleType, emissions: Array, steps: list[Array], step: Array) -> Array:
    best = [emissions[steps[0]]]
    for rows in steps[1:]:
        best.append(xp.amax(best[-1][: len(rows), :, None] + step, 1) + emissions[rows])
    tags = xp.zeros(len(emissions), dtype=xp.int64, device=emissions.device)
    following = tags[:0]
    for rows, scores in zip(reversed(steps), reversed(best), strict=True):
        scores[: len(following)] += step.T[following]
        following = tags[rows] = scores.argmax(1)
    return tags


def _messages(xp: ModuleType, weights: Array, steps: list[Array], step: Array) -> tuple[Array, ...]:
    """Forward and backward messages, (words, tags). Neither includes the word's own weight."""
    forward, backward = xp.ones_like(weights), xp.ones_like(weights)
    for rows in steps[1:]:
        message = xp.einsum("si,ij->sj", forward[rows - 1] * weights[rows - 1], step)
        forward[rows] = message / message.sum(1)[:, None]
    for rows in reversed(steps[1:]):
        message = xp.einsum("sj,ij->si", backward[rows] * weights[rows], step)
        backward[rows - 1] = message / message.sum(1)[:, None]
    return forward, backward


def decode_chain(xp: ModuleType, emissions: Array, lengths: Sequence[int], chain: Chain) -> Spans:
    """The spans of the best paths, each with the probability that exactly that span is there.

    `emissions` is (words, tags) in float64, and no length is zero.
    """
    steps = _steps(xp, lengths, emissions.device)
    words = xp.arange(len(emissions), device=emissions.device)
    is_first = words < 0
    is_first[steps[0]] = True
    is_last = xp.roll(is_first, -1)
    emissions = emissions + is_first[:, None] * chain.start + is_last[:, None] * chain.end
    tags = _viterbi(xp, emissions, steps, chain.step)

    n_kinds = (len(chain.start) - 1) // (1 + chain.bio)
    kinds = (tags - 1) % n_kinds
    going_on = xp.where(tags > 0, 1 + kinds + n_kinds * chain.bio, 0)
    previous = xp.roll(tags, 1)
    continues = (tags > 0) & (tags == xp.roll(going_on, 1)) & ~is_first
    starts = xp.where((tags > 0) & ~continues)[0]
    ends = xp.where((tags > 0) & ~xp.roll(continues, -1))[0] + 1

    weights = xp.exp((emissions - xp.amax(emissions, 1)[:, None]).clip(min=-200))
    step = xp.exp((chain.step - chain.step.max()).clip(min=-200))
    forward, backward = _messages(xp, weights, steps, step)
    ahead = weights * backward
    marginals = forward * ahead / (forward * ahead).sum(1)[:, None]
    # The posterior is a Markov chain too: each word's tags, given the best path's previous tag.
    given_previous = step[previous] * ahead
    given_previous = given_previous / given_previous.sum(1)[:, None]

    opening = marginals[starts, tags[starts]]
    if not chain.bio:
        own = tags[starts]
        repeats = step[own, own] * ahead[starts, own] / (step[own] * ahead[starts]).sum(1)
        opening = opening - marginals[starts - 1, own] * repeats * ~is_first[starts]
    inner = span_sums(xp, xp.log(given_previous[words, tags].clip(min=1e-30)), starts + 1, ends)
    closing = 1 - given_previous[ends % len(words), going_on[starts]] * ~is_last[ends - 1]
    return Spans(starts, ends, kinds[starts], (opening * xp.exp(inner) * closing).clip(0, 1))
