"""The Pitman-Yor model against exact sums over labels and seatings, and against its own equations in float64."""

import math
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest
import torch

from induce.cluster.fit import fit
from induce.cluster.pitman_yor import PitmanYor
from induce.cluster.restaurants import Restaurants, Seating
from induce.cluster.shard import Shard
from induce.errors import InputError
from induce.graph.class_mapping import WORDS
from induce.graph.graph import merge_occurrences
from induce.graph.view import View
from induce.run.config.clustering import GraphConfig, PitmanYorConfig
from tests.cluster.graphs import BACKENDS, EXACT, FUSED, random_graph, view_of
from tests.cluster.models import planted
from tests.cluster.special import digamma, entr, gammaln, logsumexp, softmax

pytestmark = pytest.mark.slow


@cache
def log_stirling(n, discount):
    """log S_d(n, t) for t from 0 to n, by S(n + 1, t) = S(n, t - 1) + (n - d t) S(n, t)."""
    row = np.array([-np.inf, 0.0])
    for seated in range(1, n):
        joins = row + np.log(seated - discount * np.arange(seated + 1))
        row = np.logaddexp(np.append(-np.inf, row), np.append(joins, -np.inf))
    return row


def exact_log_probability(meals, dishes, discount=0.5, concentration=1.0):
    """Of a sequence of (restaurant, dish), summed over every seating, one customer at a time.

    The base is integrated out, so a new table draws its dish from a Polya urn of the tables so far.
    """
    seatings = {(): 1.0}  # each is a sorted tuple of tables: (restaurant, dish, size)
    for restaurant, dish in meals:
        following = Counter()
        for tables, probability in seatings.items():
            sizes = [size for place, _, size in tables if place == restaurant]
            probability /= sum(sizes) + concentration
            urn = (1 + sum(table[1] == dish for table in tables)) / (dishes + len(tables))
            opened = tuple(sorted([*tables, (restaurant, dish, 1)]))
            following[opened] += probability * (concentration + discount * len(sizes)) * urn
            for at, (place, served, size) in enumerate(tables):
                if (place, served) == (restaurant, dish):
                    joined = tuple(sorted([*tables[:at], (place, served, size + 1), *tables[at + 1 :]]))
                    following[joined] += probability * (size - discount)
        seatings = following
    return math.log(sum(seatings.values()))


def approximate_log_probability(meals, restaurants, dishes, discount=0.5, concentration=1.0):
    customers = torch.zeros(1, restaurants, dishes, dtype=torch.float64)
    for restaurant, dish in meals:
        customers[0, restaurant, dish] += 1
    family = Restaurants(customers, discount, concentration, Shard())
    for _ in range(10):
        family.reseat(customers)
    return family.log_probability(customers, customers.sum(dim=2)).item()


def seating_of(n, opening, discount):
    return Seating.of(*torch.tensor([[n], [opening]], dtype=torch.float64), discount)


@pytest.mark.parametrize(
    ("discount", "nats", "share_of_tables"), [(0.5, 0.35, 0.07), (0.1, 3.7, 0.15), (0.9, 4.2, 0.35)]
)
def test_one_dish_is_near_its_sum_of_stirling_numbers(discount, nats, share_of_tables):
    """The tolerances are the approximation's own error, which is least at the default discount."""
    for n, opening in product([2, 3, 5, 30, 1000], [0.001, 0.05, 1, 20, 500]):
        tables = np.arange(n + 1)
        terms, found = log_stirling(n, discount) + tables * math.log(opening), seating_of(n, opening, discount)
        assert found.log_mass.item() == pytest.approx(logsumexp(terms), abs=nats)
        assert found.tables.item() == pytest.approx(softmax(terms) @ tables, rel=share_of_tables)


@pytest.mark.parametrize("discount", [0.001, 0.5, 0.9])
def test_the_weight_and_the_tables_are_derivatives_of_the_mass(discount):
    step = 1e-5
    for n, opening in product([1.01, 2, 7.5, 1000], [1e-4, 0.3, 2, 500]):
        found = seating_of(n, opening, discount)
        by_n = [seating_of(n + change, opening, discount).log_mass.item() for change in (-step, step)]
        by_x = [seating_of(n, opening * math.exp(change), discount).log_mass.item() for change in (-step, step)]
        assert (by_n[1] - by_n[0]) / (2 * step) == pytest.approx(found.weight.log().item(), abs=1e-4)
        assert (by_x[1] - by_x[0]) / (2 * step) == pytest.approx(found.tables.item(), rel=1e-4)


