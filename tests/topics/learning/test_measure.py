import pytest

STUDY = """
[datasets.d]
loader = "sklearn.datasets.make_regression"
params = {{ n_samples = {rows}, n_features = {width}, n_informative = {width}, noise = {noise} }}
[evaluation]
split = {{ repeats = 1 }}
[models.m]
estimator = "{estimator}"
"""


@pytest.mark.parametrize(
    ("estimator", "rows", "width", "noise", "trend", "overfits", "words"),
    [
        ("LinearRegression", 4000, 2, 30, "level", False, "has levelled off"),
        ("Ridge", 150, 90, 5, "rising", False, "would probably help"),
        ("DecisionTreeRegressor", 2000, 1, 200, "level", True, "The model overfits"),
    ],
)
def test_a_curve_is_read(project, estimator, rows, width, noise, trend, overfits, words):
    study = STUDY.format(estimator=estimator, rows=rows, width=width, noise=noise)
    models = project.dataset(study).models
    reading = models["m"].learning_curve.reading
    assert (reading.trend, reading.overfits) == (trend, overfits)
    assert words in reading.text
    assert models["baseline"].learning_curve.reading is None
