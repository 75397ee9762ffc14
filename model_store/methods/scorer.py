"""An adapted model's network. Labels are constants by now, so tagging is one encoder pass."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from model_store.methods.design import Design
from model_store.methods.encoder import Batch, Encoder
from model_store.methods.network import Network
from model_store.methods.tadner import tag_log_probabilities
from model_store.store.backbones import describe_backbone, empty_backbone


class Scorer(nn.Module):
    """Gives each word its log-probabilities of O, B and I, then its similarity to each label."""

    def __init__(
        self, encoder: Encoder, type_encoder: Encoder | None, *, groups: int, labels: int
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.type_encoder = type_encoder
        self.span_head = nn.Linear(encoder.width, 1 + 2 * groups)
        self.centre = nn.Parameter(torch.zeros(encoder.width))
        self.spread = nn.Parameter(torch.ones(encoder.width))
        self.labels = nn.Parameter(torch.zeros(labels, encoder.width))

    @classmethod
    def of(cls, network: Network, labels: Tensor) -> "Scorer":
        """A view of the network that compares words with `labels`, (n, width)."""
        typed = None if network.word_encoder is network.encoder else network.word_encoder
        scorer = cls(network.encoder, typed, groups=network.groups, labels=len(labels))
        scorer.span_head = network.span_head
        scorer.centre, scorer.spread = network.centre, network.spread
        scorer.labels = nn.Parameter(labels.detach())
        return scorer

    def copy(self) -> "Scorer":
        return deepcopy(self)

    def describe(self) -> dict[str, Any]:
        """What `empty` needs."""
        return {
            "backbone": describe_backbone(self.encoder.backbone),
            "design": self.encoder.design.model_dump(mode="json"),
            "type_encoder": self.type_encoder is not None,
            "groups": self.span_head.out_features // 2,
            "labels": len(self.labels),
        }

    @classmethod
    def empty(cls, description: dict[str, Any]) -> "Scorer":
        """A scorer whose weights are still to be loaded."""

        def encoder() -> Encoder:
            return Encoder(empty_backbone(description["backbone"]), Design(**description["design"]))

        typed = encoder() if description["type_encoder"] else None
        return cls(encoder(), typed, groups=description["groups"], labels=description["labels"])

    def forward(self, batch: Batch) -> Tensor:
        """(words, 3 + labels), the batch's rows one after another. The heads run in float32."""
        hidden = typed = self.encoder.words(batch)[batch.word_mask].float()
        if self.type_encoder:
            typed = self.type_encoder.words(batch)[batch.word_mask].float()
        if self.encoder.design.similarity == "cosine":
            typed = nn.functional.normalize((typed - self.centre) * self.spread, dim=-1)
        return torch.cat([tag_log_probabilities(self.span_head(hidden)), typed @ self.labels.T], 1)
