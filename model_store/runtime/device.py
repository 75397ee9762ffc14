"""What there is to compute on."""

import ctypes
import math
import os
import sys
from pathlib import Path
from typing import Literal

from model_store.errors import ConfigError

DEVICES = ("auto", "cpu", "cuda")


def _has_cuda() -> bool:
    # Without a driver there is no need to spend seconds on importing torch.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def resolve_device(device: str) -> Literal["cpu", "cuda"]:
    """The device to use. Asking for cuda where there is none is an error, never a fallback."""
    if device not in DEVICES:
        raise ConfigError(f'unknown device "{device}". Choose from: {", ".join(DEVICES)}.')
    if device != "cpu" and _has_cuda():
        return "cuda"
    if device == "cuda":
        raise ConfigError(
            "--device cuda was asked for, but PyTorch finds no CUDA GPU here. "
            "Check the driver and that torch is a CUDA build, or use --device cpu."
        )
    return "cpu"


def allowed_cores() -> int:
    """The cores that this process may use, within its affinity mask and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, min(cores, math.ceil(int(quota) / int(period))))
    except (OSError, ValueError):  # no cgroup, or a quota of "max"
        return cores
