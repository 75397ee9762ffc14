"""The pipeline at scale, with a tiny model and made-up text that never repeats."""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.process import fewtag
from model_store import ModelStore, adapt
from tests import tiny
from transforms.schemas import table_schemas
from transforms.write.output import Output, State
from transforms.write.part import PartWriter
from transforms.write.publish import publish


def sentences() -> Iterator[str]:
    """Long Greek words, each one piece to the tiny model, keep its share of the time small."""
    rng = random.Random(0)
    words = ["".join(rng.choices("αβγδεζηθλμνξπρστφχψω", k=12)) for _ in range(5000)]
    while True:
        person, city = (rng.choice(tiny.NAMES[label]) for label in ("person", "city"))
        yield f"Then {person} went to {city} and {' '.join(rng.choices(words, k=16))}."


def memory(folder: Path, model: str) -> None:
    source = sentences()
    for megabytes in (30, 300):
        path = folder / f"{megabytes}.jsonl"
        with path.open("wb") as file:
            while file.tell() < megabytes * 1e6:
                text = " ".join(next(source) for _ in range(10))
                file.write(json.dumps({"text": text}, ensure_ascii=False).encode() + b"\n")
        cost = fewtag("run", "--model", model, "--input", path, "--output", path.with_suffix(""))
        print(f"{megabytes} MB: {cost.seconds:.0f} s, peak {cost.peak_mb:.0f} MB", flush=True)


def small_files(folder: Path, model: str) -> None:
    for number in range(100_000):
        path = folder / f"files/{number % 100}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"Ada went to Berlin in {number}.")
    command = ("run", "--model", model, "--input", folder / "files", "--output", folder / "tables")
    first, idle = fewtag(*command), fewtag(*command)
    written = len(list(folder.glob("tables/[ed]*/*.parquet")))
    print(
        f"100,000 files: {first.seconds:.0f} s, {written} Parquet files; idle {idle.seconds:.0f} s"
    )


def report(folder: Path, model: str) -> None:
    """Ten million rows: two to a sentence of 170 characters, and a million distinct mentions."""
    output, schemas, parts = Output(str(folder / "big")), table_schemas(), []
    for part in range(20):
        rows = duckdb.sql(f"""
            SELECT 'doc-' || i // 100, 'file-' || i // 10000, i % 2 * 40, i % 2 * 40 + 12,
                   'Name ' || floor(pow(1e6, random()))::INT, 'type ' || hash(i) % 8,
                   round(random(), 4), i // 2 % 50, 0,
                   repeat(md5((i // 2)::TEXT) || '  ', 5), 'm', 'r'
            FROM range({part * 500_000}, {(part + 1) * 500_000}) t(i)""").to_arrow_table()
        writer = PartWriter(schemas, "r")
        for batch in rows.rename_columns(schemas["entities"].names).to_batches(10_000):
            writer.add_table("entities", type(rows).from_batches([batch]).cast(schemas["entities"]))
        parts.append(writer.stage(output, 1))
    publish(output, State(generation=1, run_id="r-0"), parts, schemas)
    cost = fewtag("report", output.url, "--output", page := folder / "report.html")
    print(f"Report on 10,000,000 rows: {cost.seconds:.1f} s, {page.stat().st_size / 1e3:.0f} kB")


def main() -> None:
    parts = {"memory": memory, "small-files": small_files, "report": report}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = adapt(tiny.write_task(folder / "tiny"), store=ModelStore(folder / "store"))
        for part in chosen:
            parts[part](folder, model.url)


if __name__ == "__main__":
    main()
