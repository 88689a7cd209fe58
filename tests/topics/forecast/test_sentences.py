"""What pages and findings say of a forecast, on both sides of each condition."""

import numpy as np
import pandas as pd
import pytest

from evalreport.report.blocks import leaves
from evalreport.report.figures import Cell, Figure
from evalreport.report.view import dataset_views
from evalreport.results.rounding import places_apart
from evalreport.topics.forecast import section
from evalreport.topics.forecast.section import naive
from tests.report import factory
from tests.topics.forecast.test_forecasts import DAY, folds, found, panel, repeated, study

WEEK = "repeating the last known week"
LAST = "repeating the last known value"


def made_up(
    versus_last="better", versus_baseline="better", baseline=WEEK, void=False, lead=None, **fields
):
    """A view in which Forest has these verdicts, and Tree beats everything."""
    dataset = factory.dataset(classes=())
    dataset["findings"], dataset["naive_baseline"] = [], baseline
    gap = fields.pop("gap", -0.1)
    dataset["comparisons"][-2]["verdict"] = versus_baseline
    if versus_baseline == "inconclusive":
        dataset["comparisons"][-2]["difference"] = gap
    if void:
        dataset["models"]["m0"]["void"] = [{"code": "lagged-target", "reason": "saw the future"}]

    dataset["models"]["m0"]["metrics"]["f1"]["splits"] = [0.9, 0.9]
    naive_splits = fields.pop("naive_splits", [0.3, 0.3])

    def versus(model, verdict, lead=None):
        pair = factory.comparison(model, "naive", 0.6, "naive") | {"verdict": verdict}
        pair |= {"difference": gap} if verdict == "inconclusive" else {}
        score = factory.score(0.3) | {"splits": naive_splits}
        return {"naive": score, "comparison": pair, "lead": lead, "series_won": 1}

    def errors(error, **keys):
        by_model = {"m0": error, "m1": 3.0, "baseline": 4.0}
        return {"rows": 9, "errors": by_model, "naive": 5.0, **keys}

    ends = [errors(1.0, first=1, last=7), errors(fields.pop("far", 2.0), first=22, last=28)]
    growth = {"near": ends[0], "far": ends[1], "splits": fields.pop("splits", 6)}
    growth["rises"] = {"m0": fields.pop("rises", 6), "m1": 0}
    dataset["forecast"] = {
        **{"series_columns": ["store"], "series": 2, "scored_series": 2, "new_series": 0},
        **{"step": "1 day", "step_unit": "day", "period": 7, "season": "week", "reach": 28},
        **{"baseline": None, "error": "MAE", "over_time": [], "by_step": ends, "growth": growth},
        "by_series": [errors(1.0, name="a"), errors(2.0, name="b")],
        "models": {"m0": versus("m0", versus_last, lead), "m1": versus("m1", "better")},
        **fields,
    }
    (view,) = dataset_views(factory.study(d=dataset))
    return view


def opening(view):
    return next(section.of_dataset(view)).content


def card(view):
    return next(section.of_model(view, "m0")).content


def verdict_row(view):
    row = naive.table(view, view.dataset.forecast, ["m0"]).rows[0]
    return Cell.of(row[1]).text, Cell.of(row[2]).text


@pytest.mark.parametrize(
    ("last", "baseline", "name", "verdict", "against", "verb"),
    [
        ("better", "better", WEEK, "better", WEEK, "beats"),
        ("better", "worse", WEEK, "worse", WEEK, "does worse than"),
        ("better", "inconclusive", WEEK, "inconclusive", WEEK, "is not shown to beat"),
        ("worse", "better", WEEK, "worse", LAST, "does worse than"),
        ("worse", "inconclusive", WEEK, "worse", LAST, "does worse than"),
        ("better", "better", None, "better", LAST, "beats"),
        ("better", "worse", None, "worse", "a guess that ignores the features", "does worse than"),
    ],
)
def test_a_models_weakest_verdict_stands(last, baseline, name, verdict, against, verb):
    view = made_up(last, baseline, name)
    assert verdict_row(view) == (verdict, against)
    assert f"It {verb} {against}: F1 0.900 against 0." in card(view)


def test_the_page_says_once_what_the_baseline_repeats():
    assert opening(made_up()).endswith(f"Forest and Tree beat the baseline, {WEEK}.")
    assert opening(made_up(versus_baseline="worse")).endswith(
        f"Forest does worse than the baseline, {WEEK}. Tree beats the baseline."
    )


DOUBT = "but the gap varies too much to rule out chance"


