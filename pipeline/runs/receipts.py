"""Receipts for staged work, by which a rerun keeps what a dead run had finished."""

from collections.abc import Sequence

from pydantic import BaseModel

from model_store.files import write_whole
from model_store.store.store import content_address
from pipeline.runs.plan import source_version
from transforms.read.slices import Slice
from transforms.retry import retried
from transforms.schemas import FORMAT_VERSION
from transforms.write.output import Output, Part

_SUFFIX = ".receipt"


class _Receipt(BaseModel):
    format_version: int = FORMAT_VERSION
    slices: list[str]
    part: Part


def _key(piece: Slice, digest: str) -> str:
    return f"{piece.source.label}|{source_version(piece.source, digest)}|{piece.start}|{piece.end}"


def write_receipt(
    output: Output, generation: int, slices: Sequence[Slice], digest: str, part: Part
) -> None:
    receipt = _Receipt(slices=[_key(piece, digest) for piece in slices], part=part)
    url = output.at(f"{output.staging(generation)}/{content_address(receipt.slices)}{_SUFFIX}")
    retried(write_whole, url, receipt.model_dump_json().encode())


def resume(
    output: Output, generation: int, slices: Sequence[Slice], digest: str
) -> tuple[list[Part], list[Slice]]:
    """The staged parts that hold only wanted slices, and the slices that are still to do."""
    folder = output.staging(generation)
    present = {f"{folder}/{name}" for name in output.names(folder)}
    wanted = {_key(piece, digest): piece for piece in slices}
    parts = []
    for file in sorted(file for file in present if file.endswith(_SUFFIX)):
        content = output.read_json(file)
        if content["format_version"] != FORMAT_VERSION:
            continue
        receipt = _Receipt.model_validate(content)
        is_whole = present.issuperset(receipt.part.files.values())
        if is_whole and all(key in wanted for key in receipt.slices):
            parts.append(receipt.part)
            for key in receipt.slices:
                del wanted[key]
    return parts, list(wanted.values())
