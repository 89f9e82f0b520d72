"""Finds, types and links the names in large English and Russian text collections."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ner_core.pipeline import Tagger

__version__ = "0.1.0"
__all__ = ["Tagger"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a Spark driver or a notebook that only reads never loads numba.
    if name == "Tagger":
        return import_module("ner_core.pipeline").Tagger
    raise AttributeError(f"module 'ner_core' has no attribute {name!r}")
