"""Protected slices, against fairlearn."""

import re

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn.metrics import accuracy_score

from evalreport.report.blocks import leaves
from evalreport.report.figures import Table
from evalreport.report.view import dataset_views
from evalreport.site.pages import render_study
from evalreport.topics.slices.section import fairness
from tests.report.drawers import undrawn
from tests.report.filled import words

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


REFUSALS = "four-fifths-on-refusals"


def with_keys(case, keys):
    return case(REFUSALS, 'protected = ["sex"]', f'protected = ["sex"]\n{keys}')


def fairlearns_ratio(project, outcome):
    table = pd.read_csv(project.folder / "data.csv")
    given = (table.pd > 0.5) == outcome
    return fair.demographic_parity_ratio(table.default, given, sensitive_features=table.sex)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_gate_judges_the_worse_outcome_whichever_class_is_positive(project, case, positive):
    study = with_keys(case, f"positive = {positive}")
    table = pd.read_csv(project.folder / "data.csv")
    project.write("data.csv", table.assign(said=1 * (table.pd > 0.5)))
    study.write_text(study.read_text().replace('probability = "pd"', 'column = "said"'))
    results = project.results(study)

    (gate,), (slices,) = results.gates, results.datasets["d"].models["m"].slices
    assert (gate.passed, round(gate.observed, 2)) == (False, 0.74)
    assert gate.observed == pytest.approx(fairlearns_ratio(project, 0))
    assert slices.other_ratio.value == pytest.approx(fairlearns_ratio(project, 1))
    assert 'its ratio of "0" predictions is 0.74' in gate.message
    assert 'That of "1" is 0.86' in gate.message


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        ("favourable = 1", 1),
        ('favourable = "0"', 0),
        ('classes = { 0 = "approved", 1 = "refused" }\nfavourable = "refused"', 1),
        ('classes = { 1 = "refused", 0 = "approved" }\nfavourable = 0', 0),
        (
            'classes = { 0 = "approved", 1 = "refused", 2 = "refused" }\n'
            "positive = 1\nfavourable = 1",
            1,
        ),
    ],
)
def test_the_favourable_outcome_alone_is_judged(project, case, keys, outcome):
    (gate,) = project.results(with_keys(case, keys)).gates
    assert gate.observed == pytest.approx(fairlearns_ratio(project, outcome))
    assert gate.passed == (outcome == 1)


def test_favourable_must_be_one_of_two_classes(project, case):
    (problem,) = project.problems(with_keys(case, 'favourable = "approved"'))
    assert problem.startswith('datasets.d.favourable: the target has no class "approved".')
    study = 'datasets.d = { builtin = "iris", favourable = 0 }\nmodels.m.estimator = "GaussianNB"'
    assert project.problems(study) == ["datasets.d.favourable: is for a task with two classes."]


def test_pages_give_both_ratios_by_the_classes_titles(project, case):
    results = project.results(with_keys(case, 'classes = { 0 = "approved", 1 = "refused" }'))
    (view,) = dataset_views(results)
    (table,) = [block for block in leaves(fairness.of_dataset(view)) if isinstance(block, Table)]
    assert [head.text for head in table.columns[1:3]] == [
        "Ratio of “approved”",
        "Ratio of “refused”",
    ]
    assert [cell.text for cell in table.rows[0][1:3]] == ["0.74", "0.86"]
    card = render_study(results, undrawn)["study/d/m.md"]
    assert "**Ratio of “approved” predictions**: 0.74 (" in card
    assert "For “refused” it is 0.86 (" in card
    assert "| Truly “refused” | Predicted “refused” |" in card
    assert "Selection rate" not in card


@pytest.mark.parametrize("weighted", [False, True])
def test_true_rates_are_the_targets_means(project, weighted):
    table = applicants(project, 0.8)
    by_sex, crossed = project.dataset(STUDY + 'weight = "weight"' * weighted).models["m"].slices
    assert (by_sex.intersection, crossed.intersection) == (False, True)
    for part in by_sex.slices:
        rows = table[table.sex == part.label]
        expected = np.average(rows.hired, weights=rows.weight if weighted else None)
        assert part.true_rate.value == pytest.approx(expected)
        assert (part.true_rate.hits, part.true_rate.rows) == (rows.hired.sum(), len(rows))


