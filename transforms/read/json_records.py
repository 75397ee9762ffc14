"""JSON Lines and JSON arrays."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import ijson

from transforms.read.fields import Record
from transforms.read.options import ReadOptions
from transforms.read.stream import ReadError, check_decoded, lines, record_limit, too_large

BLANK = " \t\r\n\ufeff"


def _parse(line: str | None, options: ReadOptions) -> Any:
    if line is None:
        return too_large(options)
    try:
        try:
            return json.loads(line.strip(BLANK), strict=False, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            check_decoded(line, options)
            cause = getattr(error, "msg", error)
            if line.lstrip(BLANK).startswith("["):
                cause = f"{cause}. If the file is one JSON array, use --format json"
            raise ReadError("malformed_record", f"this is not valid JSON: {cause}.") from None
    except ReadError as error:
        return error


def read_json_lines(
    text: Iterable[str], options: ReadOptions, *, records_before: int = 0, lines_before: int = 0
) -> Iterator[Record]:
    number = records_before
    for line_number, line in enumerate(lines(text, record_limit(options)), lines_before + 1):
        if line is None or line.strip(BLANK):
            number += 1
            yield Record(number, f"line {line_number}", _parse(line, options))


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def read_json(text: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    """An array's items, or objects one after another. BigQuery and Spark call JSON Lines .json."""
    rest = iter(text)
    head = ""
    while len(head) < 100_000 and (block := next(rest, None)) is not None:
        head += block
    opening = head.lstrip(BLANK)
    if not opening or _is_object(opening.partition("\n")[0]):
        yield from read_json_lines(chain([head], rest), options)
        return
    check_decoded(opening[:4], options)
    items = ijson.sendable_list()
    parser = ijson.items_coro(items, "item" if opening[0] == "[" else "", multiple_values=True)
    number, problem = 0, None
    for block in chain([head], rest, [None]):
        try:
            parser.close() if block is None else parser.send(block.encode())
        except (ijson.JSONError, UnicodeDecodeError) as error:
            problem = str(error).partition("\n")[0].rstrip(".")
        for item in items:
            number += 1
            yield Record(number, f"item {number}", item)
        items.clear()
        if problem:
            raise ReadError(
                "corrupt_file", f"after item {number} the JSON is not valid: {problem}."
            )
