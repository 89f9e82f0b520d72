"""A table with a header and a token a row, as Kaggle's `Sentence #,Word,POS,Tag`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ner_core.corpora.document import LabelledDocument
from ner_core.corpora.files import File
from ner_core.corpora.sentences import Sentence, check_tags, unmarked_documents
from ner_core.corpora.tags import split_tag
from ner_core.errors import DataError
from ner_core.tables import SAMPLE_CHARS, column_key, find_column, find_layout, read_rows, require_column

SENTENCE = ("Sentence #", "sentence", "sentence_id", "sentence_idx", "sent_id")
WORD = ("Word", "words", "token", "tokens")
POS = ("POS",)
TAG = ("Tag", "tags", "label", "labels", "ner", "ner_tag")
KNOWN_COLUMNS = (*SENTENCE, *WORD, *POS, *TAG)
KAGGLE_HEADER = b"Sentence #,Word,POS,Tag"
_OPENS_WITH_QUOTE = re.compile(r'(?<![^\t\r\n])"[^\t\r\n]*')  # a cell between tabs
_QUOTED = re.compile(r'"([^"]|"")*"')


def has_header(file: File) -> bool:
    """Whether the file names its columns, or is meant to. Without names it is CoNLL columns."""
    columns = find_layout(file.start(SAMPLE_CHARS), KNOWN_COLUMNS).columns
    keys = set(map(column_key, columns))
    if all(keys & set(map(column_key, names)) for names in (WORD, TAG)):
        return True
    return file.suffix == ".csv" and not any(split_tag(cell)[0] for cell in columns)


def read_kaggle(file: File) -> Iterator[LabelledDocument]:
    text = _text(file)
    if text.strip():
        sentences = list(_sentences(text, file.name))
        check_tags(sentences, file.name)
        yield from unmarked_documents(str(file.path), sentences)


def _text(file: File) -> str:
    """Kaggle's own file, known by its header, is windows-1252 unless it was saved again as UTF-8."""
    try:
        return file.text()
    except DataError:
        with file.open() as stream:
            if file.encoding or stream.read(len(KAGGLE_HEADER)) != KAGGLE_HEADER:
                raise
        return replace(file, encoding="windows-1252").text()


def _quoted(cell: re.Match[str]) -> str:
    """Tab-separated files are often written with no quoting, so that a plain " is a token."""
    return cell[0] if _QUOTED.fullmatch(cell[0]) else '"' + cell[0].replace('"', '""') + '"'


def _sentences(text: str, source: str) -> Iterator[Sentence]:
    """A sentence starts where its number changes or, with no such column, after a blank row."""
    layout = find_layout(text, KNOWN_COLUMNS)
    if layout.separator == "\t":
        text = _OPENS_WITH_QUOTE.sub(_quoted, text)
    fix = 'A labelled table has a token a row, under the header "Sentence #,Word,POS,Tag".'
    word_at, tag_at = (
        require_column(layout.columns, *names, source=source, fix=fix) for names in (WORD, TAG)
    )
    number_at, pos_at = (find_column(layout.columns, *names, source=source) for names in (SENTENCE, POS))
    words: list[str] = []
    tags: list[str] = []
    pos: list[str] = []
    current, last_line = "", 0
    for line, cells in read_rows(text, layout, source):
        if number_at is None:
            starts, last_line = line > last_line + 1, line
        elif number := cells[number_at].strip():
            starts, current = number != current, number
        else:
            starts = False
        if starts and words:
            yield Sentence(words, tags, pos)
            words, tags, pos = [], [], []
        word, tag = cells[word_at].strip(" "), cells[tag_at].strip()
        if not word or not tag or "\n" in word:
            raise DataError(
                f"{source}, line {line}: the word is {word[:40]!r} and its tag {tag!r}. "
                'Every row needs one of each; a word that is a quote is written """".'
            )
        words.append(word)
        tags.append(tag)
        if pos_at is not None:
            pos.append(cells[pos_at].strip())
    if words:
        yield Sentence(words, tags, pos)
