"""Freezing a learner into a scorer and the constants that decode its scores."""

import torch

from model_store.adaptation.learner import Learner
from model_store.methods import dualenc, tadner
from model_store.methods.crf import IMPOSSIBLE, Transitions
from model_store.methods.scorer import Scorer
from model_store.store.manifest import Readout


def _span_transitions(*, bio: bool) -> Transitions:
    """TadNER tags each word by itself. With BIO, an I still has to follow a B or an I."""
    tags = 3 if bio else 2
    start, step = torch.zeros(tags), torch.zeros(tags, tags)
    if bio:
        start[2] = step[0, 2] = IMPOSSIBLE
    return Transitions(start, step, torch.zeros(tags))


@torch.no_grad()
def freeze(learner: Learner) -> tuple[Scorer, Readout]:
    """The scorer shares the learner's weights."""
    network, settings, design = learner.network, learner.settings, learner.network.design
    vectors, two_stage, threshold = learner.label_vectors(), learner.method == "tadner", None
    if learner.method != "dualenc":
        names, (words, types) = vectors[1:], learner.support_words()
        share = settings.support_share if design.type_names else 1.0
        prototypes = network.rescale(tadner.prototypes(words, names, types, share=share))
        vectors = torch.cat([vectors[:1], prototypes])
        # A type that has no example gives no evidence of how far its mentions may lie.
        has_all = len(types.unique()) == len(names)
        if two_stage and design.span_filter and design.type_names and has_all:
            threshold = float(tadner.filter_threshold(words, names[types])) - settings.filter_margin
    if two_stage:
        transitions = _span_transitions(bio=design.tags == "BIO")
    else:
        tags = dualenc.tag_set(network, vectors, learner.edges)
        vectors, transitions = tags.vectors, tags.transitions
    return Scorer.of(network, vectors), Readout(
        labels=learner.labels,
        bio=design.tags == "BIO",
        start=transitions.start.tolist(),
        step=transitions.step.tolist(),
        end=transitions.end.tolist(),
        scale=network.scale,
        two_stage=two_stage,
        filter_threshold=threshold,
        calibration=learner.calibration,
    )