@pytest.mark.parametrize(
    ("women", "hired", "reasons"),
    [
        (0, 0, ["All rows are in one slice."] * 2),
        (29, 10, ['It takes two slices with at least 30 rows, and "f" has only 29 rows.'] * 2),
        (30, 9, ['Fewer than two slices that are large enough have 10 rows of "1".']),
        (30, 21, ['Fewer than two slices that are large enough have 10 rows of "0".']),
        (30, 10, []),
    ],
)
def test_a_missing_measure_has_its_own_reason(project, women, hired, reasons):
    table = pd.DataFrame({"sex": np.repeat(["f", "m"], [women, 100])})
    table["hired"] = 1 * np.r_[np.arange(women) < hired, np.arange(100) < 50]
    project.write("d.csv", table.assign(said=np.arange(len(table)) % 2))
    (slices,) = project.dataset(STUDY.replace(', ["sex", "town"]', "")).models["m"].slices
    assert list(slices.reasons.values()) == reasons


@pytest.mark.parametrize(("folds", "measured"), [(4, False), (5, True)])
def test_too_few_folds_in_time_are_the_reason_for_no_measures(project, case, folds, measured):
    results = project.results(case("out-of-time-report", "folds = 3", f"folds = {folds}"))
    pages = render_study(results, undrawn)
    reason = "It takes test rows from at least 5 folds, and these are from 4."
    for page in (words(pages["study/index.html"]), words(pages["study/d/m.html"])):
        assert (reason in page) != measured
        assert "slices have enough rows" not in page
        assert not re.search("test groups|in groups", page)


def test_gates_on_slices_name_no_method(project):
    applicants(project, 0.8)
    worst = RATIO_GATE.replace("selection_rate_ratio", "accuracy")
    gates = project.results(f'{STUDY}{RATIO_GATE}on = "interval"\n{worst}on = "interval"').gates
    assert all("interval decides" in gate.message for gate in gates)
    assert not any(re.search("Bonferroni|Wilson|Influence", gate.message) for gate in gates)


def decisions(project, women, men, rows=1000):
    """So many of each sex are predicted 1. What happened is the same for both."""
    said = 1 * (np.tile(np.arange(rows), 2) < np.repeat([women, men], rows))
    columns = {"sex": np.repeat(["f", "m"], rows), "hired": [0, 1] * rows, "said": said}
    project.write("d.csv", pd.DataFrame(columns))
    return STUDY.replace(', ["sex", "town"]', "")


def test_a_finding_sees_a_disparity_in_the_negative_outcome_unless_the_other_is_wanted(project):
    study = decisions(project, 880, 960)
    results = project.results(study)
    (finding,) = [each for each in results.datasets["d"].warnings() if each.code == "disparity"]
    assert finding.message == (
        'It treats people differently by "sex". It predicts "0" for "m" 0.33 times as often as for '
        '"f".'
    )
    card = render_study(results, undrawn)["study/d/m.md"]
    assert "It treats people differently by “sex”, in its predictions." in card
    assert "**Ratio of “0” predictions**: 0.33 (" in card
    assert "disparity" not in [
        each.code for each in project.dataset(study + "favourable = 1").findings
    ]


RATIO_GATE = (
    '[[gates]]\nmodel = "m"\nslice = "sex"\nmetric = "selection_rate_ratio"\nat_least = 0.8\n'
)


def test_a_gate_on_the_interval_takes_the_lower_end_of_either_outcome(project):
    said = np.r_[np.arange(40) < 22, np.arange(2000) < 1000]
    sex = np.repeat(["f", "m"], [40, 2000])
    project.write("d.csv", pd.DataFrame({"sex": sex, "hired": [0, 1] * 1020, "said": 1 * said}))
    results = project.results(
        STUDY.replace(', ["sex", "town"]', "") + RATIO_GATE + 'on = "interval"'
    )
    (slices,) = results.datasets["d"].models["m"].slices
    ends = slices.disparities["selection_rate_ratio"].low, slices.other_ratio.low
    assert results.gates[0].observed == min(ends) < max(ends)


