"""What a tagger needs from a runtime."""

from collections.abc import Sequence
from types import ModuleType
from typing import Protocol

from model_store.runtime.chain import Array
from model_store.text.pieces import Window

ONNX_FILE = "model.onnx"


class Backend(Protocol):
    """Runs a scorer. Any number of threads may call it."""

    xp: ModuleType
    """The library of the arrays that `score` returns."""
    threads: int
    chunk_chars: int
    """How much text is best handed to one call."""

    def score(self, windows: Sequence[Window], batch_sizes: list[int]) -> Array:
        """(words, scores) for the windows in order. Appends the size of each batch that it ran."""
