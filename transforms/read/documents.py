"""Reading slices into documents. Whatever is wrong with one becomes a failure, not an exception."""

import io
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from model_store.files import is_local
from model_store.text.words import without_surrogates
from transforms.read import extract
from transforms.read.csv_records import read_csv
from transforms.read.fields import Record, to_document
from transforms.read.json_records import read_json, read_json_lines
from transforms.read.listing import printable
from transforms.read.options import EXTENSIONS, ReadOptions, format_of
from transforms.read.parquet_records import read_parquet
from transforms.read.slices import Slice
from transforms.read.stream import (
    BLOCK,
    RangeFile,
    ReadError,
    blocks,
    check_decoded,
    decode,
    fetch,
    too_large,
)
from transforms.records import Document, Failure

# A file of one document is read whole. It may have this many bytes per character of the limit.
_BYTES_PER_CHAR = {"text": 4, "markdown": 4, "html": 10, "pdf": 25, "docx": 25}
_READ_AHEAD = 16


def _whole_text(piece: Slice, kind: str, compression: str | None, options: ReadOptions) -> str:
    limit = max(_BYTES_PER_CHAR[kind] * options.max_document_size, 10 * BLOCK)
    if piece.source.size > limit:
        raise too_large(options)
    content = bytearray()
    file = io.BytesIO(fetch(piece.source))
    for block in blocks(file, compression, options.max_decompressed_size):
        content += block
        if len(content) > limit:
            raise too_large(options)
    if kind == "pdf":
        text = without_surrogates(extract.pdf_text(bytes(content)))
    elif kind == "docx":
        text = extract.docx_text(bytes(content), min(options.max_decompressed_size, 4 * limit))
    else:
        check_decoded(text := "".join(decode([bytes(content)], options.encoding)), options)
        text = extract.html_text(text) if kind == "html" else text
    if len(text) > options.max_document_size:
        raise too_large(options)
    return text


def _records(
    piece: Slice, kind: str, compression: str | None, options: ReadOptions
) -> Iterator[Record]:
    if kind == "parquet" and not compression:
        yield from read_parquet(RangeFile(piece.source), options, piece.start, piece.end)
        return
    file = io.BufferedReader(RangeFile(piece.source, piece.start, piece.end), BLOCK)
    content = blocks(file, compression, options.max_decompressed_size)
    if kind == "parquet":
        with tempfile.TemporaryFile() as seekable:
            seekable.writelines(content)
            yield from read_parquet(seekable, options)
        return
    text = decode(content, piece.encoding or options.encoding)
    if kind == "jsonl":
        yield from read_json_lines(
            text, options, records_before=piece.records_before, lines_before=piece.lines_before
        )
    else:
        yield from (read_json if kind == "json" else read_csv)(text, options)


def read_slice(piece: Slice, options: ReadOptions) -> Iterator[Document]:
    """The slice's documents in order, then a failure if the file could not be read to its end."""
    source = piece.source
    kind, compression = format_of(source.name, options)
    try:
        if kind is None:
            raise ReadError(
                "unsupported_format",
                f"the extension is not one of {', '.join(EXTENSIONS)}. Narrow --input, or name "
                "the format with --format.",
            )
        if kind in _BYTES_PER_CHAR:
            text = _whole_text(piece, kind, compression, options)
            yield Document(doc_id=printable(source.name), source=source.label, text=text)
        else:
            for record in _records(piece, kind, compression, options):
                yield to_document(record, source, options)
        return
    except ReadError as error:
        failure = Failure("read", error.reason, str(error))
    except MemoryError:
        raise
    except Exception as error:  # parsers raise all sorts on damaged input
        cause = f"{type(error).__name__}: {error}"
        failure = Failure("read", "corrupt_file", f"it cannot be read as {kind}. {cause}")
    yield Document(doc_id=None, source=source.label, failure=failure)


def read_slices(slices: Sequence[Slice], options: ReadOptions) -> Iterator[Document]:
    """Every slice's documents in order. Small remote files are fetched ahead, to hide latency."""
    ahead: deque[Future[list[Document]] | Iterable[Document]] = deque()

    def oldest() -> Iterable[Document]:
        entry = ahead.popleft()
        return entry.result() if isinstance(entry, Future) else entry

    with ThreadPoolExecutor(_READ_AHEAD) as pool:
        for piece in slices:
            documents = read_slice(piece, options)
            compression = format_of(piece.source.name, options)[1]
            early = piece.source.size < BLOCK and not compression and not is_local(piece.source.url)
            ahead.append(pool.submit(list, documents) if early else documents)
            if len(ahead) >= _READ_AHEAD:
                yield from oldest()
        while ahead:
            yield from oldest()
