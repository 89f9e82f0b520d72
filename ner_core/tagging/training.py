"""From labelled corpora to a model: the epochs, their scores, averaging and calibration."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ner_core.corpora import UNTYPED, LabelledDocument, Span
from ner_core.corpora.scoring import Scores, score
from ner_core.memory import grown
from ner_core.tagging.calibration import UNCALIBRATED, fit_calibration
from ner_core.tagging.decoding import Decoder
from ner_core.tagging.examples import make_examples
from ner_core.tagging.labelled import parts_of_speech, spans_of, tokenize_labelled
from ner_core.tagging.learning import learn_epoch
from ner_core.tagging.model import Model
from ner_core.tagging.plan import Census, Plan, make_plan
from ner_core.tagging.settings import Corpus, Settings
from ner_core.tagging.weights import Weights, quantised
from ner_core.text.tokens import Tokenizer

# Without dev documents, some training ones wait until the last epochs, so that scores can be calibrated.
_ASIDE_EVERY, _MOST_ASIDE, _FEWEST_FOR_ASIDE = 10, 400, 20
_SMALLEST_WEIGHT = 0.02


class Epoch(NamedTuple):
    """Scores after an epoch, on the "dev" documents, on those "set aside", or on "training" text."""

    number: int
    scores: Scores
    scored_on: str


# Learns one epoch, given the weights, its number, and whether to leave out the documents set aside.
Learner = Callable[[Weights, int, bool], Weights]


def train(
    corpora: Sequence[Corpus],
    settings: Settings,
    *,
    dev: Iterable[LabelledDocument] = (),
    on_epoch: Callable[[Epoch], None] | None = None,
) -> Model:
    """Train in this process. The same documents, settings and seed give the same model."""
    lists = [list(corpus.documents) for corpus in corpora]
    plan = make_plan(corpora, [Census.of(documents) for documents in lists], settings)
    documents = [document for documents in lists for document in documents]
    corpus = np.repeat(np.arange(len(lists)), [len(documents) for documents in lists])
    examples = make_examples(documents, corpus, plan.labellings, plan.model, settings.caseless > 0, plan.kb)
    trusted = np.flatnonzero(np.isin(corpus, plan.trusted))
    step = aside_step(plan)
    aside = trusted[min(step, len(trusted)) - 1 :: step]

    def learn(weights: Weights, epoch: int, waiting: bool) -> Weights:
        rng = np.random.default_rng([settings.seed, epoch])
        return learn_epoch(examples, weights, settings, rng, aside if waiting else aside[:0])

    return fit(plan, settings, learn, list(dev), [documents[i] for i in aside], on_epoch)


def aside_step(plan: Plan) -> int:
    """Of the trusted documents, one in this many is set aside."""
    return max(_ASIDE_EVERY, plan.trusted_documents // _MOST_ASIDE)


def fit(
    plan: Plan,
    settings: Settings,
    learn: Learner,
    dev: list[LabelledDocument],
    aside: list[LabelledDocument],
    on_epoch: Callable[[Epoch], None] | None,
) -> Model:
    """Run the epochs, wherever `learn` runs them."""
    can_wait = not dev and not settings.is_thesis and plan.trusted_documents >= _FEWEST_FOR_ASIDE
    waiting_epochs = settings.epochs * 4 // 5 if can_wait else 0
    calibration_epoch = settings.epochs if dev else waiting_epochs
    judge, calibration = _Judge(dev or aside, settings.is_thesis), plan.model.manifest.calibration
    weights = plan.first_weights(settings)
    mean = np.zeros_like(weights.values[:0])
    for epoch in range(1, settings.epochs + 1):
        weights = learn(weights, epoch, epoch <= waiting_epochs)
        mean = _add_to_mean(mean, weights, settings, epoch)
        if on_epoch or epoch in (calibration_epoch, settings.epochs):
            model = _model(plan.model, weights, mean, settings)
        if on_epoch or epoch == calibration_epoch:
            found = judge.tag(model)
        if epoch == calibration_epoch:
            calibration = judge.calibrate(found)
        if on_epoch:
            scored_on = "dev" if dev else "set aside" if epoch <= waiting_epochs else "training"
            on_epoch(Epoch(epoch, score(judge.documents, found), scored_on))
    return model._replace(manifest=replace(model.manifest, calibration=calibration))


def _add_to_mean(mean: np.ndarray, weights: Weights, settings: Settings, epoch: int) -> np.ndarray:
    """The mean of the weights so far, in which an epoch counts as its number. The thesis takes no mean."""
    _, values, history = weights.used()
    if settings.is_thesis:
        return values
    mean, share = grown(mean, len(values)), np.float32(2 / (epoch + 1))
    mean *= 1 - share
    mean += share * (values if settings.algorithm == "logistic" else values - history)
    if settings.algorithm == "perceptron":
        history[:] = 0
    return mean


def _model(blank: Model, weights: Weights, values: np.ndarray, settings: Settings) -> Model:
    keys, _, history = weights.used()
    size = np.sqrt(np.einsum("ij,ij->i", values, values))
    worth = size * (size > _SMALLEST_WEIGHT) * (keys & np.uint64(1) != 0)
    if settings.algorithm == "logistic" and not settings.is_thesis:
        worth *= (1 + history.sum(axis=1)) ** 0.25
    types = len(blank.manifest.types)
    worth[:types] = 0
    entries, scale = quantised(keys, values, worth, settings.max_features)
    return blank._replace(
        adjacent=values[:types, :types].copy(),
        weights=entries,
        manifest=replace(blank.manifest, scale=scale, calibration=list(UNCALIBRATED)),
    )


def _untyped(document: LabelledDocument) -> LabelledDocument:
    return replace(document, entities=tuple(replace(span, type=UNTYPED) for span in document.entities))


class _Judge:
    """Tags the same documents with one model after another."""

    def __init__(self, documents: list[LabelledDocument], untyped: bool) -> None:
        self.documents = [_untyped(document) for document in documents] if untyped else documents
        self._tokenizer = Tokenizer()
        self._tokens = tokenize_labelled(self._tokenizer, documents)
        self._speech = parts_of_speech(self._tokens, documents) if untyped else None
        self._types = {span.type for document in self.documents for span in document.entities}

    def tag(self, model: Model) -> list[list[Span]]:
        """The names found, less those of types that the documents never mark."""
        decoder = Decoder(model, self._tokenizer)
        mentions = decoder.find(self._tokens, np.arange(len(self.documents)), self._speech)
        found = spans_of(self._tokens, mentions, decoder.types)
        return [[span for span in spans if span.type in self._types] for spans in found]

    def calibrate(self, found: list[list[Span]]) -> list[float]:
        scores, right = [], []
        for document, spans in zip(self.documents, found, strict=True):
            gold = {(span.start, span.end, span.type) for span in document.entities}
            scores += [span.score for span in spans]
            right += [(span.start, span.end, span.type) in gold for span in spans]
        doc = np.repeat(np.arange(len(found)), [len(spans) for spans in found])
        return fit_calibration(np.array(scores), doc, np.array(right, bool))
