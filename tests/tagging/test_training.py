import json
import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from made_up_corpus import TEMPLATES, as_record, documents, invented

from ner_core import Tagger
from ner_core.commands import build_lexicon, train_model
from ner_core.corpora import LabelledDocument, Span, read_labelled
from ner_core.corpora.document import recased
from ner_core.corpora.scoring import score
from ner_core.errors import DataError, UsageError
from ner_core.tagging import Corpus, Settings, read_model, train, write_model
from ner_core.tagging.calibration import calibrated, fit_calibration
from ner_core.tagging.lookup import look_up, make_entries

PLAIN = Settings("en", lexicon="none", epochs=5)
TRAIN, TEST = documents(150), documents(40, seed=1)
DRUGS = ["The nurse gave him {DRUG} twice a day .", "A dose of {DRUG} was enough ."]


@pytest.fixture
def scored(tmp_path):
    def run(model, test=TEST):
        write_model(tmp_path / "m.model", model)
        return score(test, Tagger(tmp_path / "m.model", kb="none", lang="en").tag_labelled(test))

    return run


@pytest.fixture
def labelled_file(tmp_path):
    path = tmp_path / "train.jsonl"
    path.write_text("".join(json.dumps(as_record(document)) + "\n" for document in TRAIN))
    return path


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize("algorithm", ["logistic", "perceptron"])
def test_either_learner_types_new_names_by_context_in_any_case(scored, algorithm):
    model = train([Corpus(TRAIN)], replace(PLAIN, algorithm=algorithm))
    assert scored(model).exact.f1 > 0.95
    assert scored(model, [recased(document, str.upper) for document in TEST]).exact.f1 > 0.9


@pytest.mark.parametrize("algorithm", ["logistic", "perceptron"])
def test_the_thesis_preset_finds_untyped_names_and_reports_each_epoch(scored, algorithm):
    epochs, settings = [], replace(PLAIN, preset="thesis", algorithm=algorithm)
    model = train([Corpus(TRAIN)], settings, dev=TEST, on_epoch=epochs.append)
    assert [epoch.number for epoch in epochs] == [1, 2, 3, 4, 5]
    assert model.manifest.types == ["ENTITY"]
    assert scored(model).tokens.f1 == epochs[-1].scores.tokens.f1 > 0.95


def test_the_thesis_preset_uses_parts_of_speech(scored):
    def corpus(seed):
        for noun in np.random.default_rng(seed).random(200) < 0.5:
            spans, pos = (Span(2, 3, "X"),) * int(noun), ("DT", "NNP" if noun else "VB")
            yield LabelledDocument("", "a b", spans, ((0, 3),), ((0, 1), (2, 3)), pos)

    model = train([Corpus(corpus(0))], replace(PLAIN, preset="thesis"))
    assert scored(model, list(corpus(1))).tokens.f1 == 1


def test_a_seed_settles_the_model(tmp_path):
    models = (train([Corpus(TRAIN)], replace(PLAIN, seed=seed)) for seed in (1, 1, 2))
    first, again, other = (write_model(tmp_path / "m.model", model) for model in models)
    assert first == again != other


def test_a_type_that_a_corpus_lacks_is_not_taken_as_absent(scored):
    without_places = documents(600, seed=2, marked={"PER", "ORG"})
    apart = train([Corpus(TRAIN), Corpus(without_places)], PLAIN)
    merged = train([Corpus(TRAIN + without_places)], PLAIN)
    assert scored(apart).by_type["LOC"].recall > 0.9 > 0.5 > scored(merged).by_type["LOC"].recall


