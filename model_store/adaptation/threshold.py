"""Choosing a task's default minimum score, with no labels to spare for it."""

from collections import Counter
from collections.abc import Sequence

from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.tasks.examples import Example

_DENSE, _SPARSE, _HIGHEST = 0.2, 0.4, 0.6
_SPARSE_SHARE = 0.25
NAMELESS = (
    "He told her that they would call us back, but she never did.",
    "I think you and I should ask them about it.",
    "We saw him, and then She said so herself.",
    "Nobody knows. Someone else might.",
    "Thanks, and best regards,",
    "Yes. No. Maybe. OK!",
    "Click Here To Continue",
    "Page 3 of 12",
    "42 17 3.14159 1,024 0.5 99",
    "Total: 1,250.00 Subtotal: 980.10 Qty 4",
    "Table 2 | 10.5 | 33% | n/a | 7",
    "2021-03-04 12:30:45 INFO Connection closed after 250 ms",
    "ERROR [main] Retrying request 7 of 10, status=503",
    "WARN 08:15:02.337 pid=4711 queue is full",
    "DEBUG GET /api/v1/items?id=88 200 0.012s",
    "a3f9c2e1 10.0.0.12:8080 0x7ffe42",
)
"""Text that names nobody and nothing."""
_NAMED = (
    "Yesterday Maria Lopez met John Smith in Paris.",
    "The report was sent to Siemens, in Germany, by Peter Brown of the United Nations.",
)
_ENOUGH_EXAMPLES = 3


def _is_plain(mention: str) -> bool:
    return mention.islower() or any(map(str.isdigit, mention))


def _name_types(tagger: SentenceTagger, examples: Sequence[Example]) -> set[str]:
    """The types whose mentions are names. Others may well occur in `NAMELESS`."""
    mentions = [(s.label, e.text[s.start : s.end]) for e in examples for s in e.spans]
    counts = Counter(label for label, _ in mentions)
    plain = Counter(label for label, text in mentions if _is_plain(text))
    # In a task of mostly plain mentions, a type's one or two examples are names by chance.
    enough = _ENOUGH_EXAMPLES if 2 * plain.total() > counts.total() else 1
    shown = {label for label, count in counts.items() if count >= enough and not plain[label]}
    given_to_names = {entity.type for found in tagger.tag(_NAMED) for entity in found}
    return shown | (given_to_names - set(counts))


def choose_threshold(tagger: SentenceTagger, examples: Sequence[Example]) -> float:
    """Higher where the examples are sparse, and above the score of a name in nameless text.

    `tagger` has to have no threshold of its own.
    """
    marked = sum(span.end - span.start for example in examples for span in example.spans)
    is_dense = marked > _SPARSE_SHARE * sum(len(example.text) for example in examples)
    names = _name_types(tagger, examples)
    false = [e.score for found in tagger.tag(NAMELESS) for e in found if e.type in names]
    floor = _DENSE if is_dense or not examples else _SPARSE
    return round(min(max(floor, max(false, default=0) + 0.02), _HIGHEST), 2)
