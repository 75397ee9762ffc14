"""Fine-tuning a base network on a task's sentences, by any of the methods."""

import random
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import torch
from torch import Tensor, nn

from model_store.adaptation import calibration
from model_store.adaptation.settings import Adaptation
from model_store.methods import dualenc, tadner
from model_store.methods.network import Network, Targets
from model_store.store.backbones import set_dropout
from model_store.tasks.examples import Sentence
from model_store.text.pieces import shuffled_batches
from model_store.training.optimiser import Optimiser

Batch = list[Sentence]
Epoch = list[Batch]
_DRAWS_AVERAGED = 8


class RisingLoss:
    """TadNER's early stopping (section 3.3.1): after `patience` rises of the loss in a row."""

    def __init__(self, patience: int) -> None:
        self._patience, self._rises, self._last = patience, 0, float("inf")

    def should_stop(self, loss: float) -> bool:
        self._rises = self._rises + 1 if loss > self._last else 0
        self._last = loss
        return self._rises >= self._patience


class Learner:
    """A network with a task's labels. Row 0 of the label vectors is "none of the types".

    `tadner` trains on the span loss (Eq. 3) and the label loss (Eq. 9). `dualenc` trains the CRF,
    with labels encoded from their names and fresh support examples at every step. `combined`
    trains on all three losses, with labels that are encoded once.
    """

    def __init__(
        self,
        network: Network,
        types: Mapping[str, str],
        support: Sequence[Sentence],
        method: str,
        settings: Adaptation,
    ) -> None:
        self.network, self.support, self.method, self.settings = network, support, method, settings
        self.labels = list(types)
        self._names = [dualenc.OUTSIDE_NAME, *types.values()]
        self._sampler = dualenc.SupportSampler(support)
        self._draws: deque[Tensor] = deque(maxlen=_DRAWS_AVERAGED)
        self.rng = random.Random(0)
        self.calibration = calibration.TUNED if support else calibration.ZERO_SHOT
        with torch.no_grad():
            self._vectors = nn.Parameter(network.encode_labels(self._names))
            self.edges = network.encode_labels(dualenc.EDGE_NAMES)

    def epoch(self, sentences: Sequence[Sentence]) -> Epoch:
        """One pass over the sentences, in batches."""
        lengths = [len(self.network.pieces.windows(s.words)[0].ids) for s in sentences]
        batches = shuffled_batches(lengths, self.settings.batch_pieces, self.rng)
        return [[sentences[row] for row in rows] for rows in batches]

    def _training_vectors(self, batch: Batch) -> Tensor:
        if self.method != "dualenc":
            return self.network.rescale(self._vectors)
        n, inputs = self.network.design.support_examples, set(batch)
        texts = [
            self._sampler.describe(label, name, n, inputs, self.rng)
            for label, name in zip([None, *self.labels], self._names, strict=True)
        ]
        vectors = self.network.encode_labels(texts)
        self._draws.append(vectors.detach())
        return vectors

    def loss(self, batch: Batch, margin: float = 0.0) -> Tensor:
        """On labelled sentences."""
        network, bio = self.network, self.network.design.tags == "BIO"
        encoded, vectors = network.encode(batch), self._training_vectors(batch)
        targets = Targets.of(batch, self.labels, network.device)
        losses = []
        if self.method != "dualenc":
            everything = torch.ones(network.groups, dtype=torch.bool, device=network.device)
            spans = tadner.span_losses(encoded.tag_logits, targets, everything, bio=bio)
            losses.append(spans[encoded.mask].mean())
            if (inside := targets.types >= 0).any():
                scale = network.scale * self.settings.label_loss_scale
                words, types = encoded.vectors[inside], targets.types[inside]
                losses.append(tadner.label_loss(words, vectors[1:], types, scale=scale))
        if self.method != "tadner":
            tags = dualenc.tag_set(network, vectors, self.edges)
            allowed = dualenc.allowed_tags(targets, len(self.labels), bio=bio)
            losses.append(dualenc.sequence_loss(network, encoded, tags, allowed, margin=margin))
        return torch.stack(losses).sum()

    def scores(self, batch: Batch) -> Tensor:
        """What a `Scorer` gives the batch's words, with gradients."""
        encoded, vectors = self.network.encode(batch), self._training_vectors(batch)
        if self.method != "tadner":
            vectors = dualenc.tag_set(self.network, vectors, self.edges).vectors
        spans = tadner.tag_log_probabilities(encoded.tag_logits)
        return torch.cat([spans, encoded.vectors @ vectors.T], -1)[encoded.mask]

    def train(
        self,
        epochs: Sequence[Epoch],
        loss_of: Callable[[Batch], Tensor],
        report: Callable[[int, int], None],
        stopping: RisingLoss | None = None,
        *,
        pace: float = 1.0,
        label_pace: float = 1.0,
    ) -> None:
        """`pace` scales the backbone's rate, and `label_pace` the label vectors'."""
        settings, steps = self.settings, sum(map(len, epochs))
        optimiser = Optimiser(
            self.network,
            rate=settings.rate * pace,
            head_rate=settings.head_rate,
            extra=(self._vectors, settings.label_rate * label_pace),
            steps=steps,
            warmup=settings.warmup,
            decay=settings.decay,
        )
        set_dropout(self.network.train(), settings.dropout)
        step = 0
        for epoch in epochs:
            losses = []
            for batch in epoch:
                loss = loss_of(batch)
                optimiser.step(step, loss)
                losses.append(loss.item())
                step += 1
                report(step, steps)
            if stopping and stopping.should_stop(fmean(losses)):
                break
        self.network.eval()

    @torch.no_grad()
    def label_vectors(self) -> Tensor:
        """(1 + types, width), constant from here on."""
        if self._draws:
            return self.network.rescale(torch.stack(list(self._draws)).mean(0))
        if self.settings.encode_names_again:
            return self.network.encode_labels(self._names)
        return self.network.rescale(self._vectors.detach())

    @torch.no_grad()
    def support_words(self) -> tuple[Tensor, Tensor]:
        """The vectors (n_words, width) and types (n_words,) of the support set's mentions."""
        words = [self._vectors[:0].detach()]
        types = [torch.zeros(0, dtype=torch.long, device=self.network.device)]
        for batch in self.epoch(self.support):
            targets = Targets.of(batch, self.labels, self.network.device).types
            words.append(self.network.encode(batch).vectors[targets >= 0])
            types.append(targets[targets >= 0])
        return torch.cat(words), torch.cat(types)
