"""An output folder's layout and state.

    entities/, documents/, errors/   the tables
    _fewtag/state/N.json             generation N: the files that make up the tables
    _fewtag/sources/                 for each part, the sources in it and their versions
    _fewtag/staging/N/               work towards generation N
    _fewtag/runs/                    a record of each run

Creating a generation's state file, which only one run can do, is what commits it. There is no
lock, so a dead run blocks nobody.
"""

import io
import json
import re
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from model_store.errors import ConfigError, FewtagError, check_format
from model_store.files import absolute, list_names, locate, read_bytes
from transforms.read.listing import Source
from transforms.read.stream import BLOCK, RangeFile
from transforms.retry import retried
from transforms.schemas import FORMAT_VERSION, TABLES

LEDGER = "sources"
FOLDERS = {**{table: table for table in TABLES}, LEDGER: f"_fewtag/{LEDGER}"}
PUBLISHED_NAME = re.compile(r"fewtag-(?P<generation>\d{6,})-(?P<run>\w+-\w+)-[0-9a-f]{8}\.parquet")
_STATE_NAME = re.compile(r"(\d{6,})\.json")


class Tally(BaseModel):
    """What some rows add up to."""

    documents: int = 0
    sentences: int = 0
    words: int = 0
    entities: dict[str, int] = {}
    """By type."""
    errors: dict[str, int] = {}
    """By reason."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            documents=self.documents + other.documents,
            sentences=self.sentences + other.sentences,
            words=self.words + other.words,
            entities=dict((Counter(self.entities) + Counter(other.entities)).most_common()),
            errors=dict((Counter(self.errors) + Counter(other.errors)).most_common()),
        )


class Part(BaseModel):
    """The rows of some sources: a file in each table where they have any, and one in the ledger."""

    files: dict[str, str]
    """Relative to the output folder."""
    n_bytes: int
    tally: Tally


class State(BaseModel):
    """One generation of the tables. Generation 0 is an output that nothing was published to."""

    format_version: int = FORMAT_VERSION
    generation: int = 0
    run_id: str = ""
    attempt: str = ""
    settings: dict[str, Any] = {}
    document_columns: list[str] = []
    parts: list[Part] = []
    blanks: dict[str, str] = {}
    """For a table with no rows, the file that holds its schema."""
    duplicate_ids: int = 0

    def files(self, table: str) -> list[str]:
        found = [part.files[table] for part in self.parts if table in part.files]
        return [*found, self.blanks[table]] if table in self.blanks else found


class SupersededError(FewtagError):
    """Another run published first."""


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"


class Output:
    """The paths within an output folder, and reading its state."""

    def __init__(self, url: str) -> None:
        self.url = absolute(url)

    def at(self, relative: str) -> str:
        return f"{self.url}/{relative}"

    def names(self, folder: str) -> list[str]:
        return retried(list_names, self.at(folder))

    def read_json(self, relative: str) -> Any:
        try:
            return json.loads(retried(read_bytes, self.at(relative)))
        except ValueError:
            raise FewtagError(f"{self.at(relative)} is damaged: it is not valid JSON.") from None

    def batches(
        self, relative: str, columns: Sequence[str] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Stream the rows of one of the output's Parquet files."""
        fs, path = locate(url := self.at(relative))
        file = io.BufferedReader(
            RangeFile(Source(url, relative, retried(fs.size, path), "")), BLOCK
        )
        parquet = pq.ParquetFile(file, pre_buffer=False)
        for group in range(parquet.num_row_groups):
            yield from parquet.iter_batches(10_000, [group], columns, use_threads=False)

    @staticmethod
    def staging(generation: int) -> str:
        return f"_fewtag/staging/{generation:06d}"

    @staticmethod
    def state_file(generation: int) -> str:
        return f"_fewtag/state/{generation:06d}.json"

    @staticmethod
    def run_file(run_id: str) -> str:
        return f"_fewtag/runs/{run_id}.json"

    def generations(self) -> list[int]:
        matches = map(_STATE_NAME.fullmatch, self.names("_fewtag/state"))
        return sorted(int(match[1]) for match in matches if match)

    def state(self, generation: int | None = None) -> State:
        """A generation's state, by default the latest."""
        if generation is None:
            generation = max(self.generations(), default=0)
        if generation == 0:
            return State()
        content = self.read_json(self.state_file(generation))
        check_format(content["format_version"], FORMAT_VERSION, f"The output {self.url}")
        return State.model_validate(content)

    def published(self) -> set[str]:
        """The files in the tables' folders that have fewtag's names."""
        return {
            f"{folder}/{name}"
            for folder in FOLDERS.values()
            for name in self.names(folder)
            if PUBLISHED_NAME.fullmatch(name)
        }

    def check_owned(self, state: State, published: set[str]) -> None:
        """Refuse table files that no run here wrote: they can be neither kept nor deleted."""
        current = {file for table in FOLDERS for file in state.files(table)}
        runs = {name.removesuffix(".json") for name in self.names("_fewtag/runs")}
        for file in sorted(published - current):
            if (match := PUBLISHED_NAME.search(file)) and match["run"] not in runs:
                raise ConfigError(
                    f"{self.at(file)} is from a run that this output has no record of. Was "
                    "_fewtag/ deleted? Remove the tables' folders too, or choose another output."
                )

    def check_open(self, generation: int) -> None:
        """Raise if `generation` has been published already."""
        if max(self.generations(), default=0) >= generation:
            raise SupersededError(
                f"another run published to {self.url} while this one was working. The tables are "
                "whole, and that run's. Run again to tag whatever it left."
            )
