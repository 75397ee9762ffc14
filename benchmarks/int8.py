"""What int8 costs: F1 of the same 5-shot models in ONNX Runtime and in float32 PyTorch."""

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks.targets import NAMES, Target, measure
from model_store import Tagger, adapt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the sets")
    parser.add_argument("--base", default="small")
    parser.add_argument("--sets", nargs="+", default=NAMES)
    parser.add_argument("--limit", type=int, default=1000, help="test sentences of each set")
    args = parser.parse_args()
    scores = []
    for name in args.sets:
        target = Target(args.data / name)
        model, gold = adapt(target.task(5, 0, args.base)), target.examples("test")[: args.limit]
        taggers = (Tagger(model, device="cpu", runtime=runtime) for runtime in ("auto", "torch"))
        scores.append([measure(tagger, gold)["f1"] for tagger in taggers])
        print(name, *scores[-1], flush=True)
    print("mean F1: int8 {:.2f}, float32 {:.2f}".format(*map(fmean, zip(*scores, strict=True))))


if __name__ == "__main__":
    main()
