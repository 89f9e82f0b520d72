"""The solver against the objective written out term by term, with dense matrices."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from planted_corpus import planted_documents
from scipy import sparse

from ner_core.errors import UsageError
from ner_core.graph.clustering import Clustering
from ner_core.graph.matrices import build_matrices, phrase_views
from ner_core.graph.seeds import KnownNames, Seeds
from ner_core.graph.settings import PRESETS, UNLABELLED
from ner_core.graph.solver import solve, unlabelled_weight
from ner_core.graph.tables import EDGES, MENTIONS, NODES
from ner_core.graph.trials import Draw, Trials, macro_f1
from ner_core.graph.typer import Labelled, fit

CLASSES = 3
NOCLUS = {name: replace(preset, clusters=0) for name, preset in PRESETS.items()}


def random_problem(seed, size=60):
    rng = np.random.default_rng(seed)
    phrases = [None, "в", "на", "жить", "жить в", "ехать на", "ехать в", "сказать"]
    rows = [
        {
            "mention": row,
            "doc": row // 4,
            "start": row,
            "end": row + 1,
            "name": f"name {rng.integers(20)}",
            "left": phrases[rng.integers(len(phrases))],
            "right": phrases[rng.integers(len(phrases))],
            "same_as": row - 1 if row % 7 == 1 else None,
            "features": rng.choice(range(-2, 10), 3, replace=False).tolist(),
        }
        for row in range(size)
    ]
    pairs = sorted({tuple(rng.choice(size - 5, 2, replace=False).tolist()) for _ in range(size)})
    edges = pa.table([*zip(*pairs, strict=True), rng.uniform(0.3, 1, len(pairs))], schema=EDGES)
    labels = np.where(rng.random(size) < 0.3, rng.integers(CLASSES, size=size), UNLABELLED)
    contexts = {"phrase": rng.choice(phrases[1:], 40), "lemma": rng.integers(9, size=40), "count": [2] * 40}
    return pa.Table.from_pylist(rows, MENTIONS).select(NODES.names), edges, labels, pa.table(contexts)


def omega(mentions, edges, labels, columns, settings, scores, weights):
    """The slides' pairwise sums, one edge at a time."""
    names, left, right, features = (weights[block] for block in columns.blocks)
    rows, seeded = mentions.to_pylist(), labels != UNLABELLED
    name_at, phrase_at, feature_at = (keys.to_pylist().index for keys in columns)
    say, total = unlabelled_weight(settings, seeded), 0.0
    for row, label, score in zip(rows, labels, scores, strict=True):
        theta = names[name_at(row["name"])].copy()
        theta += sum(
            side[phrase_at(row[key])] for key, side in (("left", left), ("right", right)) if row[key]
        )
        theta += sum(features[feature_at(each)] for each in row["features"]) if settings.full else 0
        total += (1 if label != UNLABELLED else say) * np.sum((score - theta) ** 2)
        if label != UNLABELLED or not settings.full:
            total += settings.seed_weight * np.sum((score - (np.arange(CLASSES) == label)) ** 2)

    near = np.zeros((len(rows), len(rows)))
    near[edges["mention"].to_numpy(), edges["neighbour"].to_numpy()] = edges["weight"].to_numpy()
    for row in rows:
        if settings.full and row["same_as"] is not None:
            near[row["mention"], row["same_as"]] = 1
    total += say * settings.smoothness / 2 * pairwise(np.maximum(near, near.T), scores, scores)

    for key, side in (("left", left), ("right", right)):
        counts = np.zeros((len(names), len(side)))
        for row in filter(lambda row: row[key], rows):
            counts[name_at(row["name"]), phrase_at(row[key])] += 1
        total += pairwise(counts, names, side)
        total += np.sum(names[counts.sum(axis=1) == 0] ** 2) + np.sum(side[counts.sum(axis=0) == 0] ** 2)
    ridges = [settings.ridge if each >= 0 else settings.broad_ridge for each in columns.features.to_pylist()]
    return total + np.dot(ridges, np.sum(features**2, axis=1))


