"""The entry point: parse, dispatch, and turn errors into messages and exit statuses."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from model_store.errors import ConfigError, FewtagError, did_you_mean
from pipeline.cli.flags import command_parser, top_parser


def _dispatch(argv: list[str]) -> int:
    command = top_parser().parse_args(argv[:1]).command
    parser = command_parser(command)
    own_flags = [flag for action in parser._actions for flag in action.option_strings]
    args, unknown = parser.parse_known_intermixed_args(argv[1:])
    if unknown and command != "run":
        flag = unknown[0].partition("=")[0]
        raise ConfigError(f"unknown argument {flag}.{did_you_mean(flag, own_flags)}")
    args.argv, args.beam_flags, args.own_flags = argv[1:], unknown, own_flags

    from pipeline.cli.console import logging_to_console

    with logging_to_console(verbose=args.verbose):
        status: int | None = import_module(f"pipeline.cli.commands.{command}_").run(args)
    sys.stdout.flush()
    return status or 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run `fewtag` with these arguments, by default the process's, and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    # OpenMP threads that spin while they wait make adaptation ten times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            encoding="utf-8", errors="backslashreplace"
        )  # whatever cron's locale
    try:
        return _dispatch(arguments)
    except SystemExit as stop:  # argparse's way to end
        return int(stop.code or 0)
    except KeyboardInterrupt:
        print("fewtag: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if "--verbose" in arguments:
            traceback.print_exc()
        is_known = isinstance(error, FewtagError | OSError)
        message = error if is_known else f"{type(error).__name__}: {error} (--verbose shows where)"
        print(f"fewtag: error: {message}", file=sys.stderr)
        return 2 if isinstance(error, ConfigError) else 1
