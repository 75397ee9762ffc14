"""The store of adapted models."""

import hashlib
import json
import os
import re
from collections.abc import Mapping

import platformdirs
import pydantic

from model_store.errors import ConfigError, FewtagError, check_format
from model_store.files import absolute, list_names, read_bytes, remove, write_whole
from model_store.store.manifest import FORMAT_VERSION, Manifest, StoredModel, stored_name

MANIFEST = "model.json"
_REF = re.compile("[0-9a-f]{16}")


def content_address(content: object) -> str:
    """A reference that stands for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def cache_url() -> str:
    """The store that is used when none is named."""
    return platformdirs.user_cache_dir("fewtag")


def _open(url: str) -> StoredModel | None:
    try:
        content = json.loads(read_bytes(f"{url}/{MANIFEST}"))
        check_format(content["format_version"], FORMAT_VERSION, f"The model at {url}")
        return StoredModel(url, Manifest.model_validate(content))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, pydantic.ValidationError):
        raise FewtagError(
            f"{url}/{MANIFEST} is damaged. Remove the model and adapt again."
        ) from None


class ModelStore:
    """Adapted models under a path or URL: `url`, else $FEWTAG_STORE, else the user's cache."""

    def __init__(self, url: str | os.PathLike[str] | None = None) -> None:
        default = os.environ.get("FEWTAG_STORE") or cache_url()
        self.url = absolute(os.fspath(url or default))

    def _folder(self, ref: str) -> str:
        return f"{self.url}/models/{ref}"

    def _refs(self) -> list[str]:
        return [name for name in list_names(f"{self.url}/models") if _REF.fullmatch(name)]

    def _resolve(self, prefix: str) -> str:
        refs = [ref for ref in self._refs() if ref.startswith(prefix) and len(prefix) >= 4]
        if len(refs) != 1:
            found = f"{len(refs)} models start with" if refs else "there is no model"
            raise ConfigError(f'{found} "{prefix}" in {self.url}. See `fewtag models`.')
        return refs[0]

    def find(self, ref: str) -> StoredModel | None:
        """The model with exactly this reference, if it is here."""
        return _open(self._folder(ref))

    def get(self, ref: str) -> StoredModel:
        """A model by its reference, the start of that, or the URL of its folder."""
        model = _open(absolute(ref)) if "/" in ref else self.find(self._resolve(ref))
        if model is None:
            raise ConfigError(f'there is no model at "{ref}". See `fewtag models`.')
        return model

    def models(self) -> list[StoredModel]:
        """All models, oldest first."""
        found = (model for model in map(self.find, self._refs()) if model)
        return sorted(found, key=lambda model: model.manifest.created)

    def remove(self, ref: str) -> None:
        """Delete a model, even a damaged one."""
        folder = self._folder(self._resolve(ref))
        remove(f"{folder}/{MANIFEST}")
        remove(folder)

    def copy(self, model: StoredModel) -> StoredModel:
        """Bring a model of another store into this one, unless it is here already."""
        here = self.find(model.ref)
        if here and here.manifest.checksums == model.manifest.checksums:
            return here
        files = {name: model.read(name) for name in model.manifest.checksums}
        return put_model(self, model.manifest, files)


def put_model(store: ModelStore, manifest: Manifest, files: Mapping[str, bytes]) -> StoredModel:
    """Write a model, its manifest last, so that it exists whole or not at all."""
    folder = f"{store.url}/models/{manifest.ref}"
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    for name, content in files.items():
        write_whole(f"{folder}/{stored_name(name, checksums[name])}", content)
    written = manifest.model_copy(update={"checksums": checksums}).model_dump_json(indent=1)
    write_whole(f"{folder}/{MANIFEST}", written.encode())
    return StoredModel(folder, Manifest.model_validate_json(written))


def pin(store: ModelStore, key: str, model: StoredModel) -> None:
    """Remember the model that was learned from a corpus, which may change while it should not."""
    content = {"format_version": FORMAT_VERSION, "ref": model.ref}
    write_whole(f"{store.url}/learned/{key}.json", json.dumps(content).encode())


def pinned(store: ModelStore, key: str) -> StoredModel | None:
    try:
        content = json.loads(read_bytes(f"{store.url}/learned/{key}.json"))
    except FileNotFoundError:
        return None
    check_format(content["format_version"], FORMAT_VERSION, f"The store {store.url}")
    return store.find(content["ref"])
