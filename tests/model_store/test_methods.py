"""The papers' equations, against sums worked term by term."""

import math
import random

import numpy as np
import pytest
import torch

from model_store.adaptation.learner import RisingLoss
from model_store.methods import dualenc, tadner
from model_store.methods.network import Targets
from model_store.runtime.decode import decode
from model_store.store.base_weights import load_base
from model_store.store.bases import find_base
from model_store.store.manifest import Readout
from model_store.tasks.examples import Sentence, Span


def test_contrastive_loss_follows_equations_4_to_8():
    words, types = torch.randn(5, 3, generator=torch.Generator().manual_seed(0)), [0, 1, 0, 2, 1]
    names = torch.eye(3)[types]
    dot = [[float(words[i] @ names[j] + names[i] @ words[j]) for j in range(5)] for i in range(5)]
    norms = [math.sqrt(sum(dot[k][j] ** 2 for k in range(5))) for j in range(5)]
    total = 0
    for i in range(5):
        odds = [math.exp(dot[i][j] / norms[j] / 0.05) for j in range(5)]
        positives = [odds[z] for z in range(5) if types[z] == types[i]]
        total -= math.log(sum(positives) / len(positives) / sum(odds))
    loss = tadner.contrastive_loss(words, names, torch.tensor(types))
    assert float(loss) == pytest.approx(total / 5, rel=1e-4)


def test_an_unmarked_mention_of_another_group_is_hardly_penalised():
    probabilities = torch.tensor([0.1, 0.2, 0.4, 0.05, 0.25])  # O, B0, B1, I0, I1
    targets = Targets.of([Sentence(("a", "b", "c"), (Span(1, 3, "x"),))], ["x"], "cpu")
    marked = torch.tensor([True, False])
    losses = tadner.span_losses(probabilities.log().expand(1, 3, 5), targets, marked, bio=True)
    assert (-losses[0]).exp().tolist() == pytest.approx([0.1 + 0.8 * 0.65, 0.2, 0.05])
    summed = tadner.tag_log_probabilities(probabilities.log()).exp()
    assert summed.tolist() == pytest.approx([0.1, 0.6, 0.3])


def test_prototypes_and_filter_follow_equations_11_to_15():
    names, types = torch.tensor([[1.0, 0], [0, 1], [2, 2]]), torch.tensor([0, 0, 1])
    words, span = torch.tensor([[3.0, 1], [1, 1], [4, 0.5]]), torch.tensor([0.3, -2])
    assert float(tadner.filter_threshold(words, names[types])) == 0.5
    printed = torch.tensor([[1.0, 0, 2, 1], [0, 1, 4, 0.5], [2, 2, 2, 2]]) @ torch.cat([span, span])
    assert torch.allclose(tadner.prototypes(words, names, types) @ span, printed / 2)


def test_the_filter_drops_a_far_span_and_touching_mentions_stay_apart():
    tags = np.log([[0.01, 0.98, 0.01], [0.01, 0.01, 0.98], [0.01, 0.98, 0.01], [0.01, 0.98, 0.01]])
    similarities = [[0, 0.9, 0.1], [0, 0.5, 0.3], [0, 0.8, 0.2], [0, 0.1, 0.3]]
    readout = Readout(
        labels=["a", "b"],
        bio=True,
        start=[0] * 3,
        step=[[0] * 3] * 3,
        end=[0] * 3,
        scale=20,
        two_stage=True,
    )

    def found(threshold):
        filtered = readout.model_copy(update={"filter_threshold": threshold})
        spans = decode(np, np.hstack([tags, similarities]), [4], filtered)
        return list(zip(spans.starts, spans.ends, spans.kinds, strict=True))

    assert found(None) == [(0, 2, 0), (2, 3, 0), (3, 4, 1)]
    assert found(0.4) == [(0, 2, 0), (2, 3, 0)]


def test_adaptation_stops_after_the_loss_rises_twice_in_a_row():
    stopping = RisingLoss(2)
    assert [stopping.should_stop(loss) for loss in (3, 4, 2, 3, 4)] == [False] * 4 + [True]


def test_support_examples_come_from_other_sentences():
    first = Sentence(("Ada", "left"), (Span(0, 1, "person"),))
    second = Sentence(("Bo", "Li", "saw", "Oslo"), (Span(0, 2, "person"), Span(3, 4, "city")))
    sampler, rng = dualenc.SupportSampler([first, second]), random.Random(0)
    assert sampler.describe("person", "man", 2, {first}, rng) == "man; example: Bo Li, Bo Li"
    assert sampler.describe(None, "other", 1, {first}, rng) == "other; example: saw"
    assert sampler.describe("city", "city", 5, {second}, rng) == "city; example: none"
    assert sampler.describe("city", "city", 0, set(), rng) == "city"
    assert len({sampler.describe("person", "", 5, set(), rng) for _ in range(9)}) > 1


@torch.no_grad()
def test_transitions_are_bilinear_in_the_labels(task):
    network = load_base(find_base(task.base))
    network.design = network.design.model_copy(update={"tags": "IO", "similarity": "dot"})
    labels, edges = torch.randn(3, 32), torch.randn(2, 32)
    made = dualenc.tag_set(network, labels, edges).transitions

    def score(left, right):
        return pytest.approx(
            float(left @ network.transition @ right + network.transition_bias), abs=1e-4
        )

    assert float(made.step[1, 2]) == score(labels[1], labels[2])
    assert float(made.start[2]) == score(edges[0], labels[2])
    assert float(made.end[1]) == score(labels[1], edges[1])


@pytest.mark.parametrize(("cpu", "is_halved"), [("AMD EPYC", True), ("Intel Xeon", False)])
def test_bfloat16_is_only_for_training_and_where_it_is_faster(monkeypatch, cpu, is_halved):
    capabilities = {"cpu_name": cpu, "avx512_bf16": True}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    network, types = load_base(find_base("small")), []
    layer = network.encoder.backbone.encoder.layer[0].intermediate
    layer.register_forward_hook(lambda module, inputs, output: types.append(output.dtype))
    sentences = [Sentence(("Ada", "left"), ())]
    network.encode(sentences)
    assert network.train().encode(sentences).vectors.dtype == torch.float32
    assert types == [torch.float32, torch.bfloat16 if is_halved else torch.float32]
