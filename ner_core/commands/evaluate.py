"""Score a model, or saved predictions, against labelled data."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ner_core.corpora import LabelledDocument, Span, read_labelled
from ner_core.corpora.document import recased
from ner_core.corpora.iob import iob_lines
from ner_core.corpora.predictions import read_predictions
from ner_core.corpora.report import as_json, as_text
from ner_core.corpora.scoring import score
from ner_core.errors import UsageError

if TYPE_CHECKING:
    from ner_core import Tagger

CASES: dict[str, Callable[[str], str]] = {"upper": str.upper, "lower": str.lower}
TAGGING_OPTIONS = ("models", "kb", "lang", "case")
EXAMPLES = """\b
Examples:
  ner-core evaluate --gold dev.conll --model my.model
  ner-core evaluate --gold dev.jsonl --predicted out/ --types PER,ORG,LOC --json
"""


@click.command(epilog=EXAMPLES)
@click.option(
    "--gold",
    required=True,
    type=click.Path(path_type=Path),
    help="Labelled file, folder or archive: CoNLL columns, JSON Lines, Parquet, CSV, brat or FactRuEval.",
)
@click.option("--model", "models", multiple=True, metavar="FILE", help="Model to score.  [default: bundled]")
@click.option(
    "--predicted",
    type=click.Path(path_type=Path),
    help="Score this output of tag_corpus or type_mentions, or any labelled file, instead of a model.",
)
@click.option("--kb", default="bundled", show_default=True, metavar="FILE", help='Knowledge base, or "none".')
@click.option("--lang", type=click.Choice(["auto", "en", "ru"]), default="auto", show_default=True)
@click.option("--min-score", type=click.FloatRange(0, 1), default=0.0, help="Drop names scored below this.")
@click.option("--case", type=click.Choice(list(CASES)), help="Put the gold text in this case before tagging.")
@click.option("--types", metavar="A,B", help="Score only these types.  [default: all]")
@click.option("--rename", multiple=True, metavar="OLD=NEW", help="Count one type as another; repeatable.")
@click.option("--encoding", help="Of the labelled files.  [default: utf-8]")
@click.option(
    "--write-iob",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each token with its gold and predicted IOB2 tags to this new file.",
)
@click.option("--json", "json_output", is_flag=True, help="Print the scores as JSON.")
def command(
    gold: Path,
    models: tuple[str, ...],
    predicted: Path | None,
    kb: str,
    lang: str,
    min_score: float,
    case: str | None,
    types: str | None,
    rename: tuple[str, ...],
    encoding: str | None,
    write_iob: Path | None,
    json_output: bool,
) -> None:
    """Score a model, or saved predictions, against labelled data. Needs no Java.

    Gives precision, recall and F1 of exact spans by type, of untyped spans and of tokens, and the
    calibration of scores. Where the gold has links or normal forms, scores those too, and
    links beside a baseline that takes each name's most frequent candidate.
    """
    _check_options(predicted, write_iob)
    renames = _parse_renames(rename)
    documents = list(read_labelled(gold, encoding=encoding))
    documents = [recased(document, CASES[case]) for document in documents] if case else documents
    tagger = partial(_tagger, models, kb, lang, min_score)
    found: Sequence[Sequence[Span]]
    if predicted:
        found = read_predictions(predicted, documents, encoding)
        found = [[s for s in spans if s.score is None or s.score >= min_score] for spans in found]
    else:
        found = tagger().tag_labelled(documents)

    names = _type_names([*found, *(document.entities for document in documents)], renames, types)
    found = [_retyped(spans, names) for spans in found]
    documents = [replace(document, entities=_retyped(document.entities, names)) for document in documents]
    scores = score(documents, found)
    if scores.links.gold and not predicted and kb != "none":
        baseline = tagger(ranker="prior")
        found_by_baseline = [_retyped(spans, names) for spans in baseline.tag_labelled(documents)]
        scores.links_by_frequency = score(documents, found_by_baseline).links
        scores.gold_span_links = score(documents, tagger().link_labelled(documents)).links
        scores.gold_span_links_by_frequency = score(documents, baseline.link_labelled(documents)).links
    if write_iob:
        _write_iob(write_iob, documents, found)
    click.echo(json.dumps(as_json(scores), indent=2, ensure_ascii=False) if json_output else as_text(scores))


def _tagger(models: Sequence[str], kb: str, lang: str, min_score: float, ranker: str = "trained") -> "Tagger":
    from ner_core import Tagger

    return Tagger(models, kb=kb, lang=lang, min_score=min_score, max_candidates=0, ranker=ranker)


def _check_options(predicted: Path | None, write_iob: Path | None) -> None:
    context = click.get_current_context()
    for option in context.command.params if predicted else ():
        given = context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE
        if given and option.name in TAGGING_OPTIONS:
            raise UsageError(f"{option.opts[0]} is for tagging, and --predicted is tagged already. Drop one.")
    if write_iob and write_iob.exists():
        raise UsageError(f"{write_iob} exists. Remove it, or give --write-iob another name.")
    if write_iob and not write_iob.parent.is_dir():
        raise UsageError(f"--write-iob: the folder {write_iob.parent} does not exist.")


def _parse_renames(pairs: Iterable[str]) -> dict[str, str]:
    renames = {}
    for pair in ",".join(pairs).split(",") if pairs else ():
        old, _, new = (part.strip() for part in pair.partition("="))
        if not old or not new:
            raise UsageError(f'--rename "{pair}" is not OLD=NEW, such as GEOPOLIT=LOC.')
        renames[old.casefold()] = new
    return renames


def _type_names(
    documents: Sequence[Sequence[Span]], renames: dict[str, str], types: str | None
) -> dict[str, str]:
    """The name to score each type under, for the types to score. Letter case does not part types."""
    seen = dict.fromkeys(span.type for spans in documents for span in spans)
    spellings: dict[str, str] = {}
    names = {}
    for kind in seen:
        name = renames.get(kind.casefold(), kind)
        names[kind] = spellings.setdefault(name.casefold(), name)
    if types is None:
        return names
    wanted = {name.strip().casefold() for name in types.split(",")}
    if not wanted & spellings.keys():
        raise UsageError(f'--types "{types}" names none of the types here: {", ".join(spellings.values())}.')
    for name in sorted(wanted - spellings.keys() - {""}):
        click.echo(f'Warning: neither the gold nor the predictions have the type "{name}".', err=True)
    return {kind: name for kind, name in names.items() if name.casefold() in wanted}


def _retyped(spans: Sequence[Span], names: dict[str, str]) -> tuple[Span, ...]:
    return tuple(
        span if names[span.type] == span.type else replace(span, type=names[span.type])
        for span in spans
        if span.type in names
    )


def _write_iob(path: Path, documents: list[LabelledDocument], found: Sequence[Sequence[Span]]) -> None:
    tokenized = _tokenized(documents)
    with path.open("x", encoding="utf-8", newline="\n") as file:
        for document, spans in zip(tokenized, found, strict=True):
            file.writelines(iob_lines(document, spans))


def _tokenized(documents: list[LabelledDocument]) -> list[LabelledDocument]:
    """Give our own tokens and sentences to the documents whose corpus has none."""
    if all(document.tokens is not None for document in documents):
        return documents
    import pyarrow as pa

    from ner_core.text import Tokenizer

    cut = Tokenizer().tokenize(pa.array([document.text for document in documents], pa.large_string()))
    tokens = list(zip(cut.start.tolist(), cut.end.tolist(), strict=True))
    edges = cut.sentence_tokens.tolist()
    sentences = [(tokens[first][0], tokens[stop - 1][1]) for first, stop in pairwise(edges)]
    return [
        document
        if document.tokens is not None
        else replace(
            document,
            tokens=tuple(tokens[cut.doc_tokens[at] : cut.doc_tokens[at + 1]]),
            sentences=tuple(sentences[cut.doc_sentences[at] : cut.doc_sentences[at + 1]]),
        )
        for at, document in enumerate(documents)
    ]
