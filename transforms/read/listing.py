"""From files, folders and globs to sources."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.utils import glob_translate

from model_store.errors import ConfigError
from model_store.files import absolute, is_local, locate
from transforms.retry import retried

_MAGIC = re.compile(r"[*?\[]")
# What tools leave beside documents: dot files, Office's locks, and Spark's and fewtag's markers.
_HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$|_SUCCESS$|_fewtag/|__MACOSX/|Thumbs\.db$|desktop\.ini$)")


@dataclass(frozen=True, slots=True)
class Source:
    """An input file."""

    url: str
    name: str
    """Its path below the input's root."""
    size: int
    stamp: str
    """Changes whenever the content does."""

    @property
    def label(self) -> str:
        """What the `source` column holds."""
        return printable(self.url)


def printable(path: str) -> str:
    """A file name need not be UTF-8, and a column has to be."""
    return path if path.isascii() else path.encode("utf-8", "backslashreplace").decode()


def _stamp(info: Mapping[str, Any]) -> str:
    for key in ("md5Hash", "crc32c", "ETag", "etag", "generation"):
        if info.get(key):
            return str(info[key])
    # On Linux "created" is the inode's change time, which catches an edit that restores mtime.
    return f"{info.get('mtime') or info.get('updated')}:{info.get('created')}"


def split_pattern(fs: AbstractFileSystem, path: str) -> tuple[str, str]:
    """A glob's root and the pattern below it. A name that exists is never read as a pattern."""
    parts = path.split("/")
    for index, part in enumerate(parts):
        if _MAGIC.search(part) and ("*" in part or not fs.exists("/".join(parts[: index + 1]))):
            return "/".join(parts[:index]) or "/", "/".join(parts[index:])
    return path, ""


def _match(pattern_url: str) -> Iterator[Source]:
    fs, path = locate(pattern_url)
    scheme = "" if is_local(pattern_url) else pattern_url.partition("://")[0] + "://"
    root, pattern = retried(split_pattern, fs, path)
    if not pattern and retried(fs.isfile, root):
        info = retried(fs.info, root)
        yield Source(scheme + root, root.rpartition("/")[2], info["size"], _stamp(info))
        return
    pattern = re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", pattern or "**")
    try:
        matches = re.compile(glob_translate(pattern), re.IGNORECASE).match
    except ValueError as error:
        raise ConfigError(f"--input {pattern_url}: {error}.") from None
    depth = None if "**" in pattern else pattern.count("/") + 1
    prefix = root.rstrip("/") + "/"
    for file, info in retried(_find, fs, root, depth).items():
        name = file.removeprefix(prefix)
        is_file = info["type"] == "file" or (info.get("islink") and not fs.isdir(file))
        if is_file and matches(name) and not name.endswith("/") and not _HIDDEN.search(name):
            yield Source(scheme + file, name, info["size"], _stamp(info))


def _find(fs: AbstractFileSystem, root: str, depth: int | None) -> dict[str, dict[str, Any]]:
    """A folder that cannot be listed is an error: --prune would take its files for deleted."""
    options = {"on_error": "raise"} if "file" in fs.protocol else {}
    try:
        return dict(fs.find(root, maxdepth=depth, detail=True, **options))
    except FileNotFoundError:
        if fs.exists(root):
            raise
        return {}


def list_sources(patterns: Sequence[str], *, exclude: Sequence[str] = ()) -> list[Source]:
    """Every file that a pattern matches outside the `exclude` folders, once, sorted."""
    skipped = tuple(absolute(folder) + "/" for folder in exclude)
    sources: dict[str, Source] = {}
    for pattern in patterns:
        matched = [source for source in _match(pattern) if not source.url.startswith(skipped)]
        if not matched:
            raise ConfigError(
                f"{pattern} matches no file. Give a file, a folder, or a quoted glob such as "
                "'docs/**/*.txt'."
            )
        for source in matched:
            sources.setdefault(source.url, source)
    return [sources[url] for url in sorted(sources)]
