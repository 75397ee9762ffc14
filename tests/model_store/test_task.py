import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model_store import ConfigError, Example, Span, load_task
from model_store.tasks.labelled import read_labelled
from model_store.tasks.markup import parse_markup, to_markup

TYPES = "types:\n  drug: medicine\n  side_effect:\n"


@pytest.fixture
def load(tmp_path):
    def call(text, encoding="utf-8"):
        (tmp_path / "task.yaml").write_bytes(text.encode(encoding))
        return load_task(tmp_path / "task.yaml")

    return call


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_task_is_read_with_its_files(load, tmp_path, encoding):
    (tmp_path / "more.conll").write_text("Aspirin B-DRUG\nhelps O\n")
    text = TYPES + 'examples:\n  - "😀 [Ibuprofen](drug) [1] hurt."\nexample_files: [more.conll]\n'
    task = load(text.replace("\n", "\r\n"), encoding)
    assert (task.name, task.types) == ("task", {"drug": "medicine", "side_effect": "side effect"})
    assert task.examples == (
        Example("Aspirin helps", (Span(0, 7, "drug"),)),
        Example("😀 Ibuprofen [1] hurt.", (Span(2, 11, "drug"),)),
    )


def test_types_may_be_a_list(load):
    assert load("types: [b_c, a: an a]").types == {"a": "an a", "b_c": "b c"}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (TYPES + 'examples:\n  - "ok"\n  - "[x](drugs)"', 6, 'type "drugs".*Did you mean "drug"'),
        (TYPES + 'examples:\n  - "a [b c"', 5, r'"\[" before "b c" is not closed'),
        (TYPES + 'examples:\n  - "a [b](drug c"', 5, "is not closed"),
        (TYPES + 'examples:\n  - "a b](drug)"', 5, r'has no "\["'),
        (TYPES + 'examples:\n  - "[a] (drug)"', 5, "has no type right after it"),
        (TYPES + 'examples:\n  - "[a [b](drug)](drug)"', 5, "overlap"),
        (TYPES + "examples:\n  - [a](drug) b", 5, "quotes"),
        (TYPES + "examples:\n  - note: a", 5, "quotes"),
        (TYPES + "exampels: []", 4, 'unknown key "exampels". Did you mean "examples"'),
        (TYPES + "method: tadnr", 4, 'Did you mean "tadner"'),
        (TYPES + "  NO: nitric oxide", 4, 'NO as a boolean.*"NO" in quotes'),
        (TYPES + "  gas: NO", 4, "NO as a boolean"),
        ("types:\n  - SE\n  - NO", 3, "NO as a boolean"),
        (TYPES + "  drug: again", 4, "given twice"),
        ("name: x", 1, '"types" is missing'),
        ("types: []", 1, "types needs"),
        ("", 1, "expected settings"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, line, cause):
    with pytest.raises(ConfigError, match=rf"task\.yaml:{line}: .*{cause}"):
        load(text)


awkward = st.text("ab[]()\\\"' 😀", max_size=6)


@given(st.lists(st.tuples(awkward, awkward.filter(bool), awkward), max_size=4), awkward)
def test_markup_parses_back_exactly(parts, tail):
    text, spans = "", []
    for before, mention, label in parts:
        spans.append(Span(len(text + before), len(text + before + mention), label))
        text += before + mention
    example = Example(text + tail, tuple(spans))
    assert parse_markup(to_markup(example)) == example


TEXT = "😀 Ada Lovell Bo left"
SPANS = [(2, 12), (13, 15)]
OBJECTS = [{"start": start, "end": end, "label": "P"} for start, end in SPANS]
STUDIO = [
    {"type": "labels", "value": {"start": a + 1, "end": b + 1, "text": TEXT[a:b], "labels": ["P"]}}
    for a, b in SPANS
]


def conll(tags, separator=" "):
    lines = (
        f"{w}{separator}X{separator}{t}" for w, t in zip(TEXT.split(), tags.split(), strict=True)
    )
    return "-DOCSTART- O\r\n\r\n# sent_id = 1\r\n" + "\r\n".join(lines)


@pytest.mark.parametrize(
    "content",
    [
        conll("O B-P I-P B-P O"),
        conll("O I-P I-P B-P O", "\t"),
        conll("O B-P E-P S-P O"),
        json.dumps({"tokens": TEXT.split(), "spans": [[1, 3, "P"], [3, 4, "P"]]}),
        "\n" + json.dumps({"text": TEXT, "spans": OBJECTS}) + "\n\n",
        json.dumps({"id": 1, "text": TEXT, "label": [[*span, "P"] for span in SPANS]}),
        json.dumps(
            {
                "text": TEXT,
                "entities": [{"start_offset": a, "end_offset": b, "label": "P"} for a, b in SPANS],
            }
        ),
        json.dumps([{"data": {"text": TEXT}, "annotations": [{"result": STUDIO}]}], indent=1),
        json.dumps({"text": TEXT, "tokens": [{}], "spans": OBJECTS, "answer": "accept"})
        + '\n{"text": "no", "answer": "reject"}',
    ],
    ids=[
        "bio",
        "iob1",
        "bioes",
        "tokens",
        "chars",
        "doccano",
        "doccano-2",
        "label-studio",
        "prodigy",
    ],
)
def test_every_labelled_format_gives_the_same_example(tmp_path, content):
    (tmp_path / "gold").write_bytes(content.encode())
    expected = Example(TEXT, (Span(2, 12, "P"), Span(13, 15, "P")))
    assert read_labelled(str(tmp_path / "gold")) == [expected]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ('{"text": "ab", "spans": [[0, 9, "P"]]}', "outside the text"),
        ('{"tokens": ["a"], "spans": [[0, 2, "P"]]}', "outside the 1 tokens"),
        ('{"text": "abc", "spans": [[0, 2, "P"], [1, 3, "P"]]}', "overlap"),
        ('{"text": "ab", "spans": [', "not valid JSON"),
        ('{"body": "ab"}', "expected"),
    ],
)
def test_a_bad_labelled_line_is_named(tmp_path, second, cause):
    (tmp_path / "gold.jsonl").write_text('{"text": "a", "spans": []}\n' + second)
    with pytest.raises(ConfigError, match=rf"gold\.jsonl:2: .*{cause}"):
        read_labelled(str(tmp_path / "gold.jsonl"))
