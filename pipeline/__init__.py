"""The fewtag job and its command line."""

from typing import TYPE_CHECKING

from model_store.lazy import lazy_exports

if TYPE_CHECKING:
    from pipeline.cli.main import main

__all__ = ["main"]

__getattr__ = lazy_exports(__name__, {"main": "cli.main"})
