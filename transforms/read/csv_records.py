"""CSV and TSV, as people and spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from transforms.read.fields import Record, find_field, missing_text
from transforms.read.options import ReadOptions
from transforms.read.stream import ReadError, check_decoded, lines, record_limit, too_large

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN = 100
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]
    padded: bool = False
    """Whether a space follows each separator, as when typed by hand."""

    @property
    def width(self) -> int:
        return sum(1 for name in self.names if name.strip())


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _find_header(head: Sequence[str | None], options: ReadOptions) -> _Header:
    """The first line that names the text field. It also settles the separator."""
    candidates = [
        _Header(number, separator, _split(line, separator), f"{separator} " in line)
        for number, line in enumerate(head, 1)
        if line and len(line) < 100_000
        for separator in _SEPARATORS
    ]
    naming = [header for header in candidates if find_field(header.names, options.text_field)]
    # A title may be the one word "Text"; a header with more columns right below it wins.
    wide = [h for h in naming if len(h.names) > 1 and h.line <= naming[0].line + 3]
    if wide:
        return next((header for header in wide if header.width > 1), wide[0])
    if naming:
        return _Header(naming[0].line, _NO_SEPARATOR, naming[0].names)
    check_decoded("".join(filter(None, head[:3])), options)
    likely = max(candidates[:20], key=lambda header: header.width, default=None)
    raise missing_text(likely.names if likely else [], options)


class _Rows:
    """Rows with their line numbers. After a broken row it goes on from that row's second line."""

    def __init__(self, source: Iterator[str | None], header: _Header, options: ReadOptions) -> None:
        self._source, self._header, self._options = source, header, options
        self._again: deque[str | None] = deque()
        self._taken: list[str | None] = []

    def _lines(self) -> Iterator[str]:
        size = 0
        while (line := self._again.popleft() if self._again else next(self._source, "")) != "":
            size = len(line or "") + (size if self._taken else 0)
            self._taken.append(line)
            if line is None or size > record_limit(self._options):
                raise csv.Error("too long")
            yield line

    def _recover(self) -> list[str] | ReadError:
        first, *others = self._taken
        self._again.extendleft(reversed(others))
        del self._taken[1:]
        if first is None:
            return too_large(self._options)
        # Typed by hand or written without quoting, a cell may simply begin with a quotation.
        cells = first.rstrip("\r\n").split(self._header.separator)
        if len(cells) == len(self._header.names) and first.count('"') % 2 == 0:
            return [re.sub(r'^"([^"]*)"\s*$', r"\1", cell) for cell in cells]
        return ReadError("malformed_record", "a quotation mark is not closed, or not doubled.")

    def __iter__(self) -> Iterator[tuple[int, list[str] | ReadError]]:
        line = self._header.line + 1
        while True:
            rows = csv.reader(
                self._lines(),
                delimiter=self._header.separator,
                strict=True,
                skipinitialspace=self._header.padded,
            )
            try:
                for row in rows:
                    yield line, row
                    line += len(self._taken)
                    self._taken.clear()
                return
            except csv.Error:
                yield line, self._recover()
                line += 1
                self._taken.clear()


def read_csv(text: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    source = lines(text, record_limit(options))
    head = list(islice(source, _HEADER_WITHIN))
    if not any(line is None or line.strip() for line in head):
        return
    header = _find_header(head, options)
    folded = [name.strip().casefold() for name in header.names]
    if folded.count(options.text_field.casefold()) > 1:
        raise ReadError("corrupt_file", f'two columns are called "{options.text_field}".')
    needed = folded.index(options.text_field.strip().casefold()) + 1
    number = 0
    for line, row in _Rows(chain(head[header.line :], source), header, options):
        if isinstance(row, ReadError):
            content: dict[str, str] | ReadError = row
        elif not "".join(row).strip() or (header.width > 1 and row == header.names):
            continue
        elif len(row) < needed or "".join(row[len(header.names) :]).strip():
            content = ReadError(
                "malformed_record",
                f"the row has {len(row)} cells and the header {len(header.names)}. "
                "A cell that holds the separator needs quotes.",
            )
        else:
            content = dict(zip(header.names, row, strict=False))
        number += 1
        yield Record(number, f"line {line}", content)
