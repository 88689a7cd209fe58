"""Scores get enough decimals for what is said of them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalreport.results.places import primary_text
from evalreport.results.rounding import places_apart
from tests.report import decided, factory


def texts(a, b, verdict):
    found = decided.dataset("A", "B")
    found["models"]["m0"]["metrics"]["f1"], found["models"]["m1"]["metrics"]["f1"] = a, b
    found["comparisons"][0]["verdict"] = verdict
    dataset = factory.study(d=found).datasets["d"]
    return [primary_text(dataset, model) for model in ("m0", "m1")]


def test_a_perfect_score_takes_its_decimals_from_the_next():
    assert texts(factory.score(1, 0), factory.score(0.9985, 0.0006), "better") == [
        "1.0000",
        "0.9985 (0.9979 to 0.9991)",
    ]


@pytest.mark.parametrize(
    ("verdict", "values"), [("better", ["0.812", "0.809"]), ("inconclusive", ["0.81", "0.81"])]
)
def test_only_a_decided_pair_gets_more_decimals_than_its_intervals_support(verdict, values):
    shown = texts(factory.score(0.812, 0.1), factory.score(0.809, 0.1), verdict)
    assert [text.split()[0] for text in shown] == values


def test_no_interval_is_rounded_to_a_point():
    shown = texts(factory.score(0.9, 0.1), factory.score(0.5, 0.001), "better")
    assert shown[1] == "0.500 (0.499 to 0.501)"


@given(st.floats(-1e4, 1e4), st.floats(2e-8, 10), st.integers(0, 6))
def test_numbers_that_differ_print_apart_with_no_decimal_to_spare(value, gap, least):
    places = places_apart(value, value + gap, least)
    assert round(value, places) != round(value + gap, places)
    assert all(round(value, n) == round(value + gap, n) for n in range(least, places))


@pytest.mark.parametrize(
    ("score", "text"),
    [
        (factory.score(0.0052, 0.0007), "0.0052 (0.0045 to 0.0059)"),
        (factory.score(0.052, 0.007), "0.05 (0.04 to 0.06)"),
        (factory.score(-2.2e-16, 0), "0.00"),
    ],
)
def test_a_small_score_keeps_its_figures_unless_it_is_only_noise(score, text):
    assert texts(factory.score(0.9, 0.1), score, "better")[1] == text
