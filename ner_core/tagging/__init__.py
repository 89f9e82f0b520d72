"""Features, the state machines, the learners, the lexicon and the model file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ner_core.tagging.model import Model, read_model, write_model
from ner_core.tagging.settings import Corpus, Settings

if TYPE_CHECKING:
    from ner_core.tagging.training import train

__all__ = ["Corpus", "Model", "Settings", "read_model", "train", "write_model"]


def __getattr__(name: str) -> Any:
    # On demand, so that the Spark driver can check a model without importing numba.
    if name == "train":
        return import_module(f"{__name__}.training").train
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
