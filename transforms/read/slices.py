"""Cutting large record files into slices that workers read apart."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow.parquet as pq
import webencodings

from transforms.read.listing import Source
from transforms.read.options import ReadOptions, find_encoding, format_of
from transforms.read.stream import BLOCK, RangeFile

MIN_BYTES, MAX_BYTES = 256_000, 16_000_000
_PARTS = 16
_FILE_OVERHEAD = 2_000
_COMPRESSION_RATIO = 3


@dataclass(frozen=True, slots=True)
class Slice:
    """A whole source, or bytes (JSON Lines) or rows (Parquet) `start` to `end` of it."""

    source: Source
    weight: int
    """Roughly its bytes of text."""
    start: int = 0
    end: int | None = None
    records_before: int = 0
    lines_before: int = 0
    encoding: str | None = None
    """What the file's byte-order mark said, which only its first slice can see."""


def share_of(total: int) -> int:
    """The bytes in one piece of work: enough pieces to spread and to resume, and no tiny ones."""
    return min(max(math.ceil(total / _PARTS), MIN_BYTES), MAX_BYTES)


def _line_slices(source: Source, options: ReadOptions) -> Iterator[Slice]:
    """This reads the file once, because a record's default id is its number in the whole file."""
    file = io.BufferedReader(RangeFile(source), 8 * BLOCK)
    encoding = webencodings.decode(file.peek(3)[:3], find_encoding(options.encoding))[1].name
    if not encoding.startswith(("utf-8", "windows-125", "iso-8859")):
        yield Slice(source, source.size)
        return
    start = records = lines = 0
    while start < source.size:
        content = file.read(share_of(source.size)) + file.readline(MAX_BYTES)
        end = start + len(content) if content.endswith(b"\n") else source.size
        yield Slice(source, end - start, start, end, records, lines, encoding)
        rows = content.splitlines()
        records += sum(1 for row in rows if row.replace(b"\xef\xbb\xbf", b"").strip(b" \t"))
        lines += len(rows)
        start = end


def _row_slices(source: Source, weight: int) -> list[Slice]:
    rows = pq.read_metadata(RangeFile(source)).num_rows
    step = math.ceil(rows * share_of(weight) / weight)
    return [
        Slice(source, share_of(weight), start, min(start + step, rows))
        for start in range(0, rows, step)
    ]


def whole(source: Source, options: ReadOptions) -> Slice:
    kind, compression = format_of(source.name, options)
    ratio = _COMPRESSION_RATIO if compression or kind == "parquet" else 1 if kind else 0
    return Slice(source, source.size * ratio + _FILE_OVERHEAD)


def slice_source(source: Source, options: ReadOptions) -> list[Slice]:
    """The source's slices. They depend on nothing else, so a resumed run finds the same ones."""
    kind, compression = format_of(source.name, options)
    one = whole(source, options)
    if compression or kind not in ("jsonl", "parquet") or one.weight < 2 * MIN_BYTES:
        return [one]
    try:
        if kind == "jsonl":
            return list(_line_slices(source, options))
        return _row_slices(source, one.weight) or [one]
    except Exception:
        return [one]  # reading it gives the error its row


def pack(slices: list[Slice]) -> list[list[Slice]]:
    """Consecutive slices in groups of about one share each."""
    share = share_of(sum(piece.weight for piece in slices))
    groups: list[list[Slice]] = []
    weight = share
    for piece in slices:
        if weight >= share:
            groups.append([])
            weight = 0
        groups[-1].append(piece)
        weight += piece.weight
    return groups
