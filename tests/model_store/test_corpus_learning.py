"""Self-training's labels and steps, and matching a student's recall."""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from model_store import ConfigError, Tagger, adapt
from model_store.adaptation.fit import fit
from model_store.adaptation.pseudo_labels import pseudo_label
from model_store.adaptation.student_recall import match_recall
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.runtime.tagger import load_tagger
from model_store.store.base_weights import load_base
from model_store.store.bases import find_base
from model_store.store.manifest import Readout
from model_store.tasks.examples import Span
from model_store.tasks.yaml_file import YamlFile
from model_store.training.recipe import Recipe
from model_store.training.train import train
from tests import tiny

TEXTS = [" ".join(tiny.labelled_sentence(random.Random(seed))["tokens"]) for seed in range(80)]


def opinion(*logits):
    """A tagger with these logits of O, city and person for the words of any text."""
    flat = {"start": [0] * 3, "step": [[0] * 3] * 3, "end": [0] * 3}
    readout = Readout(labels=["city", "person"], bio=False, scale=1, two_stage=False, **flat)
    readout.calibration = (1, -1)
    scores = np.array([[0, 0, 0, *row] for row in logits], np.float32)
    return SimpleNamespace(readout=readout, scores=lambda texts: dict.fromkeys(texts, scores))


def labelled(text, *taggers):
    (sentence,) = pseudo_label(taggers, [text]).scores
    return sentence.spans


def test_a_sure_partner_overrules_a_doubtful_model():
    own, partner = opinion([9, 0, 0], [0, 6, 5]), opinion([9, 0, 0], [0, 0, 9])
    assert labelled("met Ada", own) == (Span(1, 2, "city"),)
    assert labelled("met Ada", own, partner) == (Span(1, 2, "person"),)


def test_a_mention_in_doubt_does_not_count_as_confident():
    doubtful_type, sure_outside, sure_person = [0, 5, 5.1], [9, 0, 0], [0, 0, 9]
    spans = labelled("a b c", opinion(doubtful_type, sure_outside, sure_person))
    assert spans == (Span(2, 3, "person"),)


def test_only_the_upper_layers_learn_once_the_lower_half_is_frozen():
    encoder = load_base(find_base("small")).encoder
    encoder.freeze_lower_half()
    trained = [name for name, p in encoder.named_parameters() if p.requires_grad]
    assert {name.split(".")[3] for name in trained} == {"6", "7", "8", "9", "10", "11"}


def test_the_corpus_changes_the_model_and_does_so_repeatably(task):
    def weights(texts):
        return torch.cat([p.flatten() for p in fit(task, texts, device="cpu").scorer.parameters()])

    learned = weights(TEXTS)
    assert torch.equal(learned, weights(TEXTS))
    assert not torch.equal(learned, weights([]))


def test_a_base_learns_with_a_partner_that_has_another_tokenizer(tmp_path, task):
    adaptation = {"steps": 6, "self_training_steps": 6, "partner": "small"}
    base = train(str(tiny.write_recipe(tmp_path, adaptation=adaptation)), str(tmp_path / "base"))
    model = adapt(replace(task, base=str(base)), unlabelled=TEXTS, device="cpu")
    (found,) = Tagger(model, device="cpu").tag(["Clara went to Lima ."])
    assert [(e.start, e.end, e.type) for e in found] == [(0, 5, "person"), (14, 18, "city")]


@pytest.mark.parametrize("design", [{"tags": "IO"}, {"similarity": "dot"}])
def test_a_partner_is_refused_where_scores_cannot_be_pooled(tmp_path, design):
    recipe = tiny.write_recipe(tmp_path, design=design, adaptation={"partner": "small"})
    with pytest.raises(ConfigError, match="partner"):
        YamlFile(str(recipe)).validate(Recipe)


def test_a_timid_student_is_brought_up_to_its_teachers_count(model):
    teacher = load_tagger(model, device="cpu", min_score=0.5)

    def count(readout):
        return sum(map(len, SentenceTagger(teacher.backend, teacher.pieces, readout).tag(TEXTS)))

    scores = sorted(e.score for found in teacher.tag(TEXTS) for e in found)
    timid = teacher.readout.at(scores[len(scores) // 3])
    student, wanted = SentenceTagger(teacher.backend, teacher.pieces, timid), len(scores) * 3 // 4
    assert count(timid) < wanted - 2
    assert count(match_recall(student, TEXTS, wanted)) == pytest.approx(wanted, abs=2)
    assert match_recall(student, TEXTS, 25) == timid
