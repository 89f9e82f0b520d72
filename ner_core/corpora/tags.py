"""Tag sequences to spans of tokens and back."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ner_core.corpora.document import UNTYPED

OUTSIDE = "O"
_PREFIXED = re.compile(r"([BIESLUbieslu])[-_](\S.*)")
_SUFFIXED = re.compile(r"(\S.*)[-_]([BIESLU])")
_OPENS, _CLOSES = "BSU", "ESLU"  # L and U are BILOU's names for E and S


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str]:
    """`B-PER` and `PER-B` give ("B", "PER"), `O` ("O", ""), and a bare type, `PER`, ("", "PER")."""
    if tag.upper() == OUTSIDE:
        return OUTSIDE, ""
    if tag in ("B", "I"):
        return tag, UNTYPED
    if match := _PREFIXED.fullmatch(tag):
        return match[1].upper(), match[2]
    match = _SUFFIXED.fullmatch(tag)
    return (match[2], match[1]) if match else ("", tag)


def tags_to_spans(tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """(first token, stop, type) of each name in one sentence.

    One rule reads IOB1, IOB2, IO, BIOES and BILOU, as conlleval does: a tag carries on the name
    before it unless it opens one, its type differs, or that name was closed.
    """
    spans: list[tuple[int, int, str]] = []
    closed = True
    for at, tag in enumerate(tags):
        if tag == OUTSIDE or not (parts := split_tag(tag))[1]:
            closed = True
            continue
        prefix, kind = parts[0] or "I", parts[1]
        if closed or prefix in _OPENS or kind.casefold() != spans[-1][2].casefold():
            spans.append((at, at + 1, kind))
        else:
            spans[-1] = (spans[-1][0], at + 1, spans[-1][2])
        closed = prefix in _CLOSES
    return spans


def spans_to_tags(spans: Iterable[tuple[int, int, str]], length: int) -> list[str]:
    """The IOB2 tags of `length` tokens, from spans that do not overlap."""
    tags = [OUTSIDE] * length
    for first, stop, kind in spans:
        tags[first:stop] = [f"B-{kind}"] + [f"I-{kind}"] * (stop - first - 1)
    return tags
