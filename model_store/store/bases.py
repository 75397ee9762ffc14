"""Finding base models. A base is a folder: base.json, tokenizer.json and weights.safetensors."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from model_store.adaptation.settings import Adaptation
from model_store.errors import ConfigError, FewtagError, check_format
from model_store.files import read_bytes
from model_store.methods.design import Design

FORMAT_VERSION = 1
BUNDLED = ("small", "large")
MANIFEST, TOKENIZER, WEIGHTS = "base.json", "tokenizer.json", "weights.safetensors"


class BaseManifest(BaseModel):
    """The content of base.json."""

    format_version: int = FORMAT_VERSION
    name: str
    encoder: str
    encoder_checksum: str
    encoder_config: dict[str, Any]
    low_rank: int | None
    """If set, the weights are a difference over the published encoder."""
    groups: int
    design: Design
    adaptation: Adaptation
    checksums: dict[str, str]


@dataclass(frozen=True)
class Base:
    """A base model, before its weights are read."""

    url: str
    manifest: BaseManifest

    def read(self, name: str) -> bytes:
        return read_checked(self.url, name, self.manifest.checksums[name])


def read_checked(folder_url: str, name: str, checksum: str) -> bytes:
    """A file of a model, which has to have the recorded SHA-256."""
    try:
        content = read_bytes(f"{folder_url}/{name}")
    except FileNotFoundError:
        problem = "is missing"
    else:
        if hashlib.sha256(content).hexdigest() == checksum:
            return content
        problem = "does not match its checksum"
    raise FewtagError(f"{folder_url}/{name} {problem}. Remove the model and make it again.")


def find_base(name_or_url: str) -> Base:
    """A bundled base by its name, or the folder that `fewtag train` wrote."""
    bundled = Path(__file__).parents[1] / "bundled" / name_or_url
    url = str(bundled) if name_or_url in BUNDLED else name_or_url
    try:
        content = json.loads(read_bytes(f"{url}/{MANIFEST}"))
    except (FileNotFoundError, NotADirectoryError):
        raise ConfigError(
            f'there is no base model "{name_or_url}". Choose {" or ".join(BUNDLED)}, '
            "or a folder that `fewtag train` wrote."
        ) from None
    check_format(content["format_version"], FORMAT_VERSION, f"The base model {name_or_url}")
    return Base(url, BaseManifest.model_validate(content))
