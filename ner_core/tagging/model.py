"""The model file: quantised weights by feature key, with the lexicon and the list of names that they need."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ner_core.store import BUNDLED, Format, read_arrays, write_arrays
from ner_core.tagging.calibration import UNCALIBRATED

FORMAT = Format("model", 2)
LEXICON_FORMAT = Format("lexicon", 1)


class Entries(NamedTuple):
    """A row of small numbers for each key, as `lookup` places them. A free row has the key 0."""

    pilots: np.ndarray
    keys: np.ndarray
    values: np.ndarray

    def used(self) -> tuple[np.ndarray, np.ndarray]:
        return self.keys[self.keys != 0], self.values[self.keys != 0]


@dataclass(frozen=True)
class Manifest:
    """`scale` turns a stored weight into nats. `calibration` has the weights that `calibrated` takes."""

    name: str
    lang: str
    types: list[str]
    preset: str
    algorithm: str
    names_in_any_case: bool = False
    name_bonus: float = 0.0
    scale: float = 1.0
    calibration: list[float] = field(default_factory=lambda: list(UNCALIBRATED))
    training: dict[str, Any] = field(default_factory=dict)


class Model(NamedTuple):
    """`adjacent[u, t]` scores a name of type t straight after one of type u, in nats."""

    manifest: Manifest
    adjacent: np.ndarray
    weights: Entries
    lexicon: Entries
    names: Entries
    digest: str = ""


_PARTS = ("weights", "lexicon", "names")


def bundled_model(lang: str) -> Path:
    return BUNDLED / f"{lang}.model"


def read_model(path: str | Path, *, verify: bool = True) -> Model:
    manifest, arrays, digest = read_arrays(path, FORMAT, verify=verify)
    weights, lexicon, names = (
        Entries(*(arrays[f"{part}.{name}"] for name in Entries._fields)) for part in _PARTS
    )
    return Model(Manifest(**manifest), arrays["adjacent"], weights, lexicon, names, digest)


def write_model(path: str | Path, model: Model) -> str:
    arrays = {f"{part}.{name}": a for part in _PARTS for name, a in getattr(model, part)._asdict().items()}
    return write_arrays(path, FORMAT, asdict(model.manifest), arrays | {"adjacent": model.adjacent})


def read_lexicon(path: str | Path) -> Entries:
    return Entries(**read_arrays(path, LEXICON_FORMAT).arrays)


def write_lexicon(path: str | Path, lexicon: Entries) -> str:
    return write_arrays(path, LEXICON_FORMAT, {}, lexicon._asdict())
