"""What the store records of an adapted model."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from model_store.store.bases import read_checked

FORMAT_VERSION = 1


class Readout(BaseModel):
    """How to get from a scorer's numbers to entities."""

    labels: list[str]
    bio: bool
    start: list[float]
    step: list[list[float]]
    end: list[float]
    """These three are the transitions of the chain of tags."""
    scale: float
    """From a similarity to a logit."""
    two_stage: bool
    """TadNER: the chain finds spans, and the label columns are "none" and then a prototype per
    type. Otherwise the chain has tags for each type, and so do the columns."""
    filter_threshold: float | None = None
    calibration: tuple[float, float] = (1.0, 0.0)
    """Slope and intercept, from the logit of the model's own probability to that of the score."""
    min_score: float = 0.0

    def at(self, min_score: float | None) -> "Readout":
        """With another threshold, if one is given."""
        return self if min_score is None else self.model_copy(update={"min_score": min_score})


class StudentReport(BaseModel):
    """How a distilled model compares with its teacher, on text that it did not train on."""

    teacher: str
    agreement: float
    """F1 with the teacher's entities as gold."""
    speed_up: float
    words: int
    """Of the sample that it trained on."""


class Manifest(BaseModel):
    """The content of model.json, whose presence makes the model exist."""

    format_version: int = FORMAT_VERSION
    ref: str
    name: str
    created: str
    base: str
    method: str
    types: dict[str, str]
    n_examples: int
    n_unlabelled: int = 0
    student: StudentReport | None = None
    scorer: dict[str, Any]
    readout: Readout
    checksums: dict[str, str]


def stored_name(name: str, checksum: str) -> str:
    """Files are named by content, so two jobs that adapt one task at once cannot mix theirs."""
    return f"{checksum[:12]}-{name}"


@dataclass(frozen=True)
class StoredModel:
    """A handle on an adapted model. It is small, and holds no weights."""

    url: str
    manifest: Manifest

    @property
    def ref(self) -> str:
        """What `--model` takes, and the `model` column holds."""
        return self.manifest.ref

    def read(self, name: str) -> bytes:
        """One of the model's files, checked against its checksum."""
        checksum = self.manifest.checksums[name]
        return read_checked(self.url, stored_name(name, checksum), checksum)
