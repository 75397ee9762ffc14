"""Words a second on a folder of documents, against a peer and against our own ceiling.

The whole job reads every document. The other figures are on an even sample of its sentences.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.process import fewtag
from model_store import ModelStore, StoredModel, adapt
from model_store.adaptation.request import SAMPLE_SENTENCES, distil
from model_store.runtime.device import resolve_device
from model_store.runtime.tagger import load_tagger
from model_store.text.words import split_words
from transforms.read.documents import read_slices
from transforms.read.listing import list_sources
from transforms.read.options import ReadOptions
from transforms.read.sample import sample_sentences
from transforms.read.slices import whole
from transforms.sentences import split_sentences

TASK = "examples/demo/task.yaml"
PEER = "dslim/bert-base-NER"


def n_words(texts: Sequence[str]) -> int:
    return sum(len(text.split()) for text in texts)


def rate(texts: Sequence[str], work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return n_words(texts) / (time.perf_counter() - started)


def peer_rates(sentences: Sequence[str], device: str) -> tuple[float, float]:
    """At its best batch size: on the sentences as they come, and sorted by length for it."""
    from transformers import pipeline

    tag = pipeline("token-classification", PEER, aggregation_strategy="simple", device=device)
    tag(sentences[:8])

    def best(texts: Sequence[str], sizes: Sequence[int]) -> float:
        return max(rate(texts, partial(tag, texts, batch_size=size)) for size in sizes)

    return best(sentences, (1, 4, 32)), best(sorted(sentences, key=len), (8, 32))


def encoder_rate(model: StoredModel, texts: Sequence[str], device: str, runtime: str) -> float:
    """The runtime alone, on all of its threads, with its inputs made beforehand."""
    tagger = load_tagger(model, device=device, runtime=runtime)
    backend, ordered = tagger.backend, sorted(texts, key=len, reverse=True)
    split = ([text[start:end] for start, end in split_words(text)] for text in ordered)
    windows = [window for words in split for window in tagger.pieces.windows(words)]
    size = backend.chunk_chars // 125
    chunks = [windows[at : at + size] for at in range(0, len(windows), size)]
    backend.score(windows[:8], [])
    with ThreadPoolExecutor(backend.threads) as pool:
        return rate(
            texts, lambda: list(pool.map(lambda c: float(backend.score(c, [])[0, 0]), chunks))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", help="a folder or glob")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    device, options, store = resolve_device(args.device), ReadOptions(), ModelStore()
    slices = [whole(source, options) for source in list_sources([args.documents])]
    texts = [document.text for document in read_slices(slices, options)]
    sentences = [text[start:end] for text in texts for start, end in split_sentences(text)]
    repeated = 1 - n_words(list(set(sentences))) / n_words(sentences)
    print(f"{n_words(texts):,} words on {device}, {repeated:.1%} of them in repeated sentences\n")

    def sample(n_cpu: int) -> list[str]:
        return sentences[:: max(len(sentences) // (n_cpu * (1 if device == "cpu" else 20)), 1)]

    small = adapt(TASK, store=store)
    corpus = sample_sentences([args.documents], options, SAMPLE_SENTENCES)
    student = distil(small, corpus, store=store)
    peer, sorted_peer = peer_rates(sample(200), device)
    print("| | words a second | against the peer | of its ceiling | peak memory |\n" + "|---" * 5)

    def show(name: str, speed: float, *more: str) -> None:
        cells = [name, f"{speed:,.0f}", f"{speed / peer:.1f}x", *(more or ("", ""))]
        print(f"| {' | '.join(cells)} |", flush=True)

    show(f"transformers pipeline, {PEER}", peer)
    show("the same, given sentences sorted by length", sorted_peer)
    show("`small`, encoder alone in PyTorch", encoder_rate(small, sample(1500), device, "torch"))
    for name, model in (("`small`", small), ("`--fast`", student)):
        ceiling = encoder_rate(model, sample(5000), device, "auto")
        with tempfile.TemporaryDirectory() as output:
            flags = ("--input", args.documents, "--output", output, "--device", device)
            cost = fewtag("run", "--model", model.ref, *flags)
        speed = n_words(texts) / cost.seconds
        show(f"{name}, tuned encoder alone (the ceiling)", ceiling)
        show(f"{name}, whole job", speed, f"{speed / ceiling:.0%}", f"{cost.peak_mb:,.0f} MB")


if __name__ == "__main__":
    main()
