"""Pair gold documents with predictions that were saved earlier."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ner_core.corpora.document import LabelledDocument, Span
from ner_core.corpora.reading import labelled_files, read_file
from ner_core.corpora.records import RECORD_SUFFIXES, numbered_records, record_fields, spans_from_entities
from ner_core.errors import DataError


@dataclass
class _Saved:
    """One saved document. `tag_corpus` leaves the text out, so its entities wait for the gold's."""

    id: str | None
    text: str | None
    where: str
    entities: Any = None
    spans: tuple[Span, ...] | None = None
    used: bool = False

    def spans_in(self, document: LabelledDocument) -> tuple[Span, ...]:
        if self.text is not None and self.text != document.text:
            raise DataError(
                f'{self.where}: the text of "{self.id}" differs from the gold text. '
                "Tag the gold's own text, untouched."
            )
        if self.spans is not None:
            return self.spans
        return spans_from_entities(self.entities, document.text, self.where)


def read_predictions(
    path: Path, gold: Sequence[LabelledDocument], encoding: str | None = None
) -> list[tuple[Span, ...]]:
    """The spans saved under `path` for each gold document, found by id or else by text."""
    by_id: dict[str | None, list[_Saved]] = defaultdict(list)
    by_text: dict[str | None, list[_Saved]] = defaultdict(list)
    for saved in _saved_documents(path, encoding):
        by_id[saved.id].append(saved)
        by_text[saved.text].append(saved)
    found = [_take(document, by_id[document.id], by_text[document.text]) for document in gold]
    missing = [document.id for document, spans in zip(gold, found, strict=True) if spans is None]
    if missing:
        raise DataError(
            f'{path} lacks {len(missing)} of the {len(gold)} gold documents, such as "{missing[0]}". '
            "Documents are paired by id, or else by text, which tag_corpus stores with --keep text."
        )
    return [spans for spans in found if spans is not None]


def _take(document: LabelledDocument, *queues: list[_Saved]) -> tuple[Span, ...] | None:
    """Ids may repeat, and Spark keeps no order: take the first unused row that fits the text."""
    misfit = None
    for queue in queues:
        for at, saved in enumerate(queue):
            if saved.used:
                continue
            try:
                spans = saved.spans_in(document)
            except DataError as error:
                misfit = misfit or error
            else:
                saved.used = True
                del queue[at]
                return spans
    if misfit:
        raise misfit
    return None


def _saved_documents(path: Path, encoding: str | None) -> Iterator[_Saved]:
    for file, companions in labelled_files(path, encoding):
        if file.suffix in RECORD_SUFFIXES:
            for _, where, record in numbered_records(file):
                doc_id, text, entities = record_fields(record, where)
                yield _Saved(doc_id, text if isinstance(text, str) else None, where, entities)
        else:
            for document in read_file(file, companions):
                yield _Saved(document.id, document.text, file.name, spans=document.entities)
