"""The systems that we compare with, each used as its own manual shows."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

from benchmarks.common import CACHE, CONLL_TRAIN
from ner_core.corpora import LabelledDocument, Span, read_labelled
from ner_core.corpora.scoring import PLAIN_TOKEN
from ner_core.corpora.tags import spans_to_tags, tags_to_spans

# L-BFGS with the setting that is usual for CoNLL.
CRF_TRAINING = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}
SPACY_TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"} | dict.fromkeys(
    ("NORP", "LANGUAGE", "EVENT", "PRODUCT", "WORK_OF_ART", "LAW"), "MISC"
)
PACKAGES = {"CRFsuite": "python-crfsuite", "spaCy sm": "spacy", "spaCy lg": "spacy", "Slovnet": "slovnet"}
RECIPE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]  # what cached results are keyed on

Bounds = Sequence[tuple[int, int]]


class Peer(Protocol):
    def tag(self, documents: Sequence[LabelledDocument]) -> list[list[Span]]:
        """Uses a document's tokens and sentences if it has them, else the raw text; CRFsuite needs tokens."""


def load_peer(name: str, data: Path) -> Peer:
    if name == "Slovnet":
        return Slovnet()
    if name.startswith("spaCy"):
        return Spacy(f"en_core_web_{name.split()[1]}")
    if not Crfsuite.MODEL.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = Crfsuite.MODEL.with_suffix(".part")
        Crfsuite.train(list(read_labelled(data / CONLL_TRAIN)), unfinished)
        unfinished.replace(Crfsuite.MODEL)
    return Crfsuite()


class Crfsuite:
    """A linear-chain CRF with the usual window features, made in Python, trained on CoNLL-2003."""

    MODEL = CACHE / f"conll2003-{RECIPE}.crfsuite"

    def __init__(self, model: Path = MODEL) -> None:
        import pycrfsuite

        self.tagger = pycrfsuite.Tagger()
        self.tagger.open(str(model))

    @staticmethod
    def train(documents: Sequence[LabelledDocument], model: Path) -> None:
        import pycrfsuite

        trainer = pycrfsuite.Trainer(verbose=False, params=CRF_TRAINING)
        for document in documents:
            for tokens in _sentences(document):
                starts = [start for start, _ in tokens]
                spans = [
                    (bisect_left(starts, span.start), bisect_left(starts, span.end), span.type)
                    for span in document.entities
                    if starts[0] <= span.start <= starts[-1]
                ]
                trainer.append(_features(document.text, tokens), spans_to_tags(spans, len(tokens)))
        trainer.train(str(model))

    def tag(self, documents: Sequence[LabelledDocument]) -> list[list[Span]]:
        return [
            [
                Span(tokens[first][0], tokens[stop - 1][1], kind)
                for tokens in _sentences(document)
                for first, stop, kind in tags_to_spans(self.tagger.tag(_features(document.text, tokens)))
            ]
            for document in documents
        ]


class Spacy:
    """Only the NER component. Its OntoNotes types and span edges are mapped to CoNLL's."""

    _ONTONOTES_EDGES = re.compile(r"(?:the\s+)?(.+?)(?:\s*['’]s?)?", re.IGNORECASE | re.DOTALL)

    def __init__(self, model: str) -> None:
        import spacy

        self.nlp = spacy.load(model, enable=["ner"])

    def tag(self, documents: Sequence[LabelledDocument]) -> list[list[Span]]:
        tagged = self.nlp.pipe(map(self._input, documents))
        return [list(self._spans(doc)) for doc in tagged]

    def _input(self, document: LabelledDocument) -> Any:
        from spacy.tokens import Doc

        if document.tokens is None:
            return document.text
        opening = {start for start, _ in document.sentences or ()}
        words = [document.text[start:end] for start, end in document.tokens]
        return Doc(self.nlp.vocab, words, sent_starts=[start in opening for start, _ in document.tokens])

    def _spans(self, doc: Any) -> Iterator[Span]:
        for entity in doc.ents:
            if entity.label_ in SPACY_TYPES and (name := self._ONTONOTES_EDGES.fullmatch(entity.text)):
                start, end = name.span(1)
                yield Span(entity.start_char + start, entity.start_char + end, SPACY_TYPES[entity.label_])


class Slovnet:
    """The news model that ships in natasha."""

    def __init__(self) -> None:
        from natasha import NewsEmbedding, NewsNERTagger

        self.tagger = NewsNERTagger(NewsEmbedding())

    def tag(self, documents: Sequence[LabelledDocument]) -> list[list[Span]]:
        """In order of length, which is its fastest, since it pads a batch to the longest text."""
        order = sorted(range(len(documents)), key=lambda at: len(documents[at].text))
        markups = dict(zip(order, self.tagger.map(documents[at].text for at in order), strict=True))
        return [[Span(s.start, s.stop, s.type) for s in markups[at].spans] for at in range(len(documents))]


def with_tokens(document: LabelledDocument) -> LabelledDocument:
    """CRFsuite has no tokenizer, so raw text gets the plainest one."""
    return replace(document, tokens=tuple(token.span() for token in PLAIN_TOKEN.finditer(document.text)))


def _sentences(document: LabelledDocument) -> Iterator[Bounds]:
    """The tokens of each sentence, of a document that has tokens."""
    text, tokens = document.text, document.tokens or ()
    if document.sentences:
        starts = [start for start, _ in tokens]
        edges = {bisect_left(starts, start) for start, _ in document.sentences}
    else:
        edges = {at + 1 for at, (start, _) in enumerate(tokens) if text[start] in ".!?"}
    return (tokens[first:stop] for first, stop in pairwise(sorted({0, len(tokens), *edges})))


def _features(text: str, tokens: Bounds) -> list[list[str]]:
    words = [text[start:end] for start, end in tokens]
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", *map(_shape, words), "</s>"]
    return [
        [
            "bias",
            "w=" + word,
            "l=" + lower[at + 2],
            "p3=" + lower[at + 2][:3],
            "s2=" + word[-2:],
            "s3=" + word[-3:],
            "c=" + shapes[at + 1],
            "c-1=" + shapes[at],
            "c+1=" + shapes[at + 2],
            "l-2=" + lower[at],
            "l-1=" + lower[at + 1],
            "l+1=" + lower[at + 3],
            "l+2=" + lower[at + 4],
        ]
        for at, word in enumerate(words)
    ]


def _shape(word: str) -> str:
    if word.isalpha():
        return "X" if word.isupper() else "Xx" if word[0].isupper() else "x"
    return "d" if word.isdigit() else "X." if word[0].isupper() else "."
