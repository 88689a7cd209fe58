"""Protected slices, against fairlearn."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn.metrics import accuracy_score

STUDY = """
    evaluation.metrics = ["accuracy"]
    models.m.predictions.column = "said"
    [datasets.d]
    path = "d.csv"
    target = "hired"
    task = "classification"
    protected = ["sex", ["sex", "town"]]
"""


def applicants(project, favour, seed=0, rows=1200):
    random = np.random.default_rng(seed)
    sex, skill = random.choice(["f", "m"], rows), random.normal(size=rows)
    table = pd.DataFrame({"sex": sex, "town": random.choice(["x", "y"], rows)}).assign(
        hired=1 * (skill + random.normal(size=rows) > 0),
        said=1 * (skill + favour * (sex == "m") > 0.6),
        weight=random.uniform(0.5, 2, rows),
    )
    project.write("d.csv", table)
    return table


@pytest.mark.parametrize("weighted", [False, True])
def test_the_measures_are_fairlearns(project, weighted):
    table = applicants(project, 0.8)
    dataset = project.dataset(STUDY + 'weight = "weight"' * weighted)

    for found, columns in zip(dataset.models["m"].slices, (["sex"], ["sex", "town"]), strict=True):
        given = {
            "sensitive_features": table[columns],
            "sample_weight": table.weight if weighted else None,
        }
        ratio, odds = found.disparities.values()
        assert ratio.value == pytest.approx(
            fair.demographic_parity_ratio(table.hired, table.said, **given)
        )
        assert odds.value == pytest.approx(
            fair.equalized_odds_difference(table.hired, table.said, **given)
        )
        assert ratio.low < ratio.value < ratio.high
    assert [each.code for each in dataset.warnings()] == ["disparity"] * 2


def test_like_treatment_seldom_raises_a_finding(project):
    raised = 0
    for seed in range(10):
        applicants(project, 0, seed, rows=400)
        raised += "disparity" in [each.code for each in project.dataset(STUDY).warnings()]
    assert raised <= 1


def test_gates_hold_a_disparity_and_the_worst_slice(project):
    table = applicants(project, 0.8)
    gate = '[[gates]]\nmodel = "m"\nslice = "sex"\nmetric = "{}"\nat_least = {}\n'
    study = STUDY + gate.format("selection_rate_ratio", 0.8) + gate.format("accuracy", 0.6)

    ratio, worst = project.results(study).gates

    rates = table.groupby("sex").said.mean()
    assert (ratio.passed, ratio.observed) == (False, pytest.approx(rates.f / rates.m))
    least = min(accuracy_score(part.hired, part.said) for _, part in table.groupby("sex"))
    assert (worst.passed, worst.observed) == (True, pytest.approx(least))


def test_a_slice_with_one_row_of_a_class_says_that_this_is_why_it_is_small(project):
    table = applicants(project, 0, rows=200)
    table.loc[table.sex == "f", "hired"] = np.arange((table.sex == "f").sum()).clip(max=1)
    project.write("d.csv", table)

    dataset = project.dataset(STUDY.replace('"accuracy"', '"balanced_accuracy"'))

    women = dataset.models["m"].slices[0].slices[0]
    assert women.rows == (table.sex == "f").sum() > 30
    assert "1 row" in women.small_because
    assert women.rates["false_positive_rate"].rows == 1


@pytest.mark.parametrize(("women", "severities"), [(44, []), (34, ["note"]), (20, ["warning"])])
def test_a_disparity_that_many_looks_could_explain_is_a_note(project, women, severities):
    """Against 50 of 100 men, Pearson's p for these is 0.40, 0.022 and under 0.001."""
    said = 1 * (np.tile(np.arange(100), 2) < np.repeat([women, 50], 100))
    columns = {"sex": np.repeat(["f", "m"], 100), "town": [*"xxyy"] * 50, "hired": [0, 1] * 100}
    project.write("d.csv", pd.DataFrame(columns).assign(said=said))
    findings = project.dataset(STUDY).findings
    found = [each for each in findings if (each.code, each.columns) == ("disparity", ["sex"])]
    assert [each.severity for each in found] == severities
    assert all(("could be chance" in each.message) == (women == 34) for each in found)
