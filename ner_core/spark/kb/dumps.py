"""MediaWiki, Wikidata and CrossWikis dumps, parsed in parallel."""

import json
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote, urlsplit
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from ner_core.errors import DataError
from ner_core.linking.knowledge_base import ANCHOR, MAX_ID_CHARS
from ner_core.linking.sources import mediawiki
from ner_core.linking.sources.evidence import (
    DUMP_END,
    EVIDENCE,
    PAGE,
    PROBLEM,
    Evidence,
    Page,
    cut_short,
    to_batch,
)
from ner_core.linking.sources.wikidata import read_item
from ner_core.spark.kb.inputs import EVIDENCE_TYPE, PAGE_TYPE, as_evidence, read_head, read_pieces
from ner_core.spark.storage import Entry

_CROSSWIKIS_LINE = r"(?s)^(.*)\t([0-9.]+(?:[eE][-+]?\d+)?) (\S+)(.*)$"
_LINKS_WITH_STRING = r" (?:W|Wx|w|w'):\d+/(\d+)"  # on the web, in Wikipedia, and so on


def read_mediawiki(spark: SparkSession, files: Sequence[Entry]) -> DataFrame:
    """Rows of PAGE. A whole dump ends with one whose source is DUMP_END."""
    wikis = {
        file.place.path: mediawiki.read_header(read_head(file).decode(errors="replace"), str(file.place))
        for file in files
    }

    def pages(batch: pa.RecordBatch) -> Iterator[Page]:
        for path, record in _records(batch):
            try:
                page = mediawiki.read_page(record, wikis[path])
            except ParseError as error:
                raise DataError(
                    f"{path} is cut short or damaged: a page is not whole XML ({error})."
                ) from None
            if page:
                yield page
            elif record.strip() == mediawiki.CLOSING_TAG or (
                "<page>" not in record and record.rstrip().endswith(mediawiki.CLOSING_TAG)
            ):
                yield Page(0, "en", "", [], path, DUMP_END)

    def parse(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (to_batch(pages(batch), PAGE) for batch in batches)

    return read_pieces(spark, files, mediawiki.PAGE_END).mapInArrow(parse, PAGE_TYPE)


def is_json_array(file: Entry) -> bool:
    """Whether a Wikidata dump must end with a bracket. Extracts are often plain JSON Lines."""
    return read_head(file).decode("utf-8-sig", "replace").lstrip().startswith("[")


def read_wikidata(spark: SparkSession, files: Sequence[Entry]) -> DataFrame:
    def items(batch: pa.RecordBatch) -> Iterator[Evidence]:
        for path, record in _records(batch):
            line = record.strip("\ufeff \t\r").removesuffix(",")
            if line == "]":
                yield Evidence(DUMP_END, path)
            elif line not in ("", "["):
                try:
                    yield from read_item(json.loads(line))
                except (ValueError, LookupError, TypeError, AttributeError):
                    raise DataError(
                        f"{path} is cut short or not a Wikidata JSON dump: a line is not one whole entity "
                        f"({line[:60]!r})."
                    ) from None

    def parse(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (to_batch(items(batch), EVIDENCE) for batch in batches)

    return read_pieces(spark, files).mapInArrow(parse, EVIDENCE_TYPE)


def read_crosswikis(spark: SparkSession, files: Sequence[Entry]) -> DataFrame:
    """A string's probabilities are kept as given: what they leave over goes to no entity."""
    line = F.regexp_replace("value", "^\ufeff|\r$", "")
    alias, probability, title, flags = (F.regexp_extract(line, _CROSSWIKIS_LINE, n) for n in range(1, 5))
    totals = F.regexp_extract_all(flags, F.lit(_LINKS_WITH_STRING))
    rows = (
        read_pieces(spark, files)
        .where(F.btrim(line, F.lit(" \t")) != "")
        .select(
            alias.alias("alias"),
            probability.try_cast("double").alias("probability"),
            F.replace(title, F.lit("_"), F.lit(" ")).alias("title"),
            F.aggregate(totals, F.lit(0.0), lambda sum, n: sum + n.cast("double")).alias("links"),
            F.when(
                probability.try_cast("double").isNull(),
                F.format_string(
                    '%s is cut short or not a CrossWikis dictionary: the line "%s" is not '
                    "string, tab, probability, space, title.",
                    F.url_decode(F.regexp_replace("file", "^file:(//)?", "")),
                    F.left(line, F.lit(60)),
                ),
            ).alias("problem"),
        )
    )
    string = Window.partitionBy("alias")
    good = rows.where(F.col("problem").isNull() & (F.length("title") <= MAX_ID_CHARS)).withColumn(
        "links", F.greatest(F.max("links").over(string), F.lit(1.0))
    )
    rest = good.groupBy("alias", "links").agg((1 - F.sum("probability")).alias("probability"))
    weight = F.col("probability") * F.col("links")
    anchor = {"source": F.lit(ANCHOR), "alias": F.col("alias"), "weight": weight}
    return (
        as_evidence(good, **anchor, title=F.col("title"))
        .union(as_evidence(rest.where(F.col("probability") > 1e-4), **anchor))
        .union(as_evidence(rows.dropna(subset="problem"), source=F.lit(PROBLEM), alias=F.col("problem")))
    )


def check_ends(ends: dict[str, str], found: set[str]) -> None:
    """`ends` says how each dump should end; `found` has the dumps that do."""
    for path, end in ends.items():
        if path not in found:
            raise DataError(cut_short(path, f"it does not end with {end}"))


def _records(batch: pa.RecordBatch) -> Iterator[tuple[str, str]]:
    paths = {uri: unquote(urlsplit(uri).path) for uri in batch["file"].unique().to_pylist()}
    return ((paths[uri], value) for uri, value in zip(*(c.to_pylist() for c in batch.columns), strict=True))
