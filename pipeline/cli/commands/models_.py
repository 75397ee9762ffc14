"""fewtag models"""

import json
import sys
from argparse import Namespace
from typing import Any

import yaml

from model_store.errors import ConfigError
from model_store.store.manifest import StoredModel
from model_store.store.store import ModelStore
from pipeline.cli.console import print_table

_COLUMNS = ("ref", "name", "base", "method", "types", "examples", "unlabelled", "fast", "created")


def _describe(model: StoredModel) -> dict[str, Any]:
    shown = model.manifest.model_dump(exclude={"scorer", "readout"})
    return shown | {"min_score": model.manifest.readout.min_score, "url": model.url}


def _row(model: StoredModel) -> tuple[Any, ...]:
    about = model.manifest
    sizes = (len(about.types), about.n_examples, about.n_unlabelled)
    created = about.created[:16].replace("T", " ")
    return (model.ref, about.name, about.base, about.method, *sizes, bool(about.student), created)


def _list(store: ModelStore, *, as_json: bool) -> None:
    models = store.models()
    if as_json:
        print(json.dumps([_describe(model) for model in models], indent=1))
    elif not models:
        print(f"There is no model in {store.url}.", file=sys.stderr)
    else:
        print_table(_COLUMNS, map(_row, models))


def run(args: Namespace) -> None:
    store = ModelStore(args.store)
    if args.action == "list":
        _list(store, as_json=args.json)
    elif not args.ref:
        raise ConfigError(f"`fewtag models {args.action}` needs a model's reference.")
    elif args.action == "show":
        shown = _describe(store.get(args.ref))
        as_yaml = yaml.safe_dump(shown, sort_keys=False, allow_unicode=True).rstrip()
        print(json.dumps(shown, indent=1) if args.json else as_yaml)
    else:
        store.remove(args.ref)
