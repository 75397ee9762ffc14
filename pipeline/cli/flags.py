"""The commands and their flags. Nothing slow is imported here, so that --help is quick."""

import argparse
import re
from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def share(text: str) -> float:
    value = float(text)
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def size(text: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)b?", text.strip().lower().replace("_", ""))
    if not found or (value := round(float(found[1]) * _UNITS[found[2]])) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a positive amount such as 500 or 20M')
    return value


def _switch(group: Any, flag: str, text: str, *, default: bool = False) -> None:
    group.add_argument(flag, action=BooleanOptionalAction, default=default, help=text)


def _store(group: Any) -> None:
    group.add_argument(
        "--store", metavar="URL", help="where models are kept ($FEWTAG_STORE, else your cache)"
    )


def _device(group: Any) -> None:
    devices = ("auto", "cpu", "cuda")
    group.add_argument("--device", type=str.lower, choices=devices, default="auto", help="(auto)")


def _model(parser: ArgumentParser, *, tags: bool = True) -> Any:
    group = parser.add_argument_group("model")
    group.add_argument("--task", metavar="FILE", help="the task file; adapted once, then cached")
    group.add_argument("--model", metavar="REF", help="an adapted model, instead of --task")
    group.add_argument("--base", help="small, large or a trained folder; overrides the task's")
    _store(group)
    _device(group)
    if tags:
        group.add_argument(
            "--min-score", type=share, metavar="P", help="drop entities below it (the model's own)"
        )
        group.add_argument(
            "--runtime",
            choices=("auto", "torch"),
            default="auto",
            help="torch: float32 PyTorch on a CPU instead of int8 ONNX",
        )
    return group


def _many(group: Any, flag: str, metavar: str, text: str) -> None:
    group.add_argument(flag, action="extend", nargs="+", metavar=metavar, help=text)


def _learning(group: Any) -> None:
    _many(group, "--unlabelled", "GLOB", "also learn from a sample of these documents")
    _switch(group, "--fast", "distil into a small, quick student; needs --unlabelled")


def _reading(parser: ArgumentParser, *, has_input: bool = False) -> Any:
    group = parser.add_argument_group("reading documents")
    if has_input:
        _many(group, "--input", "GLOB", "a file, folder or quoted glob, local or a URL; repeats")
    group.add_argument(
        "--format",
        type=str.lower,
        help="text, markdown, jsonl, json, csv, tsv, parquet, html, pdf or docx (by extension)",
    )
    group.add_argument("--encoding", default="utf-8", help="without a byte-order mark (utf-8)")
    group.add_argument("--text-field", default="text", metavar="NAME", help="of records (text)")
    group.add_argument("--id-field", default="id", metavar="NAME", help="of records (id)")
    group.add_argument("--max-document-size", type=size, metavar="N", help="characters (20M)")
    group.add_argument("--max-decompressed-size", type=size, metavar="N", help="bytes a file (20G)")
    return group


def _run(parser: ArgumentParser) -> None:
    parser.epilog = "Beam's own options, such as --runner and --project, pass through."
    parser.add_argument("--config", metavar="FILE", help="these settings in YAML; flags win")
    group = _model(parser)
    _switch(group, "--learn-from-corpus", "also learn from a sample of the input, once")
    _switch(group, "--fast", "learn from the input, and tag with a small, quick student")
    _switch(group, "--relearn", "learn from the input again, as it is now")
    _reading(parser, has_input=True)
    group = parser.add_argument_group("output")
    group.add_argument("--output", metavar="DIR", help="the folder of the tables, local or a URL")
    _many(group, "--keep-field", "NAME", "carry a field into documents; or COLUMN=FIELD")
    _switch(group, "--keep-text", "store the text in documents")
    _switch(group, "--prune", "drop the rows of sources that are no longer in the input")
    _switch(group, "--full", "tag everything again")
    _switch(group, "--dry-run", "print the plan, and change nothing")
    group.add_argument(
        "--max-error-rate",
        type=share,
        default=0.1,
        metavar="P",
        help="exit with 3 if a larger share of this run's documents fails (0.1)",
    )
    group = parser.add_argument_group("Dataflow")
    group.add_argument("--gpu", metavar="TYPE", help="give each worker one, such as nvidia-l4")
    _switch(group, "--wait", "follow the job to its end", default=True)


def _try(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", help="by default, standard input")
    parser.add_argument("--json", action="store_true", help="print a JSON array")
    _model(parser)


def _adapt(parser: ArgumentParser) -> None:
    _learning(_model(parser, tags=False))
    _reading(parser)


def _eval(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--gold", metavar="FILE", help="labelled text; else cross-validate the task"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    parser.add_argument("--io", action="store_true", help="merge touching mentions of one type")
    _learning(_model(parser))
    _reading(parser)


def _train(parser: ArgumentParser) -> None:
    parser.add_argument("recipe", help="a YAML recipe")
    parser.add_argument("--data", metavar="DIR", help="where its sources are (beside the recipe)")
    parser.add_argument("--output", metavar="DIR", help="a local folder (out/NAME); resumes there")
    _device(parser)


def _models(parser: ArgumentParser) -> None:
    actions = ("list", "show", "remove", "rm")
    parser.add_argument("action", nargs="?", choices=actions, default="list")
    parser.add_argument("ref", nargs="?", help="a model's reference, or the start of it")
    parser.add_argument("--json", action="store_true", help="print JSON")
    _store(parser)


def _query(parser: ArgumentParser) -> None:
    parser.add_argument("dir", help="a run's --output")
    parser.add_argument("sql", nargs="?", help="by default, describe the tables")
    formats = ("table", "csv", "json")
    parser.add_argument("--format", type=str.lower, choices=formats, default="table")


def _report(parser: ArgumentParser) -> None:
    parser.add_argument("dir", help="a run's --output")
    parser.add_argument("--output", metavar="FILE", default="report.html", help="(report.html)")


def _suggest(parser: ArgumentParser) -> None:
    parser.add_argument("-n", "--count", type=size, default=20, help="how many sentences (20)")
    parser.add_argument("--jsonl", "--json", action="store_true", help="for a labelling tool")
    _model(parser)
    _reading(parser, has_input=True)


COMMANDS = {
    "run": (_run, "tag a corpus into Parquet tables"),
    "try": (_try, "show the entities of a text"),
    "adapt": (_adapt, "adapt and store a model, and print its reference"),
    "eval": (_eval, "measure precision, recall and F1"),
    "train": (_train, "train a base model from a recipe"),
    "models": (_models, "list, show or remove stored models"),
    "query": (_query, "run SQL over an output"),
    "report": (_report, "write one HTML page about an output"),
    "suggest": (_suggest, "print the sentences most worth labelling next"),
}


def command_parser(command: str) -> ArgumentParser:
    add_flags, summary = COMMANDS[command]
    description = f"{summary[0].upper()}{summary[1:]}."
    parser = ArgumentParser(f"fewtag {command}", description=description, allow_abbrev=False)
    parser.add_argument("--verbose", action="store_true", help="show Beam's log, and tracebacks")
    add_flags(parser)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print(f"fewtag {version('fewtag')}")
        parser.exit()


def top_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "fewtag",
        description="Tag a corpus with entity types that you define from a few examples.",
        epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 too many documents failed.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False)
    return parser
