"""How a base model is adapted. The defaults were tuned on development data for `small`."""

from typing import Literal

from pydantic import Field

from model_store.tasks.yaml_file import Strict


class Adaptation(Strict):
    """Fine-tuning on the support set, and self-training. A recipe stores these with its base."""

    rate: float = Field(default=7e-5, gt=0)
    head_rate: float = Field(default=5e-4, gt=0)
    label_rate: float = Field(default=2e-3, ge=0)
    """For the label vectors, which start as the type names'. The papers have no such thing."""
    dropout: float = Field(default=0.1, ge=0, lt=0.5)
    batch_pieces: int = Field(default=200, ge=1)
    steps: int = Field(default=20, ge=1)
    """For a support set that fits in one batch."""
    epochs: int = Field(default=2, ge=1)
    """At least this many passes, within `max_steps`."""
    max_steps: int = Field(default=600, ge=1)
    warmup: float = Field(default=0.1, ge=0, le=1)
    decay: bool = True
    patience: tuple[int, int] = (2, 6)
    """Stop once the loss has risen this many epochs in a row: at 1-shot, and otherwise."""
    margin: float = Field(default=4, ge=0)
    """Of the CRF's loss, in logits. The papers have none."""
    label_loss_scale: float = Field(default=0.5, gt=0)
    support_share: float = Field(default=0.25, ge=0, le=1)
    """Of a prototype, the support examples' share beside the name's. In TadNER it is 0.5."""
    filter_margin: float = 0.05
    """How far below Eq. 11's threshold the filter lies. In TadNER it is 0."""
    outside_penalty: float = Field(default=2.5, ge=0)
    """What O costs in decoding, in logits, if the base missed every example. Not in the papers."""
    encode_names_again: bool = False
    choose_threshold: bool = True
    unlabelled_sentences: int = Field(default=1000, ge=0)
    self_training_steps: int = Field(default=50, ge=1)
    partner: Literal["small"] | None = None
    """A second base that is adapted too and helps to label the corpus, for its errors differ."""
