"""Learning from the unlabelled corpus: the model's confident tags become more examples."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from model_store.adaptation import calibration
from model_store.adaptation.learner import UNSURE, Batch, Epoch, Learner
from model_store.tasks.examples import Sentence, fit_to_windows

# Of the margin and the pace. Pressed hard on its own tags alone, a model only deepens its errors.
_ALONE, _WITH_PARTNER = (0.0, 0.5), (2.0, 1.0)
_LABEL_PACE = 0.25


def _most_instructive(sentences: Sequence[Sentence], n_words: int) -> list[Sentence]:
    """Sentences with confident mentions come first, above all of rare types and new strings."""
    confident = [[span for span in s.spans if span.label != UNSURE] for s in sentences]
    types = Counter(span.label for span in chain(*confident))
    strings = Counter(
        s.mention(span).lower()
        for s, spans in zip(sentences, confident, strict=True)
        for span in spans
    )

    def worth(row: int) -> float:
        sentence = sentences[row]
        counts = (types[s.label] * strings[sentence.mention(s).lower()] for s in confident[row])
        return float(sum(count**-0.5 for count in counts) / (len(sentence.words) + 10))

    chosen = []
    for row in sorted(range(len(sentences)), key=worth, reverse=True):
        if n_words <= 0:
            break
        chosen.append(sentences[row])
        n_words -= len(sentences[row].words)
    return chosen


def _endless(learner: Learner, sentences: Sequence[Sentence]) -> Iterator[Batch]:
    while sentences:
        yield from learner.epoch(sentences)


def _epoch(learner: Learner, labelled: Sequence[Sentence]) -> Epoch:
    """Batches of pseudo-labelled text. Every third is of the user's examples, as an anchor."""
    steps, pieces = learner.settings.self_training_steps, learner.network.pieces
    sentences = [part for sentence in labelled for part in fit_to_windows(sentence, pieces)]
    chosen = _most_instructive(sentences, steps * learner.settings.batch_pieces // 2)
    if not any(span.label != UNSURE for sentence in chosen for span in sentence.spans):
        return []
    corpus, support = _endless(learner, chosen), _endless(learner, learner.support)
    steps = min(steps, 2 * len(learner.epoch(chosen)))
    sources = (support if step % 3 == 2 and learner.support else corpus for step in range(steps))
    return list(chain.from_iterable(islice(source, 1) for source in sources))


def self_train(
    learner: Learner, labelled: Sequence[Sentence], report: Callable[[int, int], None]
) -> None:
    """These labels may be wrong, so the lower layers stay fixed and the label vectors nearly."""
    if epoch := _epoch(learner, labelled):
        learner.network.encoder.freeze_lower_half()
        learner.network.label_encoder.freeze_lower_half()
        margin, pace = _WITH_PARTNER if learner.settings.partner else _ALONE
        learner.train([epoch], report, margin=margin, pace=pace, label_pace=_LABEL_PACE)
        if learner.settings.partner and learner.method != "tadner":
            learner.calibration = calibration.WITH_PARTNER
