"""fewtag try"""

import json
import sys
from argparse import Namespace
from itertools import cycle

from rich.console import Console
from rich.text import Text

from model_store.errors import ConfigError, FewtagError
from pipeline.cli.choose_model import Choice, chosen_tagger
from pipeline.cli.console import harmless, print_table
from transforms.read.stream import UNDECODABLE, decode
from transforms.records import Document
from transforms.tagging import tag_documents

_COLOURS = ("cyan", "yellow", "green", "magenta", "bright_blue", "bright_red")


def _standard_input() -> str:
    if sys.stdin.isatty():
        print("Type or paste a text, then press Ctrl-D.", file=sys.stderr)
    text = "".join(decode([sys.stdin.buffer.read()], "utf-8"))
    if UNDECODABLE in text:
        raise ConfigError("standard input is not UTF-8.")
    return text


def _coloured(document: Document, labels: list[str]) -> Text:
    colours, shown, position = dict(zip(labels, cycle(_COLOURS))), Text(), 0
    for entity in document.entities:
        shown.append(harmless(document.text[position : entity.start]))
        colour = colours[entity.type]
        shown.append(harmless(document.text[entity.start : entity.end]), f"bold reverse {colour}")
        shown.append(f" {entity.type}", f"italic {colour}")
        position = entity.end
    return shown.append(harmless(document.text[position:]).rstrip())


def run(args: Namespace) -> None:
    choice = Choice.of(args)
    text = _standard_input() if args.text in ([], ["-"]) else " ".join(args.text)
    tagger = chosen_tagger(args, choice, min_score=args.min_score)
    [document] = tag_documents([Document(doc_id="", text=text)], tagger)
    if document.failure:
        raise FewtagError(document.failure.message)
    columns = ("start_char", "end_char", "text", "type", "score")
    rows = [(e.start, e.end, text[e.start : e.end], e.type, e.score) for e in document.entities]
    if args.json:
        print(json.dumps([dict(zip(columns, row, strict=True)) for row in rows], indent=1))
        return
    if sys.stdout.isatty():
        Console().print(_coloured(document, list(tagger.model.manifest.types)), end="\n\n")
    if rows:
        print_table(columns, rows)
    else:
        print("No entities found.", file=sys.stderr)
