"""Exact-span F1 of our models and the peers, by one scorer."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import peers
from benchmarks.common import CACHE, data_option, note, print_table
from ner_core.corpora import LabelledDocument, Span, read_labelled
from ner_core.corpora.document import recased
from ner_core.corpora.scoring import Scores, score

THREE_TYPES = ("PER", "ORG", "LOC")
PEERS = {"en": ("CRFsuite", "spaCy sm", "spaCy lg"), "ru": ("Slovnet",)}


class TestSet(NamedTuple):
    name: str
    path: str
    types: tuple[str, ...] = THREE_TYPES
    case: Callable[[str], str] | None = None

    @property
    def lang(self) -> str:
        return self.path.partition("/")[0]

    def documents(self, data: Path) -> list[LabelledDocument]:
        return [recased(each, self.case) if self.case else each for each in read_labelled(data / self.path)]


CONLL = TestSet("CoNLL-2003 testb, four types", "en/conll2003/eng.testb", (*THREE_TYPES, "MISC"))
SETS = (
    CONLL,
    TestSet("Worldwide dev (recent news)", "en/worldwide.dev.conll.gz"),
    TestSet("Worldwide dev in capitals", "en/worldwide.dev.conll.gz", case=str.upper),
    TestSet("Worldwide dev in lower case", "en/worldwide.dev.conll.gz", case=str.lower),
    TestSet("WikiGold", "en/wikigold.dev.conll.gz"),
    TestSet("Universal NER EWT dev (web text)", "en/uner_ewt.dev.conll.gz"),
    TestSet("Broad Twitter Corpus dev", "en/btc.dev.conll.gz"),
    TestSet("FactRuEval test", "ru/factrueval.test.jsonl.gz"),
    TestSet("Collection5 test", "ru/collection5.test.jsonl.gz"),
    TestSet("NEREL test", "ru/nerel.test.jsonl.gz"),
)


@click.command(epilog="Example: python -m benchmarks.accuracy --data corpora/")
@data_option
@click.option("--conll-model", multiple=True, help="Also score this model on CoNLL-2003 testb. Repeatable.")
@click.option("--peers-only", is_flag=True, help="Leave our models out, and just fill the peers' cache.")
def main(data: Path, conll_model: tuple[str, ...], peers_only: bool) -> None:
    """Print a Markdown table of F1. The peers' predictions are kept, so a second run is quick."""
    for lang, names in PEERS.items():
        header = ["", "ner-core", *names, "ner-core's calibration error"]
        print_table(header, _rows(data, lang, conll_model, peers_only))


def _rows(data: Path, lang: str, conll_models: Sequence[str], peers_only: bool) -> Iterator[list[str]]:
    for test in (test for test in SETS if test.lang == lang):
        documents = test.documents(data)
        theirs = [_f1(score(documents, _cached(name, documents, data), test.types)) for name in PEERS[lang]]
        if peers_only:
            yield [test.name, "", *theirs, ""]
            continue
        for model in (None, *(conll_models if test is CONLL else ())):
            ours = _score_ours(test, documents, model)
            name = f"{test.name}, with {Path(model).name}" if model else test.name
            yield [name, _f1(ours), *theirs, f"{ours.calibration_error or 0:.3f}"]


def _score_ours(test: TestSet, documents: list[LabelledDocument], model: str | None) -> Scores:
    from ner_core import Tagger

    tagger = Tagger([model] if model else (), lang=test.lang)
    return score(documents, tagger.tag_labelled(documents), test.types)


def _cached(name: str, documents: list[LabelledDocument], data: Path) -> list[list[Span]]:
    """A peer's predictions, made again when its version, our use of it, or the text changes."""
    recipe = [name, version(peers.PACKAGES[name]), peers.RECIPE]
    key = hashlib.sha256(json.dumps([recipe, [document.text for document in documents]]).encode())
    path = CACHE / "predictions" / f"{key.hexdigest()[:24]}.json"
    if not path.exists():
        note(f"{name} tags {len(documents):,} documents")
        found = _peer(name, data).tag(documents)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([[(s.start, s.end, s.type) for s in spans] for spans in found]))
    return [[Span(*fields) for fields in spans] for spans in json.loads(path.read_text())]


_peer = cache(peers.load_peer)


def _f1(scores: Scores) -> str:
    return f"{100 * scores.exact.f1:.1f}"


if __name__ == "__main__":
    main()
