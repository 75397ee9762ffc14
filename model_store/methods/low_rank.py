"""Training a low-rank difference over a frozen backbone (LoRA, Hu et al. 2021)."""

import torch
from torch import Tensor, nn


class LowRankLinear(nn.Module):
    """A frozen linear layer plus `up @ down`."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.frozen(inputs) + inputs @ self.down.T @ self.up.T
        return outputs


def add_low_rank(backbone: nn.Module, rank: int) -> None:
    """Freeze the backbone's matrices, and give each linear layer a trainable difference."""
    for parameter in backbone.parameters():
        parameter.requires_grad_(parameter.ndim == 1)
    for name, module in list(backbone.named_modules()):
        if isinstance(module, nn.Linear):
            backbone.set_submodule(name, LowRankLinear(module, rank))


@torch.no_grad()
def merge_low_rank(backbone: nn.Module) -> None:
    """Fold the differences into the layers, which become trainable again."""
    for name, module in list(backbone.named_modules()):
        if isinstance(module, LowRankLinear):
            module.frozen.weight += module.up @ module.down
            backbone.set_submodule(name, module.frozen.requires_grad_(True))
