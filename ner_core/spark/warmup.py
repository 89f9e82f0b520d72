"""Compile the tagging kernels into this machine's cache, so that no worker has to."""

from ner_core.pipeline import Tagger

TEXTS = ["Helen Carter flew from London to Moscow. Carter stayed.", "Анна Смирнова живёт в Нижнем Новгороде."]

if __name__ == "__main__":
    Tagger().tag_batch(TEXTS, tokens=True)
