"""The Flex Template's entry point. The launcher passes every parameter as --name=value."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from pipeline import main

_PARAMETERS = json.loads(Path(__file__).with_name("metadata.json").read_bytes())["parameters"]
_TYPES = {f"--{parameter['name']}": parameter["paramType"] for parameter in _PARAMETERS}


def to_flags(arguments: Sequence[str]) -> Iterator[str]:
    """The template's parameters as `fewtag run`'s flags. Beam's own options stay as they are."""
    for argument in arguments:
        name, _, value = argument.partition("=")
        flag = name.replace("_", "-")
        if name not in _TYPES:
            yield argument
        elif _TYPES[name] == "BOOLEAN":
            yield flag if value.lower() == "true" else f"--no-{flag[2:]}"
        elif name == "--keep_field":
            yield from (f"{flag}={field}" for field in value.split(",") if field)
        elif value:
            yield f"{flag}={value}"


if __name__ == "__main__":
    # The launcher only builds the graph, and is stopped if it waits.
    sys.exit(main(["run", "--no-wait", *to_flags(sys.argv[1:])]))
