"""Build a knowledge base, train its ranker if asked, and publish both."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import PurePath

from pyspark.sql import SparkSession

from ner_core.corpora import LabelledDocument, read_labelled
from ner_core.errors import DataError
from ner_core.linking import knowledge_base, ranker
from ner_core.linking.knowledge_base import KnowledgeBase, document_key
from ner_core.linking.learning import Examples, examples_of, fit
from ner_core.spark import storage
from ner_core.spark.kb.build import Builder, Recipe
from ner_core.spark.publishing import publish_file, scratch

__all__ = ["Recipe", "build_knowledge_base"]


def build_knowledge_base(
    spark: SparkSession,
    recipe: Recipe,
    output: str,
    ranker_documents: Sequence[str] = (),
    ranker_output: str | None = None,
) -> KnowledgeBase:
    """A ranker trained on `ranker_documents` goes into the knowledge base, or else to `ranker_output`."""
    corpora = [
        list(read_labelled(storage.local_copy(spark, path), encoding=recipe.encoding))
        for path in ranker_documents
    ]
    with ExitStack() as stack:
        kb_path = stack.enter_context(publish_file(spark, output, knowledge_base.FORMAT))
        ranker_path = ranker_output and stack.enter_context(
            publish_file(spark, ranker_output, knowledge_base.RANKER_FORMAT)
        )
        builder = Builder(spark, recipe, stack.enter_context(scratch(spark, output)))
        trained = _train_ranker(builder, corpora) if corpora else None
        kb = builder.build()
        if kb is None:
            raise DataError("The sources give no name of any entity, so no knowledge base was written.")
        if trained and ranker_path:
            manifest = {"documents": [PurePath(path).name for path in ranker_documents], **kb.manifest}
            ranker.write_ranker(ranker_path, trained, manifest)
        elif trained:
            kb = kb._replace(ranker=trained._asdict())
        knowledge_base.write_knowledge_base(kb_path, kb)
    return kb


def _train_ranker(builder: Builder, corpora: Sequence[Sequence[LabelledDocument]]) -> ranker.Ranker:
    """Link each half of the corpora with counts that leave it out, then all of them, as text of a new kind.

    The halves are runs, not samples: neighbours in a file often tell one story with the same names.
    """
    first = [document for corpus in corpora for document in corpus[: len(corpus) // 2]]
    second = [document for corpus in corpora for document in corpus[len(corpus) // 2 :]]
    examples: list[Examples] = []
    for part in first, second, first + second:
        if part and (kb := builder.build(without=[document_key(document.text) for document in part])):
            examples += examples_of(kb, part)
    return fit(examples)
