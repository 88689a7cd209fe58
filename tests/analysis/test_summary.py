import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris

QUICK = 'evaluation = { split.method = "holdout", learning_curve = false }\n'


def test_correlations_with_each_class_equal_numpys(project):
    data = project.dataset(
        QUICK + 'datasets.d.builtin = "iris"\nmodels.m.estimator = "GaussianNB"'
    ).data
    iris = load_iris()
    assert data.class_counts == [50, 50, 50]
    for name, row in zip(data.correlations.features, data.correlations.values, strict=True):
        x = iris.data[:, iris.feature_names.index(name)]
        assert row == pytest.approx([np.corrcoef(x, iris.target == c)[0, 1] for c in range(3)])


def test_regression_bins_hold_every_row(project):
    dataset = project.dataset(
        QUICK + 'datasets.d.builtin = "diabetes"\nmodels.m.estimator = "Ridge"'
    )
    x, y = load_diabetes(return_X_y=True)
    assert sum(dataset.data.target_histogram.counts) == len(y)
    assert dataset.data.correlations.features[0] == "bmi"
    assert dataset.data.correlations.values[0] == pytest.approx([np.corrcoef(x[:, 2], y)[0, 1]])
    for model in dataset.models.values():
        for density in (model.residuals.predicted_by_actual, model.residuals.residual_by_predicted):
            assert (
                sum(rows for _, _, rows in density.cells) + density.outside
                == dataset.split.test_sizes[0]
            )


def test_columns_are_summarised_without_any_rare_value(project):
    names = [f"person-{index}" for index in range(20)]
    table = pd.DataFrame({"name": names, "flat": 1, "gappy": [None, 1, 2, 3] * 5, "y": [0, 1] * 10})
    project.write("t.csv", table)
    dataset = project.dataset(
        QUICK + 'datasets.d = { path = "t.csv", target = "y" }\nmodels.m.estimator = "GaussianNB"'
    )
    assert [(c.kind, c.missing, c.distinct) for c in dataset.data.columns] == [
        ("category", 0, 20),
        ("number", 0, 1),
        ("number", 5, 3),
    ]
    assert "person-" not in dataset.model_dump_json()
