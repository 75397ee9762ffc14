"""`--config job.yaml`: the flags of `fewtag run`, Beam's included, as keys."""

import argparse
from collections.abc import Iterator
from typing import Any

from model_store.errors import did_you_mean
from model_store.files import beside
from model_store.store.bases import BUNDLED
from model_store.tasks.yaml_file import YamlFile
from pipeline.cli.flags import command_parser
from pipeline.runners.beam_flags import beam_actions

_PATHS = ("task", "input", "output", "store", "base")
_PLURALS = {"inputs": "input", "keep-fields": "keep-field"}


def _converted(file: YamlFile, key: str, action: argparse.Action) -> Any:
    value = file.data[key]
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise file.error([key], f"{key} is true or false.")
        return value
    items = value if isinstance(value, list) else [value]
    is_scalar = [type(item) in (str, int, float) for item in items]
    if not all(is_scalar) or (action.nargs != "+" and len(items) != 1):
        raise file.error([key], f"{key} needs a text or a number.")
    try:
        items = [action.type(str(item)) if callable(action.type) else str(item) for item in items]
    except (ValueError, argparse.ArgumentTypeError) as error:
        raise file.error([key], f"{key}: {error}.") from None
    if action.choices and items[0] not in action.choices:
        hint = did_you_mean(items[0], action.choices)
        raise file.error([key], f'{key} cannot be "{items[0]}".{hint}')
    if action.dest in _PATHS and not (action.dest == "base" and items[0] in BUNDLED):
        items = [beside(file.url, item) for item in items]
    return items if action.nargs == "+" else items[0]


def _as_beam_flags(flag: str, value: Any) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if item is not False:
            yield flag if item is True else f"{flag}={item}"


def apply_config(args: argparse.Namespace) -> None:
    """Give `args` the file's value for each setting that has no flag."""
    file = YamlFile(args.config)
    own = {flag: a for a in command_parser("run")._actions for flag in a.option_strings}
    actions = beam_actions() | own
    typed = (argument.partition("=")[0] for argument in args.argv)
    given = {actions[flag] for flag in typed if flag in actions}
    if given & (models := {own["--task"], own["--model"]}):
        given |= models
    for key, value in file.data.items():
        name = key.lower().replace("_", "-")
        flag = f"--{_PLURALS.get(name, name)}"
        flag = flag if flag in own else flag.replace("-", "_").replace("__", "--", 1)
        if flag not in actions or flag in ("--config", "--help"):
            hint = did_you_mean(key, {known.lstrip("-") for known in actions})
            raise file.error([key], f'unknown key "{key}".{hint if "Did you" in hint else ""}')
        if actions[flag] in given or value is None:
            continue
        if flag not in own:
            args.beam_flags += _as_beam_flags(flag, value)
            continue
        converted = _converted(file, key, own[flag])
        setattr(args, own[flag].dest, not converted if flag.startswith("--no-") else converted)
