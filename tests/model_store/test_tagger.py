import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from model_store import ConfigError, Tagger, adapt
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.runtime.tagger import load_scorer, load_tagger
from model_store.runtime.torch_backend import TorchBackend
from tests import tiny

SENTENCES = [tiny.prose(seed, 1 + seed % 3) for seed in range(60)]


def mentions(tagger, text):
    return [(text[entity.start : entity.end], entity.type) for entity in tagger.tag([text])[0]]


def spans(tagged):
    return [[(e.start, e.end, e.type) for e in entities] for entities in tagged]


def on_torch(model, device, **options):
    plain = load_tagger(model, device="cpu")
    backend = TorchBackend(load_scorer(model), device, **options)
    return SentenceTagger(backend, plain.pieces, plain.readout)


@pytest.mark.parametrize("method", ["tadner", "dualenc", "combined"])
@pytest.mark.parametrize("shots", ["few", "zero"])
def test_every_method_finds_unseen_mentions_and_keeps_touching_ones_apart(task, method, shots):
    examples = task.examples if shots == "few" else ()
    tagger = Tagger(adapt(replace(task, method=method, examples=examples)), min_score=0)
    assert mentions(tagger, "we met Clara Dmitri in Oslo .") == [
        ("Clara", "person"),
        ("Dmitri", "person"),
        ("Oslo", "city"),
    ]


def test_the_tail_of_a_very_long_sentence_is_read(tagger):
    assert (
        mentions(tagger, "we met Ada Lovell in the " * 300).count(("Ada Lovell", "person")) == 300
    )


def test_one_huge_token_costs_nothing_around_it(tagger):
    found = mentions(tagger, f"Ada saw {'x' * 1_000_000} in Berlin .")
    assert (found[0], found[-1]) == (("Ada", "person"), ("Berlin", "city"))


def test_texts_without_words_have_no_entities(tagger):
    assert tagger.tag(["", " \n", "\u200b"]) == [(), (), ()]


def test_results_do_not_depend_on_the_batch_or_the_threads(model):
    alone = [load_tagger(model, device="cpu", threads=1).tag([text])[0] for text in SENTENCES]
    shuffled = random.Random(0).sample(SENTENCES, len(SENTENCES))
    together = dict(
        zip(shuffled, Tagger(model, device="cpu", threads=3).tag(shuffled), strict=True)
    )
    assert any(alone)
    assert [together[text] for text in SENTENCES] == alone


def test_a_repeated_sentence_is_run_once_and_the_cache_is_bounded(model, monkeypatch):
    monkeypatch.setattr("model_store.runtime.tagger._CACHE_CHARS", 3000)
    tagger, sizes = Tagger(model, device="cpu"), []
    first = tagger.tag(["Ada left ."] * 5, batch_sizes=sizes)
    assert tagger.tag(["Ada left ."], batch_sizes=sizes) == first[:1]
    assert sum(sizes) == 1
    tagger.tag([f"we saw {number}" for number in range(100)])
    tagger.tag(["Ada left ."], batch_sizes=sizes)
    assert sum(sizes) == 2


def test_min_score_overrides_the_models_threshold(model):
    everything = [e for found in Tagger(model, min_score=0).tag(SENTENCES) for e in found]
    cut = sorted(entity.score for entity in everything)[len(everything) // 2]
    kept = [e for found in Tagger(model, min_score=cut).tag(SENTENCES) for e in found]
    assert kept == [entity for entity in everything if entity.score >= cut]
    assert all(0 <= entity.score <= 1 for entity in everything)


def test_the_onnx_graph_computes_what_torch_does(model):
    graph, plain = load_tagger(model, device="cpu"), on_torch(model, "cpu")
    ours, theirs = graph.scores(SENTENCES), plain.scores(SENTENCES)
    for text in SENTENCES:
        assert np.allclose(ours[text][:, 3:], theirs[text][:, 3:], atol=0.05)
        assert np.allclose(np.exp(ours[text][:, :3]), theirs[text][:, :3].exp(), atol=0.05)


def test_half_precision_finds_what_float32_does(model):
    half = on_torch(model, "cpu", half=True)
    assert spans(half.tag(SENTENCES)) == spans(on_torch(model, "cpu").tag(SENTENCES))


def test_a_batch_that_runs_out_of_memory_is_halved_and_retried(model):
    tagger, sizes = on_torch(model, "cpu"), []
    expected = spans(tagger.tag(SENTENCES))

    def small_memory(_, arguments):
        if arguments[0].ids.numel() > 200:
            raise torch.OutOfMemoryError

    tagger.backend._scorer.register_forward_pre_hook(small_memory)
    assert spans(tagger.tag(SENTENCES, sizes)) == expected
    assert sum(sizes) == len(SENTENCES)
    assert tagger.backend.budget <= 200


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_cuda_without_a_gpu_is_an_error(model):
    with pytest.raises(ConfigError, match="no CUDA GPU"):
        Tagger(model, device="cuda")


@pytest.mark.gpu
@pytest.mark.parametrize("method", ["tadner", "dualenc", "combined"])
def test_the_gpu_adapts_and_tags_like_float32(task, method, tmp_path):
    from model_store import ModelStore

    model = adapt(replace(task, method=method), store=ModelStore(tmp_path), device="cuda")
    ours = Tagger(model, device="cuda").tag(SENTENCES)
    theirs = Tagger(model, device="cpu", runtime="torch").tag(SENTENCES)
    assert spans(ours) == spans(theirs)
    scores = [[e.score for found in tagged for e in found] for tagged in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)
