"""A source's bytes, decompressed and decoded, a block at a time."""

import bz2
import codecs
import gzip
import io
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import webencodings

from model_store.files import locate
from transforms.read.listing import Source
from transforms.read.options import ReadOptions, find_encoding
from transforms.retry import retried

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK = 1 << 20
UNDECODABLE = "\ufdd0\ufdef\ufdd0"
"""Noncharacters that stand where bytes did not decode, so that only their own record fails."""
codecs.register_error("fewtag", lambda error: (UNDECODABLE, error.end))
_DECOMPRESSORS: dict[str, Any] = {"gzip": gzip.open, "bz2": bz2.open, "zstd": zstd.open}


class ReadError(Exception):
    """A file or record that cannot be read, with the `reason` that `errors` gives for it."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def fetch(source: Source, start: int | None = None, end: int | None = None) -> bytes:
    """Bytes from storage, retried."""
    fs, path = locate(source.url)
    try:
        return bytes(retried(fs.cat_file, path, start=start, end=end))
    except Exception as error:
        raise ReadError(
            "storage_error", f"{type(error).__name__}: {error}. The next run tries it again."
        ) from error


class RangeFile(io.RawIOBase):
    """Bytes `start` to `end` of a source as a file, whose every read is retried by itself."""

    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        self._source, self._start = source, start
        self._size = (source.size if end is None else end) - start
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = (0, self._position, self._size)[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._size - self._position)
        if wanted <= 0:
            return 0
        at = self._start + self._position
        content = fetch(self._source, at, at + wanted)
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


def blocks(file: io.BufferedIOBase, compression: str | None, limit: int) -> Iterator[bytes]:
    """The file's content. What precedes the damage in a truncated archive comes out first."""
    stream = _DECOMPRESSORS[compression](file) if compression else file
    total = 0
    while block := stream.read1(BLOCK):
        total += len(block)
        if compression and total > limit:
            raise too_large_decompressed(limit)
        yield block


def too_large_decompressed(limit: int) -> ReadError:
    message = f"it decompresses to more than {limit:,} bytes. Raise --max-decompressed-size."
    return ReadError("too_large", message)


def too_large(options: ReadOptions) -> ReadError:
    return ReadError(
        "too_large",
        f"it is past the limit of {options.max_document_size:,} characters for a document. "
        "Split it, or raise --max-document-size.",
    )


def decode(content: Iterable[bytes], encoding: str) -> Iterator[str]:
    """Text by the byte-order mark, or else by `encoding`. See `check_decoded`."""
    text: Iterator[str] = webencodings.iter_decode(content, find_encoding(encoding), "fewtag")[0]
    return text


def check_decoded(text: str, options: ReadOptions) -> None:
    """Refuse text that did not decode. NUL is what UTF-16 or binary data looks like as UTF-8."""
    if UNDECODABLE in text or text.count("\0") > max(len(text) // 10, 1):
        raise ReadError(
            "bad_encoding",
            f"the bytes are not {options.encoding} text. Name the file's encoding with --encoding, "
            "such as windows-1252 or utf-16.",
        )


def lines(text: Iterable[str], limit: int) -> Iterator[str | None]:
    """Lines with their ends (LF, CRLF or CR). None stands for one longer than `limit`."""
    parts: list[str] = []
    size = 0
    last = ""
    for block in text:
        for part in io.StringIO(block, newline=""):
            if last.endswith("\n") or (last.endswith("\r") and part != "\n"):
                yield "".join(parts) if size <= limit else None
                parts, size = [], 0
            size += len(part)
            last = part
            if size <= limit:
                parts.append(part)
        if last.endswith("\n"):
            yield "".join(parts) if size <= limit else None
            parts, size, last = [], 0, ""
    if size:
        yield "".join(parts) if size <= limit else None


def record_limit(options: ReadOptions) -> int:
    """The longest line worth holding: JSON may spend six characters on one, and has more fields."""
    return 6 * options.max_document_size + BLOCK