@pytest.mark.parametrize("option", [{"distrust": ("ORG",)}, {"unlabel": r"(?<=of )\w"}])
def test_labels_set_aside_do_not_outvote_the_right_ones(scored, option):
    def renamed(span):
        return replace(span, type="FIRM") if span.type == "ORG" else span

    right = [replace(d, entities=tuple(map(renamed, d.entities))) for d in TRAIN + TEST]
    wrong = TRAIN + right[:1]
    for options, is_right in ((option, True), ({}, False)):
        model = train([Corpus(right[: len(TRAIN)]), Corpus(wrong, 5, **options)], PLAIN)
        assert (scored(model, right[len(TRAIN) :]).by_type["FIRM"].f1 > 0.8) == is_right


@pytest.mark.parametrize(("weight", "is_learned"), [(0.1, False), (10, True)])
def test_the_heavier_corpus_wins_a_disagreement(scored, weight, is_learned):
    swap = {"PER": "LOC", "LOC": "PER", "ORG": "ORG"}
    swapped = [replace(d, entities=tuple(replace(s, type=swap[s.type]) for s in d.entities)) for d in TRAIN]
    model = train([Corpus(TRAIN, weight), Corpus(swapped)], PLAIN)
    assert (scored(model).by_type["PER"].f1 > 0.5) == is_learned


def test_carrying_on_adds_a_type_and_keeps_the_bundled_ones(scored, tmp_path):
    model = train([Corpus(documents(60, templates=DRUGS))], Settings("en", base="bundled", epochs=5))
    assert scored(model, documents(20, seed=1, templates=DRUGS)).by_type["DRUG"].f1 > 0.9
    found = Tagger(tmp_path / "m.model").tag("On Monday Peter Walsh flew to Germany.").entities
    assert [(entity.text, entity.type) for entity in found] == [("Peter Walsh", "PER"), ("Germany", "LOC")]


@pytest.mark.parametrize("feature", ["flag", "probability", "names"])
def test_the_knowledge_base_tells_names_from_other_capitalised_words(scored, feature):
    def corpus(places, others):
        return [
            LabelledDocument("", f"we saw {word} then .", (Span(7, 7 + len(word), "LOC"),) * (word in places))
            for word in places + others
        ]

    rng = random.Random(0)
    places = "Paris Berlin Madrid Vienna Oslo Lisbon Dublin Prague Warsaw Cairo Tokyo Lima".split()  # noqa: SIM905
    words = [invented(rng) + "q" for _ in range(18)]
    seen, new = corpus(places, words[:12]), corpus(["Nairobi", "Helsinki", "Moscow", "Sydney"], words[12:])
    settings = replace(PLAIN, preset="thesis", kb_feature=feature, epochs=20)
    assert scored(train([Corpus(seen)], settings), new).tokens.f1 > 0.85


@pytest.mark.parametrize("size", [0, 1, 7, 50_000])
def test_a_table_finds_its_keys_and_no_others(size):
    keys = np.random.default_rng(size).integers(1, 2**64, size + 100, dtype=np.uint64)
    entries = make_entries(keys[:size], np.arange(size)[:, None])
    assert [entries.values[look_up(entries, key), 0] for key in keys[:size]] == list(range(size))
    assert {look_up(entries, key) for key in keys[size:]} == {-1}


def test_the_command_trains_from_files_and_from_a_recipe_alike(tmp_path, labelled_file):
    common = ["--epochs", 2, "--name", "mine", "--lexicon", "none", "--output"]
    output = run(
        train_model.command, "--train", f"{labelled_file}:2", "--lang", "en", *common, tmp_path / "a"
    )
    assert output.count("F1") == 4
    (tmp_path / "r.toml").write_text('lang = "en"\n[[corpus]]\npath = "train.jsonl"\nweight = 2\n')
    run(train_model.command, "--recipe", tmp_path / "r.toml", *common, tmp_path / "b")
    assert read_model(tmp_path / "a").digest == read_model(tmp_path / "b").digest