def pairwise(weights, rows, columns):
    row_roots, column_roots = np.sqrt(weights.sum(axis=1)), np.sqrt(weights.sum(axis=0))
    return sum(
        weights[i, j] * np.sum((rows[i] / row_roots[i] - columns[j] / column_roots[j]) ** 2)
        for i, j in zip(*np.nonzero(weights), strict=True)
    )


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seed", range(3))
def test_the_solution_is_the_minimum_of_the_stated_objective(preset, seed):
    mentions, edges, labels, _ = random_problem(seed)
    settings = NOCLUS[preset]
    graph = build_matrices(mentions, edges, full=settings.full)
    scores, weights, objective = solve(graph, labels, CLASSES, settings)

    def at(scores, weights):
        return omega(mentions, edges, labels, graph.columns, settings, scores, weights)

    assert at(scores, weights) == pytest.approx(objective[-1], rel=1e-4)
    rng = np.random.default_rng(seed)
    for _ in range(5):  # Ω is quadratic, so three values along a line give the most that it could still fall
        step = rng.normal(size=scores.shape), rng.normal(size=weights.shape)
        back, here, ahead = (at(scores + way * step[0], weights + way * step[1]) for way in (-1, 0, 1))
        assert (ahead - back) ** 2 / (8 * (ahead + back - 2 * here)) < 1e-4 * here


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seed", range(3))
def test_the_objective_never_rises_without_clusters(preset, seed, monkeypatch):
    mentions, edges, labels, _ = random_problem(seed)
    settings, values = NOCLUS[preset], []
    graph = build_matrices(mentions, edges, full=settings.full)
    for steps in range(12):
        monkeypatch.setattr("ner_core.graph.solver.MAX_STEPS", steps)
        scores, weights, _ = solve(graph, labels, CLASSES, settings)
        values.append(omega(mentions, edges, labels, graph.columns, settings, scores, weights))
    assert np.diff(values).max() <= 1e-6 * values[0]
    assert values[-1] < 0.9 * values[0]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seed", range(5))
def test_the_objective_never_rises_with_clusters(preset, seed):
    mentions, edges, labels, contexts = random_problem(seed)
    settings = replace(PRESETS[preset], clusters=3)
    graph = build_matrices(mentions, edges, full=settings.full)
    objective = solve(
        graph, labels, CLASSES, settings, phrase_views(graph.columns.phrases, contexts)
    ).objective
    assert len(objective) > 2
    assert np.diff(objective).max() <= 1e-6 * objective[0]


def test_clustering_lowers_the_stated_term_and_finds_planted_clusters():
    rng, cluster = np.random.default_rng(0), np.arange(30) % 3
    signed = np.eye(3)[cluster] + rng.normal(0, 0.1, (30, 3))
    words = np.eye(3)[cluster].repeat(4, axis=1) * rng.uniform(0, 0.5, (30, 12))
    views, values = [signed, sparse.csr_array(words)], []
    clustering = Clustering(views, clusters=3, mass=30, alpha=1)
    for _ in range(40):
        clustering.update(views)
        factors = zip(
            (signed, words), clustering.members, clustering.profiles, clustering.weights, strict=True
        )
        values.append(
            sum(
                beta * np.sum((view - u @ v.T) ** 2) + np.sum((u * v.sum(axis=0) - clustering.consensus) ** 2)
                for view, u, v, beta in factors
            )
        )
        assert clustering.objective(views) == pytest.approx(values[-1])
        assert np.exp(-clustering.weights).sum() == pytest.approx(1)
    assert np.diff(values).max() <= 1e-9
    found = clustering.consensus.argmax(axis=1)
    assert len(set(found)) == len(set(zip(found, cluster, strict=True))) == 3


@pytest.mark.parametrize("preset", PRESETS)
def test_the_order_of_rows_changes_nothing(preset):
    mentions, edges, labels, contexts = random_problem(0)
    settings, seeds = replace(PRESETS[preset], clusters=3), Seeds("seeds", ("a", "b", "c"))

    def typed(order):
        rows = order(len(labels))
        labelled, shuffled = Labelled(mentions.take(rows), labels[rows]), contexts.take(order(len(contexts)))
        return fit(
            labelled, edges.take(order(len(edges))), seeds, settings, KnownNames(), lambda: shuffled
        ).typed

    assert typed(np.arange).equals(typed(np.random.default_rng(1).permutation))


def test_more_clusters_than_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr("ner_core.graph.typer.MAX_CLUSTER_CELLS", 20)
    mentions, edges, labels, contexts = random_problem(0)
    seeds = Seeds("seeds", ("a", "b", "c"))
    with pytest.raises(UsageError, match="--clusters 2 or fewer"):
        fit(Labelled(mentions, labels), edges, seeds, PRESETS["slides"], KnownNames(), lambda: contexts)


@pytest.fixture(scope="module")
def planted():
    return Trials(planted_documents(200, names=150), "dictionary")


@pytest.mark.parametrize("clusters", [0, 5])
@pytest.mark.parametrize("preset", PRESETS)
def test_planted_classes_are_recovered(planted, preset, clusters):
    draw, settings = Draw(0.15), replace(PRESETS[preset], clusters=clusters)
    assert macro_f1(planted.score(draw, planted.solve(draw, settings))) > 0.95


def test_neither_lookup_nor_shuffled_labels_recover_them(planted):
    draw, settings = Draw(0.15), PRESETS["full"]
    assert 0.45 < macro_f1(planted.score(draw, planted.look_up(draw, settings))) < 0.75
    assert macro_f1(planted.score(draw, planted.solve(draw, settings, shuffled=True))) < 0.5