@pytest.mark.parametrize(("discount", "concentration"), [(0.001, 0.05), (0.5, 1.0), (0.9, 30.0)])
def test_restaurants_are_exact_where_no_dish_has_two_customers(discount, concentration):
    meals = [(0, 0), (0, 1), (0, 3), (1, 0), (2, 0), (2, 1)]
    expected = exact_log_probability(meals, 5, discount, concentration)
    assert approximate_log_probability(meals, 4, 5, discount, concentration) == pytest.approx(expected, abs=1e-9)


def families(occurrences, labels):
    """The meals, restaurants and dishes of the phrases and of each slot, for two clusters."""
    phrase, *slots = np.array(occurrences).T
    yield list(zip(phrase.tolist(), labels, strict=True)), phrase.max() + 1, 2
    for words in slots:
        yield list(zip(labels, words.tolist(), strict=True)), 2, words.max() + 1


def graph_of(occurrences):
    table = np.array(occurrences)
    return merge_occurrences([view_of(table[:, 0], table[:, 1:])])


# Occurrences, as (phrase, left word, right word).
TINY = {
    "parted": [(0, 0, 0), (0, 0, 0), (0, 0, 0), (1, 0, 0), (2, 1, 1), (2, 1, 1), (2, 1, 1), (3, 1, 1)],
    "noisy": [(0, 0, 0), (0, 0, 0), (0, 0, 1), (0, 0, 0), (1, 1, 1), (1, 1, 2), (1, 1, 2), (2, 1, 2)],
    "sparse": [(0, 0, 0), (0, 1, 0), (1, 1, 2), (2, 2, 1), (2, 3, 1), (3, 2, 3)],
}


@cache
def exact_joint(name):
    """log P(labels, contexts | phrases) of every labelling."""
    return {
        labels: sum(exact_log_probability(meals, dishes) for meals, _, dishes in families(TINY[name], labels))
        for labels in product(range(2), repeat=len(TINY[name]))
    }


@pytest.mark.parametrize("name", TINY)
def test_the_posterior_over_all_labellings_is_near_the_exact_one(name):
    exact = np.array(list(exact_joint(name).values()))
    found = np.array(
        [
            sum(approximate_log_probability(*family) for family in families(TINY[name], labels))
            for labels in exact_joint(name)
        ]
    )
    assert -1e-9 < (exact - found).min() <= (exact - found).max() < 3  # nats
    assert np.abs(softmax(found) - softmax(exact)).sum() / 2 < 0.16  # total variation


@pytest.mark.parametrize("name", TINY)
def test_a_fit_is_near_the_exact_evidence(name):
    (graph, edge), joint = graph_of(TINY[name]), exact_joint(name)
    result = fit(PitmanYor, graph, EXACT, 2, 100, 4)
    assert 0 < logsumexp(list(joint.values())) - result.last.objective.max() * len(edge) < 4  # nats


@pytest.mark.parametrize("name", ["parted", "noisy"])
def test_a_fit_finds_the_most_probable_labelling(name):
    """Not so for "sparse", whose posterior is so flat that the fit leaves every edge undecided."""
    (graph, edge), joint = graph_of(TINY[name]), exact_joint(name)
    labels = fit(PitmanYor, graph, FUSED, 2, 100).labels[edge]
    assert joint[tuple(labels.tolist())] == pytest.approx(max(joint.values()))


