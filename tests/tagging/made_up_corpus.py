"""Labelled sentences from templates, with invented names, so that only context can type a new one."""

import random

from ner_core.corpora import LabelledDocument, Span

TEMPLATES = [
    "Yesterday Mr {PER} gave a talk .",
    "The train to {LOC} was late again .",
    "Shares of {ORG} fell , said Mr {PER} .",
    "She flew to {LOC} to buy shares of {ORG} today .",
    "Nothing much happened in the morning .",
]


def invented(rng):
    return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()


def documents(count, seed=0, templates=TEMPLATES, marked=None):
    rng, made = random.Random(seed), []
    for number in range(count):
        text, spans = "", []
        for word in " ".join(rng.choices(templates, k=4)).split():
            if word.startswith("{"):
                kind, word = word[1:-1], " ".join(invented(rng) for _ in range(rng.randint(1, 3)))
                if marked is None or kind in marked:
                    spans.append(Span(len(text), len(text) + len(word), kind))
            text += word + " "
        made.append(LabelledDocument(str(number), text, tuple(spans)))
    return made


def as_record(document):
    entities = [{"start": s.start, "end": s.end, "type": s.type} for s in document.entities]
    return {"id": document.id, "text": document.text, "entities": entities}
