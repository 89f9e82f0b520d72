"""The knowledge-base file, a name's candidates, and the ranker that picks one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ner_core.linking.linker import Linker, Links
    from ner_core.linking.useful_names import NameList, counted_folds, name_list

__all__ = ["Linker", "Links", "NameList", "counted_folds", "name_list"]


def __getattr__(name: str) -> Any:
    # On demand, so that the Spark driver can check a knowledge base without importing numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'linker' if 'Link' in name else 'useful_names'}"), name)
