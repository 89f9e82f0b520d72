"""Linked documents as evidence. A tagger supplies what links lack: types, and Russian dictionary forms."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from ner_core.corpora import LabelledDocument
from ner_core.linking.knowledge_base import ANCHOR, MAX_ID_CHARS, PER, TYPE_OF, document_key
from ner_core.linking.sources.evidence import EVIDENCE, FACT, REDIRECT, Evidence, Link, Page, to_batch
from ner_core.linking.topics import main_topics
from ner_core.text import Tokenizer
from ner_core.text.buffers import strings_array
from ner_core.text.language import RUSSIAN, detect_languages

Found = dict[tuple[int, int], tuple[int | None, str]]  # a span's type and normal form


def labelled_pages(documents: Sequence[LabelledDocument]) -> Iterator[Page]:
    texts = strings_array([document.text for document in documents])
    languages = detect_languages(Tokenizer().tokenize(texts))
    for document, language in zip(documents, languages, strict=True):
        links = [
            Link(span.start, span.end, span.entity_name, span.entity_id, TYPE_OF.get(span.type.upper()))
            for span in document.entities
            if span.entity_id or span.entity_name
        ]
        yield Page(document_key(document.text), "ru" if language == RUSSIAN else "en", document.text, links)


def link_evidence(pages: pa.RecordBatch, entities: pa.ListArray | None) -> pa.RecordBatch:
    """From rows of PAGE, and what a tagger found in each, to rows of EVIDENCE."""
    tokenizer = Tokenizer()
    topics = main_topics(tokenizer, tokenizer.tokenize(pages["text"])).tolist()
    found = [{}] * len(pages) if entities is None else _found_names(entities)
    described = zip(pages.to_pylist(), found, topics, strict=True)
    return to_batch((row for page in described for row in _page_evidence(*page)), EVIDENCE)


def _found_names(entities: pa.ListArray) -> Iterator[Found]:
    flat = entities.flatten()
    starts, ends, types, normals = (
        flat.field(name).to_pylist() for name in ("start", "end", "type", "normal")
    )
    first = 0
    for count in entities.value_lengths().fill_null(0).to_pylist():
        yield {(starts[i], ends[i]): (TYPE_OF.get(types[i]), normals[i]) for i in range(first, first + count)}
        first += count


def _page_evidence(page: dict[str, Any], found: Found, topic: int) -> Iterator[Evidence]:
    lang, key = page["lang"], page["key"]
    if page["source"] == REDIRECT:
        yield Evidence(REDIRECT, page["title"], lang, page["target"])
    elif page["source"] != FACT:
        yield Evidence(page["source"], page["title"], lang, page["title"], page=key, topic=topic)
    for link in page["links"]:
        title, id = link["title"], link["id"]
        anchor = " ".join(page["text"][link["start"] : link["end"]].split())
        if max(len(anchor), len(title or ""), len(id or "")) > MAX_ID_CHARS:
            continue
        guessed_type, normal = found.get((link["start"], link["end"]), (None, anchor))
        type = guessed_type if link["type"] is None else link["type"]
        is_label = title is None and (type != PER or " " in normal)
        yield Evidence(
            ANCHOR, normal, lang, title, id, 1.0, type, normal if is_label else None, None, key, topic
        )
        if normal != anchor:
            yield Evidence(ANCHOR, anchor, lang, title, id, page=key, topic=topic)
