import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, norm, t
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from statsmodels.stats.proportion import proportion_confint

from evalreport.data.columns import Column
from evalreport.data.slicing import slices_of
from evalreport.stats.shares import ShareEstimate, gap_interval, share_of

STUDY = """
[datasets.d]
path = "d.csv"
target = "y"
features = ["x"]
slices = ["Site", "age"]
[evaluation]
metrics = ["f1"]
learning_curve = false
split = { repeats = 1 }
[models.m]
estimator = "LogisticRegression"
"""


@pytest.fixture
def table(project):
    random = np.random.default_rng(0)
    site = random.choice(["north", "south", "tiny"], 900, p=[0.6, 0.38, 0.02])
    y = random.integers(2, size=900)
    x = random.normal(size=900) + 3 * y * (site != "south")
    table = pd.DataFrame({"x": x, "site": site, "age": random.integers(18, 80, 900), "y": y})
    project.write("d.csv", table)
    return table


def test_slices_score_the_out_of_fold_predictions(project, table):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    table["said"] = cross_val_predict(LogisticRegression(), table[["x"]], table.y, cv=folds)
    dataset = project.dataset(STUDY)
    sites, ages = dataset.models["m"].slices
    assert [each.label for each in sites.slices] == ["north", "south", "tiny"]
    assert [each.small for each in sites.slices] == [False, False, True]
    for each in sites.slices:
        rows = table[table.site == each.label]
        assert (each.rows, each.value) == (len(rows), pytest.approx(f1_score(rows.y, rows.said)))
        assert each.baseline == pytest.approx(f1_score(rows.y, np.ones(len(rows))))
        assert each.low < each.value <= each.high
        hits = rows.said[rows.y == 1]
        wilson = binomtest(hits.sum(), len(hits)).proportion_ci(0.95, "wilson")
        recall = each.rates["recall"]
        assert (recall.value, recall.low, recall.high) == pytest.approx((hits.mean(), *wilson))
        alarms = rows.said[rows.y == 0].mean()
        assert each.rates["false_positive_rate"].value == pytest.approx(alarms)
    gap = next(gap for gap in sites.gaps if gap.rate == "recall")
    # The small slice counts, since even its wide interval lies above that of the south.
    assert (gap.highest, gap.lowest) == ("tiny", "south")
    assert sites.slices[2].rates["recall"].low > sites.slices[1].rates["recall"].high
    assert gap.low > 0
    assert all(gap.low < 0 for gap in ages.gaps)
    assert dataset.methods[sites.method].approximate
    assert dataset.models["m"].features == ["x"]


def test_an_unknown_slice_column_is_refused(project, table):
    (problem,) = project.problems(STUDY.replace('"age"', '"aeg"'))
    assert problem.startswith("datasets.d.slices")
    assert '"age"' in problem


@settings(max_examples=60)
@given(st.lists(st.floats(-1e9, 1e9) | st.just(np.nan) | st.just(1.0), min_size=1, max_size=60))
def test_every_row_is_in_one_slice_with_a_label_of_its_own(values):
    slices = slices_of(Column(np.array(values)))
    assert sorted(np.concatenate([at for _, at in slices])) == list(range(len(values)))
    assert len({label for label, _ in slices}) == len(slices) <= 11


def test_rare_categories_are_pooled():
    codes = np.concatenate([*[np.arange(30)] * 5, np.arange(19)])
    *_, (label, at) = slices_of(Column(codes, tuple(f"c{n}" for n in range(30))))
    assert (label, len(at)) == ("(11 other values)", 55)


def test_a_gap_has_newcombes_published_interval():
    interval = gap_interval(ShareEstimate(56 / 70, 70), ShareEstimate(48 / 80, 80), 0.95)
    assert interval == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_rows_that_agree_within_groups_count_as_their_groups():
    hits = np.repeat([1, 0] * 10, 50)
    assert share_of(hits, np.repeat(np.arange(20), 50)).size == pytest.approx(19)


def test_a_share_in_few_groups_has_korn_and_graubards_fewer_rows():
    hits, groups = np.repeat([1, 0, 0] * 2, 50), np.repeat(np.arange(6), 50)
    rows = 5 * (norm.ppf(0.975) / t.ppf(0.975, 5)) ** 2
    expected = proportion_confint(rows / 3, rows, method="wilson")
    assert share_of(hits, groups).interval(0.95) == pytest.approx(expected)


@pytest.mark.parametrize(("hits", "rows"), [(0, 5), (1, 5), (12, 25), (25, 25)])
def test_a_cautious_interval_is_the_wider_of_wilsons_and_the_exact_one(hits, rows):
    ends = [binomtest(hits, rows).proportion_ci(0.95, method) for method in ("exact", "wilson")]
    expected = min(end.low for end in ends), max(end.high for end in ends)
    assert ShareEstimate(hits / rows, rows).cautious_interval(0.95) == pytest.approx(expected)
