"""A source-training recipe."""

from typing import Literal

from pydantic import Field, model_validator

from model_store.adaptation.settings import Adaptation
from model_store.methods.design import Design
from model_store.tasks.yaml_file import Strict


class Source(Strict):
    """One labelled file. Its sentences are batched apart from other sources'."""

    file: str
    where: dict[str, str] = {}
    """Of a JSON Lines file, only the lines with these field values."""
    first: int | None = Field(default=None, ge=1)
    """Only the file's first sentences."""
    sentences: int | None = Field(default=None, ge=1)
    """How many to draw, favouring rare types. All by default."""
    marks: tuple[str, ...] = Field(default=("all",), min_length=1)
    """The groups of types whose mentions are all labelled here. Others' may appear as O."""


class Training(Strict):
    """The optimisation."""

    seed: int = 0
    epochs: int = Field(default=1, ge=1)
    batch_pieces: int = Field(default=768, ge=1)
    rate: float = Field(default=1.5e-4, gt=0)
    head_rate: float = Field(default=1e-3, gt=0)
    warmup: float = Field(default=0.05, ge=0, le=1)
    dropout: float = Field(default=0.0, ge=0, lt=1)
    lower_case: float = Field(default=0.08, ge=0, le=1)
    """The share of batches that are lower-cased."""
    labels_per_batch: int = Field(default=18, ge=1)
    """Absent types are added as negatives up to this many."""
    drop_labels: float = Field(default=0.15, ge=0, lt=1)
    """How often DualEnc++ is not told a type that occurs, and so learns "none of these"."""
    with_examples: float = Field(default=0.2, ge=0, le=1)
    """The share of batches whose labels carry support examples, which are slow to encode."""
    span_weight: float = 2.0
    contrastive_weight: float = 0.3
    checkpoint_steps: int = Field(default=200, ge=1)


class Recipe(Strict):
    """Everything that decides a base model."""

    name: str
    encoder: str
    """A Hugging Face model's name, or a folder."""
    low_rank: int | None = Field(default=None, ge=1)
    """Train and store only a difference of this rank over the encoder."""
    precision: Literal["float32", "float16", "int8"] = "float16"
    design: Design = Design()
    training: Training = Training()
    adaptation: Adaptation = Adaptation()
    names: str | None = None
    """A file of type names, relative to the recipe. A label without one is its own name."""
    sources: tuple[Source, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _partner_scores_alike(self) -> "Recipe":
        if self.adaptation.partner and self.design.tags != "BIO":
            raise ValueError("a partner's scores are pooled with this base's, so tags must be BIO")
        if self.adaptation.partner and self.design.similarity != "cosine":
            raise ValueError("a partner's scores are cosines, so similarity must be cosine")
        return self


class TypeNames(Strict):
    """Ways to say each label. One is drawn for every batch."""

    names: dict[str, tuple[str, ...]] = {}
    broad: tuple[str, ...] = ()
    """Labels whose names, such as "person", also cover their siblings' mentions."""
