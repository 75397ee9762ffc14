"""Do 20 suggested sentences teach more than 20 random ones? The pool's labels play the user."""

import argparse
import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.targets import Target, measure
from model_store.adaptation.fit import fit
from pipeline.answers.suggest import suggest


def trial(target: Target, support: int, split: str, limit: int | None) -> list[float]:
    """F1 at 1-shot, with random sentences added, and with suggested ones added."""
    task, gold = target.task(1, support, "small"), target.examples(split)[:limit]
    labelled = {example.text: example for example in target.examples("pool")}
    pool = [text for text in target.pool() if text not in {e.text for e in task.examples}]
    start = fit(task)
    picked = suggest(start.tagger(min_score=0), pool, 20, known=task.examples, min_score=0)
    scores = [measure(start.tagger(), gold)["f1"]]
    for texts in (random.Random(support).sample(pool, 20), [example.text for example in picked]):
        more = replace(task, examples=[*task.examples, *(labelled[text] for text in texts)])
        scores.append(measure(fit(more).tagger(), gold)["f1"])
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the sets")
    parser.add_argument("--sets", nargs="+", default=("wnut17", "mit_restaurant", "bc5cdr"))
    parser.add_argument("--supports", type=int, default=3)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--limit", type=int, help="score only the first sentences")
    args = parser.parse_args()
    print("| | 1-shot | +20 random | +20 suggested | gain |\n|---|---|---|---|---|")
    for name in args.sets:
        target = Target(args.data / name)
        trials = [trial(target, n, args.split, args.limit) for n in range(args.supports)]
        means = [fmean(column) for column in zip(*trials, strict=True)]
        cells = " | ".join(f"{mean:.1f}" for mean in means)
        print(f"| {name} | {cells} | {means[2] - means[1]:+.1f} |", flush=True)


if __name__ == "__main__":
    main()
