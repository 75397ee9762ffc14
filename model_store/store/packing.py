"""Weights as compact safetensors."""

from collections.abc import Mapping

import torch
from safetensors.torch import load, save
from torch import Tensor

# Each run of this many weights has its own scale, which keeps the error near 0.5%.
_BLOCK = 32
_SCALE = ":scale"


def pack(tensors: Mapping[str, Tensor], precision: str) -> bytes:
    """Store large matrices in `precision`, and everything else exactly."""
    packed = {}
    for name, tensor in tensors.items():
        tensor = tensor.detach().cpu().contiguous()
        if tensor.ndim != 2 or tensor.numel() < 10_000 or precision == "float32":
            packed[name] = tensor
        elif precision == "int8" and tensor.shape[1] % _BLOCK == 0:
            blocks = tensor.unflatten(1, (-1, _BLOCK))
            scale = (blocks.abs().amax(-1, keepdim=True) / 127).half().clamp(min=1e-7)
            packed[name] = (blocks / scale).round().clamp(-127, 127).to(torch.int8)
            packed[name + _SCALE] = scale
        else:
            packed[name] = tensor.half()
    return save(packed)


def unpack(content: bytes) -> dict[str, Tensor]:
    """The tensors, in float32."""
    packed = load(content)
    return {
        name: (tensor.float() * packed[name + _SCALE].float()).flatten(1)
        if name + _SCALE in packed
        else tensor.float()
        for name, tensor in packed.items()
        if not name.endswith(_SCALE)
    }
