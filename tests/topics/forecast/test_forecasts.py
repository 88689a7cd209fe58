"""Forecasts, from a study to its results: baselines, metrics, findings and pages."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

from evalreport.commands.init.starter import init
from evalreport.inference.pairing import paired_test
from evalreport.report.blocks import Paragraph, leaves
from evalreport.report.view import dataset_views
from evalreport.site.sections import conclusion
from evalreport.topics.forecast import section

SEASONAL = '{ strategy = "seasonal_naive", period = 7 }'


def study(
    dataset='time = "day"\nseries = "store"',
    metrics='["mase", "wape", "bias"]',
    split="{ folds = 3, horizon = 14 }",
    baseline=SEASONAL,
    model="",
    more="learning_curve = false",
):
    return f"""
[datasets.d]
path = "d.csv"
target = "y"
{dataset}
[evaluation]
metrics = {metrics}
split = {split}
baseline = {baseline}
{more}
[models.m]
estimator = "Ridge"
{model}
"""


def panel(days=120, walk=0.0):
    return _panel(days, walk).copy()


@cache
def _panel(days, walk):
    random, parts = np.random.default_rng(0), []
    for store, size in {"a": 10, "b": 100, "c": 1000}.items():
        day, x = pd.date_range("2024-01-01", periods=days), random.normal(size=days)
        shape = 3 + (day.day_of_week > 4) + x / 9 + walk * random.normal(size=days).cumsum()
        parts.append(pd.DataFrame({"day": day, "store": store, "x": x, "y": size * shape.round(3)}))
    return pd.concat(parts, ignore_index=True)


def ragged():
    """Shuffled, with gaps, a day that no store has, and a store that opens late."""
    table = panel().sample(frac=0.9, random_state=0)
    late = (table.store == "b") & (table.day < "2024-02-10")
    return table[~late & (table.day != "2024-03-16")].reset_index(drop=True)


def folds(table, count=3, horizon=14):
    days = np.sort(table.day.unique())
    for past, now in TimeSeriesSplit(count, test_size=horizon).split(days):
        yield table[table.day.isin(days[past])], table[table.day.isin(days[now])]


def repeated(train, test, season):
    """Walks back from each test row, a season at a time, to a row that training has."""
    known, answers = train.set_index(["store", "day"]).y.to_dict(), []
    for store, day in zip(test.store, test.day, strict=True):
        while (store, day) not in known:
            day -= season
        answers.append(known[store, day])
    return np.array(answers)


def mase(train, test, predicted, season):
    pairs = train.merge(train.assign(day=train.day + season), on=["store", "day"])
    scale = (pairs.y_x - pairs.y_y).abs().groupby(pairs.store).mean()
    return ((test.y - predicted).abs() / test.store.map(scale)).mean()


def found(dataset, code):
    return [finding for finding in dataset.findings if finding.code == code]


DAY, WEEK = pd.Timedelta(days=1), pd.Timedelta(days=7)


# The figures are those of statsforecast 2.1.1's cross_validation, scored in each window by
# utilsforecast 0.2.17's mase, nd and bias.
@pytest.mark.parametrize(
    ("daily", "strategy", "expected"),
    [
        (False, "naive", [0.997993362, 0.758203295, -25.309027778]),
        (False, "seasonal_naive", [0.793161123, 0.698022702, 18.072916667]),
        (True, "naive", [1.472018129, 0.28358513, 180.446428571]),
        (True, "seasonal_naive", [1.274321431, 0.244235731, 94.886904762]),
    ],
)
@pytest.mark.system
def test_baselines_and_metrics_equal_statsforecasts(project, shared, daily, strategy, expected):
    table = pd.read_csv(shared / "data" / "bike_hour.csv")
    roles, horizon, period = 'time = "instant"', 48, 24
    if daily:
        sums = table.groupby("dteday", as_index=False)[["casual", "registered"]].sum()
        table = sums.melt("dteday", var_name="rider", value_name="cnt").assign(temp=1)
        roles, horizon, period = 'time = "dteday"\nseries = "rider"', 28, 7
    project.write("d.csv", table.rename(columns={"cnt": "y"}))

    scores = project.dataset(
        study(
            f'{roles}\nfeatures = ["temp"]',
            split=f"{{ folds = 6, horizon = {horizon} }}",
            baseline=f'{{ strategy = "{strategy}", period = {period} }}',
        )
    ).models["baseline"]

    assert [score.value for score in scores.metrics.values()] == pytest.approx(expected, rel=1e-8)
    assert all(score.low < score.value < score.high for score in scores.metrics.values())


@pytest.mark.system
def test_the_hours_that_the_bike_data_lack_do_not_move_the_season(project, shared):
    table = pd.read_csv(shared / "data" / "bike_hour.csv").rename(columns={"cnt": "y"})
    project.write("d.csv", table)
    table = table.assign(store="", day=pd.to_datetime(table.dteday) + table.hr * DAY / 24)

    dataset = project.dataset(
        study(
            'time = ["dteday", "hr"]\nfeatures = ["temp"]',
            split="{ folds = 6, horizon = 300 }",
            baseline='{ strategy = "seasonal_naive", period = 24 }',
        )
    )

    expected = [mase(a, b, repeated(a, b, DAY), DAY) for a, b in folds(table, 6, 300)]
    assert dataset.primary("baseline").splits == pytest.approx(expected)


@pytest.mark.parametrize(("baseline", "season"), [(SEASONAL, WEEK), ('"naive"', DAY)])
def test_series_with_gaps_and_unequal_lengths_get_their_own_past(project, baseline, season):
    project.write("d.csv", table := ragged())

    scores = project.dataset(study(baseline=baseline)).models["baseline"].metrics

    tests = [(train, test, repeated(train, test, season)) for train, test in folds(table)]
    assert scores["mase"].splits == pytest.approx([mase(*each, season) for each in tests])
    assert scores["bias"].splits == pytest.approx([(p - t.y).mean() for _, t, p in tests])
    wapes = [(p - t.y).abs().sum() / t.y.abs().sum() for _, t, p in tests]
    assert scores["wape"].splits == pytest.approx(wapes)


def fitted(train, test, alpha=1.0):
    return Ridge(alpha).fit(train[["x"]], train.y).predict(test[["x"]])


def test_training_scores_searches_and_final_tests_each_use_their_own_scale(project):
    table = panel(walk=0.2)
    project.write("d.csv", early := table[table.day < "2024-04-20"])
    project.write("later.csv", late := table[table.day >= "2024-04-20"])
    roles = 'time = "day"\nseries = "store"\ntest_path = "later.csv"'
    model = 'features = ["x"]\nsearch = { grid = { alpha = [1.0] }, folds = 2 }'
    split = '{ method = "time", folds = 3, horizon = 14 }'

    result = project.dataset(study(roles, split=split, model=model, more="importance = true"))

    model, trains = result.models["m"], [train for train, _ in folds(early)]
    own = [mase(train, train, fitted(train, train), WEEK) for train in trains]
    inner = [mase(a, b, fitted(a, b), WEEK) for train in trains for a, b in folds(train, 2)]
    assert model.metrics["mase"].train == pytest.approx(np.mean(own))
    assert model.search.best_inner == pytest.approx(np.mean(inner))
    final = mase(early, late, fitted(early, late), WEEK)
    assert model.final_test["mase"].value == pytest.approx(final)
    assert model.importance.reason is None
    assert model.learning_curve.test[-1] == model.metrics["mase"].value
    assert all(period.scores["m"] for period in result.periods if period.scores)


def test_weights_enter_the_mean_of_mase_and_the_best_constant_knows_the_scales(project):
    table = panel()
    project.write("d.csv", table.assign(w=(table.store != "c") * 2))

    roles = 'time = "day"\nseries = "store"\nweight = "w"'
    seasonal = project.dataset(study(roles)).primary("baseline")
    best, median = (project.dataset(study(roles, baseline=b)) for b in ('"best"', '"median"'))

    two = table[table.store != "c"]
    expected = [mase(a, b, repeated(a, b, WEEK), WEEK) for a, b in folds(two)]
    assert seasonal.splits == pytest.approx(expected)
    assert best.primary("baseline").train < median.primary("baseline").train


def test_a_new_or_flat_series_is_counted_named_and_left_out_of_mase(project):
    table = panel()
    new = table[(table.store == "a") & (table.day > "2024-04-25")].assign(store="new")
    flat = table[table.store == "a"].assign(store="flat", y=5.0)
    project.write("d.csv", pd.concat([table, new, flat]))

    dataset = project.dataset(study())

    expected = [mase(a, b, repeated(a, b, WEEK), WEEK) for a, b in folds(table)]
    assert dataset.primary("baseline").splits == pytest.approx(expected)
    first, second = found(dataset, "short-series")
    assert '1 of 5 series has no history in a split that tests it: "new"' in first.message.full
    assert "4 of 172 test rows" in first.message
    assert (first.severity, second.severity) == ("note", "warning")
    assert (
        'no two values 7 steps apart that differ, in a split\'s training rows: "flat"'
        in second.message
    )
    assert (dataset.forecast.series, dataset.forecast.new_series) == (5, 1)


def test_another_period_or_series_is_never_answered_from_the_cache(project):
    project.write("d.csv", panel().assign(other=np.arange(360) // 120 - np.arange(360) % 2 * 3))
    for roles, baseline in [
        ("store", SEASONAL),
        ("store", SEASONAL.replace("7", "5")),
        ("other", SEASONAL),
        ("store", "{ period = 7 }"),
        ("store", "{ period = 1 }"),
    ]:
        text = study(f'time = "day"\nseries = "{roles}"\nfeatures = ["x"]', baseline=baseline)
        cached = project.cached(text)[0].datasets["d"].models["baseline"]
        assert cached.metrics == project.dataset(text).models["baseline"].metrics


def test_gates_hold_mase_and_the_distance_of_bias_from_zero(project):
    project.write("d.csv", panel(walk=0.3))
    gates = "".join(
        f'[[gates]]\nmodel = "{model}"\nmetric = "{metric}"\n{rule}\n'
        for model, metric, rule in [
            ("baseline", "mase", "at_most = 5"),
            ("m", "mase", "at_most = 0.5"),
            ("baseline", "bias", 'not_worse_than = "m"\nmargin = 1e6\non = "estimate"'),
        ]
    )

    results = project.results(study(metrics='["mae"]', model=gates))

    naive, model = (results.datasets["d"].models[m].metrics["bias"] for m in ("baseline", "m"))
    assert [gate.passed for gate in results.gates] == [True, False, True]
    assert results.gates[2].observed == pytest.approx(abs(naive.value) - abs(model.value))


@pytest.mark.parametrize(
    ("changed", "problem"),
    [
        ({"dataset": 'series = "store"'}, "datasets.d: series needs time"),
        ({"dataset": 'time = "day"\nseries = "shop"'}, 'no column "shop"'),
        ({"dataset": 'time = "day"\nseries = "day"'}, '"day" is the time itself'),
        ({"dataset": 'time = "day"\nseries = "half"'}, 'is a second one for "0" at 2024-01-01'),
        ({"dataset": 'time = "day"'}, "rows share their times"),
        ({"dataset": 'time = "day"\ngroup = "store"'}, "name it in series"),
        ({"dataset": "", "split": "{}"}, 'metrics: The metric "mase" is for a forecast'),
        ({"split": '{ method = "kfold" }'}, '"seasonal_naive" needs training rows that all come'),
        ({"split": '{ method = "kfold", horizon = 3 }'}, "horizon: is no key"),
        ({"split": "{ horizon = 40 }"}, "120 distinct times are too few for 5 folds of 40"),
        ({"baseline": '"seasonal_naive"'}, "needs period"),
        ({"baseline": SEASONAL.replace("7", "365")}, "period: is longer than the 78 steps"),
        ({"dataset": 'time = "day"\nseries = "store"\nexternal.e = "d.csv"'}, "an external set"),
        ({"model": 'encode.x = "calendar"'}, "are not all dates"),
        ({"model": 'steps = ["calendar"]'}, "must be the first encoder"),
    ],
)
def test_what_cannot_be_forecast_is_refused_before_any_fit(project, changed, problem):
    project.write("d.csv", panel().assign(half=np.arange(360) // 200))
    assert problem in "\n".join(project.problems(study(**changed)))


def test_a_series_mean_beats_the_constant_and_is_caught_by_the_naive_forecast(project):
    table = panel(400, walk=0.05)
    table["y"] += table.groupby("store").cumcount() * 3
    project.write("d.csv", table)

    results = project.results(study(metrics='["mae"]', baseline='"best"'))

    dataset = results.datasets["d"]
    naive = np.mean([(b.y - repeated(a, b, DAY)).abs().mean() for a, b in folds(table)])
    assert not found(dataset, "no-better-than-baseline")
    assert dataset.forecast.models["m"].naive.value == pytest.approx(naive)
    assert [each.severity for each in found(dataset, "no-better-than-naive")] == ["warning"]
    assert "does no better than repeating the last known value" in dataset.conclusion.text


def test_a_model_that_beats_the_naive_forecast_passes(project):
    table = panel()
    project.write("d.csv", table[table.store == "a"])
    dataset = project.dataset(study('time = "day"', model='encode.day = "calendar"'))
    assert {"no-better-than-naive", "lagged-target"} <= {check.code for check in dataset.checks}


@pytest.mark.parametrize("more", ["", 'drop = ["store"]'])
def test_the_naive_forecast_follows_series_that_are_not_named(project, more):
    project.write("d.csv", table := ragged())

    dataset = project.dataset(study(f'time = "day"\n{more}', '["mae"]', baseline='"best"'))

    naive = [(b.y - repeated(a, b, DAY)).abs().mean() for a, b in folds(table)]
    assert dataset.forecast.models["m"].naive.splits == pytest.approx(naive)
    assert 'differ in "store"' in dataset.readings[-1].text
    assert not found(dataset, "unnamed-series")
    assert not dataset.forecast.by_series


def test_one_row_twice_does_not_hide_the_series(project):
    table = panel()
    project.write("d.csv", pd.concat([table, table[:1]]))
    dataset = project.dataset(study('time = "day"', '["mae"]', baseline='"best"'))
    naive = [(b.y - repeated(a, b, DAY)).abs().mean() for a, b in folds(table)]
    assert dataset.forecast.models["m"].naive.splits == pytest.approx(naive)


def test_rows_that_no_column_tells_apart_meet_their_last_mean_and_a_note_says_so(project):
    project.write("d.csv", (table := panel()).drop(columns="store"))

    dataset = project.dataset(study('time = "day"', '["mae"]', baseline='"best"'))

    naive = [(b.y - a.y[a.day == a.day.max()].mean()).abs().mean() for a, b in folds(table)]
    assert dataset.forecast.models["m"].naive.splits == pytest.approx(naive)
    assert "the mean of the last time's rows" in found(dataset, "unnamed-series")[0].message


def test_a_naive_baseline_asks_for_series_that_are_not_named(project):
    project.write("d.csv", table := panel())

    ((line,),) = project.questions(study('time = "day"', '["mae"]'))

    scores = project.dataset(study(f'time = "day"\n{line}', '["mae"]')).primary("baseline")
    assert line == 'series = "store"'
    assert scores.splits == pytest.approx(
        [(b.y - repeated(a, b, WEEK)).abs().mean() for a, b in folds(table)]
    )


@pytest.mark.parametrize(
    ("lagged", "horizon", "lead"),
    [
        (lambda y: y.shift(1), 14, 1),
        (lambda y: y.shift(1).fillna(0).astype("float32"), 14, 1),
        (lambda y: y.shift(13), 14, 13),
        (lambda y: y.shift(1).rolling(7).mean(), 14, 1),
        (lambda y: y.shift(14), 14, None),
        (lambda y: y.shift(1), 1, None),
        (lambda y: y, 14, None),
    ],
)
@pytest.mark.parametrize("roles", ['time = "day"\nseries = "store"', 'time = "day"'])
def test_a_lag_nearer_than_the_horizon_is_found(project, lagged, horizon, lead, roles):
    table = panel(walk=0.3)
    project.write("d.csv", table.assign(past=table.groupby("store").y.transform(lagged)))
    split = f"{{ folds = 3, horizon = {horizon} }}"

    dataset = project.dataset(study(roles, '["mae"]', split, '"best"'))

    assert dataset.forecast.lead_of("m") == lead
    assert [each.columns for each in found(dataset, "lagged-target")] == [["past"]] * bool(lead)


def test_a_card_says_that_its_score_is_for_one_step_ahead_and_so_is_its_naive_rival(project):
    table = panel(walk=0.3)
    project.write("d.csv", table := table.assign(past=table.groupby("store").y.shift(1)))
    blind = '[models.blind]\nestimator = "Ridge"\ndrop = ["past"]'

    (view,) = dataset_views(project.results(study(metrics='["mae"]', model=blind)))

    def opening(model):
        blocks = conclusion.of_model(view, model)
        return " ".join(str(block.content) for block in blocks if isinstance(block, Paragraph))

    assert "This score is for one day ahead, not 14" in opening("m")
    assert "This score is for" not in opening("blind")
    naive = np.mean([(test.y - test.past).abs().mean() for _, test in folds(table)])
    assert view.dataset.forecast.models["m"].naive.value == pytest.approx(naive)
    assert view.dataset.forecast.models["blind"].naive.value > naive


@pytest.mark.parametrize("stores", ["a", "abc"])
def test_a_date_that_is_left_as_categories_points_to_the_calendar(project, stores):
    table = panel()
    project.write("d.csv", table[table.store.isin([*stores])])
    roles = 'time = "day"\nseries = "store"\nfeatures = ["day", "x"]'

    (finding,) = found(project.dataset(study(roles, model="encode = false")), "unseen-values")

    assert finding.severity == "warning"
    assert "120 categories" in finding.message
    assert "Remove encode = false" in finding.message
    mended = project.dataset(study(roles))
    assert not found(mended, "unseen-values") + found(mended, "shift")


def test_the_pages_have_means_over_time_by_step_and_by_series(project):
    project.write("d.csv", table := panel())

    (view,) = dataset_views(project.results(study(metrics='["mae"]')))

    tests = [
        test.assign(said=repeated(train, test, WEEK), ahead=(test.day - train.day.max()).dt.days)
        for train, test in folds(table)
    ]
    rows, made = pd.concat(tests), view.dataset.forecast
    errors = (rows.y - rows.said).abs()
    for point in made.over_time:
        own = rows[rows.day.between(point.start, point.end)]
        assert point.rows == len(own) >= 5
        assert [point.actual, point.predicted["baseline"]] == pytest.approx(
            [own.y.mean(), own.said.mean()]
        )
    assert sum(point.rows for point in made.over_time) == len(rows)
    assert {s.first: s.errors["baseline"] for s in made.by_step} == pytest.approx(
        errors.groupby(rows.ahead).mean().to_dict()
    )
    assert {s.name: s.errors["baseline"] for s in made.by_series} == pytest.approx(
        errors.groupby(rows.store).mean().to_dict()
    )
    for end, days in ((made.growth.near, (1, 7)), (made.growth.far, (8, 14))):
        assert (end.first, end.last, end.rows) == (*days, rows.ahead.between(*days).sum())
        assert end.errors["baseline"] == pytest.approx(errors[rows.ahead.between(*days)].mean())
    page, card = (
        [getattr(block, "key", "") for block in leaves(blocks)]
        for blocks in (section.of_dataset(view), section.of_model(view, "m"))
    )
    assert [*filter(None, page)] == [
        "MAE-by-steps-ahead",
        "forecast-against-actual",
        "MAE-by-series",
    ]
    assert [*filter(None, card)] == ["MAE-by-steps-ahead", "MAE-by-series"]


def test_a_regression_with_shuffled_splits_is_no_forecast_and_has_wape_and_bias(project):
    project.write("d.csv", panel().drop(columns="day"))
    dataset = project.dataset(study("", '["wape", "bias"]', "{ repeats = 1 }", '"best"'))
    assert dataset.forecast is None
    assert dataset.models["m"].metrics["bias"].low < 0 < dataset.models["m"].metrics["bias"].high


@pytest.mark.parametrize("series", ["store", ["store", "item"]])
def test_init_proposes_the_time_and_the_series(project, series):
    table = panel()
    if series != "store":
        table = pd.concat([table.assign(item="tea"), table.assign(item="jam")])
    path = init(project.write("d.csv", table), "y", project.folder / "s.toml", None, {}).study
    text = path.read_text(encoding="utf-8")
    for key in ("time", "series", "baseline"):
        text = text.replace(f"# {key} =", f"{key} =")

    history = project.experiment(text).splitter.history

    assert list(history.columns) == np.atleast_1d(series).tolist()


def test_a_diff_tests_a_change_in_mase_only_if_the_scale_is_the_same(project):
    project.write("d.csv", panel())
    builds = {
        "old": study(),
        "new": study(model='encode.day = "calendar"'),
        "rescaled": study(model='encode.day = "calendar"', baseline='"naive"'),
    }
    scores = {name: project.dataset(text).primary("m") for name, text in builds.items()}
    old, new, rescaled = (score.pairing for score in scores.values())

    assert old.key == new.key != rescaled.key
    assert 0 < paired_test(scores["new"].value - scores["old"].value, old, new).p < 1


def test_a_model_that_is_the_baseline_is_held_to_the_naive_forecast_too(project):
    project.write("d.csv", table := panel())
    other = 'features = ["x"]\n[models.dated]\nestimator = "Ridge"\nencode.day = "calendar"'

    (view,) = dataset_views(
        project.results(study(baseline='{ model = "m", period = 7 }', model=other))
    )

    expected = [mase(train, test, fitted(train, test), WEEK) for train, test in folds(table)]
    assert view.dataset.primary("m").splits == pytest.approx(expected)
    assert "m" in [finding.model for finding in found(view.dataset, "no-better-than-naive")]
    won = {name: each.series_won for name, each in view.dataset.forecast.models.items()}
    assert won == {"m": None, "dated": 3}
    assert "dated and m do worse than repeating" in next(section.of_dataset(view)).content
