"""The model file: quantised weights by feature key, with the lexicon and the list of names that they need."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ner_core.store import BUNDLED, Format, read_arrays, write_arrays

FORMAT = Format("model", 1)
LEXICON_FORMAT = Format("lexicon", 1)
LANES = 16  # a row of weights is a whole number of blocks this wide


class Entries(NamedTuple):
    """`keys` (n,) uint64, and a row of small numbers for each."""

    keys: np.ndarray
    values: np.ndarray


NO_LEXICON = Entries(np.zeros(0, np.uint64), np.zeros((0, 2), np.uint16))
NO_NAMES = Entries(np.zeros(0, np.uint64), np.zeros((0, 2), np.uint8))


@dataclass(frozen=True)
class Manifest:
    """`scale` turns a stored weight into nats; `calibration` is the slope and intercept for a score's logit."""

    name: str
    lang: str
    types: list[str]
    preset: str
    algorithm: str
    names_in_any_case: bool = False
    scale: float = 1.0
    calibration: list[float] = field(default_factory=lambda: [1.0, 0.0])
    training: dict[str, Any] = field(default_factory=dict)


class Model(NamedTuple):
    """The first rows of `weights`, one a type, score a name that directly follows one of that type."""

    manifest: Manifest
    weights: Entries
    lexicon: Entries
    names: Entries
    digest: str = ""


_PARTS = ("weights", "lexicon", "names")


def bundled_model(lang: str) -> Path:
    return BUNDLED / f"{lang}.model"


def read_model(path: str | Path, *, verify: bool = True) -> Model:
    manifest, arrays, digest = read_arrays(path, FORMAT, verify=verify)
    weights, lexicon, names = (Entries(arrays[f"{part}.keys"], arrays[f"{part}.values"]) for part in _PARTS)
    return Model(Manifest(**manifest), weights, lexicon, names, digest)


def write_model(path: str | Path, model: Model) -> str:
    arrays = {f"{part}.{name}": a for part in _PARTS for name, a in getattr(model, part)._asdict().items()}
    return write_arrays(path, FORMAT, asdict(model.manifest), arrays)


def read_lexicon(path: str | Path) -> Entries:
    return Entries(**read_arrays(path, LEXICON_FORMAT).arrays)


def write_lexicon(path: str | Path, lexicon: Entries) -> str:
    return write_arrays(path, LEXICON_FORMAT, {}, lexicon._asdict())
