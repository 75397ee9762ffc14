"""Learning from the unlabelled corpus: the model's confident tags become more examples."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from model_store.adaptation.learner import UNSURE, Batch, Epoch, Learner
from model_store.runtime.entity import Entity
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.tasks.examples import Example, Sentence, Span, fit_to_windows, to_sentence

_CONFIDENT = 0.3


def pseudo_label(text: str, entities: Sequence[Entity]) -> Sentence:
    """Doubtful mentions are left open, so that they teach neither their type nor O."""
    spans = (Span(e.start, e.end, e.type if e.score >= _CONFIDENT else UNSURE) for e in entities)
    return to_sentence(Example(text, tuple(spans)))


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


def self_training_epoch(learner: Learner, tagger: SentenceTagger, texts: Sequence[str]) -> Epoch:
    """Batches of pseudo-labelled text. Every third is of the user's examples, as an anchor."""
    steps, pieces = learner.settings.self_training_steps, learner.network.pieces
    labelled = map(pseudo_label, texts, tagger.tag(texts))
    sentences = [part for sentence in labelled for part in fit_to_windows(sentence, pieces)]
    chosen = _most_instructive(sentences, steps * learner.settings.batch_pieces // 2)
    if not any(span.label != UNSURE for sentence in chosen for span in sentence.spans):
        return []
    corpus, support = _endless(learner, chosen), _endless(learner, learner.support)
    steps = min(steps, 4 * len(learner.epoch(chosen)))
    sources = (support if step % 3 == 2 and learner.support else corpus for step in range(steps))
    return list(chain.from_iterable(islice(source, 1) for source in sources))
