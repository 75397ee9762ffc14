"""Paths and URLs, all through fsspec."""

import os
import posixpath
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import fsspec
import webencodings
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from model_store.errors import ConfigError


def locate(url: str) -> tuple[AbstractFileSystem, str]:
    """The file system of a path or URL, and the path within it.

    Listings are never cached: other processes write to the same folders.
    """
    protocol = fsspec.core.split_protocol(url)[0] or "file"
    try:
        options = {"auto_mkdir": True} if protocol == "file" else {"use_listings_cache": False}
        fs = fsspec.filesystem(protocol, **options)
    except ImportError as error:
        hint = " Install fewtag with its [s3] extra." if protocol.startswith("s3") else ""
        raise ConfigError(f"{url}: {error}.{hint}") from error
    except ValueError as error:
        raise ConfigError(f"{url}: {error}") from error
    path = fs._strip_protocol(url)
    # Without its "..", a file has one name from wherever the command is run.
    return fs, posixpath.normpath(path) if is_local(url) else path.rstrip("/")


def is_local(url: str) -> bool:
    return fsspec.core.split_protocol(url)[0] in (None, "file", "local")


def absolute(url: str) -> str:
    """One spelling for each place: an absolute path, or a URL with no slash at its end."""
    return locate(url)[1] if is_local(url) else url.rstrip("/")


def beside(url: str, name: str) -> str:
    """Where `name` leads when it is written in the file at `url`."""
    if "://" in name or os.path.isabs(name) or name.startswith("~"):
        return name
    return posixpath.join(posixpath.dirname(url), name)


def read_bytes(url: str) -> bytes:
    fs, path = locate(url)
    return bytes(fs.cat_file(path))


def read_text(url: str) -> str:
    """A small file of settings or labels: UTF-8, or what its byte-order mark says."""
    try:
        return str(webencodings.decode(read_bytes(url), "utf-8", errors="strict")[0])
    except FileNotFoundError:
        raise ConfigError(f"{url}: no such file.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise ConfigError(f"{url}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{url}:{line}: this is not UTF-8. Save the file as UTF-8.") from None


def write_whole(url: str, content: bytes, *, exclusive: bool = False) -> None:
    """Write a file that is never seen in part. With `exclusive`, FileExistsError if it exists."""
    fs, path = locate(url)
    if not isinstance(fs, LocalFileSystem):
        # An object appears whole or not at all.
        if exclusive and fs.exists(path):
            raise FileExistsError(url)
        fs.pipe_file(path, content, mode="create" if exclusive else "overwrite")
        return
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        (os.link if exclusive else os.replace)(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def list_names(url: str) -> list[str]:
    """The names in a folder, sorted; none if it does not exist."""
    fs, path = locate(url)
    try:
        entries = [entry.rstrip("/") for entry in fs.ls(path, detail=False)]
    except FileNotFoundError:
        return []
    return sorted(entry.rpartition("/")[2] for entry in entries if entry != path)


def remove(url: str) -> None:
    """Delete a file, or a folder with all in it, if it exists."""
    fs, path = locate(url)
    with suppress(FileNotFoundError):
        if isinstance(fs, LocalFileSystem) and fs.isdir(path):
            shutil.rmtree(path)
            return
        # fsspec's own rm would read brackets in the path as a pattern.
        for file in fs.find(path):
            with suppress(FileNotFoundError):
                fs.rm_file(file)
