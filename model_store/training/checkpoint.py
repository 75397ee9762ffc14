"""Saving source training's progress, so that an interrupted run ends with the same weights."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from model_store.errors import ConfigError
from model_store.methods.network import Network


def save_checkpoint(
    path: Path, network: Network, adam: torch.optim.Optimizer, *, step: int, recipe_digest: str
) -> None:
    tensors = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            tensors[f"{name}:value"] = parameter.detach()
            tensors |= {f"{name}:{key}": v for key, v in adam.state.get(parameter, {}).items()}
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, {"step": str(step), "recipe": recipe_digest})
    partial.replace(path)


@torch.no_grad()
def restore_checkpoint(
    path: Path, network: Network, adam: torch.optim.Optimizer, *, recipe_digest: str
) -> int:
    """Load the checkpoint, if there is one, and return the number of steps done."""
    if not path.exists():
        return 0
    parameters = dict(network.named_parameters())
    with safe_open(path, "pt", device=str(network.device)) as file:
        if file.metadata()["recipe"] != recipe_digest:
            raise ConfigError(f"{path} is from another recipe. Delete it, or change --output.")
        for key in file.keys():  # noqa: SIM118 - not a dict
            name, _, field = key.rpartition(":")
            if field == "value":
                parameters[name].copy_(file.get_tensor(key))
            else:
                adam.state[parameters[name]][field] = file.get_tensor(key).clone()
        return int(file.metadata()["step"])
