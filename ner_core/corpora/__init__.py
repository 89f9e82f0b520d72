"""Readers and writers of labelled data, and scoring."""

from ner_core.corpora.document import UNTYPED, LabelledDocument, Span
from ner_core.corpora.reading import read_labelled
from ner_core.corpora.records import document_from_record

__all__ = ["UNTYPED", "LabelledDocument", "Span", "document_from_record", "read_labelled"]
