"""CoNLL columns: a token a line, a blank line after each sentence."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ner_core.corpora.document import LabelledDocument
from ner_core.corpora.files import File
from ner_core.corpora.sentences import Sentence, check_tags, join_sentences, unmarked_documents
from ner_core.corpora.tags import OUTSIDE, split_tag
from ner_core.errors import DataError
from ner_core.tables import SAMPLE_CHARS

DOCUMENT_MARK = "-DOCSTART-"
QUOTED_QUOTE = '""""'  # how a spreadsheet saves a quotation mark, even between tabs
SAMPLE_LINES = 5000
MAX_PARTS_OF_SPEECH = 100
MAX_LONE_SENTENCES = 50  # above more, a lone -DOCSTART- is an export's heading and not one article's
MIN_OUTSIDE_SHARE = 0.1  # of a column of bare types (PER, O), to tell it from one of words
PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT"}  # the usual types of a chunk column
_CSV_ROWS = {
    "\t": re.compile(r'"[^\t]*"(\t"[^\t]*")+'),
    ";": re.compile(r"[^\s;]*(;[^\s;]*)+"),
    ",": re.compile(r"[^\s,]*(,[^\s,]*)+"),
}
_NEWDOC = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*))?")
_FIELD = re.compile(r"[^ \t]+")  # not str.split: a no-break space can be a token, or inside one


class Columns(NamedTuple):
    """How a file's lines are cut, and which field holds what."""

    tabbed: bool  # only tabs part the fields, so that a token may hold a space
    width: int
    word: int
    tag: int
    pos: int | None


def has_tags(file: File) -> bool:
    """Stricter than `find_columns`, for which a line of prose with an "I" in it would do."""
    lines = _token_lines(_without_csv_quoting(file.start(SAMPLE_CHARS).splitlines()))
    try:
        columns = find_columns(lines, file.name)
    except DataError:
        return False
    rows = [_fields(line, columns.tabbed) for line in lines]
    tags = [row[columns.tag].upper() for row in rows if len(row) == columns.width]
    return 2 * len(tags) > len(rows) and OUTSIDE in tags


def read_columns(file: File) -> Iterator[LabelledDocument]:
    lines = file.text().replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not any(line.strip() for line in lines):
        return
    lines = _without_csv_quoting(lines)
    columns = find_columns(lines[:SAMPLE_LINES], file.name)
    stretches = list(_marked_documents(lines, columns, file.name))
    documents = [pair for pair in stretches if pair[1]]
    sentences = [sentence for _, document in documents for sentence in document]
    check_tags(sentences, file.name)
    is_one_unnamed = len(documents) == 1 and documents[0][0] is None
    if len(stretches) == 1 or (is_one_unnamed and len(sentences) > MAX_LONE_SENTENCES):
        yield from unmarked_documents(str(file.path), sentences)
        return
    for number, (doc_id, document) in enumerate(documents, 1):
        yield join_sentences(doc_id or f"{file.path}-{number}", document)


def find_columns(lines: Sequence[str], source: str) -> Columns:
    """The tag is the last column of tags that are not chunks; the token is the first column.

    Where the first column numbers the tokens, the token is the second and the tag the first
    such column, since those formats put nested names and notes after it.
    """
    lines = _token_lines(lines)
    tabbed = 2 * sum("\t" in line.strip() for line in lines) > len(lines)
    rows = [_fields(line, tabbed) for line in lines]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    table = list(zip(*(row for row in rows if len(row) == width), strict=True))
    word = int(width > 2 and _mostly([value.isdigit() for value in table[0]]))
    tags = [at for at in range(word + 1, width) if _holds_tags(table[at])]
    if width == 2 and not tags and _holds_tags(table[0]):
        return Columns(tabbed, width, word=1, tag=0, pos=None)
    if not tags:
        raise DataError(
            f"{source} has no column of entity tags (O, B-PER, I-PER...). A column file has a token "
            "and its tag on each line; other formats need their ending: .jsonl, .parquet, .csv, .ann."
        )
    after_word = table[word + 1]
    has_pos = word + 1 not in tags and len(set(after_word)) <= MAX_PARTS_OF_SPEECH
    names = [at for at in tags if not _holds_chunks(table[at])] or tags
    return Columns(tabbed, width, word, names[0 if word else -1], word + 1 if has_pos else None)


