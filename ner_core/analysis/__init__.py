"""Read the output of `tag_corpus` and ask the usual questions of it, in pandas or in Spark."""

from importlib import import_module, util
from typing import TYPE_CHECKING, Any

from ner_core.errors import UsageError

if TYPE_CHECKING:
    from ner_core.analysis.mentions import read_mentions
    from ner_core.analysis.mistakes import list_mistakes
    from ner_core.analysis.questions import in_context, risers, together, top_entities, trend

__all__ = ["in_context", "list_mistakes", "read_mentions", "risers", "together", "top_entities", "trend"]
_MODULES = {"read_mentions": "mentions", "list_mistakes": "mistakes"}


def __getattr__(name: str) -> Any:
    # Imported on first use: every Spark worker loads this package for its summary module alone.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not util.find_spec("pandas"):
        raise UsageError(f'{name} needs pandas. Install ner-core with its extra: "ner-core[notebooks]".')
    module = _MODULES.get(name, "questions")
    return getattr(import_module(f"{__name__}.{module}"), name)
