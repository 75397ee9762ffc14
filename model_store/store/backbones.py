"""Pretrained Hugging Face encoders."""

import hashlib
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel

from model_store.errors import FewtagError
from model_store.text.pieces import PieceEncoder


@dataclass(frozen=True)
class Backbone:
    """An encoder as published."""

    model: PreTrainedModel
    pieces: PieceEncoder
    checksum: str
    """Of the weights and the vocabulary themselves, so it outlasts a change of file format."""


def _without_pooler(model: PreTrainedModel) -> PreTrainedModel:
    # It is never used, and often not in the published weights, which would make it random.
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return model


def download_backbone(name: str) -> Backbone:
    """Load an encoder by its name on the Hugging Face Hub, or from a folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = AutoModel.from_pretrained(name, use_safetensors=True, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    except (OSError, ValueError) as error:
        raise FewtagError(f"cannot load the encoder {name}: {error}") from error
    model = _without_pooler(model)
    digest = hashlib.sha256(repr(sorted(tokenizer.get_vocab().items())).encode())
    for key, parameter in sorted(model.named_parameters()):
        digest.update(key.encode())
        digest.update(parameter.detach().contiguous().numpy().data)
    return Backbone(model, PieceEncoder(tokenizer.to_str()), digest.hexdigest())


def describe_backbone(model: PreTrainedModel) -> dict[str, Any]:
    """What `empty_backbone` needs."""
    return {k: v for k, v in model.config.to_dict().items() if not k.startswith("_")}


def empty_backbone(config: dict[str, Any]) -> PreTrainedModel:
    """An encoder whose weights are still to be loaded."""
    return _without_pooler(AutoModel.from_config(AutoConfig.for_model(**config)))


def set_dropout(network: nn.Module, rate: float) -> None:
    """Set the hidden states' dropout. Attention gets none: it would rule out the fused kernel."""
    for name, module in network.named_modules():
        if isinstance(module, nn.Dropout):
            in_attention = name.endswith(("self.dropout", "attention.dropout"))
            module.p = 0.0 if in_attention else rate
