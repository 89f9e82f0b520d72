"""Everything that touches Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ner_core.spark.annotation import annotate
    from ner_core.spark.mentions import read_mentions

__all__ = ["annotate", "read_mentions"]
_MODULES = {"annotate": "annotation", "read_mentions": "mentions"}


def __getattr__(name: str) -> Any:
    # Imported on first use: submit.sh runs parts of this package before pyspark is installed.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
