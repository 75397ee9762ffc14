"""fewtag's models: tasks, adaptation, the store, and tagging sentences."""

from typing import TYPE_CHECKING

from model_store.lazy import lazy_exports

if TYPE_CHECKING:
    from model_store.adaptation.request import adapt
    from model_store.errors import ConfigError, FewtagError
    from model_store.runtime.entity import Entity
    from model_store.runtime.tagger import Tagger
    from model_store.store.manifest import StoredModel
    from model_store.store.store import ModelStore
    from model_store.tasks.examples import Example, Span
    from model_store.tasks.task import Task, load_task

__all__ = [
    "ConfigError",
    "Entity",
    "Example",
    "FewtagError",
    "ModelStore",
    "Span",
    "StoredModel",
    "Tagger",
    "Task",
    "adapt",
    "load_task",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "ConfigError": "errors",
        "FewtagError": "errors",
        "Example": "tasks.examples",
        "Span": "tasks.examples",
        "Task": "tasks.task",
        "load_task": "tasks.task",
        "adapt": "adaptation.request",
        "ModelStore": "store.store",
        "StoredModel": "store.manifest",
        "Entity": "runtime.entity",
        "Tagger": "runtime.tagger",
    },
)
