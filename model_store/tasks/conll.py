"""CoNLL columns: a token first and its tag last on each line, and a blank line after a sentence."""

import re
from collections.abc import Iterator, Sequence

from model_store.errors import ConfigError
from model_store.tasks.examples import Example, Span

_PREFIXED = re.compile(r"([BIESLU])[-_](.+)", re.IGNORECASE)


def tags_to_spans(tags: Sequence[str]) -> list[Span]:
    """Read IO, IOB1, BIO, BIOES or BILOU tags. A bare label counts as I."""
    spans: list[Span] = []
    open_label = None
    for position, tag in enumerate(tags):
        if tag in ("O", "o", "0"):
            open_label = None
            continue
        match = _PREFIXED.fullmatch(tag)
        prefix, label = (match[1].upper(), match[2]) if match else ("I", tag)
        if prefix in "IEL" and label == open_label:
            spans[-1] = Span(spans[-1].start, position + 1, label)
        else:
            spans.append(Span(position, position + 1, label))
        open_label = label if prefix in "BI" else None
    return spans


def read_conll(url: str, lines: Sequence[str]) -> Iterator[tuple[int, Example]]:
    """Each sentence, with the number of its first line."""
    rows: list[list[str]] = []
    for number, line in enumerate([*lines, ""], start=1):
        columns = line.split()
        is_comment = not rows and line.startswith("#") and not _ends_in_tag(columns)
        if is_comment or line.startswith("-DOCSTART-"):
            continue
        if len(columns) == 1:
            raise ConfigError(
                f"{url}:{number}: expected a token and its tag, separated by a space or a tab."
            )
        if columns:
            rows.append(columns)
        elif rows:
            spans = tags_to_spans([row[-1] for row in rows])
            yield number - len(rows), Example.from_tokens([row[0] for row in rows], spans)
            rows = []


def _ends_in_tag(columns: Sequence[str]) -> bool:
    """Tells a hashtag's line from a comment."""
    if len(columns) == 2 and columns[0] != "#":
        return True
    return len(columns) > 1 and (columns[-1] == "O" or bool(_PREFIXED.fullmatch(columns[-1])))
