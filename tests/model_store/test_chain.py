"""The CRF's partition function, decoding and span probabilities, against brute force."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch
from seqeval.metrics.sequence_labeling import get_entities

from model_store.methods.crf import Transitions, log_partition, negative_log_likelihood
from model_store.runtime.chain import Chain, decode_chain

LENGTHS = [3, 1, 5, 4]


def random_chain(seed, *, bio):
    rng = np.random.default_rng(seed)
    names = ["O", "B-0", "B-1", "I-0", "I-1"] if bio else ["O", "I-0", "I-1"]
    n = len(names)
    start, step, end = rng.normal(size=n), rng.normal(size=(n, n)), rng.normal(size=n)
    for to in (3, 4) if bio else ():
        start[to] = -1e4
        step[[tag for tag in range(n) if names[tag][2:] != names[to][2:]], to] = -1e4
    return names, Chain(start, step, end, bio), [2 * rng.normal(size=(k, n)) for k in LENGTHS]


def path_weights(chain, emissions):
    return {
        path: math.exp(
            chain.start[path[0]]
            + sum(emissions[at, tag] for at, tag in enumerate(path))
            + sum(chain.step[pair] for pair in itertools.pairwise(path))
            + chain.end[path[-1]]
        )
        for path in itertools.product(range(len(chain.start)), repeat=len(emissions))
    }


@pytest.mark.parametrize("bio", [True, False])
def test_partition_function_and_likelihood(bio):
    _, chain, sentences = random_chain(0, bio=bio)
    padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(s) for s in sentences], batch_first=True)
    mask = torch.arange(5) < torch.tensor(LENGTHS)[:, None]
    transitions = Transitions(*map(torch.tensor, (chain.start, chain.step, chain.end)))
    weights = [path_weights(chain, sentence) for sentence in sentences]
    totals = [math.log(sum(paths.values())) for paths in weights]
    assert log_partition(padded, mask, transitions).tolist() == pytest.approx(totals)

    allowed = torch.zeros_like(padded, dtype=torch.bool)
    allowed[..., :2] = True
    inside = [math.log(sum(w for path, w in paths.items() if max(path) < 2)) for paths in weights]
    losses = negative_log_likelihood(padded, allowed, mask, transitions)
    assert losses.tolist() == pytest.approx(np.subtract(totals, inside))


@pytest.mark.parametrize("xp", [np, torch], ids=["numpy", "torch"])
@pytest.mark.parametrize("bio", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_best_path_and_span_probabilities(xp, bio, seed):
    names, chain, sentences = random_chain(seed, bio=bio)
    expected, offset = {}, 0
    for sentence in sentences:
        weights, mass = path_weights(chain, sentence), Counter()
        for path, weight in weights.items():
            mass.update(dict.fromkeys(get_entities([names[tag] for tag in path]), weight))
        for span in get_entities([names[tag] for tag in max(weights, key=weights.get)]):
            key = (offset + span[1], offset + span[2] + 1, int(span[0]))
            expected[key] = mass[span] / sum(weights.values())
        offset += len(sentence)

    moved = Chain(*map(xp.asarray, (chain.start, chain.step, chain.end)), bio)
    spans = decode_chain(xp, xp.asarray(np.concatenate(sentences)), LENGTHS, moved)
    keys = zip(spans.starts.tolist(), spans.ends.tolist(), spans.kinds.tolist(), strict=True)
    assert expected
    assert dict(zip(keys, spans.probabilities.tolist(), strict=True)) == pytest.approx(expected)
