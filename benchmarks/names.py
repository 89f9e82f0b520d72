"""Tokens, sentences and normal forms: how right they are, and what they cost.

python -m benchmarks.names tokens|normals|speed
"""

import gzip
import time
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

from benchmarks.common import data_option, print_machine, print_table, scale_option
from benchmarks.texts import articles
from ner_core import Tagger
from ner_core.corpora import read_labelled
from ner_core.corpora.scoring import score
from ner_core.names import Normalizer, group_mentions
from ner_core.tagging.decoding import Decoder
from ner_core.tagging.labelled import Spans
from ner_core.tagging.model import bundled_model, read_model
from ner_core.text import Tokenizer
from ner_core.text.buffers import text_buffers
from ner_core.text.passages import chunks
from ner_core.text.places import Places

TREEBANKS = ("en/ud_ewt", "ru/ud_gsd")
CORPORA = ("en/conll2003/eng.train", "en/worldwide.train", "en/btc.train", "ru/factrueval.dev")
CORPORA += ("ru/collection5.train", "ru/nerel.train", "ru/slavicner.train")  # type: ignore[assignment]
RUNS = 3


@click.group(help=__doc__)
def main() -> None:
    print_machine("numba")


@main.command()
@data_option
def tokens(data: Path) -> None:
    """Our bounds against Universal Dependencies', and the labelled names that they put out of reach."""
    rows = []
    for name in TREEBANKS:
        text, words, sentences = _read_treebank(data / f"{name}.conllu.gz")
        cut = Tokenizer().tokenize(pa.array([text]))
        ours = set(zip(cut.start.tolist(), cut.end.tolist(), strict=True))
        starts = set(cut.start[cut.sentence_tokens[:-1]].tolist())
        rows.append([name, *_agreement(ours, words), *_agreement(starts, sentences)])
    print_table(["Treebank", "Token precision", "Recall", "Sentence precision", "Recall"], rows)
    print_table(
        ["Corpus", "Names", "Inside a token, %", "Across sentences, %"], (_reach(data, c) for c in CORPORA)
    )


@main.command()
@data_option
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
def normals(data: Path, split: str) -> None:
    """The share of FactRuEval's names whose normal form is right, ignoring case and punctuation."""
    documents, tagger = list(read_labelled(data / f"ru/factrueval.{split}.jsonl.gz")), Tagger(kb="none")
    spans = {"found": tagger.tag_labelled(documents), "gold": tagger.link_labelled(documents)}
    counts = {name: score(documents, found).normal for name, found in spans.items()}
    print_table(
        ["Spans", "Names", "Right, %"],
        ([n, f"{c.gold:,}", f"{100 * c.recall:.2f}"] for n, c in counts.items()),
    )


@main.command()
@data_option
@scale_option
def speed(data: Path, scale: float) -> None:
    """CPU nanoseconds a token, on unrepeated text, starting with no word known. The best of three runs."""
    rows = []
    for lang in ("en", "ru"):
        texts = pa.array(articles(data, lang, scale), pa.large_string())
        runs = [_time_steps(texts, lang) for _ in range(RUNS)]
        rows.append([lang, *(f"{nanoseconds:.0f}" for nanoseconds in np.min(runs, axis=0))])
    print_table(["Language", "Tokens and sentences", "Normal forms", "Grouping"], rows)


def _time_steps(texts: pa.Array, lang: str) -> list[float]:
    tokenizer, count = Tokenizer(), 0
    decoder, normalizer = Decoder(read_model(bundled_model(lang)), tokenizer), Normalizer(tokenizer)
    spent: dict[str, float] = defaultdict(float)

    def timed(step, *arguments):  # type: ignore[no-untyped-def]
        start = time.process_time()
        result = step(*arguments)
        spent[step.__name__] += time.process_time() - start
        return result

    for first, stop in chunks(text_buffers(texts)[1]):
        cut = timed(tokenizer.tokenize, texts[first:stop])
        mentions = decoder.find(cut, np.arange(stop - first))
        forms = timed(normalizer.normal_forms, cut, mentions, decoder.types, lang)
        timed(group_mentions, tokenizer, cut, mentions, decoder.types, forms)
        count += len(cut.word)
    return [seconds / count * 1e9 for seconds in spent.values()]


def _read_treebank(path: Path) -> tuple[str, set[tuple[int, int]], set[int]]:
    """The sentences as running text, with the bounds of its words and the starts of its sentences."""
    text, words, sentences = "", set(), set()
    for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n"):
        lines, end = block.split("\n"), 0
        sentence = next(line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
        text += "\n\n" if any(line.startswith(("# newpar", "# newdoc")) for line in lines) else " "
        for number, word, *_ in (line.split("\t") for line in lines if not line.startswith("#")):
            if number.isdigit() and (start := sentence.find(word, end)) >= 0:
                end = start + len(word)
                words.add((len(text) + start, len(text) + end))
        sentences.add(len(text))
        text += sentence
    return text, words, sentences


def _agreement(ours: set, theirs: set) -> list[str]:
    return [f"{100 * len(ours & theirs) / len(whole):.1f}" for whole in (ours, theirs)]


def _reach(data: Path, corpus: str) -> list[str]:
    documents = list(read_labelled(next(data.glob(f"{corpus}*"))))
    cut, spans = (
        Tokenizer().tokenize(pa.array([document.text for document in documents])),
        Spans.of(documents),
    )
    first, stop = Places.of(cut).covering(spans.row, spans.start, spans.end)
    inside = (cut.start[first] != spans.start) | (cut.end[stop - 1] != spans.end)
    across = np.diff(np.searchsorted(cut.sentence_tokens, [first, stop - 1], "right"), axis=0) > 0
    return [corpus, f"{len(first):,}", f"{100 * inside.mean():.2f}", f"{100 * across.mean():.2f}"]


if __name__ == "__main__":
    main()
