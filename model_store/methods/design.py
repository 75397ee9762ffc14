"""The choices that make up a network. The defaults are fewtag's; recipes/ has the papers'."""

from typing import Literal

from pydantic import Field, model_validator

from model_store.tasks.yaml_file import Strict

Method = Literal["tadner", "dualenc"]
METHODS = ("tadner", "dualenc", "combined")


class Design(Strict):
    """A base model's architecture, fixed at source training."""

    methods: tuple[Method, ...] = Field(default=("tadner", "dualenc"), min_length=1)
    encoders: Literal[1, 2] = 1
    """Two: TadNER's span and type encoders, or DualEnc++'s token and label encoders."""
    tags: Literal["BIO", "IO"] = "BIO"
    similarity: Literal["cosine", "dot"] = "cosine"
    name_pooling: Literal["mean", "cls"] = "mean"
    layers_averaged: int = Field(default=1, ge=1)
    capitalisation: bool = True
    type_names: bool = True
    span_filter: bool = True
    bcrf: bool = True
    support_examples: int = Field(default=5, ge=0)

    @model_validator(mode="after")
    def _two_encoders_serve_one_method(self) -> "Design":
        if self.encoders == 2 and len(self.methods) > 1:
            raise ValueError("the methods use a second encoder differently, so choose one of them")
        return self


def best_method(design: Design) -> str:
    """What a task gets that names no method."""
    return "combined" if len(set(design.methods)) > 1 else design.methods[0]
