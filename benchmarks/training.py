"""How long we and CRFsuite take to reach the same F1 on CoNLL-2003."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import CONLL_DEV, CONLL_TRAIN, note, seconds_of
from benchmarks.peers import Crfsuite
from ner_core.corpora import LabelledDocument, read_labelled
from ner_core.corpora.scoring import score

MAX_EPOCHS = 10


class Trained(NamedTuple):
    seconds: float
    f1: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s to F1 {100 * self.f1:.1f}"


def race(data: Path, scale: float) -> tuple[Trained, Trained]:
    """Ours and CRFsuite's, from documents in memory to a model file. Ours stops once it matches."""
    everything, dev = (list(read_labelled(data / path)) for path in (CONLL_TRAIN, CONLL_DEV))
    documents = everything[: max(30, int(scale * len(everything)))]
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "crfsuite")
        seconds = seconds_of(Crfsuite.train, documents, model)
        theirs = Trained(seconds, score(dev, Crfsuite(model).tag(dev)).exact.f1)
        _train_ours(documents[:30], dev[:1], 2, Path(scratch, "ours"))  # loads the kernels
        for epochs in range(1, MAX_EPOCHS + 1):
            ours = _train_ours(documents, dev, epochs, Path(scratch, "ours"))
            note(f"{epochs} epochs: {ours}")
            if ours.f1 >= theirs.f1:
                break
    return ours, theirs


def _train_ours(
    documents: list[LabelledDocument], dev: list[LabelledDocument], epochs: int, path: Path
) -> Trained:
    """Like CRFsuite, with no lexicon and no training on recased text."""
    from ner_core import Tagger
    from ner_core.tagging import Corpus, Settings, train, write_model

    began = time.perf_counter()
    write_model(path, train([Corpus(documents)], Settings("en", epochs=epochs, lexicon="none", caseless=0)))
    seconds = time.perf_counter() - began
    return Trained(seconds, score(dev, Tagger(path, kb="none", lang="en").tag_labelled(dev)).exact.f1)
