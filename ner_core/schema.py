"""The columns of the output table, and the statuses that a row can have."""

import pyarrow as pa

LANGUAGES = ("en", "ru")
MAX_DOCUMENT_BYTES = 64 * 2**20

OK = "ok"
EMPTY = "empty"
OTHER_LANGUAGE = "other_language"
NO_MODEL = "no_model"
BROKEN_RECORD = "broken_record"
INVALID_UTF8 = "invalid_utf8"
TOO_LONG = "too_long"
BAD_STATUSES = (BROKEN_RECORD, INVALID_UTF8, TOO_LONG)
TOO_LONG_ERROR = f"The text is over the limit of {MAX_DOCUMENT_BYTES // 2**20} MB."

TOKEN = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("text", pa.string()),
        ("sentence", pa.int32()),
        ("tag", pa.string()),
    ]
)
CANDIDATE = pa.struct([("id", pa.string()), ("probability", pa.float32()), ("freebase_id", pa.string())])
ENTITY = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("text", pa.string()),
        ("sentence", pa.int32()),
        ("type", pa.string()),
        ("score", pa.float32()),
        ("normal", pa.string()),
        ("entity_id", pa.string()),
        ("link_score", pa.float32()),
        ("entity_name", pa.string()),
        ("candidates", pa.list_(CANDIDATE)),
    ]
)


def result_schema(tokens: bool = False) -> pa.Schema:
    """What tagging adds to a document: the output table less `doc_id` and the kept columns."""
    return pa.schema(
        [
            ("lang", pa.string()),
            ("n_tokens", pa.int32()),
            ("version", pa.string()),
            ("status", pa.string()),
            ("error", pa.string()),
            *([("tokens", pa.list_(TOKEN))] if tokens else []),
            ("entities", pa.list_(ENTITY)),
        ]
    )
