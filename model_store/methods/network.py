"""The trainable network: encoders, the space that words share with type names, and both heads."""

import copy
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from model_store.methods.design import Design
from model_store.methods.encoder import Batch, Encoder
from model_store.tasks.examples import Sentence
from model_store.text.pieces import PieceEncoder
from model_store.text.words import split_words

TEMPERATURE = 0.05


@dataclass(frozen=True)
class Encoded:
    """Sentences after one pass of the network."""

    vectors: Tensor
    """(batch, words, width), comparable with label vectors."""
    tag_logits: Tensor
    """(batch, words, 1 + 2 * groups): O, then a B for each group, then an I for each."""
    mask: Tensor


@dataclass(frozen=True)
class Targets:
    """What each word is, all (batch, words)."""

    types: Tensor
    """An index into the batch's labels; OUTSIDE, or UNLISTED in a mention of another type."""
    begins: Tensor

    OUTSIDE = -1
    UNLISTED = -2

    @classmethod
    def of(
        cls, sentences: Sequence[Sentence], labels: Sequence[str], device: torch.device
    ) -> "Targets":
        index = {label: i for i, label in enumerate(labels)}
        types = torch.full((len(sentences), max(len(s.words) for s in sentences)), cls.OUTSIDE)
        begins = torch.zeros_like(types, dtype=torch.bool)
        for row, sentence in enumerate(sentences):
            for span in sentence.spans:
                types[row, span.start : span.end] = index.get(span.label, cls.UNLISTED)
                begins[row, span.start] = True
        return cls(types.to(device), begins.to(device))


class Network(nn.Module):
    """Everything that source training learns."""

    def __init__(
        self, backbone: PreTrainedModel, pieces: PieceEncoder, design: Design, *, groups: int
    ) -> None:
        super().__init__()
        self.pieces = pieces
        self.design = design
        self.groups = groups
        self.encoder = Encoder(backbone, design)
        self.second = copy.deepcopy(self.encoder) if design.encoders == 2 else None
        width = self.encoder.width
        self.span_head = nn.Linear(width, 1 + 2 * groups)
        # Raw hidden states share one large direction, which would swamp every cosine.
        self.centre = nn.Parameter(torch.zeros(width))
        self.spread = nn.Parameter(torch.ones(width))
        self.tag_offsets = nn.Parameter(torch.zeros(2, width))
        self.transition = nn.Parameter(torch.zeros(width, width))
        self.transition_bias = nn.Parameter(torch.zeros(()))

    @property
    def device(self) -> torch.device:
        return self.centre.device

    @property
    def label_encoder(self) -> Encoder:
        return self.second or self.encoder

    @property
    def word_encoder(self) -> Encoder:
        """The encoder whose words are compared with labels. Spans always come from `encoder`."""
        return self.label_encoder if "tadner" in self.design.methods else self.encoder

    @property
    def scale(self) -> float:
        """From a similarity to a logit."""
        return 1 / TEMPERATURE if self.design.similarity == "cosine" else 1.0

    def project(self, hidden: Tensor) -> Tensor:
        """Hidden states as vectors whose dot product is the design's similarity."""
        if self.design.similarity == "dot":
            return hidden
        return self.rescale((hidden - self.centre) * self.spread)

    def rescale(self, vectors: Tensor) -> Tensor:
        """To unit length, if the similarity is the cosine."""
        if self.design.similarity == "dot":
            return vectors
        return nn.functional.normalize(vectors, dim=-1)

    def batch(self, sentences: Sequence[Sequence[str]]) -> Batch:
        """The first window of each list of words."""
        return Batch.of([self.pieces.windows(words)[0] for words in sentences], self.device)

    def encode(self, sentences: Sequence[Sentence]) -> Encoded:
        """Encode sentences of one window each."""
        batch = self.batch([sentence.words for sentence in sentences])
        hidden = self.encoder.words(batch)
        typed = hidden if self.word_encoder is self.encoder else self.word_encoder.words(batch)
        return Encoded(self.project(typed), self.span_head(hidden), batch.word_mask)

    def encode_labels(self, texts: Sequence[str]) -> Tensor:
        """(labels, width). Without type names, each text stands for a fixed random vector."""
        if not self.design.type_names:
            seeds = (torch.Generator().manual_seed(zlib.crc32(text.encode())) for text in texts)
            drawn = [torch.randn(self.encoder.width, generator=seed) for seed in seeds]
            return nn.functional.normalize(torch.stack(drawn), dim=-1).to(self.device)
        words = [[text[start:end] for start, end in split_words(text)] or ["?"] for text in texts]
        return self.project(self.label_encoder.phrases(self.batch(words)))

    @torch.no_grad()
    def standardise(self, sentences: Sequence[Sentence]) -> None:
        """Set `centre` and `spread` from a sample of text, before training."""
        batch = self.batch([sentence.words for sentence in sentences])
        hidden = self.word_encoder.words(batch)[batch.word_mask]
        self.centre.copy_(hidden.mean(0))
        deviation = hidden.std(0, correction=0) + 1e-6
        self.spread.copy_(deviation.median() / deviation)
