import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

STUDY = """
[datasets.d]
path = "d.csv"
target = "y"
[evaluation]
metrics = ["{metric}"]
importance = true
learning_curve = false
split = {{ method = "holdout" }}
[models.m]
steps = ["StandardScaler"]
estimator = "LinearRegression"
"""


@pytest.fixture
def table(project):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(4000, 3)), columns=["noise", "weak", "strong"])
    table["kind"] = random.choice(list("abc"), len(table))
    table["y"] = table.weak + 3 * table.strong + 4 * (table.kind == "b") + random.normal(size=4000)
    project.write("d.csv", table)
    return table


def test_importance_matches_scikit_learns_by_original_column(project, table):
    x = table.drop(columns="y").assign(kind=table.kind == "b")
    x_train, x_test, y_train, y_test = train_test_split(x, table.y, random_state=0)
    model = LinearRegression().fit(x_train, y_train)
    scoring = "neg_root_mean_squared_error"
    expected = permutation_importance(model, x_test, y_test, scoring=scoring, random_state=0)
    dataset = project.dataset(STUDY.format(metric="rmse"))
    found = dataset.models["m"].importance
    assert [each.column for each in found.columns] == ["strong", "kind", "weak", "noise"]
    assert {each.column: each.loss for each in found.columns} == pytest.approx(
        dict(zip(x, expected.importances_mean, strict=True)), rel=0.06, abs=0.01
    )
    assert all(each.least <= each.loss <= each.most for each in found.columns)
    assert dataset.models["baseline"].importance is None


def test_errors_by_size_add_up_to_the_whole(project, table):
    model = project.dataset(STUDY.format(metric="mae")).models["m"]
    bands = model.residuals.by_size
    assert [band.rows for band in bands] == [125] * 8
    assert np.mean([band.mae for band in bands]) == pytest.approx(model.metrics["mae"].value)
    ends = [-np.inf, *(band.high for band in bands[:-1]), np.inf]
    assert np.histogram(table.y, ends)[0] / len(table) == pytest.approx([1 / 8] * 8, abs=0.02)
    assert [band.low for band in bands] == [None, *ends[1:-1]]
    assert bands[0].baseline_mae > 4 * bands[0].mae


def test_a_metric_that_cannot_be_scored_gives_a_reason(project, table):
    project.write("d.csv", table.assign(y=table.y.round()))
    found = project.dataset(STUDY.format(metric="mape")).models["m"].importance
    assert found.columns == []
    assert "not available" in found.reason
