"""Beam's own options. Beam only warns about a misspelt one; here it is refused."""

import argparse
from collections.abc import Iterable, Sequence

from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser

from model_store.errors import ConfigError, did_you_mean


def _parser() -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser
    parser = _BeamArgumentParser(allow_abbrev=False, exit_on_error=False, add_help=False)
    for group in {cls.__name__: cls for cls in PipelineOptions.__subclasses__()}.values():
        if group.__module__.startswith("apache_beam."):
            group._add_argparse_args(parser)
    return parser


def beam_actions() -> dict[str, argparse.Action]:
    """What each of Beam's flags does."""
    return {flag: action for action in _parser()._actions for flag in action.option_strings}


def parse_beam_flags(flags: Sequence[str], own_flags: Iterable[str] = ()) -> PipelineOptions:
    try:
        _, unknown = _parser().parse_known_args(flags)
    except argparse.ArgumentError as error:
        raise ConfigError(f"{error}.") from None
    if unknown and not unknown[0].startswith("-"):
        raise ConfigError(f'unexpected argument "{unknown[0]}". A glob needs quotes around it.')
    if unknown:
        flag = unknown[0].partition("=")[0]
        hint = did_you_mean(flag, [*own_flags, *beam_actions()])
        raise ConfigError(f"unknown flag {flag}.{hint if 'Did you' in hint else ''}")
    return PipelineOptions(list(flags))
