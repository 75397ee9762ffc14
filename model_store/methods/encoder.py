"""A Hugging Face encoder that gives one vector per word, or one per phrase."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from model_store.methods.design import Design
from model_store.methods.precision import training_precision
from model_store.text.pieces import N_SHAPES, Window, pad


@dataclass(frozen=True)
class Batch:
    """`Padded`, as tensors."""

    ids: Tensor
    shapes: Tensor
    mask: Tensor
    firsts: Tensor
    word_mask: Tensor

    @classmethod
    def of(cls, windows: Sequence[Window], device: torch.device) -> "Batch":
        p = pad(windows)
        arrays = (p.ids, p.shapes, p.mask, p.firsts, p.word_mask)
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))

    def words(self, per_piece: Tensor) -> Tensor:
        """Each word's first piece: (batch, pieces, n) to (batch, words, n)."""
        return per_piece.gather(1, self.firsts[..., None].expand(-1, -1, per_piece.shape[-1]))


class Encoder(nn.Module):
    """The backbone, with a learned embedding of capitalisation added to its input."""

    def __init__(self, backbone: PreTrainedModel, design: Design) -> None:
        super().__init__()
        self.backbone = backbone
        self.design = design
        embeddings = backbone.get_input_embeddings()
        # Training sees too little text to improve these, and frozen they cost no gradient.
        embeddings.requires_grad_(False)
        self.shapes = nn.Parameter(
            torch.zeros(N_SHAPES, embeddings.embedding_dim), requires_grad=design.capitalisation
        )

    @property
    def width(self) -> int:
        return int(self.backbone.config.hidden_size)

    def freeze_lower_half(self) -> None:
        """Stop training the embeddings and the first half of the layers, and so skip their
        gradients. A backbone that keeps no list of its layers stays as it is."""
        depth = self.backbone.config.num_hidden_layers
        lists = (module for module in self.backbone.modules() if isinstance(module, nn.ModuleList))
        if layers := next((found for found in lists if len(found) == depth), None):
            self.requires_grad_(False)
            layers[depth // 2 :].requires_grad_(True)

    def forward(self, ids: Tensor, shapes: Tensor, mask: Tensor | None) -> Tensor:
        """(batch, pieces) to (batch, pieces, width)."""
        embedded = self.backbone.get_input_embeddings()(ids)
        embedded = embedded + nn.functional.embedding(shapes, self.shapes)
        layers = self.design.layers_averaged
        with training_precision(ids.device) if self.backbone.training else nullcontext():
            out = self.backbone(
                inputs_embeds=embedded, attention_mask=mask, output_hidden_states=layers > 1
            )
        hidden: Tensor = out.last_hidden_state
        return torch.stack(out.hidden_states[-layers:]).mean(0) if layers > 1 else hidden

    def words(self, batch: Batch) -> Tensor:
        """(batch, words, width)."""
        return batch.words(self(batch.ids, batch.shapes, batch.mask))

    def phrases(self, batch: Batch) -> Tensor:
        """(batch, width)."""
        hidden: Tensor = self(batch.ids, batch.shapes, batch.mask)
        if self.design.name_pooling == "cls":
            return hidden[:, 0]
        return (hidden * batch.mask[..., None]).sum(1) / batch.mask.sum(1, keepdim=True)