@pytest.mark.parametrize(
    ("gap", "splits", "said"),
    [
        (0.6, [0.89, -0.3], f"scores better than {LAST} in every split, {DOUBT}"),
        (0.6, [0.9, -0.3], f"scores better than {LAST} on average, {DOUBT}"),
        (0, [0.9, 0.9], f"is not shown to beat {LAST}"),
    ],
)
def test_a_lead_that_is_not_proven_is_told_as_it_was_seen(gap, splits, said):
    view = made_up("inconclusive", baseline=None, gap=gap, naive_splits=splits)
    assert f"Forest {said}. Tree beats" in opening(view)
    assert f"It {said}: F1" in card(view)
    assert verdict_row(view) == ("inconclusive", LAST)


def test_an_unproven_lead_never_hides_a_worse_verdict():
    assert verdict_row(made_up("inconclusive", "worse", gap=0.6)) == ("worse", WEEK)
    assert f"the baseline, {WEEK}, in" in opening(made_up("better", "inconclusive", gap=0.6))


@pytest.mark.parametrize(("error", "said"), [("MAE", "absolute"), ("MASE", "absolute scaled")])
def test_the_chart_by_step_is_not_called_a_mean_error(error, said):
    (figure,) = (
        b for b in leaves(section.of_dataset(made_up(error=error))) if isinstance(b, Figure)
    )
    assert figure.caption.startswith(f"Mean {said} error on")


def test_a_void_model_is_never_better():
    sound, void = made_up(), made_up(void=True)

    def notes(view):
        return " ".join(n for b in leaves(section.of_model(view, "m0")) for n in notes_of(b))

    def notes_of(block):
        return getattr(block, "notes", ())

    assert verdict_row(void)[0] == "void"
    assert card(void) == "Test rows lie up to 28 days after their training rows."
    assert "Forest" not in opening(void).split("rows.")[1]
    assert section.glance(void) == "Forest (void) has no valid score."
    assert "less error than the baseline in 1 of 2" in notes(sound)
    assert "less error" not in notes(void)


@pytest.mark.parametrize(
    ("rises", "splits", "said"),
    [
        (6, 6, "Its error is larger further ahead in all 6 splits."),
        (2, 2, "Its error is larger further ahead in both splits."),
        (4, 6, "Its error is larger further ahead in 4 of 6 splits."),
        (3, 6, "Its error is larger further ahead in only 3 of 6 splits."),
        (0, 6, "Its error is larger further ahead in none of the 6 splits."),
        (1, 1, "One split cannot tell the horizon from a harder stretch of time."),
    ],
)
def test_growth_is_claimed_only_of_the_splits_that_show_it(rises, splits, said):
    view, ends = (
        made_up(rises=rises, splits=splits),
        "1.00 at 1 to 7 days ahead, and 2.00 at 22 to 28.",
    )
    assert opening(view).startswith(f"Forest has MAE {ends} {said}")
    assert section.glance(view) == f"Forest has MAE {ends}"


def test_errors_that_are_said_to_differ_never_print_alike():
    assert "1.000 at 1 to 7 days ahead, and 1.001 at" in card(made_up(far=1.001))
    assert "1.00 at 1 to 7 days ahead, and 1.00 at" in card(made_up(far=1.001, rises=3))
    assert (places_apart(1, 1.1, 2), places_apart(1, 1, 2)) == (2, 2)


def test_a_model_that_is_told_recent_targets_has_no_horizon():
    view = made_up(lead=2)
    assert "further ahead" not in card(view)
    assert next(section.lag_warning(view, "m0")).content.startswith(
        "This score is for at most 2 days ahead, not 28"
    )
    assert not [*section.lag_warning(view, "m1")]
    for told, shown in ((view, True), (made_up(), False)):
        (figure,) = (b for b in leaves(section.of_dataset(told)) if isinstance(b, Figure))
        assert ("Recent targets" in figure.caption) == shown


def test_results_of_an_earlier_release_count_in_steps():
    view = made_up(baseline="the seasonal naive forecast", growth=None, step_unit=None, season=None)
    assert opening(view) == (
        "Test rows lie up to 28 steps after their training rows. A step is 1 day. Forest and Tree "
        "beat the baseline, the seasonal naive forecast."
    )
    assert section.glance(view) == "Forest beats the baseline, the seasonal naive forecast."
    assert opening(made_up(growth=None, reach=1)).startswith("Test rows lie 1 day after")


def series(times):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, len(times)))
    return pd.DataFrame({"day": times, "x": x, "y": y})


def dates(frequency):
    return pd.date_range("2001-01-01", periods=200, freq=frequency)


