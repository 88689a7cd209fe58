"""No row or group is on both sides, and no training row lies in the future, at any level."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import model_selection as selection

from evalreport import InputError

TUNED = (
    'models.m = { estimator = "GaussianNB", search = { grid.var_smoothing = [1e-9], folds = 2 } }'
)


def table(seed=0, rows=120, groups=20):
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=rows)
    day = rng.integers(30, size=rows)
    return pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "name": [f"P{g:02}_{i}" for i, g in enumerate(group)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "site": group % 4,
            "part": np.where(day < 22, "train", "test"),
            "y": rng.choice(["a", "b", "c"], rows, p=[0.5, 0.4, 0.1]),
        }
    )


GROUP = """group = { column = "name", pattern = '(.*)_\\d+' }"""
TIME = 'time = "day"'


def study(dataset, split="{}", path="t.csv"):
    return f"""
        evaluation.split = {split}
        {TUNED}
        [datasets.d]
        path = "{path}"
        target = "y"
        features = ["x"]
        {dataset}
    """


DESIGNS = [
    ("", "{ folds = 3, test_size = 0.2 }"),
    ("", '{ method = "column", column = "site" }'),
    (GROUP, "{ folds = 3, repeats = 2, test_size = 0.25 }"),
    (GROUP, "{ folds = 3, shuffle = false, stratify = false }"),
    (GROUP, '{ method = "holdout" }'),
    (GROUP, '{ method = "holdout", validation_size = 0.2 }'),
    (GROUP, '{ method = "column", column = "site" }'),
    (GROUP, '{ method = "column", column = "site", test = 2 }'),
    (TIME, "{ folds = 3 }"),
    (TIME, "{ folds = 2, gap = 2 }"),
    (TIME, '{ method = "column", column = "part", test = "test" }'),
    (TIME + '\ntest_path = "late.csv"', "{ validation_size = 0.2 }"),
    (TIME + '\ntest_path = "late.csv"', '{ method = "time", folds = 2 }'),
]


@pytest.mark.parametrize(("dataset", "split"), DESIGNS)
@settings(max_examples=8)
@given(seed=st.integers(0, 1000), rows=st.integers(60, 200), groups=st.integers(8, 40))
def test_sides_stay_apart_at_every_level(project, dataset, split, seed, rows, groups):
    data = table(seed, rows, groups)
    if "test_path" in dataset:
        data = data.sort_values("part", ascending=False, kind="stable")
        project.write("late.csv", data[data.part == "test"].iloc[:, ::-1])
    project.write("t.csv", data[data.part == "train"] if "test_path" in dataset else data)
    try:
        experiment = project.experiment(study(dataset, split))
    except InputError:
        assume(False)
    nested = [
        (outer, inner)
        for outer, own in zip(experiment.outer, experiment.models["m"].tuning.inner, strict=True)
        for inner in own
    ]
    curve = [
        pair for point in experiment.curve for pair in zip(experiment.outer, point, strict=False)
    ]
    group, day = data.name.str[:3].to_numpy(), data.day.rank(method="dense").to_numpy()
    for outer, inner in nested:
        assert {*inner.train, *inner.test} <= set(outer.train)
    for outer, point in curve:
        assert set(point.train) <= set(outer.train)
        rest = np.setdiff1d(outer.train, point.train)
        if dataset == GROUP:
            assert not set(group[point.train]) & set(group[rest])
        if TIME in dataset and len(rest):
            assert day[rest].max() < day[point.train].min()
    for each in [*experiment.outer, *(part for _, part in nested + curve)]:
        assert min(len(each.train), len(each.test)) > 0
        assert not set(each.train) & set(each.test)
        if dataset == GROUP:
            assert not set(group[each.train]) & set(group[each.test])
        if TIME in dataset:
            assert day[each.train].max() + (2 if "gap" in split else 0) < day[each.test].min()


def test_grouped_splits_are_scikit_learns(project):
    data = table()
    project.write("t.csv", data)
    groups = data.name.str[:3]
    repeats = [selection.StratifiedGroupKFold(5, shuffle=True, random_state=r) for r in range(3)]
    holdout = [selection.GroupShuffleSplit(1, test_size=0.25, random_state=0)]
    for split, splitters in (("{}", repeats), ('{ method = "holdout" }', holdout)):
        ours = project.experiment(study(GROUP, split)).outer
        theirs = [pair for each in splitters for pair in each.split(data, data.y, groups)]
        assert [(list(s.train), list(s.test)) for s in ours] == [
            (list(train), list(test)) for train, test in theirs
        ]


@pytest.mark.parametrize(
    ("dataset", "split", "message"),
    [
        (f"{GROUP}\n{TIME}", "{}", "would be on both sides"),
        (GROUP, '{ column = "part", test = "test" }', "would be on both sides"),
        (GROUP + '\ntest_path = "t.csv"', "{}", "would be on both sides"),
        ('group = "site"', "{}", "only 4 groups"),
        ("""group = { column = "name", pattern = 'P0.' }""", "{}", "finds no group in"),
        ("""group = { column = "name", pattern = '(' }""", "{}", "no regular expression"),
        ('group = "nmae"', "{}", 'Did you mean "name"?'),
        ("", '{ method = "time" }', "needs the dataset to name its time"),
        (TIME, "{ folds = 40 }", "30 distinct times are too few"),
        (TIME, "{ repeats = 2 }", 'is no key of method = "time"'),
        ('time = "name"', "{}", "in line 2"),
        ("", '{ column = "part", test = "tset" }', 'Did you mean "test"?'),
        ('test_path = "t.csv"', "{ test_size = 0.2 }", "cannot be used with test_path"),
        ('test_path = "short.csv"', "{}", 'test_path: it has no column "x"'),
    ],
)
def test_a_split_that_cannot_be_honest_is_refused(project, dataset, split, message):
    project.write("t.csv", table())
    project.write("short.csv", table().drop(columns="x"))
    (problem,) = project.problems(study(dataset, split))
    assert message in problem


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d", "%Y%m%d"]
)
def test_any_unambiguous_date_spelling_gives_the_same_splits(project, form):
    data = table().assign(day=lambda t: t.day + pd.Timedelta(days=20))
    project.write("t.csv", data)
    project.write("u.csv", data.assign(day=data.day.dt.strftime(form)))
    clean, spelt = (project.experiment(study(TIME, path=p)).outer for p in ("t.csv", "u.csv"))
    assert [split.hash for split in spelt] == [split.hash for split in clean]


def test_day_and_month_are_never_guessed(project):
    days = [f"{day:02}/{month:02}/2024" for month in range(1, 11) for day in range(1, 13)]
    project.write("t.csv", table().assign(day=days))
    (problem,) = project.problems(study(TIME))
    assert '"02/01/2024" in line 3' in problem
    assert "day first or month first" in problem
    timed = project.experiment(study('time = { column = "day", format = "%d/%m/%Y" }'))
    assert timed.dataset.times.tolist() == list(range(120))


@pytest.mark.parametrize("form", ["", ', format = "%Y-%m-%d %H:%M"'])
def test_time_may_span_columns(project, form):
    data = table().assign(day=np.repeat(["2024-01-02", "2024-01-01"], 60))
    project.write("t.csv", data.assign(clock=[f"{m // 5}:{m % 5:02}" for m in range(60)] * 2))
    dataset = project.experiment(study(f'time = {{ column = ["day", "clock"]{form} }}')).dataset
    assert dataset.times.tolist() == [*range(60, 120), *range(60)]


@pytest.mark.parametrize(
    ("dataset", "split", "method"),
    [
        (GROUP, '{ method = "holdout" }', "test_groups"),
        (TIME, '{ column = "part", test = "test" }', "test_groups"),
        (TIME, "{ folds = 3 }", "rows_in_time"),
    ],
)
def test_rows_that_resemble_each_other_are_not_counted_one_by_one(project, dataset, split, method):
    project.write("t.csv", table())
    result = project.dataset('evaluation.metrics = ["accuracy"]' + study(dataset, split))
    assert result.primary("m").method == result.comparisons[0].method == method


@pytest.mark.parametrize("gap", [0, 2])
def test_early_stopping_leaves_the_gap_before_its_validation_rows(project, gap):
    pytest.importorskip("lightgbm")
    project.write("t.csv", table(rows=400))
    stopped = 'models.m = { estimator = "lightgbm.LGBMClassifier", early_stopping = true }'
    text = study(TIME, f"{{ folds = 2, gap = {gap} }}").replace(TUNED, stopped)
    experiment = project.experiment(text)
    times, learner = experiment.dataset.times, experiment.models["m"].learner

    for outer in experiment.splits.splits:
        inner = learner.set_aside(experiment.dataset, outer.train)
        assert times[inner.test].max() == times[outer.train].max()
        assert times[inner.test].min() - times[inner.train].max() == gap + 1
    (problem,) = project.problems(text.replace(f"gap = {gap}", "gap = 9"))
    assert "too few distinct times for validation_size and a gap of 9" in problem
