"""How sources are read."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import webencodings

from model_store.errors import ConfigError, did_you_mean

EXTENSIONS = {
    "text": (".txt", ".text", ".log"),
    "markdown": (".md", ".markdown"),
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "html": (".html", ".htm", ".xhtml"),
    "pdf": (".pdf",),
    "docx": (".docx",),
}
COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd"}
_FORMATS = {extension: name for name, listed in EXTENSIONS.items() for extension in listed}


def find_encoding(label: str) -> webencodings.Encoding:
    """An encoding by the web's name for it, or by Python's."""
    try:
        return webencodings.lookup(label) or webencodings.Encoding(label, codecs.lookup(label))
    except LookupError:
        raise ConfigError(f'--encoding: "{label}" is not a known encoding.') from None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The settings of `fewtag run`'s flags of the same names."""

    format: str | None = None
    encoding: str = "utf-8"
    text_field: str = "text"
    id_field: str = "id"
    keep_fields: Sequence[str] = ()
    """Each is a field's name, or `column=field`."""
    max_document_size: int = 20_000_000
    """In characters."""
    max_decompressed_size: int = 20_000_000_000
    """In bytes, of one file."""

    def __post_init__(self) -> None:
        find_encoding(self.encoding)
        if self.format is not None and self.format not in EXTENSIONS:
            hint = did_you_mean(self.format, EXTENSIONS)
            raise ConfigError(f'--format: "{self.format}" is not a known format.{hint}')


def kept_columns(keep_fields: Sequence[str]) -> dict[str, str]:
    """The field that fills each extra column of `documents`."""
    return {kept.partition("=")[0]: kept.partition("=")[2] or kept for kept in keep_fields}


def format_of(name: str, options: ReadOptions) -> tuple[str | None, str | None]:
    """A file's format, None if unknown, and its compression."""
    path = PurePosixPath(name.lower())
    compression = COMPRESSIONS.get(path.suffix)
    extension = PurePosixPath(path.stem).suffix if compression else path.suffix
    return options.format or _FORMATS.get(extension), compression
