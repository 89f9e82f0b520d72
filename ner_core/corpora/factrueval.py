"""FactRuEval-2016: NAME.spans marks parts of names in NAME.txt, and NAME.objects groups them."""

from collections.abc import Iterator

from ner_core.corpora.document import LabelledDocument, Span, in_text_order, outermost
from ner_core.corpora.files import File
from ner_core.errors import DataError

# An object's flat type, and the kinds of span that are its name. Descriptors, such as "company"
# and "river", are no part of it. This is how natasha/naeval flattens the corpus.
FLATTENED = {
    "Person": ("PER", {"name", "surname", "patronymic", "nickname"}),
    "Org": ("ORG", {"org_name"}),
    "Location": ("LOC", {"loc_name"}),
    "LocOrg": ("LOC", {"loc_name"}),
}


def read_factrueval(objects: File, spans: File, text_file: File) -> LabelledDocument:
    text = text_file.text().replace("\r\n", "\n")  # the corpus counts a line end as one character
    parts = dict(_parts(spans, text))
    names = []
    for number, fields, _ in _lines(objects):
        if len(fields) < 3 or not parts.keys() >= set(fields[2:]):
            raise DataError(
                f'{objects.name}, line {number}: "{" ".join(fields)[:60]}" is not an id, a type and '
                f"the ids of spans in {spans.path.name}."
            )
        kind, naming = FLATTENED.get(fields[1], ("", set()))
        named = [parts[span_id] for span_id in fields[2:] if parts[span_id].type in naming]
        if kind == "PER" and named:
            names.append(Span(min(part.start for part in named), max(part.end for part in named), kind))
        else:
            names += [Span(part.start, part.end, kind) for part in named]
    return LabelledDocument(objects.path.stem, text, outermost(in_text_order(names)))


def _parts(file: File, text: str) -> Iterator[tuple[str, Span]]:
    for number, fields, comment in _lines(file):
        if len(fields) < 4 or not (fields[2].isdecimal() and fields[3].isdecimal()):
            raise DataError(
                f'{file.name}, line {number}: "{" ".join(fields)[:60]}" is not an id, a type, '
                "a start and a length."
            )
        start, end = int(fields[2]), int(fields[2]) + int(fields[3])
        quoted = comment.split()[-1:]  # the comment lists the span's tokens, in any order
        if not start < end <= len(text) or not all(word in text[start:end] for word in quoted):
            raise DataError(
                f"{file.name}, line {number}: the text from {start} to {end} is {text[start:end][:80]!r}, "
                "not what the line quotes. Was the .txt file edited after it was annotated?"
            )
        yield fields[0], Span(start, end, fields[1])


def _lines(file: File) -> Iterator[tuple[int, list[str], str]]:
    """(line number, fields, the comment after them)"""
    for number, line in enumerate(file.text().splitlines(), 1):
        data, _, comment = line.partition("#")
        if fields := data.split():
            yield number, fields, comment
