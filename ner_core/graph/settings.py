"""The two presets. Letters in comments are those of the objective in docs/few-labels.md."""

from dataclasses import dataclass
from typing import Any

MIN_SIGNIFICANCE = 0.9
SPAN_SOURCES = ("dictionary", "tagger", "gold")
BLOCK_SIZE = 2000  # a name with more mentions is cut into parts of about this size, each searched alone
MAX_TYPES = 100
MAX_SEED_CHARACTERS = 30_000_000
MAX_CLUSTERS = 500
MAX_CLUSTER_CELLS = 20_000_000  # K × phrases, or K × the words near them; CLUS holds about ten such arrays
MAX_SCORES = 40_000_000  # mentions × types in one solve
MAX_CONTEXTS = 5_000_000  # pairs of a phrase and a word near it, for CLUS
UNLABELLED = -1
MAX_MENTIONS = 2_000_000  # solved whole; past it, a sample of this size is

DOC_DIGITS = 15  # a document's key is this many hex digits of its text's SHA-256
ID_BITS, SAMPLE_BITS = 63, 20  # of a mention's id, and the top ones that it shares with its document


@dataclass(frozen=True)
class Settings:
    seed_weight: float  # μ
    smoothness: float  # γ
    full: bool  # adds the seed mask J, the feature blocks, edges inside a document and the None class
    ridge: float = 3.0  # λ
    broad_ridge: float = 0.2  # λ of the features that have only a few values, whose ids are negative
    consensus: float = 1.0  # α
    clusters: int = 0  # K; 0 is NOCLUS


PRESETS = {
    "full": Settings(seed_weight=10.0, smoothness=0.5, full=True),
    "slides": Settings(seed_weight=0.5, smoothness=0.5, full=False, clusters=10),
}


def significance(both: Any, left: Any, right: Any, tokens: int) -> Any:
    """ToPMine's ρ from the counts of an n-gram and of its two parts: numbers, arrays or Spark columns."""
    return (both - left / tokens * right) / both**0.5
