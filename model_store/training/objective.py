"""The loss of one source batch, for whichever methods the design has."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from model_store.methods import dualenc, tadner
from model_store.methods.network import Network, Targets
from model_store.training.batches import SourceBatch
from model_store.training.recipe import Training, TypeNames


@dataclass(frozen=True)
class Objective:
    """TadNER's span and contrastive losses plus DualEnc++'s CRF loss, on one encoder pass."""

    network: Network
    training: Training
    names: TypeNames
    groups: Sequence[str]

    def _labels(self, batch: SourceBatch, rng: random.Random) -> list[str]:
        present = {span.label for sentence in batch.sentences for span in sentence.spans}
        absent = [label for label in batch.corpus.labels if label not in present]
        room = max(self.training.labels_per_batch - len(present), 0)
        return sorted(present) + rng.sample(absent, min(room, len(absent)))

    def _name(self, label: str, rng: random.Random) -> str:
        return rng.choice(self.names.names.get(label, (label.replace("_", " ").lower(),)))

    def __call__(self, batch: SourceBatch, rng: random.Random) -> dict[str, Tensor]:
        network, training, design = self.network, self.training, self.network.design
        bio = design.tags == "BIO"
        sentences = batch.sentences
        if rng.random() < training.lower_case:
            sentences = [replace(s, words=tuple(w.lower() for w in s.words)) for s in sentences]
            # Lower case may need more pieces, and so another window.
            if any(len(network.pieces.windows(s.words)) > 1 for s in sentences):
                sentences = batch.sentences
        labels = self._labels(batch, rng)
        names = [dualenc.OUTSIDE_NAME, *(self._name(label, rng) for label in labels)]
        encoded = network.encode(sentences)
        vectors, edges = network.encode_labels([*names, *dualenc.EDGE_NAMES]).split([len(names), 2])
        marked = torch.tensor([g in batch.corpus.marks for g in self.groups], device=network.device)
        losses = {}

        if "tadner" in design.methods:
            targets = Targets.of(sentences, labels, network.device)
            spans = tadner.span_losses(encoded.tag_logits, targets, marked, bio=bio)
            losses["span"] = training.span_weight * spans[encoded.mask].mean()
            inside = targets.types >= 0
            if inside.any():
                types = targets.types[inside]
                contrast = tadner.contrastive_loss(
                    encoded.vectors[inside], vectors[1:][types], types
                )
                losses["type"] = training.contrastive_weight * contrast

        if "dualenc" in design.methods:
            kept = [i for i in range(len(labels)) if rng.random() >= training.drop_labels] or [0]
            rows = [0, *(i + 1 for i in kept)]
            labels = [labels[i] for i in kept]
            vectors = vectors[rows]
            if design.support_examples and rng.random() < training.with_examples:
                inputs, describe = set(batch.sentences), batch.corpus.sampler.describe
                vectors = network.encode_labels(
                    [
                        describe(label, names[row], design.support_examples, inputs, rng)
                        for label, row in zip([None, *labels], rows, strict=True)
                    ]
                )
            targets = Targets.of(sentences, labels, network.device)
            if "tadner" in design.methods:
                unmarked = tadner.unmarked_mentions(encoded.tag_logits, marked)
                targets.types[unmarked & (targets.types == Targets.OUTSIDE)] = Targets.UNLISTED
            broad = [i for i, label in enumerate(labels) if label in self.names.broad]
            allowed = dualenc.allowed_tags(targets, len(labels), bio=bio, broad=broad)
            tags = dualenc.tag_set(network, vectors, edges)
            losses["crf"] = dualenc.sequence_loss(network, encoded, tags, allowed)
        return losses
