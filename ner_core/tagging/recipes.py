"""A recipe: the corpora and settings of one model, in a TOML file."""

import posixpath
import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from ner_core.errors import UsageError
from ner_core.settings import CONF
from ner_core.tagging.settings import Settings
from ner_core.tagging.vectors import NAVEC, SPACY_PREFIX

_SETTINGS = {field.name: type(field.default) for field in fields(Settings)}
_SETTINGS |= {"lang": str, "base": str, "name_bonus": float}
_TOP = _SETTINGS | {"dev": list, "corpus": list, "new_lexicon": dict}
_CORPUS = {"path": str, "weight": float, "distrust": list, "unlabel": str, "own_style": bool}
_LEXICON = {"vectors": str, "texts": str}
_URI = re.compile(r"[a-zA-Z][\w+.-]*:/")


class Source(NamedTuple):
    """Where a corpus is, and the rest of its `Corpus`."""

    path: str
    options: dict[str, Any]


class Recipe(NamedTuple):
    """`new_lexicon`, if any, is the vectors and the texts to build one from."""

    settings: dict[str, Any]
    sources: list[Source]
    dev: list[str]
    new_lexicon: tuple[str, str | None] | None


def read_recipe(name: str, data: str | None) -> Recipe:
    """`name` is a file, or a recipe in conf/recipes. Its paths start from `data`, or else from its folder."""
    path = Path(name) if name.endswith(".toml") else CONF / "recipes" / f"{name}.toml"
    if not path.is_file():
        raise UsageError(f"There is no recipe at {path}.")
    try:
        recipe = _checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), _TOP, "corpus", path)
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from error
    root = data or str(path.parent)
    corpora = [_checked(corpus, _CORPUS, "path", path) for corpus in recipe.pop("corpus")]
    sources = [Source(_under(root, corpus.pop("path")), corpus) for corpus in corpora]
    dev = [_under(root, str(file)) for file in recipe.pop("dev", [])]
    for key in recipe.keys() & {"lexicon", "base", "kb"}:
        if recipe[key] not in ("bundled", "none"):
            recipe[key] = _under(root, recipe[key])
    lexicon = None
    if "new_lexicon" in recipe:
        table = _checked(recipe.pop("new_lexicon"), _LEXICON, "vectors", path)
        vectors = table["vectors"]
        if vectors != NAVEC and not vectors.startswith(SPACY_PREFIX):
            vectors = _under(root, vectors)
        lexicon = (vectors, _under(root, table["texts"]) if "texts" in table else None)
    return Recipe(recipe, sources, dev, lexicon)


def _under(root: str, path: str) -> str:
    # Not pathlib, which would drop a slash of hdfs://.
    return path if _URI.match(path) else posixpath.join(root, path)


def _checked(table: Any, allowed: Mapping[str, type], required: str, path: Path) -> dict[str, Any]:
    if not isinstance(table, dict) or required not in table:
        raise UsageError(f'{path}: a table has no "{required}".')
    for key, value in table.items():
        if key not in allowed:
            hint = "".join(f' Did you mean "{near}"?' for near in get_close_matches(key, allowed, 1))
            raise UsageError(f'{path} has the unknown key "{key}".{hint}')
        if not isinstance(value, (int, float) if allowed[key] is float else allowed[key]):
            raise UsageError(f'{path}: "{key}" is {value!r}, and must be of type {allowed[key].__name__}.')
    return table
