"""What one run of the job is asked to do."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from model_store.store.bases import WEIGHTS
from model_store.store.manifest import StoredModel
from transforms.read.options import ReadOptions, kept_columns
from transforms.schemas import table_schemas
from transforms.write.output import Output, new_run_id

ROWS_VERSION = 1
"""Raised by a release that reads or splits text differently, so that its first run retags."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """`fewtag run`'s settings, apart from the model and the runner."""

    inputs: tuple[str, ...]
    output: Output
    store: str
    read: ReadOptions = field(default_factory=ReadOptions)
    keep_text: bool = False
    min_score: float | None = None
    device: str = "auto"
    runtime: str = "auto"
    threads: int | None = None
    prune: bool = False
    full: bool = False
    max_error_rate: float = 0.1
    run_id: str = field(default_factory=new_run_id)

    @property
    def own_folders(self) -> list[str]:
        """Never input, even where they lie inside it."""
        tables = [self.output.at(name) for name in ("entities", "documents", "errors", "_fewtag")]
        return [*tables, f"{self.store}/models", f"{self.store}/learned"]

    @property
    def schemas(self) -> dict[str, pa.Schema]:
        columns = list(kept_columns(self.read.keep_fields))
        return table_schemas(keep_fields=columns, keep_text=self.keep_text)

    def row_settings(self, model: StoredModel) -> dict[str, Any]:
        """Everything that decides a source's rows. A change in any of it retags the corpus."""
        return {
            "model": model.ref,
            "model_weights": model.manifest.checksums[WEIGHTS][:16],
            **self.own_settings(),
        }

    def own_settings(self) -> dict[str, Any]:
        """The part of `row_settings` that is known before there is a model."""
        return {
            "rows_version": ROWS_VERSION,
            "min_score": self.min_score,
            "runtime": self.runtime,
            "keep_text": self.keep_text,
            **asdict(self.read),
            "keep_fields": list(self.read.keep_fields),
        }
