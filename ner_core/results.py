"""What the pipeline found, as the Arrow columns of the output table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core import schema
from ner_core.text.buffers import gather_strings, number_array, offsets_of, ranges, strings_array, with_nulls
from ner_core.text.language import OTHER
from ner_core.text.tokens import Mentions, Tokens

_OTHER_LANGUAGE = "The text is in neither English nor Russian. Set the language to tag it anyway."


class Named(NamedTuple):
    """The mentions of one language's documents, with their fields from `normal` on."""

    mentions: Mentions
    types: tuple[str, ...]
    fields: Sequence[pa.Array]


class Part(NamedTuple):
    """Some consecutive documents: the language, tokens and names that each has, and all of those in order."""

    language: np.ndarray
    n_tokens: np.ndarray
    n_entities: np.ndarray
    entities: list[pa.StructArray]
    tokens: list[pa.StructArray]


class Shift(NamedTuple):
    """The code points and sentences before a passage of a long document."""

    characters: int = 0
    sentences: int = 0


def make_part(
    tokens: Tokens, language: np.ndarray, found: Sequence[Named], with_tokens: bool, shift: Shift
) -> Part:
    entities = [_entities(tokens, named, shift) for named in found]
    first = np.concatenate([np.zeros(0, np.int32), *(named.mentions.first for named in found)])
    if len(entities) > 1:
        order = np.argsort(first, kind="stable")
        entities, first = [pa.concat_arrays(entities).take(number_array(order))], first[order]
    n_entities = np.diff(np.searchsorted(first, tokens.doc_tokens))
    listed = [_tokens(tokens, found, shift)] if with_tokens else []
    return Part(language, np.diff(tokens.doc_tokens), n_entities, entities, listed)


def joined(parts: Sequence[Part]) -> Part:
    """The passages of one document, as that document."""
    return Part(
        parts[-1].language,
        np.sum([part.n_tokens for part in parts], axis=0),
        np.sum([part.n_entities for part in parts], axis=0),
        [array for part in parts for array in part.entities],
        [array for part in parts for array in part.tokens],
    )


def to_batch(
    parts: Sequence[Part],
    faults: Mapping[int, tuple[str, str]],
    tagged: Sequence[str],
    version: str,
    with_tokens: bool,
) -> pa.RecordBatch:
    """One row for each document. `tagged` names the languages that there is a model for."""
    language, n_tokens, n_entities = (
        np.concatenate([np.zeros(0, np.int64), *(p[i] for p in parts)]) for i in range(3)
    )
    outcomes: list[tuple[str | None, str, str | None]] = [
        (lang, schema.OK, None)
        if lang in tagged
        else (lang, schema.NO_MODEL, f'No model was given for "{lang}".')
        for lang in schema.LANGUAGES
    ]
    outcomes += [(None, schema.OTHER_LANGUAGE, _OTHER_LANGUAGE), (None, schema.EMPTY, None)]
    outcome = np.where(n_tokens > 0, language, OTHER + 1)
    outcome[list(faults)] = np.arange(len(faults)) + len(outcomes)
    outcomes += [(None, *fault) for fault in faults.values()]
    lang, status, error = (_picked(column, outcome) for column in zip(*outcomes, strict=True))
    columns = {
        "lang": lang,
        "n_tokens": _int32(n_tokens),
        "version": _picked([version], np.zeros(len(outcome), np.int64)),
        "status": status,
        "error": error,
    }
    if with_tokens:
        columns["tokens"] = _lists(n_tokens, [array for part in parts for array in part.tokens], schema.TOKEN)
    columns["entities"] = _lists(
        n_entities, [array for part in parts for array in part.entities], schema.ENTITY
    )
    return pa.record_batch(columns)


def _entities(tokens: Tokens, named: Named, shift: Shift) -> pa.StructArray:
    doc, first, stop, kind, score = named.mentions
    sentence = np.searchsorted(tokens.sentence_tokens, first, "right") - 1 - tokens.doc_sentences[doc]
    columns = [
        _int32(tokens.start[first] + shift.characters),
        _int32(tokens.end[stop - 1] + shift.characters),
        gather_strings(tokens.data, tokens.byte_start[first], tokens.byte_end[stop - 1]),
        _int32(sentence + shift.sentences),
        _picked(named.types, kind),
        number_array(score),
        *named.fields,
    ]
    return pa.StructArray.from_arrays(columns, schema.ENTITY.names)


def _tokens(tokens: Tokens, found: Sequence[Named], shift: Shift) -> pa.StructArray:
    tags, tag = ["O"], np.zeros(len(tokens.word), np.int64)
    for (_, first, stop, kind, _), types, _ in found:
        begins = len(tags) + 2 * kind
        tag[ranges(first, stop)] = np.repeat(begins + 1, stop - first)
        tag[first] = begins
        tags += [f"{prefix}-{name}" for name in types for prefix in "BI"]
    per_doc = np.diff(tokens.doc_sentences)
    sentence = np.arange(per_doc.sum()) - np.repeat(tokens.doc_sentences[:-1], per_doc) + shift.sentences
    columns = [
        _int32(tokens.start + shift.characters),
        _int32(tokens.end + shift.characters),
        gather_strings(tokens.data, tokens.byte_start, tokens.byte_end),
        _int32(np.repeat(sentence, np.diff(tokens.sentence_tokens))),
        _picked(tags, tag),
    ]
    return pa.StructArray.from_arrays(columns, schema.TOKEN.names)


def _picked(choices: Sequence[str | None], indexes: np.ndarray) -> pa.Array:
    strings = strings_array([choice or "" for choice in choices])
    valid = np.array([choice is not None for choice in choices], bool)
    return with_nulls(strings, valid).take(number_array(indexes))


def _lists(lengths: np.ndarray, items: list[pa.StructArray], item_type: pa.DataType) -> pa.ListArray:
    values = items[0] if len(items) == 1 else pa.concat_arrays(items or [pa.nulls(0, item_type)])
    return pa.ListArray.from_arrays(_int32(offsets_of(lengths)), values)


def _int32(values: np.ndarray) -> pa.Array:
    return number_array(values.astype(np.int32, copy=False))