@pytest.mark.parametrize("given", [0, 1000])
def test_a_model_that_gives_everyone_one_outcome_passes_no_ratio(project, given):
    (gate,) = project.results(decisions(project, given, given) + RATIO_GATE).gates
    assert (gate.passed, gate.observed) == (False, None)
    assert "same prediction" in gate.message


def test_a_slice_that_is_judged_on_one_rate_is_not_called_too_small(project, case):
    (gate,) = project.results(case("gate-left-out-wording")).gates
    assert '"c" has no recall to compare' in gate.message
    assert "only its false-positive rate counts" in gate.message
    assert "Too small" not in gate.message


def with_a_small_slice(project, refused, rows):
    """Nine in ten of 200 women and of 200 men are hired. So many of a few others are refused."""
    said = np.r_[np.arange(400) % 20 > 1, np.arange(rows) >= refused]
    sex = np.repeat(["f", "m", "x"], [200, 200, rows])
    hired = np.arange(len(sex)) % 2
    project.write("d.csv", pd.DataFrame({"sex": sex, "hired": hired, "said": 1 * said}))
    return STUDY.replace(', ["sex", "town"]', "") + "favourable = 1\n"


# At 1 − 0.05 / 3, the exact interval of 20 refusals in 200 ends at 16.2%. That of 9 in 25 starts
# at 15.1%, and that of 10 in 25 at 18.0%.
@pytest.mark.parametrize(("refused", "judged"), [(25, True), (10, True), (9, False), (2, False)])
def test_a_small_slice_is_judged_if_its_interval_sets_it_apart_and_else_named(
    project, refused, judged
):
    results = project.results(with_a_small_slice(project, refused, 25) + RATIO_GATE)
    (gate,), (view,) = results.gates, dataset_views(results)
    assert gate.passed != judged
    assert gate.observed == pytest.approx((1 - refused / 25) / 0.9 if judged else 1)
    assert ("disparity" in [finding.code for finding in view.dataset.warnings()]) == judged
    assert "“x”" in fairness.glance(view)
    assert ("but “x” cannot be judged." in fairness.glance(view)) != judged
    assert ("never predicts “1” for “x”" in fairness.glance(view)) == (refused == 25)
    assert '"x"' in gate.message
    checks = [check for check in view.dataset.checks if check.code == "disparity"]
    assert ['"x" cannot be judged' in check.reason for check in checks] == (
        [] if judged else [True]
    )


@pytest.mark.parametrize(("bound", "passed"), [(0.45, False), (0.1, True)])
def test_a_small_slice_fails_a_gate_on_scores_only_by_its_whole_interval(project, bound, passed):
    study = with_a_small_slice(project, 10, 20)
    table = pd.read_csv(project.folder / "d.csv")
    table.loc[table.sex == "x", "hired"] = 1 - table.said
    project.write("d.csv", table)
    gate = RATIO_GATE.replace("selection_rate_ratio", "accuracy").replace("0.8", str(bound))
    (gate,) = project.results(study + gate).gates
    assert (gate.passed, 'Too small to judge: "x"' in gate.message) == (passed, passed)


def test_rows_too_few_to_publish_are_pooled_under_a_label_that_says_so(project):
    (slices,) = project.dataset(with_a_small_slice(project, 3, 3)).models["m"].slices
    labels = [part.label for part in slices.slices]
    assert labels == ["f (plus 3 other rows, pooled for privacy)", "m"]


@pytest.mark.parametrize(("women", "named"), [(710, True), (730, False)])
def test_a_small_slice_does_not_hide_a_large_one_below_four_fifths(project, women, named):
    study = decisions(project, women, 900) + "favourable = 1"
    others = pd.DataFrame({"sex": "x", "hired": [0, 1] * 10, "said": 0})
    project.write("d.csv", pd.concat([pd.read_csv(project.folder / "d.csv"), others]))
    (finding,) = [each for each in project.dataset(study).warnings() if each.code == "disparity"]
    said = 'It never predicts "1" for "x", as it does for "m".'
    assert finding.message.endswith(said + ' For "f" it does so 0.79 times as often.' * named)
