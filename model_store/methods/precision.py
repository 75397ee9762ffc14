"""Training in bfloat16 on the CPUs where that is faster. Weights and heads stay in float32."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


def _has_fast_bfloat16() -> bool:
    """Intel's AVX-512 has the instructions too, but runs them slower than those for float32."""
    cpu = torch.cpu.get_capabilities()
    return bool(cpu.get("avx512_bf16")) and "AMD" in str(cpu.get("cpu_name"))


@contextmanager
def training_precision(device: torch.device) -> Iterator[None]:
    """For a backbone's forward pass."""
    if device.type == "cpu" and _has_fast_bfloat16():
        # In bfloat16 the fused attention's backward pass is the slower one on a sentence.
        with torch.autocast("cpu", torch.bfloat16), sdpa_kernel(SDPBackend.MATH):
            yield
    else:
        yield
