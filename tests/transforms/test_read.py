import bz2
import datetime
import gzip
import io
import json
import os

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st

from model_store import ConfigError
from transforms import ReadOptions
from transforms.read.documents import read_slices
from transforms.read.listing import list_sources
from transforms.read.sample import sample_sentences
from transforms.read.slices import pack, slice_source
from transforms.read.stream import lines, zstd

RECORDS = [("007", 'Zoë said "hi", twice; ok'), ("8", "two\nlines"), ("9", "")]
CSV = 'id,text\n007,"Zoë said ""hi"", twice; ok"\n8,"two\nlines"\n9,\n'
JSONL = "".join(json.dumps({"id": i, "text": t or None}) + "\n" for i, t in RECORDS)


@pytest.fixture
def read(tmp_path):
    def call(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        [source] = list_sources([str(tmp_path / name)])
        settings = ReadOptions(**options)
        return list(read_slices(slice_source(source, settings), settings))

    return call


def pairs(documents):
    return [(d.doc_id, d.failure.reason if d.failure else d.text) for d in documents]


def parquet(**columns):
    pq.write_table(pa.table(columns), sink := io.BytesIO(), row_group_size=70)
    return sink.getvalue()


def pdf(*pages):
    document = FPDF()
    document.set_font("helvetica")
    for text in pages:
        document.add_page()
        document.cell(99, 9, text)
    return bytes(document.output())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", JSONL),
        ("a.NDJSON", "\ufeff\r\n" + JSONL.replace("\n", "\r\n\r\n").replace('"text"', '"Text"')),
        ("a.jsonl", JSONL.replace("\n", "\r").encode("utf-16")),
        ("a.json", JSONL),
        ("a.json", json.dumps([json.loads(line) for line in JSONL.splitlines()], indent=2)),
        ("a.jsonl.GZ", gzip.compress(JSONL[:9].encode()) + gzip.compress(JSONL[9:].encode())),
        ("a.jsonl.zst", zstd.compress(JSONL.encode())),
        ("a.csv.bz2", bz2.compress(CSV.encode())),
        ("a b [1] 100%.CSV", CSV),
        (
            "a.csv",
            'Export, May\n\n ID ;Text\n007;"Zoë said ""hi"", twice; ok"\n;\n8;"two\nlines"\n9;',
        ),
        ("a.csv", "sep=,\r\nText\r\n" + CSV + "\n,\n"),
        ("a.csv", 'id, text\n007, "Zoë said ""hi"", twice; ok"\n8, "two\nlines"\n9, \n'),
        (
            "a.tsv",
            'id\ttext\t\n007\tZoë said "hi", twice; ok\n8\t"two\nlines"\n9\t\n'.encode("utf-16"),
        ),
        ("a.parquet", parquet(ID=["007", "8", "9"], text=[RECORDS[0][1], RECORDS[1][1], None])),
        (
            "a.parquet.gz",
            gzip.compress(
                parquet(**dict(zip(("id", "text"), zip(*RECORDS, strict=True), strict=True)))
            ),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a") else "",
)
def test_records_read_the_same_however_they_are_saved(read, name, content):
    assert pairs(read(name, content)) == RECORDS


def test_text_keeps_its_line_ends_and_loses_its_byte_order_mark(read):
    for encoding in ("utf-8-sig", "utf-16"):
        documents = read("a.md", "é\r\nb\r".encode(encoding), encoding="latin-1")
        assert pairs(documents) == [("a.md", "é\r\nb\r")]


def test_html_gives_its_visible_text_in_blocks(read):
    html = "<title>T</title><style>p{}</style><h1>A&amp;B</h1>"
    html += "<p>Ber<b>lin</b>\n is<br>big<!--x--><script>1</script><td>c"
    assert pairs(read("a.htm", html)) == [("a.htm", "T\n\nA&B\n\nBerlin is\nbigc")]


def test_pdf_and_word_give_their_text(read):
    assert pairs(read("a.pdf", pdf("One.", "Two."))) == [("a.pdf", "One.\n\nTwo.")]
    document = docx.Document()
    document.add_paragraph("Ber").add_run("lin")
    document.add_table(1, 1).cell(0, 0).text = "cell"
    document.add_paragraph("a\tb")
    document.save(sink := io.BytesIO())
    assert pairs(read("a.docx", sink.getvalue())) == [("a.docx", "Berlin\n\ncell\n\na\tb")]
    assert pairs(read("a.docx", sink.getvalue(), max_decompressed_size=99)) == [(None, "too_large")]


def test_options_choose_format_encoding_and_fields(read):
    [document] = read(
        "a.dat",
        "Key;Body;When\n1;é;May".encode("cp1252"),
        format="csv",
        encoding="windows-1252",
        text_field="body",
        id_field="key",
        keep_fields=["date=when", "absent"],
    )
    assert (document.doc_id, document.text) == ("1", "é")
    assert document.fields == {"date": "May", "absent": None}
    content = parquet(id=[7.0], text=["x"], day=[datetime.date(2020, 1, 2)])
    [document] = read("a.parquet", content, keep_fields=["day"])
    assert (document.doc_id, document.fields) == ("7", {"day": "2020-01-02"})


def test_a_very_long_cell_and_a_lone_column_are_read(read):
    long = "word, " * 100_000
    assert pairs(read("a.csv", f'text\n"{long}"\n\nb, c')) == [
        ("a.csv:1", long),
        ("a.csv:2", "b, c"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "reason", "message"),
    [
        ("a.txt", b"caf\xe9", "bad_encoding", "--encoding"),
        ("a.txt", "no mark".encode("utf-16-le"), "bad_encoding", "--encoding"),
        ("a.txt", "x" * 101, "too_large", "--max-document-size"),
        ("a.txt.gz", gzip.compress(b"x" * 2000), "too_large", "--max-decompressed-size"),
        ("a.txt.zst", zstd.compress(os.urandom(99))[:-9], "corrupt_file", "EOFError"),
        ("a.pdf", pdf(""), "no_text_layer", "OCR"),
        ("a.pdf", b"%PDF-1.4 torn", "corrupt_file", "format"),
        ("a.docx", b"PK torn", "corrupt_file", "docx"),
        ("a.parquet", b"PAR1 torn", "corrupt_file", "parquet"),
        ("a.png", b"", "unsupported_format", "--format"),
        ("a.csv", "Title\nkey;body\n1;x", "missing_text_field", "are: key, body"),
        ("a.parquet", parquet(body=["x"]), "missing_text_field", "are: body"),
        ("a.jsonl", '{"key": 1, "body": "x"}', "missing_text_field", "are: key, body"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_cannot_be_read_says_why(read, name, content, reason, message):
    [document] = read(name, content, max_document_size=100, max_decompressed_size=1000)
    assert document.failure.reason == reason
    assert message in document.failure.message


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.jsonl", b'{"text": "a"}\n{"text": "to\n{"text": "b"}', "malformed_record"),
        ("a.jsonl", b'{"text": "a"}\n[1]\n{"text": "b"}', "malformed_record"),
        ("a.jsonl", b'{"text": "a"}\n{"text": "\xe9"}\n{"text": "b"}', "bad_encoding"),
        ("a.jsonl", b'{"text": "a"}\n{"text": [1]}\n{"text": "b"}', "not_text"),
        (
            "a.jsonl",
            b'{"text": "a"}\n{"text": "' + b"x" * 2_000_000 + b'"}\n{"text": "b"}',
            "too_large",
        ),
        ("a.json", b'[{"text": "a"}, {"text": "\xe9"}, {"text": "b"}]', "bad_encoding"),
        ("a.csv", b'n,text\n1,a\n2,"torn\n3,b', "malformed_record"),
        ("a.csv", b'n,text\n1,a\n2,"torn\n3,"b"', "malformed_record"),
        ("a.csv", b"n,text\n1,a\n2,x, y\n3,b", "malformed_record"),
        ("a.csv", b"n,text\n1,a\n2,\xe9\n3,b", "bad_encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_costs_no_other(read, name, content, reason):
    documents = read(name, content, max_document_size=100)
    assert pairs(documents) == [(f"{name}:1", "a"), (f"{name}:2", reason), (f"{name}:3", "b")]


def test_what_precedes_the_damage_in_a_file_is_kept(read):
    torn = read("a.json", '[{"text": "a"}, {"te')
    assert pairs(torn) == [("a.json:1", "a"), (None, "corrupt_file")]
    assert pairs(read("a.jsonl.gz", gzip.compress(JSONL.encode())[:-4])) == [
        *RECORDS,
        (None, "corrupt_file"),
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_split_file_reads_like_a_whole_one(read, tmp_path, name, small_units):
    texts = [f"é {number} " * (number % 7) for number in range(300)]
    jsonl = "\ufeff" + "".join(
        json.dumps({"text": t}, ensure_ascii=False) + "\r\n \n" for t in texts
    )
    documents = read(name, jsonl if name == "a.jsonl" else parquet(text=texts), encoding="cp1252")
    assert pairs(documents) == [(f"{name}:{n}", text) for n, text in enumerate(texts, 1)]
    assert len(slice_source(list_sources([str(tmp_path / name)])[0], ReadOptions())) > 10


@given(st.lists(st.text("a\r\n", max_size=4)))
def test_lines_do_not_depend_on_where_blocks_end(blocks):
    assert list(lines(blocks, 99)) == "".join(blocks).splitlines(keepends=True)


@pytest.fixture
def tree(tmp_path):
    for name in ("a.txt", "B.TXT", "[x] 5%/c.txt", "[x] 5%/deep/d.md", ".git/e.txt", "~$f.docx"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"About {name[-5]}.")
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("", ["B.TXT", "[x] 5%/c.txt", "[x] 5%/deep/d.md", "a.txt"]),
        ("*.txt", ["B.TXT", "a.txt"]),
        ("**/*.md", ["[x] 5%/deep/d.md"]),
        ("[x] 5%/*", ["c.txt"]),
        ("[x] 5%/c.txt", ["c.txt"]),
        ("[a].txt", ["a.txt"]),
    ],
)
def test_names_are_paths_below_the_inputs_root(tree, pattern, names):
    assert [source.name for source in list_sources([f"{tree}/{pattern}"] * 2)] == names


@pytest.mark.parametrize("pattern", ["*.pdf", "absent", "absent/**"])
def test_a_glob_that_matches_nothing_is_refused(tree, pattern):
    with pytest.raises(ConfigError, match="matches no file"):
        list_sources([str(tree), f"{tree}/{pattern}"])


def test_small_files_are_packed_together(tree):
    slices = [
        s for source in list_sources([str(tree)]) for s in slice_source(source, ReadOptions())
    ]
    assert pack(slices) == [slices]
    assert len(pack(slices * 25_000)) == 16


def test_the_sample_is_bounded_and_repeatable(tree):
    every = sample_sentences([str(tree)], ReadOptions(), 99)
    assert len(every) == 4
    assert sample_sentences([str(tree)], ReadOptions(), 2) == every[:2]
