"""`type_mentions`: solve on the driver, within a bound, and write the output table on the executors."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from ner_core.errors import UsageError
from ner_core.graph.arrays import positions
from ner_core.graph.lexicon import Lexicon
from ner_core.graph.mentions import document_keys, find_mentions, locate
from ner_core.graph.passage import Passage
from ner_core.graph.phrases import count_phrase_contexts
from ner_core.graph.seeds import KnownNames, Seeds, known_names
from ner_core.graph.settings import (
    DEFAULT_SPANS,
    DOC_DIGITS,
    ID_BITS,
    MAX_CONTEXTS,
    MAX_MENTIONS,
    MAX_SCORES,
    PRESETS,
    SAMPLE_BITS,
    UNLABELLED,
    Settings,
)
from ner_core.graph.tables import NODES, PHRASE_CONTEXTS
from ner_core.graph.typer import (
    Fitted,
    Labelled,
    fit,
    in_text_order,
    label_documents,
    of_documents,
    with_documents,
)
from ner_core.resources import Resources
from ner_core.source import Source
from ner_core.spark import corpus
from ner_core.spark.graph import building
from ner_core.spark.graph.building import StoredGraph
from ner_core.spark.graph.spans import SpanFinder, span_finder
from ner_core.spark.graph.steps import (
    Folder,
    each_passage,
    input_paths,
    most_frequent,
    open_output,
    work_folder,
)
from ner_core.spark.publishing import Record, publish
from ner_core.spark.shipping import code_digest
from ner_core.spark.sources import Documents, read_documents
from ner_core.spark.taggers import ShippedTagger, TaggerOptions, ship_tagger
from ner_core.tagging.labelled import Spans

JOB = "type_mentions"


@dataclass(frozen=True)
class Plan:
    """How to type. Without `spans`, they are those of `graph`, or else the tagger's."""

    settings: Settings = PRESETS["full"]
    spans: str | None = None
    dictionary: str | None = None
    graph: str | None = None
    max_mentions: int = MAX_MENTIONS


class Solve(NamedTuple):
    """The documents whose keys are below `bound` were solved, and so were the `seeded` ones."""

    fitted: Fitted
    bound: int
    seeded: np.ndarray
    record: Record


def type_mentions(
    spark: SparkSession,
    source: Source,
    seeds: Seeds,
    output: str,
    plan: Plan,
    resources: Resources,
    options: TaggerOptions,
    policy: corpus.Policy,
    date: str | None = None,
) -> tuple[corpus.Outcome, Record]:
    """Replace `output`, or its night `date`. `resources` has the Russian model and the knowledge base."""
    started = time.monotonic()
    inputs = input_paths(source, seeds.origin, plan.dictionary, plan.graph)
    with publish(spark, output, job=JOB, date=date, inputs=inputs) as run, work_folder(spark, output) as work:
        given = open_output(spark, plan.graph, building.JOB) if plan.graph else None
        finder = span_finder(spark, _span_source(plan, given[1] if given else None), resources)
        documents = read_documents(spark, finder.reading(source), usual=run.usual_schema())
        if given:
            graph = building.read_graph(*given, documents, finder)
        else:
            lexicon = building.find_lexicon(documents, work, finder, plan.dictionary)
            graph = building.write_graph(documents, work, finder, lexicon)
        solve = _solve(documents, work, graph, finder, seeds, plan)
        settings = asdict(source) | options._asdict() | asdict(plan) | {"spans": finder.kind}
        version = _version(seeds, plan, finder, resources)
        run.record |= {
            "version": version,
            "settings": settings,
            "input": documents.describe(),
            **solve.record,
        }
        tag = _tagging(spark, solve, graph.lexicon, finder, ship_tagger(spark, resources, options), version)
        summary = corpus.write_output(run, documents, tag, options, policy, unwritten=finder.columns)
    return corpus.Outcome(str(run.target), summary, time.monotonic() - started), solve.record


def _span_source(plan: Plan, graph: Record | None) -> str:
    if graph and plan.spans not in (None, graph["spans"]):
        raise UsageError(
            f"The graph {plan.graph} has {graph['spans']} spans, not {plan.spans} spans. "
            f"Build it with --spans {plan.spans}, or leave --spans out."
        )
    return graph["spans"] if graph else plan.spans or DEFAULT_SPANS


