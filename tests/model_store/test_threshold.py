"""The default threshold, and the penalty on O."""

from types import SimpleNamespace

import pytest

from model_store import Entity
from model_store.adaptation.outside_penalty import missed_share, penalise_outside
from model_store.adaptation.threshold import NAMELESS, choose_threshold
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.runtime.tagger import load_tagger
from model_store.store.base_weights import load_base
from model_store.store.bases import find_base
from model_store.tasks.examples import to_sentence
from model_store.tasks.markup import parse_markup


def threshold(examples, *, in_nameless):
    """Of a model that finds a person in any real text, and this type at 0.5 in `NAMELESS`."""

    def tag(texts):
        found = Entity(0, 2, in_nameless, 0.5) if texts == NAMELESS else Entity(0, 2, "person", 1)
        return [(found,)] * len(texts)

    return choose_threshold(SimpleNamespace(tag=tag), list(map(parse_markup, examples)))


@pytest.mark.parametrize(
    ("examples", "in_nameless", "expected"),
    [
        (["[Ada Byron](person) left"], "person", 0.52),
        (["[Ada Byron](person) paid [250](price)"], "price", 0.2),
        (["[Ada](person) and then the rest of them all paid [250](price)"], "price", 0.4),
        (["[Ada](person) met [a cat](animal) in [the park](place)"], "person", 0.2),
        (["[Ada](person) met [a cat](animal) in [the park](place)"] * 3, "person", 0.52),
        ([], "person", 0.52),
        ([], "price", 0.2),
    ],
)
def test_only_types_of_names_raise_the_threshold(examples, in_nameless, expected):
    assert threshold(examples, in_nameless=in_nameless) == expected


def test_the_base_misses_common_nouns_and_not_names():
    base = load_base(find_base("small"))

    def missed(*marked):
        return missed_share(base, [to_sentence(parse_markup(text)) for text in marked])

    assert missed("[Maria Lopez](person) said that she liked the idea.") < 0.1
    assert missed("Maria Lopez said that [she](person) liked [the idea](thing).") > 0.8
    assert missed("Nothing is marked.") == missed() == 0


def test_a_penalty_on_outside_finds_more(model):
    tagger = load_tagger(model, device="cpu", min_score=0)

    def words_found(penalty):
        readout = penalise_outside(tagger.readout, penalty)
        (found,) = SentenceTagger(tagger.backend, tagger.pieces, readout).tag(["Clara went home"])
        return sum(len("Clara went home"[entity.start : entity.end].split()) for entity in found)

    assert words_found(0) < words_found(100) == 3
