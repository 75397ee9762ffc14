"""The evaluation sets: folders with types.json, support/, dev.jsonl, test.jsonl and pool.jsonl."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from model_store import Example, Tagger, Task
from model_store.runtime.sentence_tagger import SentenceTagger
from model_store.scoring.f1 import as_spans, count
from model_store.tasks.labelled import read_labelled

NAMES = (
    "wnut17",
    "gum",
    "wikigold",
    "crossner_ai",
    "crossner_music",
    "crossner_science",
    "mit_restaurant",
    "bc5cdr",
)


@dataclass(frozen=True)
class Target:
    folder: Path

    def examples(self, name: str) -> list[Example]:
        return read_labelled(str(self.folder / f"{name}.jsonl"))

    def task(self, shots: int, support: int, base: str, method: str | None = None) -> Task:
        return Task(
            types=json.loads((self.folder / "types.json").read_text()),
            examples=self.examples(f"support/{shots}shot-{support}") if shots else (),
            base=base,
            method=method,
        )

    def pool(self) -> list[str]:
        """The pool's distinct sentences in a fixed random order, without their labels."""
        texts = sorted({example.text for example in self.examples("pool")})
        return random.Random(0).sample(texts, len(texts))


def measure(tagger: Tagger | SentenceTagger, gold: Sequence[Example]) -> dict[str, float]:
    """F1 at the model's own threshold, the same with IO tags, and counts of scores over 0.9."""
    found = tagger.tag([example.text for example in gold])
    spans = [as_spans(entities) for entities in found]
    sure = count(gold, [as_spans(entities, 0.9001) for entities in found])
    return {
        "f1": round(100 * count(gold, spans).f1, 2),
        "io_f1": round(100 * count(gold, spans, io=True).f1, 2),
        "sure": sure.predicted,
        "sure_right": sure.right,
    }
