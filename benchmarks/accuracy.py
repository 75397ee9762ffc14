"""F1 on the evaluation sets, as the rows of docs/accuracy.md.

A row is BASE[+pool][:METHOD]@SHOTS, such as small@5, large+pool@1 or small:tadner@0. Results are
cached under the model's reference, so an interrupted run goes on where it stopped.
"""

import argparse
import json
import re
import sys
import time
from pathlib import Path
from statistics import fmean, pstdev

from benchmarks.targets import NAMES, Target, measure
from model_store.adaptation.fit import fit
from model_store.adaptation.request import reference

_ROW = re.compile(r"(?P<base>[^+:@]+)(?P<pool>\+pool)?(?::(?P<method>\w+))?@(?P<shots>\d)")


def result(args: argparse.Namespace, row: str, name: str, support: int) -> dict[str, float]:
    if not (asked := _ROW.fullmatch(row)):
        sys.exit(f"{row} is not BASE[+pool][:METHOD]@SHOTS")
    target = Target(args.data / name)
    task = target.task(int(asked["shots"]), support, asked["base"], asked["method"])
    pool = target.pool() if asked["pool"] else []
    key = {"ref": reference(task, pool), "split": args.split, "limit": args.limit}
    args.cache.parent.mkdir(parents=True, exist_ok=True)
    args.cache.touch()
    for cached in map(json.loads, args.cache.read_text().splitlines()):
        if key.items() <= cached.items():
            return dict(cached)
    started = time.perf_counter()
    fitted = fit(task, pool)
    seconds = round(time.perf_counter() - started, 1)
    found = {"seconds": seconds, "min_score": fitted.readout.min_score}
    found |= measure(fitted.tagger(), target.examples(args.split)[: args.limit])
    line = json.dumps({"row": row, "set": name, "support": support} | key | found)
    print(line, file=sys.stderr)
    with args.cache.open("a") as cache:
        print(line, file=cache)
    return found


def spread(values: list[float]) -> str:
    return f"{fmean(values):.1f}" + (f" ±{pstdev(values):.1f}" if len(values) > 1 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the sets")
    parser.add_argument("rows", nargs="+")
    parser.add_argument("--sets", nargs="+", default=NAMES)
    parser.add_argument("--supports", type=int, default=3, help="how many support sets")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--limit", type=int, help="score only the first sentences")
    parser.add_argument("--io", action="store_true", help="score with IO tags, as the papers do")
    parser.add_argument("--cache", type=Path, default=Path("benchmarks/accuracy.jsonl"))
    args = parser.parse_args()
    columns = ["", *args.sets, "mean", "right over 0.9", "longest adaptation"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in args.rows:
        supports = range(1 if row.endswith("@0") else args.supports)
        runs = [[result(args, row, name, support) for name in args.sets] for support in supports]
        f1 = [[found["io_f1" if args.io else "f1"] for found in run] for run in runs]
        by_set = list(zip(*runs, strict=True))
        sure = [(sum(r["sure_right"] for r in rs), sum(r["sure"] for r in rs)) for rs in by_set]
        shares = [right / total for right, total in sure if total]
        cells = [spread(list(values)) for values in zip(*f1, strict=True)]
        cells += [spread([fmean(run) for run in f1]), f"{fmean(shares):.0%}" if shares else ""]
        cells += [f"{max(found['seconds'] for run in runs for found in run):.0f} s"]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
