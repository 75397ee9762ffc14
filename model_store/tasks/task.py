"""A task: the types to find, and examples of them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from model_store.errors import ConfigError, did_you_mean
from model_store.files import beside
from model_store.methods.design import METHODS
from model_store.store.bases import BUNDLED
from model_store.tasks.examples import Example
from model_store.tasks.labelled import checked, read_labelled
from model_store.tasks.markup import parse_markup
from model_store.tasks.yaml_file import Key, Strict, YamlFile

MAX_TYPES = 100


@dataclass(frozen=True, kw_only=True)
class Task:
    """What to tag. `types` maps each label in the output to its meaning in plain words."""

    types: Mapping[str, str]
    examples: Sequence[Example] = ()
    name: str = "task"
    method: str | None = None
    """By default, the best one that the base was trained for."""
    base: str = "small"

    def __post_init__(self) -> None:
        if not 1 <= len(self.types) <= MAX_TYPES:
            raise ConfigError(f"a task needs 1 to {MAX_TYPES} types, not {len(self.types)}.")
        if self.method not in (None, *METHODS):
            hint = did_you_mean(str(self.method), METHODS)
            raise ConfigError(f'unknown method "{self.method}".{hint}')
        try:
            examples = {checked(example, self.types) for example in self.examples}
        except ValueError as error:
            raise ConfigError(str(error)) from None
        # One order, so that neither the model nor its reference depends on how they were listed.
        object.__setattr__(self, "types", dict(sorted(self.types.items())))
        ordered = sorted(examples, key=lambda example: (example.text, example.spans))
        object.__setattr__(self, "examples", tuple(ordered))


class _TaskFile(Strict):
    name: str | None = None
    method: str | None = None
    base: str = "small"
    types: Any
    examples: list[str] | None = None
    example_files: Any = None


def _type_entries(file: YamlFile) -> Iterator[tuple[tuple[Key, ...], str, str | None]]:
    """Each type's place, label and meaning, from a mapping or a list."""
    types = file.data["types"]
    if not isinstance(types, dict | list) or not types:
        raise file.error(["types"], 'types needs "label: meaning" lines, or a list of labels.')
    places: list[tuple[tuple[Key, ...], Any]] = [(("types",), types)]
    if isinstance(types, list):
        places = [(("types", index), item) for index, item in enumerate(types)]
    for path, item in places:
        if not isinstance(item, dict):
            yield path, file.text(*path), None
            continue
        for label, meaning in item.items():
            yield (*path, label), label, None if meaning is None else file.text(*path, label)


def _types(file: YamlFile) -> dict[str, str]:
    types: dict[str, str] = {}
    for path, label, meaning in _type_entries(file):
        label = label.strip()
        if not label or label in types:
            raise file.error(path, f'the label "{label}" is empty or given twice.')
        types[label] = " ".join((meaning or "").split()) or label.replace("_", " ").lower()
    if len(types) > MAX_TYPES:
        raise file.error(["types"], f"there are {len(types)} types; the limit is {MAX_TYPES}.")
    return types


def load_task(path: str | os.PathLike[str]) -> Task:
    """Read a task file. A mistake in it raises `ConfigError` with its line and cause."""
    url = os.fspath(path)
    file = YamlFile(url)
    content = file.validate(_TaskFile)
    types = _types(file)
    method = content.method and content.method.lower()
    if method not in (None, *METHODS):
        hint = did_you_mean(str(method), METHODS)
        raise file.error(["method"], f'unknown method "{method}".{hint}')
    examples = []
    for index, marked in enumerate(content.examples or []):
        try:
            examples.append(checked(parse_markup(marked), types))
        except ValueError as error:
            raise file.error(["examples", index], str(error)) from None
    listed = content.example_files or []
    places = [[index] for index in range(len(listed))] if isinstance(listed, list) else [[]]
    for place in places:
        examples += read_labelled(beside(url, file.text("example_files", *place)), labels=types)
    return Task(
        types=types,
        examples=[example for example in examples if example.text.strip()],
        name=content.name or PurePosixPath(url).stem,
        method=method,
        base=content.base if content.base in BUNDLED else beside(url, content.base),
    )
