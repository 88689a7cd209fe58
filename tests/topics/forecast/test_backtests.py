"""A backtest's table is read as it comes: its cutoffs make the folds and the steps ahead."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evalreport
from evalreport.core.errors import InputError
from evalreport.report.blocks import Paragraph
from evalreport.report.view import dataset_views
from evalreport.stats.batches import batches
from evalreport.topics.forecast import section
from tests.topics.forecast.backtests import (
    GUESS,
    NAIVE,
    SEASONAL,
    backtest,
    result,
    run,
    series,
    study,
)

HISTORY = series()
TABLE = backtest(HISTORY)
IN_FILES = """
    [datasets.d]
    path = "backtest.csv"
    history = "history.csv"
    target = "y"
    task = "regression"
    time = "ds"
    series = "unique_id"
    cutoff = "cutoff"
    [evaluation]
    metrics = ["mase"]
    baseline = "naive"
    [models.m]
    predictions = { column = "M" }
"""


def refusal(*arguments, **keys):
    with pytest.raises(InputError) as refused:
        run(*arguments, **keys)
    return " ".join(f"{problem.key}: {problem.message}" for problem in refused.value.problems)


def plain_mase(table, history, column, period=1):
    def scaled(rows):
        past = history[(history.unique_id == rows.name[0]) & (history.ds <= rows.name[1])].y
        return (rows[column] - rows.y).abs().mean() / past.diff(period).abs().mean()

    return table.groupby(["unique_id", "cutoff"])[[column, "y"]].apply(scaled).mean()


def sentences(report, model=None):
    (view,) = dataset_views(report.results)
    blocks = section.of_model(view, model) if model else section.of_dataset(view)
    return " ".join(block.content for block in blocks if isinstance(block, Paragraph))


@pytest.mark.parametrize("step", [4, 1, 6])
def test_each_cutoff_is_a_fold_with_its_own_naive_forecast_and_scale(step):
    table = backtest(HISTORY, step=step)
    d = result(table, HISTORY, metrics=["mase"], baseline="naive")

    assert d.split.test_sizes == [24, 24, 24]
    assert [(part.first, part.rows) for part in d.forecast.by_step] == [
        (s, 18) for s in (1, 2, 3, 4)
    ]
    assert d.primary("m").value == pytest.approx(plain_mase(table, HISTORY, "M"))
    assert d.against_guessing("naive").identical
    assert not d.voiding()


def test_series_that_end_at_different_times_count_their_cutoffs_from_the_last():
    history = HISTORY[
        HISTORY.groupby("unique_id").cumcount() < 60 - HISTORY.unique_id.str[1].astype(int)
    ]
    table, pooled = backtest(history), {"estimator": "Ridge", "lags": [1]}
    d = result(
        table,
        history,
        {"m": GUESS, "naive": NAIVE, "pooled": pooled},
        metrics=["mase"],
        baseline="naive",
    )

    assert table.cutoff.nunique() > d.split.folds == 3
    assert d.primary("m").value == pytest.approx(plain_mase(table, history, "M"))
    assert d.against_guessing("naive").identical
    assert {name for name, model in d.models.items() if model.void} == {"pooled"}


def test_without_history_the_steps_are_still_counted_from_the_cutoff():
    table = backtest(HISTORY, horizon=6).groupby(["unique_id", "cutoff"]).tail(3)
    report = run(table.reset_index(drop=True))
    d = report.results.datasets["d"]

    assert [part.first for part in d.forecast.by_step] == [4, 5, 6]
    assert d.primary("m").value == pytest.approx((table.M - table.y).abs().mean())
    assert d.primary("m").low is not None
    assert "no naive forecast could be made" in sentences(report)


@pytest.mark.parametrize(
    "keys",
    [
        {"metrics": ["mase"]},
        {"baseline": "naive"},
        {"models": {"a": {"estimator": "Ridge", "lags": [1]}}},
    ],
)
def test_what_needs_a_history_asks_for_it(keys):
    assert 'Give the dataset history = "FILE"' in refusal(TABLE, **keys)


def test_a_history_that_stops_at_the_first_cutoff_is_continued_by_the_table():
    history = HISTORY[HISTORY.ds <= TABLE.cutoff.min()]
    d = result(TABLE, history, metrics=["mase"], baseline="naive")
    assert d.primary("m").value == pytest.approx(plain_mase(TABLE, HISTORY, "M"))
    assert "short-series" not in [finding.code for finding in d.findings]

    spaced = backtest(HISTORY, step=6)
    d = result(spaced, HISTORY[HISTORY.ds <= spaced.cutoff.min()], baseline="naive")
    assert any("stops before a cutoff" in finding.message for finding in d.warnings())


def test_split_narrows_the_cutoffs_and_the_steps():
    d = result(TABLE, HISTORY, split={"folds": 2, "gap": 1, "horizon": 2})
    kept = TABLE[TABLE.cutoff > TABLE.cutoff.min()].groupby(["unique_id", "cutoff"]).nth([1, 2])

    assert d.primary("m").value == pytest.approx((kept.M - kept.y).abs().mean())
    assert "2 of the 3 cutoffs" in d.split.description
    assert "split.repeats: cannot be used with a backtest" in refusal(TABLE, split={"repeats": 2})


SPELLINGS = {
    "day first": lambda h: h.assign(ds=h.ds.dt.strftime("%d %b %Y")).to_csv(index=False),
    "semicolons": lambda h: h.to_csv(index=False, sep=";", decimal=","),
    "capitals": lambda h: (
        h.assign(unique_id=h.unique_id.str.upper()).rename(columns=str.upper).to_csv(index=False)
    ),
    "shuffled": lambda h: h.sample(frac=1, random_state=0).to_csv(),
    "float32": lambda h: h.assign(y=h.y.astype("float32").astype(float)).to_csv(index=False),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_history_as_people_save_it_gives_the_same_scores(project, spelling):
    project.write("backtest.csv", TABLE)
    project.write("history.csv", SPELLINGS[spelling](HISTORY))
    score = project.dataset(IN_FILES).primary("m").value
    assert score == pytest.approx(plain_mase(TABLE, HISTORY, "M"), rel=1e-5)


def test_the_history_gives_the_table_its_target_and_other_columns():
    history = HISTORY.assign(size=np.where(HISTORY.unique_id < "s3", "small", "large"))
    d = result(TABLE.drop(columns="y"), history, dataset={"slices": ["size"]})
    small = TABLE[TABLE.unique_id < "s3"]

    scores = {part.label: part.value for part in d.models["m"].slices[0].slices}
    assert scores["small"] == pytest.approx((small.M - small.y).abs().mean())


def test_other_forecasts_in_the_table_are_no_features():
    d = result(TABLE, HISTORY.assign(price=1.0), {"ridge": {"estimator": "Ridge"}})
    assert d.models["ridge"].features == ["unique_id", "price"]


@pytest.mark.parametrize(
    ("table", "history", "cause"),
    [
        (TABLE, HISTORY.assign(y=np.log(HISTORY.y)), "on the same scale"),
        (TABLE, HISTORY.assign(unique_id="x" + HISTORY.unique_id), "none of the backtest's series"),
        (TABLE, pd.concat([HISTORY, HISTORY[:1]]), "repeats the time of"),
        (TABLE, HISTORY.assign(ds=HISTORY.groupby("unique_id").cumcount()), "is a number, and"),
        (TABLE, TABLE, "as a backtest does"),
        (
            TABLE.assign(cutoff=TABLE.cutoff + pd.DateOffset(months=1)),
            None,
            "move it back by a step",
        ),
        (pd.concat([TABLE, TABLE[:1]]), None, "one row for each time and cutoff"),
        (backtest(HISTORY, step=1).eval("y = y + index"), None, "are of one series and time"),
    ],
    ids=range(8),
)
def test_a_table_and_history_that_do_not_fit_are_refused(table, history, cause):
    assert cause in refusal(table, history)


def test_forecasts_beside_unstated_cutoffs_ask_and_then_tie_with_their_own_rule(project, shared):
    shutil.copy(shared / "cases/backtests/backtest-cutoff-ignored/data.csv", project.folder)
    text = (shared / "cases/backtests/backtest-cutoff-ignored/study.toml").read_text()

    assert project.questions(text) == [['cutoff = "cutoff"', "cutoff = false"]]
    d = project.dataset(text.replace("[evaluation]", 'cutoff = "cutoff"\n[evaluation]'))
    assert d.against_guessing("Naive").identical


def test_a_split_by_a_column_of_cutoffs_is_a_backtest(project, shared):
    d = project.dataset(shared / "cases/backtests/backtest-shuffled-warning/study.toml")
    assert (d.forecast.cutoffs, d.forecast.reach, d.voiding()) == (3, 4, [])


def test_a_column_that_is_only_named_like_a_cutoff_asks_nothing():
    table = HISTORY.assign(origin="JFK", M=HISTORY.y + 1)
    assert result(table, models={"m": {"predictions": {"column": "M"}}}).primary(
        "m"
    ).value == pytest.approx(1)


def test_another_tool_s_file_is_matched_by_series_time_and_cutoff(project):
    table = backtest(HISTORY, step=1)
    other = table.sample(frac=1, random_state=0)[["cutoff", "ds", "unique_id", "M"]]
    project.write("backtest.csv", table), project.write("history.csv", HISTORY)
    project.write("other.csv", other.assign(ds=other.ds.dt.strftime("%d %b %Y")))
    text = IN_FILES + '    [models.other]\n    predictions = { path = "other.csv", column = "M" }\n'

    d = project.dataset(text)
    assert d.primary("other").splits == d.primary("m").splits

    project.write("other.csv", other[1:])
    assert other.unique_id.iloc[0] in project.problems(text)[0]


def test_a_file_with_cutoffs_is_refused_for_a_dataset_that_has_none(project):
    project.write("other.csv", TABLE)
    models = {"m": {"predictions": {"path": project.folder / "other.csv", "column": "M"}}}
    assert "Make it the dataset's path" in refusal(HISTORY, models=models, split={"horizon": 4})


def test_batches_of_overlapping_windows_have_the_variance_of_their_mean():
    shocks = np.random.default_rng(0).normal(size=(40_000, 29))
    windows = np.lib.stride_tricks.sliding_window_view(shocks, 6, axis=1).mean(axis=2)
    made = batches(np.arange(24), 6)
    means = windows.reshape(len(windows), 4, 6).mean(axis=2)

    estimated = made.factor / 1.25 * means.var(axis=1, ddof=1).mean() / 4
    assert estimated == pytest.approx(windows.mean(axis=1).var(), rel=0.03)
    assert made.df < 3
    assert batches(6 * np.arange(12), 6) is None


def test_overlapping_windows_count_for_less_than_cutoffs_do():
    table = backtest(HISTORY, windows=12, horizon=6, step=1)
    d = result(table, HISTORY)
    score = d.primary("naive")
    plain = stats.sem(score.splits) * stats.t.ppf(0.975, 11)

    assert score.method == "batches"
    assert (score.high - score.low) / 2 > 2 * plain
    with pytest.raises(InputError, match="the windows overlap"):
        evalreport.evaluate(
            study(table, HISTORY) | {"comparisons": [{"method": "corrected_t"}]}, cache=None
        )


def test_one_cutoff_answers_only_across_series():
    report = run(backtest(HISTORY, windows=1, horizon=8), HISTORY, metrics=["mase"])
    d = report.results.datasets["d"]

    assert d.primary("m").low is None
    assert "One cutoff" in d.primary("m").reason
    assert d.conclusion.winner is None
    assert "cannot be tested against" in sentences(report)
    assert "judged by 6 series, it beats" in sentences(report)


def test_series_that_share_a_column_count_by_its_values():
    history = series(10).assign(
        store=lambda h: h.unique_id.str[1].astype(int) // 2,
        item=lambda h: h.unique_id.str[1].astype(int) % 2,
    )
    table = backtest(history).merge(history[["unique_id", "store", "item"]].drop_duplicates())
    across = result(table, dataset={"series": ["store", "item"]}).forecast.across_series
    assert (across.column, across.units) == ("store", 5)


@pytest.fixture(scope="module")
def m3(shared, tmp_path_factory):
    """The public backtest, its history, and the report of the study that `init` writes for them."""
    from evalreport.commands.init.starter import init

    folder = tmp_path_factory.mktemp("m3")
    for name in ("backtest.csv", "history.csv"):
        shutil.copy(shared / "data/backtests" / name, folder)
    started = init(folder / "backtest.csv", "y", folder / "m3.toml", None, {})
    tables = (
        pd.read_csv(folder / name, parse_dates=dates)
        for name, dates in (("backtest.csv", ["ds", "cutoff"]), ("history.csv", ["ds"]))
    )
    return *tables, evalreport.evaluate(started.study, jobs=1, cache=None)


@pytest.mark.xdist_group("m3")
def test_the_starter_study_of_a_real_backtest_scores_as_utilsforecast_does(m3):
    losses = pytest.importorskip("utilsforecast.losses")
    table, history, report = m3
    (d,) = report.results.datasets.values()
    models = ["AutoETS", "Theta", "ARIMA", "SeasonalNaive"]
    assert (list(d.models)[:4], d.baseline) == (models, "SeasonalNaive")

    by_cutoff = [rows.drop(columns="cutoff") for _, rows in table.groupby("cutoff")]
    pasts = [history[history.ds < rows.ds.min()] for rows in by_cutoff]
    mase = [
        losses.mase(rows, models, 12, past)[models].mean()
        for rows, past in zip(by_cutoff, pasts, strict=True)
    ]
    for model in models:
        scores = d.models[model].metrics
        assert scores["mase"].splits == pytest.approx([fold[model] for fold in mase])
        assert scores["coverage"].value == pytest.approx(
            losses.coverage(table, [model], 80)[model].mean()
        )
        sides = {model: [f"{model}-lo-80", f"{model}-hi-80"]}
        pinball = [
            losses.mqloss(rows, sides, np.array([0.1, 0.9]))[model].mean() for rows in by_cutoff
        ]
        wql = [2 * loss / rows.y.mean() for loss, rows in zip(pinball, by_cutoff, strict=True)]
        assert scores["wql"].splits == pytest.approx(wql)


@pytest.mark.xdist_group("m3")
def test_the_two_questions_get_their_own_answers(m3):
    table, history, report = m3
    (d,) = report.results.datasets.values()
    names = "AutoETS", "SeasonalNaive"
    (in_time,) = [pair for pair in d.comparisons if (pair.a, pair.b) == names]
    (across,) = [pair for pair in d.forecast.across_series.comparisons if (pair.a, pair.b) == names]
    by_series = [
        [plain_mase(rows, history, name, 12) for _, rows in table.groupby("unique_id")]
        for name in names
    ]
    plain = stats.ttest_rel(*by_series)

    assert (in_time.verdict, across.verdict) == ("inconclusive", "better")
    assert across.difference == in_time.difference
    # The test allows for skew, which only ever widens it.
    assert plain.pvalue * 0.999 <= across.p < 2 * plain.pvalue < 0.002
    assert (
        "For later times, judged by 4 cutoffs, it cannot be told from SeasonalNaive. For other "
        "series like these at the same times, judged by 30 series, it beats SeasonalNaive."
    ) in sentences(report, "AutoETS")


def test_the_seasonal_baseline_has_the_intervals_of_statsforecast(shared):
    table, history = (
        pd.read_csv(shared / "data/backtests" / f"{name}.csv") for name in ("backtest", "history")
    )
    sides = {"0.1": "SeasonalNaive-lo-80", "0.9": "SeasonalNaive-hi-80"}
    models = {"m": {"predictions": {"column": "SeasonalNaive", "quantiles": sides}}}
    d = result(table, history, models, baseline=SEASONAL, metrics=["interval_score"])
    assert d.primary("baseline").splits == pytest.approx(d.primary("m").splits)


def test_a_stray_cutoff_weighs_no_more_than_its_rows():
    stray = backtest(HISTORY, windows=4).query("unique_id == 's0'")[:4]
    table = pd.concat([stray.assign(M=stray.y + 500), TABLE], ignore_index=True)
    d = result(table, HISTORY, {"m": GUESS, "pooled": {"estimator": "Ridge", "lags": [1]}})

    assert d.split.test_sizes == [4, 24, 24, 24]
    assert d.primary("m").value == pytest.approx((table.M - table.y).abs().mean())
    assert not d.voiding()


def with_other_file(project, other):
    project.write("backtest.csv", TABLE), project.write("history.csv", HISTORY)
    project.write("other.csv", other)
    return IN_FILES + '    [models.other]\n    predictions = { path = "other.csv", column = "M" }\n'


def test_a_counter_named_id_does_not_match_another_file_s_rows(project):
    other = TABLE.sample(frac=1, random_state=0).assign(id=range(len(TABLE)))
    d = project.dataset(with_other_file(project, other))
    assert d.primary("other").splits == d.primary("m").splits


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (TABLE.assign(y=np.log(TABLE.y), M=np.log(TABLE.M)), "on the dataset's scale"),
        (TABLE.assign(ds=TABLE.ds.dt.tz_localize("Europe/Paris")), "offset from UTC"),
    ],
    ids=["logarithms", "zones"],
)
def test_another_file_in_other_terms_is_refused(project, other, cause):
    assert cause in project.problems(with_other_file(project, other))[0]


def test_a_history_dated_by_other_days_of_the_month_is_refused():
    history = HISTORY.assign(ds=HISTORY.ds + pd.offsets.MonthEnd())
    assert "Date the periods alike" in refusal(TABLE, history)


def test_a_copy_of_the_target_is_void():
    d = result(TABLE.assign(Naive=TABLE.y), HISTORY)
    assert {name for name, model in d.models.items() if model.void} == {"naive"}


def test_intervals_that_one_cutoff_cannot_test_are_still_reported_if_far_too_narrow():
    table = backtest(HISTORY, windows=1, horizon=8)
    table = table.assign(**{"M-lo-80": table.M * 0.999, "M-hi-80": table.M * 1.001})
    d = result(table, HISTORY)

    assert d.models["m"].quantiles.trust == "untested"
    assert "narrow-intervals" in [finding.code for finding in d.warnings()]


def test_datasets_that_are_tested_on_the_same_times_count_once_in_a_suite():
    def width(years_apart):
        tables, shift = study(TABLE), pd.DateOffset(years=years_apart)
        other = TABLE.assign(unique_id="x" + TABLE.unique_id, y=TABLE.y + 1e-3)
        other = other.assign(ds=other.ds + shift, cutoff=other.cutoff + shift)
        tables["datasets"]["e"] = tables["datasets"]["d"] | {"table": other}
        results = evalreport.evaluate(tables | {"suite": {}}, jobs=1, cache=None).results
        return results.suite.models["m"].high - results.suite.models["m"].low

    # Apart in time, twins have half the variance, and twice the degrees of freedom.
    df = result(TABLE).primary("m").pairing.df
    expected = np.sqrt(2) * stats.t.ppf(0.975, df) / stats.t.ppf(0.975, 2 * df)
    assert width(0) / width(5) == pytest.approx(expected, rel=0.03)
