"""Read the output of `tag_corpus` and ask the usual questions of it, in pandas or in Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ner_core.analysis.mentions import read_mentions
    from ner_core.analysis.questions import in_context, risers, together, top_entities, trend

__all__ = ["in_context", "read_mentions", "risers", "together", "top_entities", "trend"]


def __getattr__(name: str) -> Any:
    # Imported on first use: every Spark worker loads this package for its summary module alone.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "mentions" if name == "read_mentions" else "questions"
    return getattr(import_module(f"{__name__}.{module}"), name)
