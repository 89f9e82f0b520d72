"""Names as strings to names as keys, on an executor."""

import numpy as np
import pyarrow as pa

from ner_core.linking.forms import Runs, forms_of
from ner_core.linking.knowledge_base import IN_CAPITALS, IN_LOWER_CASE, IN_MIXED_CASE, SOUND, TABLE
from ner_core.linking.sounds import NO_SOUND, sound_keys
from ner_core.text import Tokenizer

MAX_WORDS = 255


def key_names(batch: pa.RecordBatch) -> pa.RecordBatch:
    """From alias, source, entity, count and folds to the columns of `packing.pack`'s candidates."""
    tokenizer = Tokenizer()
    runs = Runs.of_strings(tokenizer, batch["alias"])
    forms, source = forms_of(tokenizer, runs), batch["source"].to_numpy()
    key, case = forms["key"], forms["case"].astype(np.int32)
    usable = (forms["words"] > 0) & (forms["words"] <= MAX_WORDS)
    if (by_sound := source == SOUND).any():
        key = np.where(by_sound, sound_keys(tokenizer, runs), key)
        usable &= key != NO_SOUND
    # A table kept in one letter case says nothing about the case of its names.
    case[(source == TABLE) & (case == IN_LOWER_CASE)] |= IN_MIXED_CASE | IN_CAPITALS
    columns = {
        "key": np.ascontiguousarray(key).view(np.int64),
        "entity": batch["entity"],
        "count": batch["count"],
        "sources": source | case,
        "spellings": forms["spelling"].astype(np.int32),
        "words": np.ascontiguousarray(forms["words"]),
        "folds": batch["folds"],
    }
    return pa.record_batch(columns).filter(usable)
