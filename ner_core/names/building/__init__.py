"""Builds the tables of Russian morphology from pymorphy3's dictionary and from text with its names marked."""

from ner_core.names.building.dictionary import read_dictionary
from ner_core.names.building.learning import build_morphology

__all__ = ["build_morphology", "read_dictionary"]
