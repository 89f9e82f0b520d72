"""An Arrow batch of texts in, an Arrow batch of entities out. Every interface calls this."""

import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core import schema
from ner_core.corpora import LabelledDocument, Span
from ner_core.document import TaggedText
from ner_core.errors import UsageError
from ner_core.names import Normalizer, group_mentions
from ner_core.resources import Location, check_min_score, resolve
from ner_core.results import Named, Part, Shift, joined, make_part, to_batch
from ner_core.tagging.decoding import Decoder
from ner_core.tagging.labelled import Spans, parts_of_speech, tokenize_labelled
from ner_core.tagging.model import read_model
from ner_core.text.buffers import number_array, strings_array
from ner_core.text.language import UNDECIDED, detect_languages
from ner_core.text.passages import PASSAGE_BYTES, Screened, chunks, passages, screen
from ner_core.text.tokens import Mentions, Tokenizer, Tokens

MAX_WORDS = 180_000  # what is known of words is forgotten past this many, which bounds a worker's memory
_WORD_ROOM = MAX_WORDS * 3 // 2  # so that the table never has to be copied; it costs nothing until used
_LABELLED_BATCH = 200


class _Request(NamedTuple):
    """`spans`, if any, take the place of a model's names. `named` gives each candidate its name."""

    tokens: bool = False
    named: bool = False
    spans: Spans | None = None


