"""Documents from files as people save them, or from a catalog table. Every row is accounted for."""

from ner_core.source import Source
from ner_core.spark.sources.documents import Documents, read_documents

__all__ = ["Documents", "Source", "read_documents"]
