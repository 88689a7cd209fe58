import json
import sys
from dataclasses import replace
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from evalreport.metrics.arguments import MAKERS, made
from evalreport.report.figures import Table
from evalreport.topics.operating.section import points
from tests.report import factory
from tests.report.filled import blocks, curve_lines, figures
from tests.report.svg import corners, drawn, tipped
from tests.topics.scored import curves, dataset_with, sample


def metric(name, **params):
    return replace(made(name, MAKERS[name], params), name=name, builtin=name)


@pytest.mark.parametrize("positive", [0, 1])
def test_counts_costs_and_gains_equal_those_of_plain_arithmetic(positive):
    y, chance = sample(500)
    weights, amount = np.random.default_rng(1).integers(0, 4, (2, 500)).astype(float)
    named = metric("cost", false_positive=2, false_negative="amount"), metric("lift", top=0.125)
    roles = {"weights": weights, "columns": {"amount": amount}}
    found = curves(y, chance, *named, positive=positive, **roles)
    at = found.thresholds
    for index, threshold in enumerate(at.thresholds):
        flagged = chance >= threshold
        assert at.counts.caught[index] == (flagged & y).sum()
        assert at.counts.false_alarms[index] == (flagged & ~y).sum()
        cost = np.average(2 * (flagged & ~y) + amount * (~flagged & y), weights=weights)
        assert at.costs["cost"].values[index] == pytest.approx(cost)
    assert at.costs["cost"].none == pytest.approx(np.average(amount * y, weights=weights))
    order = np.argsort(-chance)
    repeated = y[order].repeat(weights[order].astype(int))
    top = repeated[: round(len(repeated) / 8)].sum() / repeated.sum()
    assert found.gains.y[found.gains.x.index(0.125)] == pytest.approx(top, abs=0.002)
    assert (at.used, found.net_benefit) == (0.5, None)


def test_the_decision_curve_equals_that_of_dcurves(monkeypatch):
    for name in ("lifelines", "matplotlib", "matplotlib.pyplot"):
        monkeypatch.setitem(sys.modules, name, MagicMock())
    dcurves = pytest.importorskip("dcurves")
    y, chance = sample(300)
    found = curves(y, chance, metric("net_benefit", threshold=0.125)).net_benefit
    table = pd.DataFrame({"y": y.astype(int), "m": chance})
    expected = dcurves.dca(table, "y", ["m"], thresholds=found.x[1:]).query("model == 'm'")
    assert found.y[1:] == pytest.approx(expected.net_benefit.tolist())


def test_a_rare_classs_table_has_no_leap_in_recall_and_marks_the_threshold_in_use():
    found = curves(*sample(10_000, centre=-5.5))
    (figure,) = figures(dataset_with(found), "operating", "m0")
    recalls = [float(row[4]) for row in figure.table.rows]
    assert (recalls[0], recalls[-1]) == (1, 0)
    assert np.abs(np.diff(recalls)).max() < 0.12
    assert [row[0].text for row in figure.table.rows if row[0].detail == "in use"] == ["0.5"]


def test_a_model_that_leaves_out_ties_is_marked_above_them():
    at = curves(np.array([0, 1, 1, 0], bool), np.array([0.1, 0.5, 0.9, 0.5])).thresholds
    assert points.threshold_text(at.used) == "above 0.5"
    assert at.counts.caught[at.thresholds.index(at.used)] == 1


@pytest.mark.parametrize("copies", [1, 5])
def test_bands_cover_the_true_curves_even_if_a_groups_rows_are_copies(copies):
    random, covered = np.random.default_rng(0), []
    y = np.arange(160) < 60
    for _ in range(30):
        chance = special.expit(random.normal(y * 1.0)).repeat(copies)
        (found,) = curves(y.repeat(copies), chance, groups=np.arange(160).repeat(copies)).classes
        roc, pr = found.roc_band, found.precision_recall_band
        recall = stats.norm.sf(stats.norm.isf(roc.x) - 1)
        precision = 1 / (1 + stats.norm.sf(stats.norm.isf(pr.x) + 1) / pr.x * 100 / 60)
        pairs = (roc, recall), (pr, precision)
        covered.append([((b.low <= true) & (true <= b.high))[3:-3].mean() for b, true in pairs])
    assert all(0.91 < share < 0.995 for share in np.mean(covered, axis=0))


