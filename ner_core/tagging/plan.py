"""What is settled before the first epoch: the types, the lexicon, the list of names and the first weights."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ner_core.corpora import UNTYPED, LabelledDocument
from ner_core.corpora.document import respelled
from ner_core.errors import DataError, UsageError
from ner_core.store import BUNDLED_KB
from ner_core.tagging.calibration import UNCALIBRATED
from ner_core.tagging.examples import Labelling
from ner_core.tagging.gazetteer import names_from
from ner_core.tagging.lanes import LANES
from ner_core.tagging.lookup import no_entries
from ner_core.tagging.machine import TAGS, columns_for
from ner_core.tagging.model import Entries, Manifest, Model, bundled_model, read_lexicon, read_model
from ner_core.tagging.settings import Corpus, Settings
from ner_core.tagging.weights import Weights

MAX_TYPES = 100
_BASE_HISTORY = 1.0  # a carried-on weight moves as if it had been updated this much already


class Census(NamedTuple):
    """A corpus's number of documents, of names by type, and of names in lower case."""

    documents: int
    types: Counter[str]
    lower_case: int

    @classmethod
    def of(cls, documents: Iterable[LabelledDocument]) -> "Census":
        count = lower_case = 0
        types: Counter[str] = Counter()
        for document in documents:
            count += 1
            types.update(span.type for span in document.entities)
            lower_case += sum(document.text[span.start : span.end].islower() for span in document.entities)
        return cls(count, types, lower_case)

    @classmethod
    def total(cls, parts: Sequence["Census"]) -> "Census":
        types = sum((part.types for part in parts), Counter[str]())
        return cls(sum(part.documents for part in parts), types, sum(part.lower_case for part in parts))

    def respelled(self, spellings: dict[str, str]) -> "Census":
        """The census of the documents once they are `respelled`. It adds their types to `spellings`."""
        types: Counter[str] = Counter()
        for kind, count in self.types.items():
            types[spellings.setdefault(kind.casefold(), kind)] += count
        return self._replace(types=types)


class Plan(NamedTuple):
    """`model` has the weights of the one to carry on from, if any. `kb` gave it its names.

    Only `trusted` corpora calibrate scores: those of weight 1 or more, or else the heaviest.
    """

    model: Model
    labellings: list[Labelling]
    kb: Path | None
    trusted: list[int]
    trusted_documents: int

    def first_weights(self, settings: Settings) -> Weights:
        types, known = len(self.model.manifest.types), len(self.model.adjacent)
        base_keys, base_values = self.model.weights.used()
        keys = np.concatenate([np.arange(1, types + 1, dtype=np.uint64), base_keys])
        values, history = np.zeros((2, len(keys), columns_for(types)), np.float32)
        values[:known, :known] = self.model.adjacent
        values[types:, : base_values.shape[1]] = base_values * np.float32(self.model.manifest.scale)
        history[:, : known * TAGS] = _BASE_HISTORY * (settings.algorithm == "logistic")
        return Weights.of(keys, values, history)


def base_spellings(settings: Settings) -> dict[str, str]:
    """For `respelled`: the types of the model to carry on from, whose spellings come first."""
    base = _base(settings)
    return {kind.casefold(): kind for kind in base.manifest.types} if base else {}


def with_one_spelling(
    corpora: Sequence[Corpus], dev: Iterable[LabelledDocument], settings: Settings
) -> tuple[list[Corpus], list[LabelledDocument]]:
    """Read the documents, and spell each type as the base model does, or else as it first appears."""
    spellings = base_spellings(settings)
    read = [replace(each, documents=[respelled(d, spellings) for d in each.documents]) for each in corpora]
    return read, [respelled(document, spellings) for document in dev]


