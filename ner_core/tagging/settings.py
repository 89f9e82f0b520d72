"""What a model is trained on, and how."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ner_core.corpora import LabelledDocument
from ner_core.errors import UsageError
from ner_core.schema import LANGUAGES

PRESETS = ("default", "thesis")
ALGORITHMS = ("logistic", "perceptron")
KB_FEATURES = ("none", "flag", "probability", "names")


@dataclass(frozen=True)
class Corpus:
    """Labelled documents, each seen `weight` times an epoch.

    A type that the corpus never uses is taken as unlabelled in it, not as absent from its text. So are the
    types in `distrust`, and the names that a match of the regular expression `unlabel` touches.
    With `own_style`, the corpus's way of drawing a name's bounds is kept out of the model.
    """

    documents: Iterable[LabelledDocument]
    weight: float = 1.0
    distrust: tuple[str, ...] = ()
    unlabel: str | None = None
    own_style: bool = False


@dataclass(frozen=True)
class Settings:
    """`lexicon` is "bundled", "none", or a lexicon file. `base` is "bundled" or a model to carry on from.

    `kb` is "bundled" or a knowledge base, and counts only where `kb_feature` is not "none". `caseless` is
    the share of sentences that are also learned with their letter case hidden. `name_bonus` is added
    to the log-odds of every name when tagging: above 0 it trades precision for recall. By default it
    is 0, or that of `base`.
    """

    lang: str
    name: str = "model"
    preset: str = "default"
    algorithm: str = "logistic"
    epochs: int = 20
    seed: int = 0
    lexicon: str | Path = "bundled"
    base: str | Path | None = None
    kb: str | Path = "bundled"
    kb_feature: str = "none"
    caseless: float = 0.5
    max_features: int = 600_000
    name_bonus: float | None = None

    def __post_init__(self) -> None:
        choices = {"lang": LANGUAGES, "preset": PRESETS, "algorithm": ALGORITHMS, "kb_feature": KB_FEATURES}
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise UsageError(f'{name} is "{getattr(self, name)}". It can be: {", ".join(allowed)}.')
        if self.epochs < 1:
            raise UsageError(f"epochs is {self.epochs}. It must be at least 1.")
        if self.is_thesis and self.base:
            raise UsageError("The thesis preset starts from nothing. Drop the model to carry on from.")

    @property
    def is_thesis(self) -> bool:
        return self.preset == "thesis"
