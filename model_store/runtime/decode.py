"""From a scorer's numbers to typed, scored spans, for every method."""

from collections.abc import Sequence
from types import ModuleType

from model_store.runtime.chain import Array, Chain, Spans, decode_chain, span_sums
from model_store.store.manifest import Readout


def _classify(xp: ModuleType, spans: Spans, similarities: Array, readout: Readout) -> Spans:
    """TadNER's second stage: the filter (Algorithm 1) and the nearest prototype (Eq. 14)."""
    means = span_sums(xp, similarities, spans.starts, spans.ends)
    means = means / (spans.ends - spans.starts)[:, None]
    best = xp.amax(means[:, 1:], 1)
    # Beyond the paper: "none of the types" competes for the probability, though not for the type.
    odds = xp.exp(((means - best[:, None]) * readout.scale).clip(max=50))
    probabilities = spans.probabilities / odds.sum(1)
    keep = best > (-xp.inf if readout.filter_threshold is None else readout.filter_threshold)
    return Spans(
        spans.starts[keep], spans.ends[keep], means[:, 1:].argmax(1)[keep], probabilities[keep]
    )


def decode(xp: ModuleType, scores: Array, lengths: Sequence[int], readout: Readout) -> Spans:
    """The entities of sentences of these lengths, whatever their score."""
    scores = xp.asarray(scores, dtype=xp.float64)
    start, step, end = (
        xp.asarray(values, dtype=xp.float64, device=scores.device)
        for values in (readout.start, readout.step, readout.end)
    )
    chain = Chain(start, step, end, readout.bio)
    if readout.two_stage:
        spans = decode_chain(xp, scores[:, [0, 1, 2] if readout.bio else [0, 2]], lengths, chain)
        spans = _classify(xp, spans, scores[:, 3:], readout)
    else:
        spans = decode_chain(xp, scores[:, 3:] * readout.scale, lengths, chain)
    slope, intercept = readout.calibration
    own = spans.probabilities.clip(1e-9, 1 - 1e-9)
    calibrated = 1 / (1 + xp.exp(-slope * xp.log(own / (1 - own)) - intercept))
    return Spans(spans.starts, spans.ends, spans.kinds, calibrated)
