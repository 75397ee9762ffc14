"""Learning from the unlabelled corpus: the model imitates the scores that it was given there.

It learns scores rather than tags, since tags taken for certain would deepen its errors.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import torch

from model_store.adaptation.learner import Batch, Epoch, Learner
from model_store.adaptation.pseudo_labels import PseudoLabels
from model_store.adaptation.soft_losses import decision_loss
from model_store.tasks.examples import Sentence, fit_to_windows

_PACE_ALONE = 0.5
"""Without a partner a model has less to learn, and drifts if it trains as hard."""
_LABEL_PACE = 0.25


def _most_instructive(sentences: Sequence[Sentence], n_words: int) -> list[Sentence]:
    """Sentences with confident mentions come first, above all of rare types and new strings."""
    types = Counter(span.label for s in sentences for span in s.spans)
    strings = Counter(s.mention(span).lower() for s in sentences for span in s.spans)

    def worth(sentence: Sentence) -> float:
        counts = (types[s.label] * strings[sentence.mention(s).lower()] for s in sentence.spans)
        return float(sum(count**-0.5 for count in counts) / (len(sentence.words) + 10))

    chosen = []
    for sentence in sorted(sentences, key=worth, reverse=True):
        if n_words <= 0:
            break
        chosen.append(sentence)
        n_words -= len(sentence.words)
    return chosen


def _endless(learner: Learner, sentences: Sequence[Sentence]) -> Iterator[Batch]:
    while sentences:
        yield from learner.epoch(sentences)


def _epoch(learner: Learner, sentences: Sequence[Sentence]) -> Epoch:
    """Batches of pseudo-labelled text. Every third is of the user's examples, as an anchor."""
    steps = learner.settings.self_training_steps
    chosen = _most_instructive(sentences, steps * learner.settings.batch_pieces // 2)
    if not any(sentence.spans for sentence in chosen):
        return []
    corpus, support = _endless(learner, chosen), _endless(learner, learner.support)
    steps = min(steps, 2 * len(learner.epoch(chosen)))
    sources = (support if step % 3 == 2 and learner.support else corpus for step in range(steps))
    return list(chain.from_iterable(islice(source, 1) for source in sources))


def self_train(learner: Learner, labels: PseudoLabels, report: Callable[[int, int], None]) -> None:
    """These labels may be wrong, so the lower layers stay fixed and the label vectors nearly."""
    network = learner.network
    taught = {
        (head := fit_to_windows(sentence, network.pieces)[0]): scores[: len(head.words)]
        for sentence, scores in labels.scores.items()
    }

    def loss(batch: Batch) -> torch.Tensor:
        if not all(sentence in taught for sentence in batch):
            return learner.loss(batch)
        wanted = torch.cat([taught[sentence] for sentence in batch]).to(network.device)
        return decision_loss(learner.scores(batch), wanted, labels.readout)

    if epoch := _epoch(learner, list(taught)):
        network.encoder.freeze_lower_half()
        network.label_encoder.freeze_lower_half()
        pace = 1.0 if learner.settings.partner else _PACE_ALONE
        learner.train([epoch], loss, report, pace=pace, label_pace=_LABEL_PACE)
