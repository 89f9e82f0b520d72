"""A made-up corpus in which only its verbs, or only its endings, tell a name's class."""

import random

from ner_core.corpora import LabelledDocument, Span

VERBS = {
    "ship": ["приплыл в", "причалил к", "затонул в"],
    "horse": ["прискакал на", "заржал у", "пасся на"],
    "robot": ["вычислил", "перезагрузился в", "сломался у"],
}
NOUNS = ["порт", "берег", "поле", "город", "ответ", "дом", "сад", "мост", "край"]
SYLLABLES = [consonant + vowel for consonant in "бгдзклмнпрстфх" for vowel in "аоуэ"]


def planted_documents(count, *, names=60, seed=0):
    """Every name is made the same way, so its letters say nothing of its class."""
    rng = random.Random(seed)
    made = sorted({"".join(rng.choices(SYLLABLES, k=3)).title() + "кс" for _ in range(names)})
    classes = {name: rng.choice(sorted(VERBS)) for name in made}
    return [_document(f"d{number}", rng, classes) for number in range(count)]


def _document(doc_id, rng, classes):
    text, spans = "", []
    for name in rng.sample(sorted(classes), 3):
        text += "Вчера "
        spans.append(Span(len(text), len(text) + len(name), classes[name]))
        text += f"{name} {rng.choice(VERBS[classes[name]])} {rng.choice(NOUNS)}. "
    return LabelledDocument(doc_id, text, tuple(spans))
