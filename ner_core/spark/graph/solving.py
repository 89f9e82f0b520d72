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
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from ner_core.errors import UsageError
from ner_core.graph.arrays import positions
from ner_core.graph.lexicon import Lexicon
from ner_core.graph.mentions import document_keys, find_mentions, locate
from ner_core.graph.passage import Passage
from ner_core.graph.phrases import count_phrase_contexts
from ner_core.graph.seeds import KnownNames, Seeds, known_names
from ner_core.graph.settings import (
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
from ner_core.graph.tables import EDGES, NODES, PHRASE_CONTEXTS
from ner_core.graph.typer import (
    Fitted,
    Labelled,
    fit,
    in_text_order,
    label_documents,
    of_documents,
    span_counts,
    with_documents,
)
from ner_core.graph.word_clusters import clusters_digest
from ner_core.resources import Resources
from ner_core.source import Source
from ner_core.spark import corpus
from ner_core.spark.graph import building
from ner_core.spark.graph.spans import SpanFinder, best_finder, span_finder
from ner_core.spark.graph.steps import (
    Folder,
    each_batch,
    each_passage,
    few_partitions,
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
    """How to type. Without `spans`, they are those of `graph`, or else those that suit the seeds best."""

    settings: Settings = PRESETS["full"]
    spans: str | None = None
    dictionary: str | None = None
    graph: str | None = None
    max_mentions: int = MAX_MENTIONS


class _Corpus(NamedTuple):
    documents: Documents
    finder: SpanFinder
    lexicon: Lexicon
    graph: Folder
    work: Folder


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
    with (
        publish(spark, output, job=JOB, date=date, inputs=inputs) as run,
        work_folder(spark, output) as work,
        few_partitions(spark),
    ):
        given = open_output(spark, plan.graph, building.JOB) if plan.graph else None
        kind = _graph_spans(plan, given[1]) if given else plan.spans
        finder = span_finder(spark, kind, resources) if kind else best_finder(spark, seeds, resources)
        documents = read_documents(spark, finder.reading(source), usual=run.usual_schema())
        if given:
            building.check_graph(*given, documents, finder)
            graph, lexicon = given[0], given[0].read_lexicon()
        else:
            graph, lexicon = work, building.find_lexicon(documents, work, finder, plan.dictionary)
            building.write_graph(documents, graph, finder, lexicon)
        solve = _solve(_Corpus(documents, finder, lexicon, graph, work), seeds, plan)
        settings = asdict(source) | options._asdict() | asdict(plan) | {"spans": finder.kind}
        version = _version(seeds, plan, finder, lexicon, resources)
        run.record |= {
            "version": version,
            "settings": settings,
            "input": documents.describe(),
            **solve.record,
        }
        tag = _tagging(spark, solve, lexicon, finder, ship_tagger(spark, resources, options), version)
        summary = corpus.write_output(run, documents, tag, options, policy, unwritten=finder.columns)
    return corpus.Outcome(str(run.target), summary, time.monotonic() - started), solve.record


def _graph_spans(plan: Plan, graph: Record) -> str:
    if plan.spans not in (None, graph["spans"]):
        raise UsageError(
            f"The graph {plan.graph} has {graph['spans']} spans, not {plan.spans} spans. "
            f"Build it with --spans {plan.spans}, or leave --spans out."
        )
    return graph["spans"]


def _solve(built: _Corpus, seeds: Seeds, plan: Plan) -> Solve:
    """Past the limit, on the seeds and a sample of whole documents, which their keys choose."""
    size, limit = built.graph.count("mentions"), min(plan.max_mentions, MAX_SCORES // len(seeds.types))
    known, seeded = known_names(seeds, built.lexicon), np.zeros(0, np.int64)
    slices = 2**SAMPLE_BITS * min(limit, size) // size if size else 2**SAMPLE_BITS
    solved = built.graph if size <= limit else _sample(built, slices << ID_BITS - SAMPLE_BITS, known)
    mentions = solved.collect("mentions", NODES)
    recall = None
    if seeds.documents:
        texts = seeds.texts()
        passage, seeded, finder = Passage(texts, built.lexicon), document_keys(texts), built.finder
        spans = finder.find(pa.record_batch({"text": texts})) if finder.tagger else None
        recall = None if finder.kind == "gold" else span_counts(seeds, passage, spans).recall
        labelled = label_documents(seeds, passage, finder.kind, spans, plan.settings)
        labelled = with_documents(labelled, passage, mentions)
    else:
        labelled = Labelled(mentions, known.labels(mentions))
    edges = solved.collect("neighbours", EDGES)
    fitted = fit(labelled, edges, seeds, plan.settings, known, lambda: _contexts(built))
    steps = {"steps": len(fitted.objective) - 1, "objective": fitted.objective[-1]}
    by_type, names = _seed_counts(seeds, labelled)
    # A sample may miss a name that the input has.
    matched = _count_names(names, mentions) if size <= limit else _count_stored_names(names, built.graph)
    described = {"path": seeds.origin, "mentions": by_type, "names": len(seeds.names) or len(names)}
    record = {
        "seeds": described | {"names_in_input": matched, "found_as_spans": recall},
        "solve": {"spans": built.finder.kind, "mentions": size, "solved": len(mentions), **steps},
    }
    return Solve(fitted, slices << 4 * DOC_DIGITS - SAMPLE_BITS, seeded, record)


def _sample(built: _Corpus, bound: int, known: KnownNames) -> Folder:
    """The graph of the mentions with ids below `bound`, and of one for each listed name, however rare."""
    sample = Folder(built.work.spark, built.work.place / "sample")
    mentions, inside = built.graph.read("mentions", NODES), F.col("mention") < bound
    chosen = mentions.where(inside).distinct()  # every copy of a text is inside, or none is
    if len(known.lemmas):
        shared = sample.spark.sparkContext.broadcast(known)
        listed = each_batch(
            mentions, lambda rows: rows.filter(shared.value.labels(rows) != UNLABELLED), NODES
        )
        firsts = listed.groupBy("name").agg(F.min_by(F.struct(*NODES.names), "mention").alias("first"))
        chosen = chosen.union(firsts.select("first.*").where(~inside))
    sample.write("mentions", chosen)
    sample.write(
        "neighbours", built.graph.read("neighbours", EDGES).where(inside & (F.col("neighbour") < bound))
    )
    return sample


def _contexts(built: _Corpus) -> pa.Table:
    documents, finder, lexicon, _, work = built

    def step(passage: Passage, rows: pa.RecordBatch) -> pa.RecordBatch:
        return count_phrase_contexts(passage, *locate(passage, finder.find(rows))[:2])

    pairs = each_passage(documents, lexicon, step, PHRASE_CONTEXTS)
    work.write("contexts", pairs.groupBy("phrase", "lemma").agg(F.sum("count").alias("count")))
    return most_frequent(work, "contexts", PHRASE_CONTEXTS, MAX_CONTEXTS, work)


def _seed_counts(seeds: Seeds, labelled: Labelled) -> tuple[dict[str, int], pa.Array]:
    """The number of labelled mentions of each type, and their distinct names."""
    mentions, labels = labelled
    _, distinct = np.unique(mentions["mention"].to_numpy(), return_index=True)
    distinct = distinct[(labels[distinct] != UNLABELLED) & (labels[distinct] < len(seeds.types))]
    counts = np.bincount(labels[distinct], minlength=len(seeds.types)).tolist()
    return dict(zip(seeds.types, counts, strict=True)), pc.unique(mentions["name"].take(distinct))


def _count_names(names: pa.Array, mentions: pa.Table) -> int:
    return int((positions(names, pc.unique(mentions["name"])) >= 0).sum())


def _count_stored_names(names: pa.Array, graph: Folder) -> int:
    wanted = F.broadcast(graph.spark.createDataFrame(pa.table({"name": names})))
    return graph.read("mentions", NODES).select("name").join(wanted, "name", "left_semi").distinct().count()


def _version(seeds: Seeds, plan: Plan, finder: SpanFinder, lexicon: Lexicon, resources: Resources) -> str:
    """Changes with whatever but the corpus decides the types."""
    labels = sorted(
        json.dumps([each.text, [(s.start, s.end, s.type) for s in each.entities]]) for each in seeds.documents
    )
    options = [asdict(plan.settings), plan.max_mentions, finder.kind, lexicon.min_significance]
    deciding = json.dumps([labels, sorted(seeds.names), options, code_digest(), clusters_digest()])
    return f"graph-{hashlib.sha256(deciding.encode()).hexdigest()[:8]} {resources.version}"


def _tagging(
    spark: SparkSession,
    solve: Solve,
    lexicon: Lexicon,
    finder: SpanFinder,
    tagger: ShippedTagger,
    version: str,
) -> Callable[[pa.RecordBatch], pa.RecordBatch]:
    """A solved document's names are looked up; any other's are found and scored. No text is shuffled."""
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
