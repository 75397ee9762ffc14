"""Labelled files: CoNLL, fewtag's JSON Lines, and exports of doccano, Label Studio and Prodigy."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from model_store.errors import ConfigError, did_you_mean
from model_store.files import read_text
from model_store.tasks.conll import read_conll, tags_to_spans
from model_store.tasks.examples import Example, Span
from model_store.text.words import without_surrogates

_WHOLE = re.compile(r"-?\d+(\.0*)?")
_SHAPES = (
    'expected {"text": ..., "spans": [{"start", "end", "label"}]} or '
    '{"tokens": [...], "spans": [[first, end, label]]}.'
)


def known_label(label: str, labels: Collection[str]) -> str | None:
    """The one of `labels` that is `label`, in any letter case."""
    alike = [known for known in labels if known.casefold() == label.strip().casefold()]
    return label if label in labels else alike[0] if len(alike) == 1 else None


def checked(example: Example, labels: Collection[str] | None) -> Example:
    """The example with its spans trimmed and sorted. Raises ValueError with the cause."""
    text, spans = without_surrogates(example.text), set()
    for span in example.spans:
        label = span.label if labels is None else known_label(span.label, labels)
        if label is None:
            raise ValueError(
                f'the example uses type "{span.label}", which is not under types.'
                + did_you_mean(span.label, labels or ())
            )
        mention = text[span.start : span.end]
        if not 0 <= span.start < span.end <= len(text) or mention.isspace():
            raise ValueError(
                f"the span {span.start}-{span.end} is empty, or lies outside the text of "
                f"{len(text)} characters."
            )
        start = span.end - len(mention.lstrip())
        spans.add(Span(start, start + len(mention.strip()), label))
    for left, right in pairwise(sorted(spans)):
        if right.start < left.end:
            raise ValueError(
                f'the spans "{text[left.start : left.end]}" and "{text[right.start : right.end]}" '
                "overlap. Keep one of them."
            )
    return Example(text, tuple(sorted(spans)))


def _span(item: Any) -> Span:
    if isinstance(item, dict):
        start, end = (item.get(key, item.get(f"{key}_offset")) for key in ("start", "end"))
        item = [start, end, item["labels"][0] if "labels" in item else item["label"]]
    start, end, label = item
    if not (all(_WHOLE.fullmatch(str(edge)) for edge in (start, end)) and isinstance(label, str)):
        raise ValueError(f"a span needs two whole numbers and a label, not {json.dumps(item)}.")
    return Span(int(float(start)), int(float(end)), label)


def _label_studio_span(text: str, value: dict[str, Any]) -> Span:
    """Some versions count UTF-16 units, as browsers do; the mention's own text tells which."""
    span = _span(value)
    if text[span.start : span.end] == value.get("text", text[span.start : span.end]):
        return span
    units = text.encode("utf-16-le", "surrogatepass")
    start, end = (
        len(units[: 2 * n].decode("utf-16-le", "replace")) for n in (span.start, span.end)
    )
    return Span(start, end, span.label) if text[start:end] == value["text"] else span


def _example(record: dict[str, Any]) -> Example | None:
    """None for a record that the labeller skipped or rejected."""
    if record.get("answer", "accept") != "accept":
        return None
    if isinstance(record.get("data"), dict):
        done = [a for a in record["annotations"] if not a.get("was_cancelled")]
        if not done:
            return None
        text = record["data"]["text"]
        values = [result["value"] for result in done[-1]["result"] if result["type"] == "labels"]
        return Example(text, tuple(_label_studio_span(text, value) for value in values))
    key = next((k for k in ("spans", "entities", "label", "labels") if k in record), None)
    text = record.get("text", record.get("data"))
    if isinstance(text, str):
        if key is None and not {"answer", "annotation_id"} & set(record):
            raise ValueError('there is no "spans" field. Give [] for a text with no mention.')
        items = (record[key] if key else None) or []
        return Example(
            text,
            tuple(
                _label_studio_span(text, item) if "annotation_id" in record else _span(item)
                for item in items
            ),
        )
    tokens = record["tokens"]
    if key is None:
        return Example.from_tokens(tokens, tags_to_spans(record.get("tags") or record["ner_tags"]))
    spans = [_span(item) for item in record[key]]
    for span in spans:
        if not 0 <= span.start < span.end <= len(tokens):
            raise ValueError(
                f"the span {span.start}-{span.end} is empty, or lies outside the "
                f"{len(tokens)} tokens. Its end is exclusive."
            )
    return Example.from_tokens(tokens, spans)


def json_records(url: str, text: str) -> Iterator[tuple[int, Any]]:
    """The values of JSON Lines, or the items of a JSON array, each with its line."""
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\[\]]*")
    position, line = 0, 1
    while (gap := between.match(text, position)) and gap.end() < len(text):
        line += text.count("\n", position, gap.end())
        try:
            record, position = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise ConfigError(f"{url}:{line}: this is not valid JSON: {error.msg}.") from None
        yield line, record
        line += text.count("\n", gap.end(), position)


def read_labelled(
    url: str, *, labels: Collection[str] | None = None, where: Mapping[str, str] | None = None
) -> list[Example]:
    """Read a labelled file. With `labels`, any other label is an error."""
    text = re.sub(r"\r\n?", "\n", read_text(url))
    is_json = url.lower().endswith((".json", ".jsonl", ".ndjson")) or re.match(
        r'[\s\[]*{\s*"', text
    )
    records: Sequence[tuple[int, Any]]
    records = list(json_records(url, text) if is_json else read_conll(url, text.split("\n")))
    examples = []
    for line, record in records:
        try:
            if is_json and any(record.get(key) != value for key, value in (where or {}).items()):
                continue
            example = _example(record) if is_json else record
            if example and example.text.strip():
                examples.append(checked(example, labels))
        except ValueError as error:
            raise ConfigError(f"{url}:{line}: {error}") from None
        except (KeyError, IndexError, TypeError, AttributeError):
            raise ConfigError(f"{url}:{line}: {_SHAPES}") from None
    if not examples:
        raise ConfigError(f"{url}: there is no labelled sentence in this file.")
    return examples