class Tagger:
    """Finds, types and links names, with no JVM. Make one and keep it: it speeds up as it meets words.

    `models` replace the bundled ones. `kb` is a knowledge-base file, "bundled" or "none". Names that
    score under `min_score` are dropped. `max_candidates=None` lists every candidate. `ranker="prior"` links
    each name to its most frequent candidate. `verify=False` trusts files that were checked already.
    """

    def __init__(
        self,
        models: Location | Iterable[Location] = (),
        *,
        kb: Location | None = "bundled",
        lang: str = "auto",
        min_score: float = 0.0,
        max_candidates: int | None = 5,
        ranker: str = "trained",
        verify: bool = True,
    ) -> None:
        check_min_score(min_score)
        self.resources = resolve(models, kb, lang, verify=verify)
        self.lang, self.min_score = lang, min_score
        paths = zip(self.resources.languages, self.resources.models, strict=True)
        self._models = {language: read_model(path, verify=False) for language, path in paths}
        self._decoders: dict[str, Decoder] = {}
        self._tokenizer = Tokenizer(_WORD_ROOM)
        self._normalizer = Normalizer(self._tokenizer)
        self._linker = None
        if self.resources.kb:
            from ner_core.linking import Linker

            self._linker = Linker(self.resources.kb, self._tokenizer, max_candidates, ranker=ranker)
        # Kernels release the interpreter's lock, and they share the word table.
        self._lock = threading.Lock()

    @property
    def version(self) -> str:
        return self.resources.version

    def tag(self, text: str) -> TaggedText:
        """One text, as Python objects. For many, `tag_batch` is far quicker."""
        if not isinstance(text, str):
            raise UsageError(f"tag takes one string, not {type(text).__name__}. For many, call tag_batch.")
        batch = self._run(strings_array([text], pa.large_binary()), _Request(tokens=True, named=True))
        return TaggedText.from_row(text, batch.to_pylist()[0])

    def tag_batch(
        self, texts: pa.Array | pa.ChunkedArray | Iterable[str | None], tokens: bool = False
    ) -> pa.RecordBatch:
        """A row of `schema.result_schema` for each text: strings, or bytes in UTF-8, with any nulls."""
        if isinstance(texts, str):
            raise UsageError("tag_batch takes many texts. For one, call tag.")
        if not isinstance(texts, pa.Array | pa.ChunkedArray):
            texts = strings_array(
                [text if isinstance(text, str) else _blank(text) for text in texts], pa.large_binary()
            )
        return self._run(texts, _Request(tokens))

    def describe_spans(self, texts: pa.Array, spans: Spans, tokens: bool = False) -> pa.RecordBatch:
        """Like `tag_batch`, for names that were found some other way: adds their normal forms and links."""
        return self._run(texts, _Request(tokens, spans=spans))

    def tag_labelled(self, documents: Sequence[LabelledDocument]) -> list[list[Span]]:
        """The names found in each document, within its own sentences where it gives them."""
        return self._run_labelled(documents, gold=False)

    def link_labelled(self, documents: Sequence[LabelledDocument]) -> list[list[Span]]:
        """Each document's own names, with our normal forms and links."""
        return self._run_labelled(documents, gold=True)

    def _run(self, texts: pa.Array | pa.ChunkedArray, request: _Request) -> pa.RecordBatch:
        screened, parts = screen(texts), []
        with self._lock:
            for first, stop in chunks(screened.offsets):
                if screened.offsets[stop] - screened.offsets[first] > PASSAGE_BYTES:
                    parts.append(self._tag_long(screened, first, request))
                else:
                    tokens = self._tokenize(screened.texts(first, stop))
                    parts.append(self._tag(tokens, self._languages(tokens), request, first, Shift()))
        return to_batch(parts, screened.faults, self.resources.languages, self.version, request.tokens)

    def _tag_long(self, screened: Screened, row: int, request: _Request) -> Part:
        parts, sentences, language = [], 0, np.array([UNDECIDED])
        for passage, before in passages(self._tokenizer, screened.data, *screened.offsets[row : row + 2]):
            tokens = self._tokenize(passage)
            language = self._languages(tokens) if language[0] == UNDECIDED else language
            parts.append(self._tag(tokens, language, request, row, Shift(before, sentences)))
            sentences += len(tokens.sentence_tokens) - 1
        return joined(parts)

    def _run_labelled(self, documents: Sequence[LabelledDocument], gold: bool) -> list[list[Span]]:
        found = []
        for first in range(0, len(documents), _LABELLED_BATCH):
            batch = documents[first : first + _LABELLED_BATCH]
            with self._lock:
                self._bound_memory()
                tokens = tokenize_labelled(self._tokenizer, batch)
                request = _Request(spans=Spans.of(batch) if gold else None)
                part = self._tag(
                    tokens, self._languages(tokens), request, 0, Shift(), parts_of_speech(tokens, batch)
                )
            rows = to_batch([part], {}, self.resources.languages, self.version, False)["entities"].to_pylist()
            found += [
                [Span(**{name: entity[name] for name in Span.__slots__}) for entity in row] for row in rows
            ]
        return found

    def _tokenize(self, texts: pa.Array) -> Tokens:
        self._bound_memory()
        return self._tokenizer.tokenize(texts)

    def _bound_memory(self) -> None:
        if self._tokenizer.size > MAX_WORDS:
            self._tokenizer.forget()
            if len(self._decoders) > 1:  # each keeps the memory for as many words as it ever had
                self._decoders.clear()

    def _languages(self, tokens: Tokens) -> np.ndarray:
        if self.lang == "auto":
            return detect_languages(tokens)
        return np.full(len(tokens.doc_tokens) - 1, schema.LANGUAGES.index(self.lang), np.int8)

    def _tag(
        self,
        tokens: Tokens,
        language: np.ndarray,
        request: _Request,
        first_row: int,
        shift: Shift,
        speech: np.ndarray | None = None,
    ) -> Part:
        language = np.where(language == UNDECIDED, schema.LANGUAGES.index(min(self._models)), language)
        found = []
        for lang in self._models:
            docs = np.flatnonzero(language == schema.LANGUAGES.index(lang))
            if len(docs) == 0:
                continue
            if request.spans is not None:
                mentions = request.spans.mentions(tokens, docs, first_row, shift.characters)
                types = request.spans.types
            else:
                mentions, types = self._decoder(lang).find(tokens, docs, speech), self._decoder(lang).types
            if self.min_score:
                mentions = Mentions(*(column[mentions.score >= self.min_score] for column in mentions))
            found.append(Named(mentions, types, self._describe(tokens, mentions, types, lang, request.named)))
        return make_part(tokens, language, found, request.tokens, shift)

    def _decoder(self, lang: str) -> Decoder:
        if lang not in self._decoders:
            self._decoders[lang] = Decoder(self._models[lang], self._tokenizer)
        return self._decoders[lang]

    def _describe(
        self, tokens: Tokens, mentions: Mentions, types: tuple[str, ...], lang: str, named: bool
    ) -> list[pa.Array]:
        """The fields from `normal` on."""
        normals = self._normalizer.normal_forms(tokens, mentions, types, lang)
        heads = group_mentions(self._tokenizer, tokens, mentions, types, normals)
        fullest = normals.take(number_array(heads))
        if self._linker is None:
            nulls = (
                pa.nulls(len(heads), schema.ENTITY.field(name).type) for name in ("entity_id", "link_score")
            )
            no_candidates = pa.ListArray.from_arrays(
                number_array(np.zeros(len(heads) + 1, np.int32)), pa.nulls(0, schema.CANDIDATE)
            )
            return [normals, *nulls, fullest, no_candidates]
        links = self._linker.link(tokens, mentions, types, lang, normals, heads, named=named)
        return [
            normals,
            links.entity_id,
            links.link_score,
            links.entity_name.fill_null(fullest),
            links.candidates,
        ]


def _blank(value: object) -> str:
    # pandas marks a missing string with None, NaN or NA.
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise UsageError(f"A text is {value!r:.40}, which is not a string.")
