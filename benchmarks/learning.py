"""What models trained from scratch reach, by corpus, learner and feature."""

import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.common import CONLL_DEV, CONLL_TRAIN
from ner_core import Tagger
from ner_core.corpora import LabelledDocument, read_labelled
from ner_core.corpora.scoring import Scores, score
from ner_core.tagging import Corpus, Settings, train, write_model
from ner_core.tagging.settings import ALGORITHMS, KB_FEATURES

Documents = list[LabelledDocument]


def trained(corpora: Sequence[Corpus], test: Documents, **options: Any) -> tuple[Scores, float]:
    """The scores on `test`, which training never sees, and the CPU seconds that training took."""
    settings, began = Settings(options.pop("lang", "en"), **options), time.process_time()
    model = train(corpora, settings)
    seconds = time.process_time() - began
    with tempfile.TemporaryDirectory() as folder:
        write_model(Path(folder, "model"), model)
        tagger = Tagger(Path(folder, "model"), kb="none", lang=settings.lang)
        return score(test, tagger.tag_labelled(test)), seconds


def main() -> None:
    def read(path: str | Path) -> Documents:
        return list(read_labelled(Path(os.environ["NER_CORE_DATA"], path)))

    def row(what: str, tested_on: str, corpora: list[Corpus], test: Documents, **options: Any) -> None:
        scores, seconds = trained(corpora, test, **options)
        counts = scores.tokens if "preset" in options else scores.exact
        print(f"| {what} | {tested_on} | {100 * counts.f1:.1f} | {seconds:.0f} |", flush=True)

    conll, testb = read(CONLL_TRAIN), read("en/conll2003/eng.testb")
    trained([Corpus(conll[:30])], testb[:1], epochs=2)  # loads the kernels
    print("| Trained on | Scored on | F1 | CPU seconds |\n|---|---|---|---|")
    for name in ALGORITHMS:
        row(
            f"`eng.train`, no lexicon, {name}",
            "testb",
            [Corpus(conll)],
            testb,
            lexicon="none",
            algorithm=name,
        )
    row("`eng.train`", "testb", [Corpus(conll)], testb)
    teacher = Corpus(read("en/teacher.parquet"), 0.2, own_style=True)
    row("`eng.train`, and teacher text at 0.2 in its own style", "testb", [Corpus(conll), teacher], testb)
    medical = [Corpus(read("en/bc5cdr.train.conll.gz"))]
    row("BC5CDR train, no lexicon", "its test", medical, read("en/bc5cdr.test.conll.gz"), lexicon="none")
    split = len(conll) * 9 // 10
    for name in ALGORITHMS:
        what = f"90% of `eng.train`, thesis preset, {name}"
        row(what, "the other 10%", [Corpus(conll[:split])], conll[split:], preset="thesis", algorithm=name)

    russian = [Corpus(read("ru/nerel.train.jsonl.gz"))]
    tasks = ([Corpus(conll)], read(CONLL_DEV), "en"), (russian, read("ru/nerel.dev.jsonl.gz"), "ru")
    print("\n| `--kb-feature` | `eng.train` to testa | NEREL train to dev |\n|---|---|---|")
    for feature in KB_FEATURES:
        runs = (
            trained(corpora, dev, lang=lang, kb_feature=feature, caseless=0) for corpora, dev, lang in tasks
        )
        print(
            f"| {feature} | {' | '.join(f'{100 * scores.exact.f1:.1f}' for scores, _ in runs)} |", flush=True
        )


if __name__ == "__main__":
    main()
