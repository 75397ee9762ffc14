"""Source training: from a recipe to a base model's folder."""

import hashlib
import logging
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import torch

from model_store.files import beside
from model_store.methods.low_rank import add_low_rank
from model_store.methods.network import Network
from model_store.progress import Progress, silent
from model_store.runtime.device import resolve_device
from model_store.store.backbones import download_backbone, set_dropout
from model_store.store.base_weights import save_base
from model_store.tasks.yaml_file import YamlFile
from model_store.training.batches import source_batches
from model_store.training.checkpoint import restore_checkpoint, save_checkpoint
from model_store.training.objective import Objective
from model_store.training.optimiser import Optimiser
from model_store.training.recipe import Recipe, TypeNames

logger = logging.getLogger(__name__)


def train(
    recipe_url: str,
    output: str | None = None,
    *,
    data: str | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Path:
    """Train a base model into the local folder `output`, resuming from its checkpoint if any.

    The recipe's source files are relative to `data`, by default the recipe's own folder.
    """
    recipe = YamlFile(recipe_url).validate(Recipe)
    names = TypeNames()
    if recipe.names:
        names = YamlFile(beside(recipe_url, recipe.names)).validate(TypeNames)
    training, device = recipe.training, resolve_device(device)
    torch.manual_seed(training.seed)
    backbone = download_backbone(recipe.encoder)
    steps = source_batches(recipe, f"{data}/" if data else recipe_url, backbone.pieces)
    groups = sorted({group for source in recipe.sources for group in source.marks})
    if recipe.low_rank:
        add_low_rank(backbone.model, recipe.low_rank)
    network = Network(backbone.model, backbone.pieces, recipe.design, groups=len(groups))
    network.to(device).eval().standardise([s for step in steps[:16] for s in step.sentences[:4]])
    set_dropout(network.train(), training.dropout)

    objective = Objective(network, training, names, groups)
    optimiser = Optimiser(
        network,
        rate=training.rate,
        head_rate=training.head_rate,
        steps=len(steps),
        warmup=training.warmup,
    )
    folder = Path(output or f"out/{recipe.name}")
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint = folder / "checkpoint.safetensors"
    digest = hashlib.sha256(recipe.model_dump_json(exclude={"adaptation"}).encode()).hexdigest()
    done = restore_checkpoint(checkpoint, network, optimiser.adam, recipe_digest=digest)
    recent: dict[str, list[float]] = defaultdict(list)
    for step in range(done, len(steps)):
        # Seeding each step is what makes a resumed run equal an unbroken one.
        rng = random.Random(f"{training.seed}:{step}")
        torch.manual_seed(rng.getrandbits(63))
        losses = objective(steps[step], rng)
        optimiser.step(step, torch.stack(list(losses.values())).sum())
        for name, loss in losses.items():
            recent[name].append(loss.item())
        if (step + 1) % training.checkpoint_steps == 0:
            save_checkpoint(
                checkpoint, network, optimiser.adam, step=step + 1, recipe_digest=digest
            )
            means = ", ".join(f"{name} {fmean(values):.3f}" for name, values in recent.items())
            logger.info("step %d of %d, losses: %s", step + 1, len(steps), means)
            recent.clear()
        progress("Training", step + 1, len(steps))
    save_base(folder, network, recipe, backbone.checksum)
    checkpoint.unlink(missing_ok=True)
    return folder
