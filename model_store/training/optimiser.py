"""The optimisation step that every kind of training shares."""

import torch
from torch import Tensor, nn


class Optimiser:
    """AdamW with clipped gradients, a linear warm-up, and a linear decay to zero.

    The model's pretrained backbone moves at `rate`, and the rest of it at `head_rate`.
    """

    def __init__(
        self,
        model: nn.Module,
        *,
        rate: float,
        head_rate: float,
        steps: int,
        warmup: float,
        decay: bool = True,
        extra: tuple[Tensor, float] | None = None,
    ) -> None:
        trained = [(name, p) for name, p in model.named_parameters() if p.requires_grad]
        groups = [
            {"params": [p for name, p in trained if ".backbone." in name], "lr": rate},
            {"params": [p for name, p in trained if ".backbone." not in name], "lr": head_rate},
            *([{"params": [extra[0]], "lr": extra[1]}] if extra else []),
        ]
        self.adam = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
        self._peaks = [group["lr"] for group in self.adam.param_groups]
        self._steps, self._warmup, self._decay = steps, max(warmup * steps, 1), decay

    def step(self, number: int, loss: Tensor) -> None:
        """Take step `number`, counted from 0."""
        share = min((number + 1) / self._warmup, 1)
        if self._decay:
            share = min(share, (self._steps - number) / max(self._steps - self._warmup, 1))
        for group, peak in zip(self.adam.param_groups, self._peaks, strict=True):
            group["lr"] = peak * share
        loss.backward()
        torch.nn.utils.clip_grad_norm_([p for g in self.adam.param_groups for p in g["params"]], 1)
        self.adam.step()
        self.adam.zero_grad()
