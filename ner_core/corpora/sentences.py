"""Tagged sentences, as the column formats give them, put together into documents."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from ner_core.corpora.document import LabelledDocument, Span
from ner_core.corpora.tags import OUTSIDE, split_tag, tags_to_spans
from ner_core.errors import DataError

RUN_SENTENCES = 10  # about one abstract or one short news item
MAX_SENTENCE_TOKENS = 200  # a file that is one longer sentence has lost its blank lines
SAMPLE_PAIRS = 2000
CONTENT_WORD_LETTERS = 5
RUNNING_TEXT_SHARE = 0.2  # news and abstracts give 0.22 to 0.49, tweets under 0.02


class Sentence(NamedTuple):
    words: Sequence[str]
    tags: Sequence[str]
    pos: Sequence[str] | None


def check_tags(sentences: Sequence[Sentence], source: str) -> None:
    """Bare types are IO tags, but beside B- and I- tags one is a slip. A number is never a type."""
    tags = set().union(*(sentence.tags for sentence in sentences))
    bare = {tag for tag in tags if not split_tag(tag)[0]}
    prefixed = any(all(split_tag(tag)) for tag in tags)
    if wrong := {tag for tag in bare if prefixed or not any(map(str.isalpha, tag))}:
        words, word, tag = next(
            (sentence.words, word, tag)
            for sentence in sentences
            for word, tag in zip(sentence.words, sentence.tags, strict=True)
            if tag in wrong
        )
        raise DataError(
            f'{source}: "{word}" has the tag "{tag}" in the sentence "{" ".join(words)[:60]}". '
            "A tag is the letter O, or a prefix and a type, as in B-PER; replace numbers with such names."
        )


def join_sentences(doc_id: str, sentences: Sequence[Sentence]) -> LabelledDocument:
    """Make the text with one space between tokens and a line break between sentences."""
    words = list(chain.from_iterable(sentence.words for sentence in sentences))
    starts = list(accumulate([len(word) + 1 for word in words], initial=0))
    ends = [start - 1 for start in starts[1:]]
    bounds, entities, base = [], [], 0
    for sentence in sentences:
        for first, stop, kind in tags_to_spans(sentence.tags):
            entities.append(Span(starts[base + first], ends[base + stop - 1], kind))
        bounds.append((starts[base], ends[base + len(sentence.words) - 1]))
        base += len(sentence.words)
    return LabelledDocument(
        id=doc_id,
        text="\n".join(" ".join(sentence.words) for sentence in sentences),
        entities=tuple(entities),
        sentences=tuple(bounds),
        tokens=tuple(zip(starts, ends, strict=False)),
        pos=tuple(chain.from_iterable(sentence.pos or () for sentence in sentences)) or None,
    )


def unmarked_documents(name: str, sentences: Sequence[Sentence]) -> Iterator[LabelledDocument]:
    """Documents of a file that marks none: short runs of running text, else single sentences.

    The tagger looks at a word's other occurrences in its document. That should reach the next
    sentence of an abstract, but not the next tweet.
    """
    if len(sentences) == 1 and len(sentences[0].words) > MAX_SENTENCE_TOKENS:
        sentences = list(_cut_at_full_stops(sentences[0]))
    size = RUN_SENTENCES if is_running_text(sentences) else 1
    for number, first in enumerate(range(0, len(sentences), size), 1):
        yield join_sentences(f"{name}-{number}", sentences[first : first + size])


def is_running_text(sentences: Sequence[Sentence]) -> bool:
    """Whether a sentence repeats a word of its neighbour much more often than of a distant one."""
    words = [
        {word.lower() for word in sentence.words if len(word) >= CONTENT_WORD_LETTERS}
        for sentence in sentences[:SAMPLE_PAIRS]
    ]
    distant = words[len(words) // 2 :] + words[: len(words) // 2]
    near = sum(not one.isdisjoint(other) for one, other in pairwise(words))
    far = sum(not one.isdisjoint(other) for one, other in zip(words, distant, strict=True))
    return near - far > RUNNING_TEXT_SHARE * len(words)


def _cut_at_full_stops(whole: Sentence) -> Iterator[Sentence]:
    words, tags, pos = whole
    stops = {at + 1 for at, word in enumerate(words) if word in (".", "!", "?") and tags[at] == OUTSIDE}
    for first, stop in pairwise(sorted({0, len(words), *stops})):
        yield Sentence(words[first:stop], tags[first:stop], pos[first:stop] if pos else None)