def _token_lines(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.strip() and not line.startswith(("#", DOCUMENT_MARK))]


def _holds_tags(column: Sequence[str]) -> bool:
    prefixed = _mostly([bool(split_tag(value)[0]) for value in column])
    return prefixed or column.count(OUTSIDE) >= MIN_OUTSIDE_SHARE * len(column)


def _holds_chunks(column: Sequence[str]) -> bool:
    return _mostly([kind in PHRASES for _, kind in map(split_tag, column) if kind])


def _without_csv_quoting(lines: list[str]) -> list[str]:
    """Columns that went through a spreadsheet or a CSV writer, as plain lines parted by tabs."""
    sample = [line for line in lines[:SAMPLE_LINES] if line.strip(' \t,;"')]
    for separator, row in _CSV_ROWS.items():
        if _mostly([bool(row.fullmatch(line)) for line in sample]):
            return ["\t".join(next(csv.reader([line], delimiter=separator), [])) for line in lines]
    return lines


def _marked_documents(
    lines: Sequence[str], columns: Columns, source: str
) -> Iterator[tuple[str | None, list[Sentence]]]:
    """The stretches between document marks, empty ones too, each with its id if it has one."""
    doc_id: str | None = None
    sentences: list[Sentence] = []
    rows: list[list[str]] = []
    tabbed, width = columns.tabbed, columns.width
    separator = "\t" if tabbed else " "
    for number, line in enumerate([*lines, ""], 1):
        fields = line.split(separator)
        if len(fields) != width or "" in fields or (tabbed and " " in line):
            fields = _fields(line, tabbed)
        if len(fields) == width and line[0] not in "#-":
            rows.append(fields)
            continue
        newdoc = _NEWDOC.match(line)
        is_mark = bool(newdoc) or line.lstrip().upper().startswith(DOCUMENT_MARK)
        if is_mark or not line.strip():
            if rows:
                sentences.append(_sentence(rows, columns))
                rows = []
            if is_mark:
                yield doc_id, sentences
                doc_id, sentences = newdoc[1].strip() if newdoc and newdoc[1] else None, []
        elif line[0] == "#" and (columns.word or not _is_token(fields, columns, bool(rows))):
            continue
        elif len(fields) == width:
            rows.append(fields)
        elif not (line[0].isspace() and fields == [OUTSIDE]):  # a token that is only white space
            raise DataError(
                f"{source}, line {number}: {len(fields)} columns where other lines have {width}: "
                f'"{line[:60]}". Give every token its tag, and start a comment with #.'
            )
    yield doc_id, sentences


def _is_token(fields: list[str], columns: Columns, in_sentence: bool) -> bool:
    """Whether a line that starts with # is a token, such as a hashtag, and not a comment."""
    if len(fields) != columns.width:
        return False
    return in_sentence or columns.tabbed or bool(split_tag(fields[columns.tag])[0])


def _sentence(rows: list[list[str]], columns: Columns) -> Sentence:
    table = list(zip(*rows, strict=True))
    pos = None if columns.pos is None else table[columns.pos]
    words = ['"' if word == QUOTED_QUOTE else word for word in table[columns.word]]
    return Sentence(words, table[columns.tag], pos)


def _fields(line: str, tabbed: bool) -> list[str]:
    if tabbed and "\t" in line:
        return [field for part in line.split("\t") if (field := part.strip(" "))]
    return _FIELD.findall(line)


def _mostly(facts: list[bool]) -> bool:
    return 2 * sum(facts) > len(facts)