def test_bad_requests_are_refused_by_name(tmp_path, labelled_file):
    with pytest.raises(UsageError, match="is not a model file, so it is kept"):
        run(train_model.command, "--train", labelled_file, "--lang", "en", "--output", labelled_file)
    (tmp_path / "r.toml").write_text('lang = "en"\n[[corpus]]\npath = "train.jsonl"\nwieght = 2\n')
    with pytest.raises(UsageError, match='Did you mean "weight"'):
        run(train_model.command, "--recipe", tmp_path / "r.toml", "--output", tmp_path / "m")
    with pytest.raises(DataError, match="marks no names"):
        train([Corpus(documents(5, marked=()))], PLAIN)


def test_a_lexicon_from_own_vectors_types_words_that_training_never_saw(scored, tmp_path):
    rng, noise = random.Random(0), np.random.default_rng(0)
    words = {word: ("PER", "LOC")[i % 2] for i, word in enumerate({invented(rng): 0 for _ in range(1200)})}
    vectors = [noise.normal((kind == "PER") * 6 - 3, 1, 4).round(2) for kind in words.values()]
    lines = [f"{word} {' '.join(map(str, vector))}\n" for word, vector in zip(words, vectors, strict=True)]
    (tmp_path / "v.vec").write_text(f"{len(lines)} 4\n" + "".join(lines))
    run(build_lexicon.command, "--vectors", tmp_path / "v.vec", "--output", tmp_path / "lexicon")
    texts = [LabelledDocument("", f"see {word} now", (Span(4, 10, kind),)) for word, kind in words.items()]
    model = train([Corpus(texts[:1000])], replace(PLAIN, lexicon=tmp_path / "lexicon"))
    assert scored(model, texts[1000:]).exact.f1 > 0.9


def test_spark_learns_from_parquet_and_from_other_files(spark, scored, tmp_path, labelled_file):
    drugs = documents(100, templates=DRUGS + TEMPLATES)
    pq.write_table(pa.Table.from_pylist([as_record(d) for d in drugs]), tmp_path / "drugs.parquet")
    options = ["--lang", "en", "--lexicon", "none", "--epochs", 5, "--partitions", 2]
    run(
        train_model.command,
        "--train",
        labelled_file,
        tmp_path / "drugs.parquet",
        *options,
        "--output",
        tmp_path / "s",
    )
    scores = scored(read_model(tmp_path / "s"), TEST + documents(20, seed=1, templates=DRUGS))
    assert min(counts.f1 for counts in scores.by_type.values()) > 0.85


@pytest.mark.slow
def test_spark_lands_within_half_a_point_of_one_process(spark, scored, data_dir):
    from ner_core.spark.session import start
    from ner_core.spark.training import train_on_spark

    corpus, dev = (
        list(read_labelled(data_dir / "en/conll2003" / name)) for name in ("eng.train", "eng.testa")
    )
    with start("train_model") as session:
        mixed = train_on_spark(session, [Corpus(corpus)], Settings("en"), 4)
    assert scored(mixed, dev).exact.f1 > scored(train([Corpus(corpus)], Settings("en")), dev).exact.f1 - 0.005


@pytest.mark.parametrize("hardness", [0, 1])
def test_calibration_undoes_overconfidence_and_allows_for_hard_documents(hardness):
    rng, doc = np.random.default_rng(0), np.arange(40_000) // 200
    is_hard = doc % 2 * hardness
    logits = rng.normal(1, 1.5, len(doc)) - is_hard
    truth, claimed = 1 / (1 + np.exp(is_hard - logits)), 1 / (1 + np.exp(-2 * logits - 1))
    weights = fit_calibration(claimed, doc, rng.random(len(truth)) < truth)
    assert np.abs(calibrated(claimed, doc, weights) - truth).mean() < 0.03


def test_a_bonus_for_names_trades_precision_for_recall(scored):
    rng = random.Random(0)
    half = [replace(d, entities=tuple(s for s in d.entities if rng.random() < 0.5)) for d in TRAIN]
    shy, bold = (scored(train([Corpus(half)], replace(PLAIN, name_bonus=bonus))).exact for bonus in (-3, 3))
    assert shy.recall < 0.3 and bold.recall > 0.8