def _solve(
    documents: Documents, work: Folder, graph: StoredGraph, finder: SpanFinder, seeds: Seeds, plan: Plan
) -> Solve:
    """Past the limit, on the seeds and a sample of whole documents, which their keys choose."""
    limit = min(plan.max_mentions, MAX_SCORES // len(seeds.types))
    slices = min(int(limit / max(graph.size, 1) * 2**SAMPLE_BITS), 2**SAMPLE_BITS)
    last = (slices << ID_BITS - SAMPLE_BITS) - 1
    mentions = graph.mentions.where(F.col("mention") <= last).select(NODES).toArrow()
    edges = graph.edges.where((F.col("mention") <= last) & (F.col("neighbour") <= last)).toArrow()
    known, seeded = known_names(seeds, graph.lexicon), np.zeros(0, np.int64)
    if seeds.documents:
        texts = pa.array([document.text for document in seeds.documents])
        passage, seeded = Passage(texts, graph.lexicon), document_keys(texts)
        spans = finder.find(pa.record_batch({"text": texts})) if finder.tagger else None
        labelled = with_documents(
            label_documents(seeds, passage, finder.kind, spans, plan.settings), passage, mentions
        )
    else:
        if limit < graph.size:
            mentions = pa.concat_tables(
                [mentions, _one_of_each(graph.mentions, known)], promote_options="default"
            )
        labelled = Labelled(mentions, known.labels(mentions))
    fitted = fit(
        labelled,
        edges,
        seeds,
        plan.settings,
        known,
        lambda: _contexts(documents, work, graph.lexicon, finder),
    )
    record = {
        "seeds": _describe_seeds(seeds, labelled, mentions),
        "solve": {
            "mentions": graph.size,
            "solved": min(len(mentions), graph.size),
            "steps": len(fitted.objective) - 1,
            "objective": fitted.objective[-1],
        },
    }
    return Solve(fitted, slices << 4 * DOC_DIGITS - SAMPLE_BITS, seeded, record)


def _one_of_each(mentions: DataFrame, known: KnownNames) -> pa.Table:
    """A mention of each listed name, since the sample may miss a rare one."""
    shared = mentions.sparkSession.sparkContext.broadcast(known)
    rows = mentions.select(NODES)
    listed = rows.mapInArrow(
        lambda batches: (b.filter(shared.value.labels(b) >= 0) for b in batches), rows.schema
    )
    firsts = listed.groupBy("name").agg(F.min_by(F.struct(*NODES), "mention").alias("first"))
    return firsts.select("first.*").toArrow()


def _contexts(documents: Documents, work: Folder, lexicon: Lexicon, finder: SpanFinder) -> pa.Table:
    def step(passage: Passage, rows: pa.RecordBatch) -> pa.RecordBatch:
        return count_phrase_contexts(passage, *locate(passage, finder.find(rows))[:2])

    pairs = each_passage(documents, lexicon, step, PHRASE_CONTEXTS, finder.columns)
    counts = work.write("contexts", pairs.groupBy("phrase", "lemma").agg(F.sum("count").alias("count")))
    return most_frequent(counts, counts.count(), MAX_CONTEXTS, "phrase", "lemma").toArrow()


def _describe_seeds(seeds: Seeds, labelled: Labelled, corpus_mentions: pa.Table) -> Record:
    mentions, labels = labelled
    _, distinct = np.unique(mentions["mention"].to_numpy(), return_index=True)
    distinct = distinct[(labels[distinct] != UNLABELLED) & (labels[distinct] < len(seeds.types))]
    names = pc.unique(mentions["name"].take(distinct))
    return {
        "path": seeds.origin,
        "mentions": dict(
            zip(seeds.types, np.bincount(labels[distinct], minlength=len(seeds.types)).tolist(), strict=True)
        ),
        "names": len(seeds.names) or len(names),
        "names_in_input": int((positions(names, pc.unique(corpus_mentions["name"])) >= 0).sum()),
    }


def _version(seeds: Seeds, plan: Plan, finder: SpanFinder, resources: Resources) -> str:
    """Changes with whatever but the corpus decides the types."""
    labels = sorted(
        json.dumps([each.text, [(s.start, s.end, s.type) for s in each.entities]]) for each in seeds.documents
    )
    deciding = json.dumps([labels, sorted(seeds.names), asdict(plan.settings), finder.kind, code_digest()])
    return f"graph-{hashlib.sha256(deciding.encode()).hexdigest()[:8]} {resources.version}"


def _tagging(
    spark: SparkSession,
    solve: Solve,
    lexicon: Lexicon,
    finder: SpanFinder,
    tagger: ShippedTagger,
    version: str,
) -> Callable[[pa.RecordBatch], pa.RecordBatch]:
    """A solved document's names are looked up. Any other's are found again and scored: no text is shuffled."""
    broadcast, bound, types = spark.sparkContext.broadcast, solve.bound, solve.fitted.typer.types
    solved, scoring = broadcast((solve.fitted.typed, solve.seeded)), broadcast((solve.fitted.typer, lexicon))

    def tag(batch: pa.RecordBatch) -> pa.RecordBatch:
        typed, seeded = solved.value
        keys = document_keys(batch["text"])
        typed = of_documents(typed, np.unique(keys))[0]
        unsolved = (keys >= bound) & ~np.isin(keys, seeded)
        if unsolved.any():
            (typer, words), rest = scoring.value, batch.filter(unsolved)
            mentions = find_mentions(Passage(rest["text"], words), rest["doc_id"], finder.find(rest))
            typed = in_text_order(pa.concat_tables([typed, typer.type_new(pa.table(mentions))]))
        typed, rows = of_documents(typed, keys)
        start, end, kind, score = (column.to_numpy() for column in typed.columns[1:])
        spans = Spans(rows, start, end, kind, score, types)
        result = tagger.load().describe_spans(batch["text"], spans, tokens=tagger.options.tokens)
        return result.set_column(
            result.schema.get_field_index("version"), "version", pa.repeat(version, len(result))
        )

    return tag
