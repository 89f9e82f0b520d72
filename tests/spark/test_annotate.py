import pyarrow as pa
import pytest
from chispa import assert_df_equality
from job_runs import DOCUMENTS

from ner_core.errors import DataError, UsageError
from ner_core.spark import annotate

ROWS = [(document["id"], document["text"]) for document in DOCUMENTS] + [("x-blank", " "), ("x-null", None)]


def test_columns_pass_through_and_the_result_is_the_python_taggers(spark, tagger):
    frame = annotate(spark.createDataFrame(ROWS, ["my.id", "Body"]), "body", tokens=True)
    expected = tagger.tag_batch(pa.array([text for _, text in ROWS]), tokens=True).to_pylist()
    assert [row.asDict(True) for row in frame.collect()] == [
        {"my.id": id, "Body": text} | row for (id, text), row in zip(ROWS, expected, strict=True)
    ]


def test_partitions_order_and_batches_do_not_matter(spark):
    documents = spark.createDataFrame(ROWS, "id string, text string")
    shuffled = documents.repartition(5).sortWithinPartitions("text")
    assert_df_equality(annotate(documents.coalesce(1)), annotate(shuffled), ignore_row_order=True)


def test_it_is_lazy(spark):
    frame = annotate(spark.range(1).selectExpr("cast(raise_error('read') as string) as text"))
    assert frame.columns == ["text", "lang", "n_tokens", "version", "status", "error", "entities"]


def test_invalid_bytes_get_a_status_also_in_large_arrow_types(spark):
    frame = spark.sql("select cast(x'41ff' as string) as text union all select 'Paris'")
    spark.conf.set("spark.sql.execution.arrow.useLargeVarTypes", "true")
    try:
        assert sorted(row.status for row in annotate(frame).select("status").collect()) == [
            "invalid_utf8",
            "ok",
        ]
    finally:
        spark.conf.unset("spark.sql.execution.arrow.useLargeVarTypes")


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ("body string", {}, r"found: body\)\. Name it with text_col="),
        ("text int", {}, "holds int, not text"),
        ("text string, Lang string", {}, r'withColumnRenamed\("Lang", "source_Lang"\)'),
        ("text string", {"lang": "de"}, "not one of: auto, en, ru"),
        ("text string", {"models": "missing.model"}, "missing.model"),
    ],
)
def test_mistakes_are_refused_at_the_call(spark, columns, options, message):
    with pytest.raises((UsageError, DataError), match=message):
        annotate(spark.createDataFrame([], columns), **options)
