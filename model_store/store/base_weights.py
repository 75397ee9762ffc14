"""Saving and loading a base model's network."""

import hashlib
from pathlib import Path

from model_store.errors import FewtagError
from model_store.methods.low_rank import add_low_rank, merge_low_rank
from model_store.methods.network import Network
from model_store.store.backbones import describe_backbone, download_backbone, empty_backbone
from model_store.store.bases import MANIFEST, TOKENIZER, WEIGHTS, Base, BaseManifest
from model_store.store.packing import pack, unpack
from model_store.text.pieces import PieceEncoder
from model_store.training.recipe import Recipe


def _stored_names(network: Network, *, low_rank: bool) -> set[str]:
    return {name for name, p in network.named_parameters() if p.requires_grad or not low_rank}


def save_base(folder: Path, network: Network, recipe: Recipe, encoder_checksum: str) -> None:
    names = _stored_names(network, low_rank=bool(recipe.low_rank))
    weights = {name: p for name, p in network.named_parameters() if name in names}
    files = {WEIGHTS: pack(weights, recipe.precision)}
    if not recipe.low_rank:
        files[TOKENIZER] = network.pieces.tokenizer_json.encode()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    manifest = BaseManifest(
        name=recipe.name,
        encoder=recipe.encoder,
        encoder_checksum=encoder_checksum,
        encoder_config=describe_backbone(network.encoder.backbone),
        low_rank=recipe.low_rank,
        groups=network.groups,
        design=recipe.design,
        adaptation=recipe.adaptation,
        checksums={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")


def load_base(base: Base) -> Network:
    """The base's network in float32, in evaluation mode."""
    manifest = base.manifest
    if manifest.low_rank:
        published = download_backbone(manifest.encoder)
        if published.checksum != manifest.encoder_checksum:
            raise FewtagError(
                f"{manifest.encoder} is not the encoder that the base {manifest.name} was trained "
                "on: its checksum differs. Delete it from the Hugging Face cache and try again."
            )
        backbone, pieces = published.model, published.pieces
        add_low_rank(backbone, manifest.low_rank)
    else:
        backbone = empty_backbone(manifest.encoder_config)
        pieces = PieceEncoder(base.read(TOKENIZER).decode())
    network = Network(backbone, pieces, manifest.design, groups=manifest.groups)
    weights = unpack(base.read(WEIGHTS))
    if set(weights) != _stored_names(network, low_rank=bool(manifest.low_rank)):
        raise FewtagError(f"{base.url}: the weights do not fit this version of transformers.")
    network.load_state_dict(weights, strict=False)
    merge_low_rank(network)
    return network.eval()
