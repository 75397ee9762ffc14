import json
import random
from collections import Counter

import pytest
from seqeval.metrics import classification_report

from model_store import Entity, Example, Span
from model_store.scoring.episodes import read_episodes, sample_episode, score_episode
from model_store.scoring.evaluation import evaluate
from model_store.tasks.conll import tags_to_spans
from tests import tiny


@pytest.mark.parametrize("io", [False, True])
def test_the_scorer_agrees_with_seqeval(io):
    rng, tags = random.Random(0), ["O", "O", "B-a", "I-a", "B-b", "I-b"]
    gold = [rng.choices(tags, k=rng.randint(1, 12)) for _ in range(200)]
    guess = [[rng.choice(tags) if rng.random() < 0.2 else t for t in row] for row in gold]
    examples, predicted = (
        [Example.from_tokens(["w"] * len(row), tags_to_spans(row)) for row in side]
        for side in (gold, guess)
    )
    entities = [[Entity(s.start, s.end, s.label, 1) for s in e.spans] for e in predicted]
    ours = evaluate(examples, entities, 0, io=io)
    if io:
        gold, guess = ([[t.replace("B-", "I-") for t in row] for row in s] for s in (gold, guess))
    theirs = classification_report(gold, guess, output_dict=True)
    for name, scores in [("micro avg", ours), *ours["per_type"].items()]:
        mine = [scores[key] for key in ("precision", "recall", "f1", "gold")]
        assert mine == pytest.approx(list(theirs[name].values()))


def test_mistakes_and_thresholds_are_reported():
    gold = Example("aa bb cc dd ee", (Span(0, 2, "x"), Span(3, 5, "x"), Span(6, 8, "y")))
    found = [Entity(3, 5, "y", 0.9), Entity(6, 11, "y", 0.9), Entity(12, 14, "x", 0.35)]
    result = evaluate([gold], [found], 0.3)
    assert {(row["kind"], row["examples"]) for row in result["mistakes"]} == {
        ("missed", "aa"),
        ("wrong type", "bb"),
        ("wrong edges", "cc dd for cc"),
        ("spurious", "ee"),
    }
    assert [row["predicted"] for row in result["thresholds"]] == [3] * 4 + [2] * 6


def test_an_episode_has_n_types_with_k_to_2k_mentions_each():
    rng = random.Random(0)
    pool = [
        Example(f"w w {n}", tuple(Span(at, at + 1, rng.choice("abcdefg")) for at in (0, 2)))
        for n in range(400)
    ]
    episode = sample_episode(pool, ways=3, shots=2, rng=rng)
    assert not set(episode.support) & set(episode.query)
    for side in (episode.support, episode.query):
        counts = Counter(span.label for example in side for span in example.spans)
        assert sorted(counts) == sorted(episode.labels)
        assert len(counts) == 3
        assert all(2 <= count <= 4 for count in counts.values())


def test_official_episode_files_are_read_and_scored(tmp_path, task):
    def side(*words):
        labels = [next((t for t, names in tiny.NAMES.items() if w in names), "O") for w in words]
        return {"word": [list(words)], "label": [labels]}

    episode = {
        "support": side("Ada", "went", "to", "Lima", "."),
        "query": side("we", "met", "Clara", "in", "Oslo", "."),
        "types": ["person", "city"],
    }
    (tmp_path / "test_2_1.jsonl").write_text(json.dumps(episode) + "\n")
    [read] = read_episodes(str(tmp_path / "test_2_1.jsonl"))
    counts = score_episode(read, names={}, base=task.base)
    assert (counts.right, counts.predicted, counts.gold) == (2, 2, 2)