def make_plan(corpora: Sequence[Corpus], censuses: Sequence[Census], settings: Settings) -> Plan:
    total = Census.total(censuses)
    if not total.types:
        raise DataError("The training data marks no names, so there is nothing to learn.")
    labellings = [_labelling(corpus, census, total) for corpus, census in zip(corpora, censuses, strict=True)]
    least = min(1.0, max(corpus.weight for corpus in corpora))
    trusted = [number for number, corpus in enumerate(corpora) if corpus.weight >= least]
    trusted_documents = sum(censuses[number].documents for number in trusted)
    base = _base(settings)
    known = base.manifest.types if base else []
    types = [UNTYPED] if settings.is_thesis else [*known, *sorted(total.types.keys() - set(known))]
    _check_types(types)

    training = {
        key: value for key, value in asdict(settings).items() if key in ("epochs", "seed", "kb_feature")
    }
    training |= {"documents": total.documents, "names": dict(sorted(total.types.items()))}
    any_case = settings.is_thesis or 2 * total.lower_case > total.types.total()
    inherited_bonus = base.manifest.name_bonus if base else 0.0
    manifest = Manifest(
        settings.name,
        settings.lang,
        types,
        settings.preset,
        settings.algorithm,
        base.manifest.names_in_any_case if base else any_case,
        inherited_bonus if settings.name_bonus is None else settings.name_bonus,
        base.manifest.scale if base else 1.0,
        base.manifest.calibration if base else list(UNCALIBRATED),
        training | ({"base": base.manifest.name} if base else {}),
    )
    if base:
        return Plan(base._replace(manifest=manifest), labellings, None, trusted, trusted_documents)
    kb = (
        None
        if settings.kb_feature == "none"
        else BUNDLED_KB
        if settings.kb == "bundled"
        else Path(settings.kb)
    )
    names = names_from(kb, settings.kb_feature) if kb else no_entries(3, np.uint8)
    model = Model(
        manifest, np.zeros((0, 0), np.float32), no_entries(LANES, np.int8), _lexicon(settings), names
    )
    return Plan(model, labellings, kb, trusted, trusted_documents)


def _check_types(types: Sequence[str]) -> None:
    if len(types) > MAX_TYPES:
        raise DataError(
            f"The training data has {len(types)} types, and {MAX_TYPES} is the most. Are those tags?"
        )
    spellings: dict[str, str] = {}
    for kind in types:
        if (first := spellings.setdefault(kind.casefold(), kind)) != kind:
            raise DataError(f'The types "{first}" and "{kind}" differ only in letter case. Use one spelling.')


def _labelling(corpus: Corpus, census: Census, total: Census) -> Labelling:
    if not 0 < corpus.weight <= 1000:
        raise UsageError(f"A corpus has the weight {corpus.weight:g}. It must be above 0, and 1000 at most.")
    try:
        re.compile(corpus.unlabel or "")
    except re.error as error:
        raise UsageError(f'"{corpus.unlabel}" is not a regular expression: {error}.') from error
    spellings = {kind.casefold(): kind for kind in total.types}
    for kind in corpus.distrust:
        if str(kind).casefold() not in spellings:
            found = ", ".join(sorted(total.types))
            raise UsageError(f'"distrust" names the type "{kind}", which no corpus has (found: {found}).')
    distrusted = {spellings[str(kind).casefold()] for kind in corpus.distrust}
    # Text with no names at all is there to show what is not a name.
    marked = census.types or total.types
    return Labelling(corpus.weight, frozenset(marked.keys() - distrusted), corpus.unlabel, corpus.own_style)


def _base(settings: Settings) -> Model | None:
    if settings.base is None:
        return None
    base = read_model(bundled_model(settings.lang) if settings.base == "bundled" else settings.base)
    if base.manifest.lang != settings.lang:
        raise UsageError(f'{settings.base} is a model for "{base.manifest.lang}", not for "{settings.lang}".')
    if base.manifest.preset != "default":
        raise UsageError(f"{settings.base} has the thesis preset, which training cannot carry on from.")
    return base


def _lexicon(settings: Settings) -> Entries:
    if settings.is_thesis or settings.lexicon == "none":
        return no_entries(2, np.uint16)
    if settings.lexicon == "bundled":
        return read_model(bundled_model(settings.lang)).lexicon
    return read_lexicon(settings.lexicon)
