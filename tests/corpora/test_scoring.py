import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.corpora import LabelledDocument, Span, read_labelled
from ner_core.corpora.document import recased
from ner_core.corpora.iob import iob_lines
from ner_core.corpora.scoring import score
from ner_core.corpora.sentences import Sentence, join_sentences


def tag_pairs(prefixes):
    tag = st.sampled_from(["O", "O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in ("PER", "LOC"))])
    return st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=12), min_size=1, max_size=5)


def document_of(sequences):
    return join_sentences("a", [Sentence(["word"] * len(tags), tags, None) for tags in sequences])


def sides(pairs):
    return ([[pair[side] for pair in sentence] for sentence in pairs] for side in (0, 1))


@given(tag_pairs("I") | tag_pairs("BI") | tag_pairs("BIES"))
def test_scores_agree_with_seqeval_on_random_tags(pairs):
    from seqeval.metrics.sequence_labeling import get_entities, precision_recall_fscore_support

    gold, predicted = sides(pairs)
    scores = score([document_of(gold)], [document_of(predicted).entities])
    assert scores.exact.gold == len(get_entities(gold))
    assert scores.exact.predicted == len(get_entities(predicted))
    micro = precision_recall_fscore_support(gold, predicted, average="micro", zero_division=0)
    assert (scores.exact.precision, scores.exact.recall, scores.exact.f1) == pytest.approx(micro[:3])
    by_type = precision_recall_fscore_support(gold, predicted, zero_division=0)
    assert [counts.f1 for counts in scores.by_type.values()] == pytest.approx(list(by_type[2]))


@given(tag_pairs("BI"))
def test_the_token_score_counts_tokens_inside_any_name(pairs):
    gold, predicted = sides(pairs)
    inside = [(one != "O", other != "O") for sentence in pairs for one, other in sentence]
    tokens = score([document_of(gold)], [document_of(predicted).entities]).tokens
    assert tokens.right == inside.count((True, True))
    assert (tokens.gold, tokens.predicted) == tuple(map(sum, zip(*inside, strict=True)))


def scored(gold, predicted, types=None):
    return score([LabelledDocument("a", "a b c d e", tuple(gold))], [predicted], types)


def test_a_wrong_type_is_still_a_right_untyped_span():
    gold, predicted = [Span(0, 1, "PER"), Span(2, 3, "LOC")], [Span(0, 1, "PER"), Span(2, 3, "MISC")]
    assert (scored(gold, predicted).exact.f1, scored(gold, predicted).untyped.f1) == (0.5, 1)
    assert scored(gold, predicted, {"PER", "LOC"}).exact.precision == 1


def test_calibration_error_weights_each_bin_by_its_size():
    predicted = [Span(0, 1, "X", score=1.0), Span(2, 3, "X", score=0.9), Span(4, 5, "X", score=0.2)]
    assert scored([Span(0, 1, "X")], predicted).calibration_error == pytest.approx((2 * 0.45 + 0.2) / 3)
    assert scored([], [Span(0, 1, "X")]).calibration_error is None


def test_a_link_is_right_by_id_or_by_name():
    gold = [
        Span(0, 1, "X", entity_id="Q1", entity_name="One"),
        Span(2, 3, "X", entity_name="Two Words"),
        Span(4, 5, "X", entity_name="Three"),
        Span(6, 7, "X"),
        Span(8, 9, "X", entity_id="Q5"),
    ]
    predicted = [
        Span(0, 1, "X", entity_id="Q1", entity_name="Один"),
        Span(2, 3, "X", entity_id="key", entity_name="Two_Words"),
        Span(4, 5, "X", entity_name="Three"),  # named after its own text, not linked
        Span(6, 7, "X", entity_id="Q4"),
    ]
    scores = scored(gold, predicted)
    assert vars(scores.links) == {"right": 2, "predicted": 3, "gold": 4}
    assert vars(scores.links_on_found) == {"right": 2, "predicted": 3, "gold": 3}


def test_normal_forms_ignore_case_and_punctuation():
    gold = [
        Span(0, 1, "X", "А. Королёв"),
        Span(2, 3, "X", "Москва"),
        Span(4, 5, "X"),
        Span(6, 7, "X", "Тула"),
    ]
    predicted = [Span(0, 1, "X", "а королев"), Span(2, 3, "X", "Москвы"), Span(4, 5, "X", "Омск")]
    assert scored(gold, predicted).normal.recall == 0.5


@given(st.text(), st.sampled_from([str.upper, str.lower]))
def test_recasing_moves_no_offset(text, change):
    changed = recased(LabelledDocument("a", f"ßİ{text}|aZ", ()), change).text
    assert changed[len(text) + 2 :] == change("|aZ")


@given(tag_pairs("BIES"))
def test_written_columns_read_back_as_the_predictions(tmp_path_factory, pairs):
    gold, predicted = map(document_of, sides(pairs))
    path = tmp_path_factory.getbasetemp() / "written.iob"
    path.write_text("".join(iob_lines(gold, predicted.entities)))
    [back] = read_labelled(path)
    assert (back.text, back.entities, back.sentences) == (gold.text, predicted.entities, gold.sentences)


def test_the_writer_cuts_tokens_and_joins_sentences_to_keep_a_name():
    gold = (Span(4, 10, "LOC"), Span(11, 20, "LOC"), Span(15, 20, "PER"))
    document = LabelledDocument(
        "a", "pro-Moscow St. Louis", gold, ((0, 14), (15, 20)), ((0, 10), (11, 14), (15, 20))
    )
    rows = [line.split() for line in iob_lines(document, [])][2:-1]
    assert [row[:2] for row in rows] == [
        ["pro-", "O"],
        ["Moscow", "B-LOC"],
        ["St.", "B-LOC"],
        ["Louis", "I-LOC"],
    ]
