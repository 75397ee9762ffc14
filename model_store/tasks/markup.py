"""The task file's syntax for examples: `[mention](label)`, with a backslash to escape."""

import re

from model_store.tasks.examples import Example, Span

_TOKEN = re.compile(
    r"\\(?P<escaped>[\\\[\]])|(?P<open>\[)|\]\((?P<label>(?:\\.|[^\\()])*)\)|(?P<close>\])|.",
    re.DOTALL,
)
_ESCAPE_HINT = r"For a literal bracket write \[ or \], inside 'single quotes'."


def parse_markup(marked: str) -> Example:
    """Read an example. Raises ValueError with the cause."""
    text: list[str] = []
    spans: list[Span] = []
    opened: list[int] = []
    for token in _TOKEN.finditer(marked):
        if token["open"]:
            opened.append(len(text))
        elif token["label"] is None and not token["close"]:
            text.append(token["escaped"] or token[0])
        elif not opened:
            raise ValueError(f'"]" at character {token.start() + 1} has no "[". {_ESCAPE_HINT}')
        elif token["label"] is not None:
            label = re.sub(r"\\(.)", r"\1", token["label"])
            spans.append(Span(opened.pop(), len(text), label))
        else:
            start = opened.pop()
            inside = "".join(text[start:])
            if marked.startswith("(", token.end()):
                raise ValueError(f'the "(" after [{inside}] is not closed.')
            if any(map(str.isalpha, inside)) or any(span.end > start for span in spans):
                raise ValueError(
                    f"[{inside}] has no type right after it, as in [{inside}](type). {_ESCAPE_HINT}"
                )
            # A footnote such as [1] cannot be a forgotten mark.
            text[start:] = f"[{inside}]"
    if opened:
        after = "".join(text[opened[0] :])[:20]
        raise ValueError(f'the "[" before "{after}" is not closed. {_ESCAPE_HINT}')
    return Example("".join(text), tuple(sorted(spans)))


def to_markup(example: Example) -> str:
    """The inverse of `parse_markup`."""

    def escape(text: str) -> str:
        return re.sub(r"[\\\[\]]", r"\\\g<0>", text)

    parts, position = [], 0
    for span in example.spans:
        label = re.sub(r"[\\()]", r"\\\g<0>", span.label)
        parts.append(escape(example.text[position : span.start]))
        parts.append(f"[{escape(example.text[span.start : span.end])}]({label})")
        position = span.end
    return "".join([*parts, escape(example.text[position:])])
