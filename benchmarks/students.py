"""F1 against speed for the two bases and for students of `large`."""

import argparse
import time
from pathlib import Path
from statistics import fmean

from benchmarks.targets import Target, measure
from model_store import ModelStore, Tagger, adapt
from model_store.adaptation.request import SAMPLE_SENTENCES, distil

_PLOTTED = ("large", "small", "student")


def trial(target: Target) -> dict[str, tuple[float, float]]:
    """F1 and words a second for each model, at 5-shot with the first support set."""
    store, pool, gold = ModelStore(), target.pool()[:SAMPLE_SENTENCES], target.examples("test")
    small = adapt(target.task(5, 0, "small"), store=store)
    started = time.perf_counter()
    large = adapt(target.task(5, 0, "large"), store=store, unlabelled=pool)
    student = distil(large, pool, store=store)
    seconds = time.perf_counter() - started
    print(f"{target.folder.name}: {seconds:.0f} s to adapt and distil; {student.manifest.student}")
    results = {}
    for name, model in zip(_PLOTTED, (large, small, student), strict=True):
        tagger, started = Tagger(model, device="cpu"), time.perf_counter()
        f1 = measure(tagger, gold)["f1"]
        words = sum(len(text.split()) for text in {example.text for example in gold})
        results[name] = (f1, words / (time.perf_counter() - started))
    return results


def plot(points: dict[str, tuple[float, float]], path: Path) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6, 3.4), layout="constrained")
    for name, (f1, speed) in points.items():
        axes.scatter(speed, f1, s=60)
        axes.annotate(name, (speed, f1), (0, 9), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="words a second", ylabel="mean F1")
    axes.margins(0.2, 0.35)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    axes.set_xticks([2_000, 5_000, 10_000, 20_000, 50_000])
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the sets")
    parser.add_argument("--sets", nargs="+", default=("wnut17", "mit_restaurant", "bc5cdr"))
    parser.add_argument("--plot", type=Path, default=Path("docs/f1-speed.png"))
    args = parser.parse_args()
    trials = [trial(Target(args.data / name)) for name in args.sets]
    print(f"| | {' | '.join(args.sets)} | mean F1 | words a second |")
    points = {}
    for name in _PLOTTED:
        scores, speeds = zip(*(results[name] for results in trials), strict=True)
        points[name] = (fmean(scores), fmean(speeds))
        cells = " | ".join(f"{score:.1f}" for score in (*scores, fmean(scores)))
        print(f"| {name} | {cells} | {fmean(speeds):,.0f} |")
    plot(points, args.plot)


if __name__ == "__main__":
    main()
