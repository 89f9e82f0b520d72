"""The tables that pass between the jobs. docs/few-labels.md describes their columns."""

import numpy as np
import pyarrow as pa

ANALYSIS = pa.schema(
    [
        ("word", pa.string()),
        ("lemma", pa.string()),
        ("lemma_key", pa.int64()),
        ("pos", pa.int8()),
        ("marks", pa.int16()),
        ("likeliest_marks", pa.int16()),
        ("inflections", pa.int32()),
    ]
)
COUNTS = ("count", "lower_count", "capital_count")
WORD_COUNTS = pa.schema([("word", pa.string()), *((name, pa.int64()) for name in COUNTS)])
# The counts are those of the word's lemma.
WORDS = pa.schema([*ANALYSIS, *((name, pa.int64()) for name in COUNTS)])

_SPLIT = pa.struct([("left", pa.int64()), ("right", pa.int64())])
NGRAMS = pa.schema([("key", pa.int64()), ("count", pa.int64()), ("splits", pa.list_(_SPLIT))])

ENTRIES = pa.schema(
    [
        ("is_name", pa.bool_()),
        ("key", pa.int64()),
        ("lemmas", pa.string()),
        ("text", pa.string()),
        ("count", pa.int64()),
    ]
)

# A `context` is an array of these. Spark moves bytes several times faster than lists.
CONTEXT_TERM = np.dtype([("lemma", "<u4"), ("weight", "<f4")])
MENTIONS = pa.schema(
    [
        ("mention", pa.int64()),
        ("doc", pa.int64()),
        ("doc_id", pa.string()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("name", pa.string()),
        ("left", pa.string()),
        ("right", pa.string()),
        ("stems", pa.int64()),
        ("same_as", pa.int64()),
        ("features", pa.list_(pa.int32())),
        ("context", pa.binary()),
    ]
)
# The columns that the solver reads.
NODES = pa.schema([field for field in MENTIONS if field.name not in ("doc_id", "context")])
EDGES = pa.schema([("mention", pa.int64()), ("neighbour", pa.int64()), ("weight", pa.float32())])
TYPED = pa.schema(
    [
        ("doc", pa.int64()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("type", pa.int32()),
        ("score", pa.float32()),
    ]
)
PHRASE_CONTEXTS = pa.schema([("phrase", pa.string()), ("lemma", pa.int64()), ("count", pa.int64())])
