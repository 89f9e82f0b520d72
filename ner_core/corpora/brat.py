"""brat's standoff format: NAME.txt holds the text and NAME.ann its names."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from ner_core.corpora.document import LabelledDocument, Span, in_text_order, trimmed
from ner_core.corpora.files import File
from ner_core.errors import DataError

_MENTION = re.compile(r"(T\d+)\s+(\S+)\s+(\d+ +\d+(?:;\d+ +\d+)*)\s(.*)")
_REFERENCE = re.compile(r"N\d+\s+\S+\s+(T\d+)\s+[^:\s]+:(\S+)")
_OTHER_ANNOTATION = re.compile(r"[REAMN]\d+\s|[#*]")


class Mention(NamedTuple):
    line: int
    id: str
    type: str
    pieces: list[tuple[int, int]]  # more than one when the name crosses a line or has a gap
    name: str


def read_brat(annotations: File, text_file: File) -> LabelledDocument:
    """A name in several pieces becomes one span from its first piece to its last."""
    mentions, links = _parse(annotations)
    text = _text_as_counted(text_file.text(), mentions, annotations.name)
    spans = [
        Span(*trimmed(text, min(m.pieces)[0], max(m.pieces)[1]), m.type, entity_id=links.get(m.id))
        for m in mentions
    ]
    return LabelledDocument(annotations.path.stem, text, in_text_order(spans))


def _parse(file: File) -> tuple[list[Mention], dict[str, str]]:
    mentions, links = [], {}
    for number, raw in enumerate(re.split(r"\r\n?|\n", file.text()), 1):
        line = raw.strip()
        if match := _MENTION.fullmatch(line):
            offsets = [int(offset) for offset in re.findall(r"\d+", match[3])]
            pieces = list(zip(offsets[::2], offsets[1::2], strict=True))
            mentions.append(Mention(number, match[1], match[2], pieces, match[4]))
        elif match := _REFERENCE.match(line):
            if match[2] != "NULL":
                links[match[1]] = match[2]
        elif line and not _OTHER_ANNOTATION.match(line):
            raise DataError(
                f'{file.name}, line {number}: "{line[:60]}" is not a brat annotation. '
                'One reads "T1<tab>PER 0 4<tab>Anna".'
            )
    return mentions, links


def _text_as_counted(text: str, mentions: list[Mention], source: str) -> str:
    """Editors and git rewrite line ends after annotation. The quoted names show which were counted."""
    for version in _versions(text):
        if all(_fits(version, mention) for mention in mentions):
            return version
    wrong = next(mention for mention in mentions if not _fits(text, mention))
    start, end = wrong.pieces[0][0], wrong.pieces[-1][1]
    raise DataError(
        f"{source}, line {wrong.line}: {wrong.name!r} is at {start} to {end}, where the text has "
        f"{text[start:end][:80]!r}. Was the .txt file edited after it was annotated?"
    )


def _versions(text: str) -> Iterator[str]:
    yield text
    unix = re.sub(r"\r\n?", "\n", text)
    yield unix
    yield unix.replace("\n", "\r\n")
    yield "\ufeff" + text
    yield normalize("NFC", text)


def _fits(text: str, mention: Mention) -> bool:
    found = " ".join(text[start:end] for start, end in mention.pieces)
    return bool(found.strip()) and normalize("NFC", found).split() == normalize("NFC", mention.name).split()
