"""DualEnc++: label texts, tags and the CRF's loss.

Miura and Takahashi, "Few-shot NER with Supported and Dependent Label Representations".
Tags are numbered O, then one per type; with BIO, a B per type and then an I per type.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from model_store.methods.crf import IMPOSSIBLE, Transitions, negative_log_likelihood
from model_store.methods.network import Encoded, Network, Targets
from model_store.tasks.examples import Sentence

OUTSIDE_NAME = "other"
EDGE_NAMES = ("start of sentence", "end of sentence")
_MAX_EXAMPLE_WORDS = 6


class SupportSampler:
    """Draws the examples that follow a label's name (Algorithm 1). The label None is O."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._choices: dict[str | None, list[tuple[Sentence, list[str]]]] = defaultdict(list)
        for sentence in sentences:
            found: dict[str | None, list[str]] = defaultdict(list)
            inside = {i for span in sentence.spans for i in range(span.start, span.end)}
            found[None] = [word for i, word in enumerate(sentence.words) if i not in inside]
            for span in sentence.spans:
                words = sentence.words[span.start : span.end]
                found[span.label].append(" ".join(words[:_MAX_EXAMPLE_WORDS]))
            for label, texts in found.items():
                if texts:
                    self._choices[label].append((sentence, texts))

    def describe(
        self, label: str | None, name: str, n: int, inputs: Collection[Sentence], rng: random.Random
    ) -> str:
        """The label's text, with `n` examples from sentences other than the `inputs`."""
        if n == 0:
            return name
        choices = self._choices.get(label, [])
        # Of a large source, this many are sure to leave `n` that are not inputs.
        choices = rng.sample(choices, min(len(choices), n + len(inputs)))
        choices = [choice for choice in choices if choice[0] not in inputs]
        drawn = [rng.choice(rng.choice(choices)[1]) for _ in range(n)] if choices else ["none"]
        return f"{name}; example: {', '.join(drawn)}"


@dataclass(frozen=True)
class TagSet:
    """A vector for each tag (tags, width), and the transitions between them."""

    vectors: Tensor
    transitions: Transitions


def tag_set(network: Network, labels: Tensor, edges: Tensor) -> TagSet:
    """Build tags from the vectors of O and the types (1 + types, width), and of `EDGE_NAMES`.

    Transitions are bilinear in the tags' vectors (Eq. 1). The paper has IO tags; for BIO, a
    type's B and I are its vector plus a learned offset, and an I has to continue its own type.
    """
    outside, types = labels[:1], labels[1:]
    bio = network.design.tags == "BIO"
    vectors = torch.cat([outside, *(types + at for at in network.tag_offsets)]) if bio else labels
    n = len(vectors)
    ends = torch.cat([vectors, edges])
    scores = ends @ network.transition @ ends.T * network.scale**0.5 + network.transition_bias
    if not network.design.bcrf:
        scores = torch.zeros_like(scores)
    if bio:
        kinds = torch.arange(len(types), device=labels.device)
        legal = torch.ones_like(scores, dtype=torch.bool)
        legal[:, 1 + len(types) : n] = False
        legal[1 + kinds, 1 + len(types) + kinds] = True
        legal[1 + len(types) + kinds, 1 + len(types) + kinds] = True
        scores = scores.masked_fill(~legal, IMPOSSIBLE)
    return TagSet(vectors, Transitions(scores[n, :n], scores[:n, :n], scores[:n, n + 1]))


def allowed_tags(targets: Targets, n_types: int, *, bio: bool, broad: Sequence[int] = ()) -> Tensor:
    """(batch, words, tags). A mention of an unlisted type is O, or one of the `broad` types."""
    listed = targets.types >= 0
    tags = torch.where(listed, 1 + targets.types + n_types * (~targets.begins & bio), 0)
    allowed = nn.functional.one_hot(tags, 1 + n_types * (1 + bio)).bool()
    for index in broad:
        allowed[..., 1 + index :: n_types] |= (targets.types == Targets.UNLISTED)[..., None]
    return allowed


def sequence_loss(
    network: Network, encoded: Encoded, tags: TagSet, allowed: Tensor, *, margin: float = 0.0
) -> Tensor:
    """The CRF's loss per word. With no transitions (no BCRF, IO) this is cross-entropy.

    Beyond the paper: each wrong tag gets a head start of `margin` (softmax-margin, Gimpel and
    Smith 2010), so that examples which are only just right still teach.
    """
    emissions = encoded.vectors @ tags.vectors.T * network.scale + margin * ~allowed
    losses = negative_log_likelihood(emissions, allowed, encoded.mask, tags.transitions)
    return losses.sum() / encoded.mask.sum()
