"""The models and the knowledge base that a run will use, checked before any work starts."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ner_core.errors import UsageError
from ner_core.linking.knowledge_base import DEFAULT_RANKER, RANKER_FORMAT
from ner_core.linking.knowledge_base import FORMAT as KB_FORMAT
from ner_core.schema import LANGUAGES
from ner_core.store import BUNDLED_KB, read_arrays
from ner_core.tagging.model import bundled_model, read_model

Location = str | PathLike[str]


class Resources(NamedTuple):
    """`languages` has each model's. `digests` go by "model:LANG", "kb" and "ranker"."""

    models: tuple[Path, ...]
    kb: Path | None
    version: str
    digests: dict[str, str]
    languages: tuple[str, ...]


def resolve(
    models: Location | Iterable[Location] = (),
    kb: Location | None = "bundled",
    lang: str = "auto",
    *,
    verify: bool = True,
) -> Resources:
    """No models means the bundled ones. `kb` is a file, "bundled" or "none". `verify` reads every byte."""
    if lang not in ("auto", *LANGUAGES):
        raise UsageError(f'The language "{lang}" is not one of: auto, {", ".join(LANGUAGES)}.')
    given = [Path(models)] if isinstance(models, str | PathLike) else list(map(Path, models))
    paths: dict[str, Path] = {}
    names, digests = {}, {}
    for path in given or map(bundled_model, LANGUAGES):
        model = read_model(path, verify=verify)
        language = model.manifest.lang
        if language in paths:
            raise UsageError(
                f'{paths[language]} and {path} are both models for "{language}". Give one for each language.'
            )
        paths[language], names[language], digests[f"model:{language}"] = (
            path,
            model.manifest.name,
            model.digest,
        )
    if lang != "auto" and lang not in paths:
        raise UsageError(f'The language is set to "{lang}", but the model given is for "{", ".join(paths)}".')
    parts = [_labelled(names[language], digests[f"model:{language}"]) for language in sorted(paths)]
    kb_path = None if kb in (None, "none") else BUNDLED_KB if kb == "bundled" else Path(kb)
    if kb_path:
        digests["kb"] = read_arrays(kb_path, KB_FORMAT, verify=verify).digest
        digests["ranker"] = read_arrays(DEFAULT_RANKER, RANKER_FORMAT, verify=verify).digest
        parts.append(_labelled("kb", digests["kb"][:4] + digests["ranker"]))
    return Resources(tuple(paths.values()), kb_path, "+".join(parts), digests, tuple(paths))


def check_min_score(min_score: float) -> None:
    if not 0 <= min_score <= 1:
        raise UsageError(f"min_score is {min_score}. It is a probability, from 0 to 1.")


def _labelled(name: str, digest: str) -> str:
    return f"{name}@{digest[:8]}"
