"""Scores as a table for people and as JSON for scripts."""

from typing import Any

from ner_core.corpora.document import UNTYPED
from ner_core.corpora.scoring import CALIBRATION_BINS, Counts, Scores

LINK_ROWS = {
    "links": "links",
    "links_by_frequency": "  most frequent",
    "links_on_found": "links, found spans",
    "gold_span_links": "links, gold spans",
    "gold_span_links_by_frequency": "  most frequent",
}


def as_json(scores: Scores) -> dict[str, Any]:
    """Shares from 0 to 1. A measure that the gold or the predictions cannot give is null."""
    links = _link_counts(scores)
    normal = scores.normal
    bins = [
        {
            "from": at / CALIBRATION_BINS,
            "count": each.count,
            "mean_score": each.score_sum / each.count,
            "right_share": each.right / each.count,
        }
        for at, each in enumerate(scores.bins)
        if each.count
    ]
    return {
        "documents": scores.documents,
        "exact": _measures(scores.exact),
        "by_type": {kind: _measures(counts) for kind, counts in scores.by_type.items()},
        "untyped": _measures(scores.untyped),
        "tokens": _measures(scores.tokens),
        **{name: _measures(links[name]) if name in links else None for name in LINK_ROWS},
        "normal": {"accuracy": normal.recall, "right": normal.right, "gold": normal.gold}
        if normal.predicted
        else None,
        "calibration": {"error": scores.calibration_error, "bins": bins} if bins else None,
    }


def as_text(scores: Scores) -> str:
    typed = any(counts.gold for kind, counts in scores.by_type.items() if kind != UNTYPED)
    typed = typed or UNTYPED not in scores.by_type
    rows = [*scores.by_type.items(), ("all types", scores.exact)] if typed else []
    rows += [("untyped spans", scores.untyped), ("tokens in names", scores.tokens)]
    rows += [(LINK_ROWS[name], counts) for name, counts in _link_counts(scores).items()]
    width = max(len(name) for name, _ in rows)
    lines = [f"{'':{width}}  precision  recall      F1     gold  predicted"]
    lines += [
        f"{name:{width}}  {100 * counts.precision:9.2f}  {100 * counts.recall:6.2f}  {100 * counts.f1:6.2f}"
        f"  {counts.gold:7,}  {counts.predicted:9,}"
        for name, counts in rows
    ]
    lines += ["", f"Documents: {scores.documents:,}"]
    if scores.normal.predicted:
        lines.append(f"Normal forms: {scores.normal.recall:.2%} right, of {scores.normal.gold:,} found spans")
    if typed and scores.calibration_error is not None:
        lines.append(f"Calibration error of score: {scores.calibration_error:.4f}")
    lines += _type_advice(scores) if typed else ["The gold has no types, so only spans are compared."]
    return "\n".join(lines)


def _link_counts(scores: Scores) -> dict[str, Counts]:
    return {name: counts for name in LINK_ROWS if scores.links.gold and (counts := getattr(scores, name))}


def _type_advice(scores: Scores) -> list[str]:
    """Corpora and models often differ in their types, which looks like a bad model."""
    shared = [kind for kind, counts in scores.by_type.items() if counts.gold and counts.predicted]
    only_gold = [kind for kind, counts in scores.by_type.items() if not counts.predicted]
    only_predicted = [kind for kind, counts in scores.by_type.items() if not counts.gold]
    advice = []
    if only_predicted and shared:
        advice.append(
            f"The gold has no {', '.join(only_predicted)}, so those predictions count as wrong; "
            f"--types {','.join(shared)} leaves them out."
        )
    if only_gold and scores.exact.predicted:
        advice.append(
            f"Nothing was predicted as {', '.join(only_gold)}. If the model has another name for one, "
            f"give --rename {only_gold[0]}=NAME."
        )
    return advice


def _measures(counts: Counts) -> dict[str, float]:
    return {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1, **vars(counts)}