def plain_family(customers, tables, discount, concentration):
    """restaurants.py's equations, one dish at a time, with v and the base inferred from `tables`.

    Returns f, t, the log-probability and the predictive distributions.
    """
    brentq = pytest.importorskip("scipy.optimize").brentq
    shape, own, shared = concentration / discount, tables.sum(axis=1), tables.sum(axis=0)
    log_v, log_base = np.log(discount) + digamma(shape + own), digamma(1 + shared) - digamma((1 + shared).sum())
    weights, seated = np.exp(log_v[:, None] + log_base), customers.copy()
    total = (customers.clip(max=1) * np.log(weights)).sum()
    for at in zip(*np.nonzero(customers > 1), strict=True):
        m, x = customers[at] - 1, weights[at]
        r = brentq(lambda r, m, x: r ** (1 - discount) * (m + r) ** discount - x, 0, 2 * x, (m, x), xtol=1e-30)
        weights[at], seated[at] = m + r, 1 + (x - r) / discount
        total += m * np.log(m + r) - m + seated[at] - 1
    total -= (gammaln(concentration + customers.sum(axis=1)) - gammaln(concentration)).sum()
    total += (gammaln(shape + own) - gammaln(shape) - own * digamma(shape + own)).sum()
    total += gammaln(1 + shared).sum() - gammaln((1 + shared).sum()) + gammaln(len(shared)) - shared @ log_base
    opening = (concentration + discount * seated.sum(axis=1))[:, None] * (1 + shared) / (1 + shared).sum()
    predictive = (customers - discount * seated + opening) / (concentration + customers.sum(axis=1))[:, None]
    return weights, seated, total, predictive


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_iteration_equals_its_equations(backend):
    graph, priors = random_graph(scale=1.1), [(0.3, 2.0), (0.7, 0.5), (0.7, 0.5)]
    model = PitmanYor(graph, 3, [(1, 0)], backend, *priors[0], *priors[1])
    values = [graph.phrase, *(np.unique(slot.values, return_inverse=True)[1] for slot in model.slots)]

    def joint(of_phrases, *of_slots):  # [edges, clusters]
        return of_phrases[values[0]] * of_slots[0].T[values[1]] * of_slots[1].T[values[2]]

    def counts(q):
        phrases, *slots = (np.eye(value.max() + 1)[value].T @ (q * graph.count[:, None]) for value in values)
        return [phrases, *(slot.T for slot in slots)]

    def solved(q, tables):
        found = [plain_family(n, t, *prior) for n, t, prior in zip(counts(q), tables, priors, strict=True)]
        return zip(*found, strict=True)

    def normalised(table):
        return table / table.sum(axis=1, keepdims=True)

    phrases, rows = (table[0].double().cpu().numpy() for table in model.factors())
    q = normalised(phrases[graph.phrase] * rows[model.edges.rows].prod(axis=1))
    tables = [customers.clip(max=1) for customers in counts(q)]
    for _ in range(8):
        _, tables, _, _ = solved(q, tables)
        weights, _, _, _ = solved(q, tables)
        log_sizes = digamma(0.5 + graph.count @ q)
        for _ in range(2):
            q = normalised(joint(*weights) / np.exp(2 * log_sizes))
            log_sizes += (digamma(0.5 + graph.count @ q) - log_sizes) / 3
        _, _, totals, predictive = solved(q, tables)
        objective = sum(totals) + graph.count @ entr(q).sum(axis=1)
        likelihood = graph.count @ np.log(joint(*predictive).sum(axis=1))

        model.step()
        snapshot = model.snapshot()
        assert snapshot.objective[0] == pytest.approx(objective / graph.count.sum(), rel=1e-5)
        assert snapshot.log_likelihood[0] == pytest.approx(likelihood / graph.count.sum(), rel=1e-5)


@pytest.mark.parametrize(("slots", "words"), [(2, 300), (4, 300), (8, 30), (12, 300)])
def test_the_objective_never_falls_with_many_slots_of_rare_words(slots, words):
    rng, curve = np.random.default_rng(0), []
    graph, _ = merge_occurrences([view_of(rng.integers(100, size=400), rng.integers(words, size=(400, slots)))])
    fit(PitmanYor, graph, EXACT, 6, 40, 2, watch=lambda _, now: curve.append(now.objective))
    assert np.diff(curve, axis=0).min() > -5e-6


@pytest.mark.parametrize(("discount", "concentration"), list(product([0.001, 0.9], [0.05, 10**4])))
@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_the_ends_of_the_ranges_give_the_float64_fit(discount, concentration, scale):
    def start(*arguments):
        return PitmanYor(*arguments, discount, concentration, discount, concentration)

    fused, exact = (fit(start, random_graph(scale=scale), each, 8, 5).last.figures(0) for each in (FUSED, EXACT))
    assert np.isfinite(list(fused.values())).all()
    assert fused == pytest.approx(exact, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    ("key", "value"),
    [("phrase_discount", 1), ("context_discount", 0), ("phrase_concentration", 0), ("context_concentration", math.nan)],
)
def test_a_hyperparameter_out_of_range_is_refused_by_name(key, value):
    with pytest.raises(InputError, match=f"model.{key}={value} is out of range"):
        PitmanYorConfig(**{key: value}).check(GraphConfig())


def test_the_labeller_repeats_the_labels_of_training():
    phrases = planted(100)
    graph, edge = merge_occurrences([View.of(phrases.text, phrases.spans, 1, WORDS)])
    result = fit(PitmanYor, graph, FUSED, 6, 30)
    labels, _ = result.labeller.label(phrases.text, phrases.spans)
    assert len(set(labels)) == 6
    assert (labels == result.labels[edge]).mean() > 0.99  # its tables keep 8 bits of each factor