@pytest.mark.parametrize(
    ("times", "period", "horizon", "unit", "repeats"),
    [
        (dates("D"), 7, 7, "day", "the same day last week"),
        (dates("D"), 7, 8, "day", "the last known week"),
        (dates("D").delete([30, 31]), 14, 7, "day", "the last known 2 weeks"),
        (dates("D"), 1, 7, "day", "the last known value"),
        (dates("D").strftime("%Y%m%d").astype(int), 7, 7, "day", "the same day last week"),
        (dates("B"), 5, 10, None, "the last known week"),
        (dates("B"), 3, 10, None, "the last known 3 steps"),
        (dates("h"), 24, 24, "hour", "the same hour yesterday"),
        (dates("15min"), 96, 8, None, "the last known day"),
        (dates("W"), 52, 8, "week", "the last known 52 weeks"),
        (dates("MS") + pd.offsets.MonthEnd(), 12, 12, "month", "the same month last year"),
        (dates("QS"), 4, 8, "quarter", "the last known year"),
        (np.arange(200), 7, 7, None, "the last known 7 steps"),
    ],
)
def test_a_naive_baseline_is_named_from_the_clock(project, times, period, horizon, unit, repeats):
    project.write("d.csv", series(times))
    split = f"{{ folds = 2, horizon = {horizon} }}"
    baseline = f'{{ strategy = "seasonal_naive", period = {period} }}'

    dataset = project.dataset(study('time = "day"', '["mae"]', split, baseline))

    assert (dataset.forecast.step_unit, dataset.naive_baseline) == (unit, f"repeating {repeats}")
    if repeats.startswith("the last known"):
        assert dataset.models["baseline"].notes[0].startswith(f"It repeats {repeats}.")


def test_a_period_does_not_rename_a_baseline_that_repeats_the_last_value(project):
    project.write("d.csv", panel())
    dataset = project.dataset(study(baseline='{ strategy = "naive", period = 7 }'))
    assert dataset.naive_baseline == LAST
    assert not found(dataset, "no-better-than-naive")


def test_rises_are_those_of_each_split(project):
    project.write("d.csv", table := panel(walk=0.3))

    text = study(metrics='["mae"]', split="{ folds = 6, horizon = 12 }", baseline='"naive"')
    growth = project.dataset(text).forecast.growth

    rises = 0
    for train, test in folds(table, 6, 12):
        errors = (test.y - repeated(train, test, DAY)).abs()
        ahead = (test.day - train.day.max()).dt.days
        rises += errors[ahead >= 10].mean() > errors[ahead <= 3].mean()
    assert (growth.near.last, growth.far.first, growth.splits) == (3, 10, 6)
    assert 0 < growth.rises["baseline"] == rises < 6


@pytest.mark.parametrize(("horizon", "near", "far"), [(13, 3, 11), (14, 7, 8)])
def test_the_ends_are_whole_weeks_where_two_fit_even_with_no_period(project, horizon, near, far):
    project.write("d.csv", panel())
    text = study(
        metrics='["mae"]', split=f"{{ folds = 3, horizon = {horizon} }}", baseline='"best"'
    )
    growth = project.dataset(text).forecast.growth
    assert (growth.near.last, growth.far.first) == (near, far)


@pytest.mark.parametrize(("horizon", "rows"), [(2, None), (4, None), (6, [6, 6])])
def test_each_end_of_the_horizon_has_five_rows_or_is_not_published(project, horizon, rows):
    project.write("d.csv", series(dates("D")))
    split = f"{{ folds = 2, horizon = {horizon} }}"
    growth = project.dataset(study('time = "day"', '["mae"]', split, '"naive"')).forecast.growth
    assert (growth and [growth.near.rows, growth.far.rows]) == rows


def test_times_that_are_published_as_days_give_each_day_one_point(project):
    project.write("d.csv", series(pd.date_range("2024-01-01 00:07", periods=1500, freq="h")))
    split = "{ folds = 2, horizon = 60 }"

    points = project.dataset(study('time = "day"', '["mae"]', split, '"naive"')).forecast.over_time

    assert [point.rows for point in points] == [12, 24, 24, 24, 24, 12]
    assert len({point.start for point in points}) == 6


@pytest.mark.parametrize(
    ("change", "noise", "severity", "claim"),
    [
        (9, 0, "warning", f"It does worse than {LAST}."),
        (0, 1.02, "warning", f"It is not shown to beat {LAST}."),
        (0, 0.98, "note", f"It scores better than {LAST} on average, {DOUBT}."),
        (0, 0, None, ""),
    ],
)
def test_the_finding_says_no_more_than_the_verdict(project, change, noise, severity, claim):
    table = series(dates("D"))
    gaps = table.y.diff().abs().fillna(0)
    # The model's errors are the naive forecast's, scaled, and in another order.
    gaps[-20:] = noise * gaps[-20:].to_numpy()[::-1]
    project.write("d.csv", table.assign(said=table.y + gaps + change))
    text = study(
        'time = "day"\ntask = "regression"', '["mae"]', "{ folds = 20, horizon = 1 }", '"best"'
    )

    dataset = project.dataset(text.replace('estimator = "Ridge"', 'predictions.column = "said"'))

    findings = found(dataset, "no-better-than-naive")
    assert [finding.severity for finding in findings] == [severity] * bool(severity)
    assert all(finding.message.startswith(claim) for finding in findings)
