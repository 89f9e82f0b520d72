"""Normal forms of names, and the grouping of one entity's mentions within a document."""

from ner_core.names.grouping import group_mentions
from ner_core.names.normalizer import Normalizer

__all__ = ["Normalizer", "group_mentions"]
