"""Making a student find as many mentions as its teacher.

A student hedges on text that it has not seen. Where mentions are rare the doubt goes to O, so with
its teacher's decoding it would be precise and miss many.
"""

import math
from collections.abc import Sequence

from model_store.adaptation.outside_penalty import penalise_outside
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.store.manifest import Readout

_PENALTIES = (0.0, 0.5, 1.0, 1.5, 2.0)
_SPARE = 1.1
"""Candidates for each mention wanted, so that the threshold still has some to turn away."""
_MAX_SHIFT = 1.0
_ENOUGH_MENTIONS = 20


def _logit(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))


def match_recall(student: SentenceTagger, texts: Sequence[str], wanted: int) -> Readout:
    """A readout that finds about `wanted` mentions in `texts`, if the student finds too few.

    It penalises O until there are enough candidates, and then raises their scores.
    """
    if wanted < _ENOUGH_MENTIONS:
        return student.readout
    for penalty in _PENALTIES:
        readout = penalise_outside(student.readout, penalty)
        found = SentenceTagger(student.backend, student.pieces, readout.at(0)).tag(texts)
        scores = sorted((entity.score for entities in found for entity in entities), reverse=True)
        if len(scores) >= _SPARE * wanted:
            break
    shift = _logit(readout.min_score) - _logit(min(scores[:wanted], default=1))
    slope, intercept = readout.calibration
    calibration = (slope, intercept + min(max(shift, 0), _MAX_SHIFT))
    return readout.model_copy(update={"calibration": calibration})