def test_a_few_periods_of_unlike_rows_do_not_drop_the_roc_band_to_zero():
    random, y, periods = np.random.default_rng(0), np.arange(2000) % 3 == 0, np.arange(2000) // 250
    covered, lows = [], []
    for _ in range(30):
        drift = random.normal(0, 0.3, (8, 2))[periods, 1 * y]
        chance = special.expit(random.normal(2.0 * y + drift))
        band = curves(y, chance, groups=periods).classes[0].roc_band
        recall = stats.norm.sf(stats.norm.isf(band.x) - 2 / np.hypot(1, 0.3))
        covered.append(((band.low <= recall) & (recall <= band.high))[1:-1].mean())
        lows.append(np.interp(0.2, band.x, band.low))
    assert np.mean(covered) > 0.93
    assert min(lows) > 0.5


@pytest.mark.parametrize(
    ("named", "on_page", "on_card"),
    [
        ([], [], ["Choosing a threshold"]),
        ([metric("lift", top=0.1)], ["Gains"], ["Choosing a threshold"]),
        (
            [metric("net_benefit", threshold=0.2)],
            ["Decision curve"],
            ["Choosing a threshold", "Decision curve"],
        ),
        (
            [metric("cost", false_positive=1, false_negative=5)],
            ["Cost against threshold"],
            ["Cost against threshold"],
        ),
    ],
)
def test_each_figure_shows_only_with_a_metric_of_its_kind(named, on_page, on_card):
    dataset = dataset_with(curves(*sample(300), *named), *named)
    for model, titles in ((None, on_page), ("m0", on_card)):
        assert [figure.title for figure in figures(dataset, "operating", model)] == titles


def test_the_decile_table_counts_each_tenths_positives():
    (y, chance), lift = sample(300), metric("lift", top=0.1)
    dataset = dataset_with(curves(y, chance, lift), lift)
    _, table = blocks(dataset, "operating", "m0", Table)
    expected = y[np.argsort(-chance)].reshape(10, -1).sum(axis=1)
    assert [float(row[1]) for row in table.rows] == expected.tolist()


def test_a_card_draws_each_cohorts_curves_over_the_internal_ones():
    dataset, profile = dataset_with(curves(*sample(300))), {"name": "y", "missing": 0}
    dataset["cohorts"] = {"z": {"title": "Zurich", "rows": 200, "target": profile, "columns": []}}
    dataset["models"]["m0"]["external"] = {"z": {"curves": curves(*sample(200, 1)).model_dump()}}
    inner, outer = figures(dataset, "calibration", "m0")
    own, internal = curve_lines(outer)
    assert outer.title.endswith(": Zurich")
    assert own.band
    assert own.curve != internal.curve == curve_lines(inner)[0].curve
    for figure in figures(dataset, "curves", "m0"):
        internal, own = curve_lines(figure)
        assert own.series.count("Zurich") == 1
        assert own.curve != internal.curve
        assert all(" to " in row[2].detail for row in figure.table.rows)


@settings(max_examples=15, deadline=None)
@given(
    st.lists(
        st.tuples(st.booleans(), st.floats(0, 1), st.integers(0, 3), st.integers(0, 7)), max_size=50
    )
)
def test_any_rows_give_finite_curves_and_figures(rows):
    y, chance, weights, groups = map(
        np.array, zip((True, 0.5, 1, 0), (False, 0.5, 1, 0), *rows, strict=True)
    )
    named = (
        metric("lift", top=0.1),
        metric("net_benefit", threshold=0.2),
        metric("cost", false_positive=0, false_negative=5),
    )
    found = curves(y, chance, *named, weights=weights.astype(float), groups=groups)
    json.dumps(found.model_dump(), allow_nan=False)
    dataset = dataset_with(found, *named)
    drawn = [
        f for key in ("curves", "calibration", "operating") for f in figures(dataset, key, "m0")
    ]
    assert len({figure.chart.key for figure in drawn}) == 5
    assert len({figure.chart.key for figure in figures(dataset, "operating")}) == 3


def test_the_chart_of_thresholds_has_a_line_for_each_rate():
    (figure,) = figures(factory.dataset(), "operating", "m0")
    lines = {name: corners(path) for name, path in tipped(drawn(figure.chart)).items()}
    assert {name: len(line) for name, line in lines.items()} == {
        "F1": 101,
        "Precision": 100,
        "Recall": 101,
    }
    assert lines["Recall"][0][1] < lines["Recall"][-1][1]
