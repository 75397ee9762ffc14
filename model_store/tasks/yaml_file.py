"""YAML whose errors name the line and the cause."""

from collections.abc import Sequence
from typing import Any, TypeVar

import pydantic
import yaml

from model_store.errors import ConfigError, did_you_mean
from model_store.files import read_text

Model = TypeVar("Model", bound=pydantic.BaseModel)
Key = str | int
_STRING = "tag:yaml.org,2002:str"
_READ_AS = {"bool": "a boolean", "null": "nothing", "int": "a number", "float": "a number"}


class Strict(pydantic.BaseModel):
    """Settings that refuse unknown keys."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)


class YamlFile:
    """A mapping read from YAML, with the place of every value."""

    def __init__(self, url: str) -> None:
        self.url = url
        text = read_text(url)
        try:
            root = yaml.compose(text, yaml.SafeLoader)
            self.data: dict[str, Any] = yaml.safe_load(text)
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark or error.problem_mark
            if error.problem_mark and "block" in (error.context or ""):
                mark = error.problem_mark
            raise ConfigError(
                f"{url}:{mark.line + 1 if mark else 1}: this is not valid YAML: {error.problem}. "
                'Indent with spaces, and put "quotes" around text that starts with [ or holds ": ".'
            ) from None
        except (yaml.YAMLError, ValueError) as error:
            raise ConfigError(f"{url}: this is not valid YAML: {error}") from None
        if not isinstance(root, yaml.MappingNode):
            raise ConfigError(f'{url}:1: expected settings, as "key: value" lines.')
        self._root: yaml.Node = root
        self._check_keys(root, set())

    def _check_keys(self, node: yaml.Node, visited: set[int]) -> None:
        if id(node) in visited or isinstance(node, yaml.ScalarNode):
            return
        visited.add(id(node))
        children = node.value
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key, _ in node.value:
                if key.value != "<<":
                    self._require_text(key)
                if key.value in seen:
                    raise self._error(key, f'"{key.value}" is given twice.')
                seen.add(key.value)
            children = [value for _, value in node.value]
        for child in children:
            self._check_keys(child, visited)

    def _error(self, node: yaml.Node, message: str) -> ConfigError:
        return ConfigError(f"{self.url}:{node.start_mark.line + 1}: {message}")

    def _require_text(self, node: yaml.Node) -> None:
        if node.tag == _STRING:
            return
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(node, "YAML reads this as a list or mapping. Put it in quotes.")
        if not node.value:
            raise self._error(node, "this entry is empty.")
        kind = _READ_AS.get(node.tag.rpartition(":")[2], "a date")
        raise self._error(
            node, f'YAML reads {node.value} as {kind}, not as text. Write "{node.value}" in quotes.'
        )

    def _find(self, path: Sequence[Key]) -> tuple[yaml.Node, yaml.Node]:
        """The key and value nodes at `path`, or at the longest part of it that exists."""
        key = value = self._root
        for step in path:
            if isinstance(value, yaml.MappingNode):
                key, value = next((kv for kv in value.value if kv[0].value == step), (key, value))
            elif isinstance(value, yaml.SequenceNode) and isinstance(step, int):
                key = value = value.value[step]
        return key, value

    def error(self, path: Sequence[Key], message: str) -> ConfigError:
        """An error about the value at `path`."""
        return self._error(self._find(path)[0], message)

    def text(self, *path: Key) -> str:
        """The value at `path`, which has to be a string."""
        node = self._find(path)[1]
        self._require_text(node)
        return str(node.value)

    def validate(self, model: type[Model]) -> Model:
        """The file's content as `model`."""
        try:
            return model.model_validate(self.data)
        except pydantic.ValidationError as errors:
            # A misspelt key also shows up as a missing one, which is the less helpful message.
            first = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
            path, name = first["loc"], ".".join(map(str, first["loc"]))
            if first["type"] == "extra_forbidden":
                hint = did_you_mean(name, model.model_fields) if len(path) == 1 else ""
                raise self.error(path, f'unknown key "{name}".{hint}') from None
            if first["type"] == "missing":
                raise self.error(path, f'"{name}" is missing.') from None
            if first["type"] == "string_type":
                self.text(*path)
            cause = first["msg"].removeprefix("Value error, ")
            raise self.error(path, f"{name}: {cause}." if name else f"{cause}.") from None
