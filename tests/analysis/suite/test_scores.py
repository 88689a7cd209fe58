"""A suite's scores and verdicts, against sums that are worked out from the rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.datasets import load_diabetes

from evalreport.report import frames
from evalreport.report.view import suite_view
from evalreport.stats.combination import Summand, of_sum
from evalreport.stats.intervals import Variance
from evalreport.topics.graded.section.judge import under_suite
from tests.analysis.suite.graded_suite import passes, study_of

RATES = {"a": 0.7, "b": 0.55}
THREE = {"x": passes(1, RATES, 60), "y": passes(2, RATES, 120), "z": passes(3, RATES, 240)}


def half_width(pair):
    return (pair.high - pair.low) / 2


def gaps(by_model):
    return by_model["a"] - by_model["b"]


def test_a_model_that_wins_every_benchmark_wins_the_suite(project, case):
    suite = project.results(case("suite-no-answer")).suite
    assert [(name, model.value) for name, model in suite.models.items()] == [
        ("good", pytest.approx(0.9)),
        ("bad", pytest.approx(0.1)),
    ]
    assert suite.conclusion.decision == "Over these 5 datasets, use good."
    assert suite.conclusion.winner == "good"
    assert suite.comparisons[0].p_adjusted < 0.001


@pytest.mark.parametrize(
    ("key", "weights"),
    [
        ("", [1, 1, 1]),
        ('[suite]\nweights = "rows"', [60, 120, 240]),
        ("[suite]\nweights = { x = 3, y = 0, z = 1 }", [3, 0, 1]),
    ],
)
def test_the_score_and_the_pair_are_those_of_a_stratified_mean(project, key, weights):
    suite, weights = project.results(study_of(project, THREE, key)).suite, np.array(weights)
    weights = weights / weights.sum()
    assert [*suite.weights.values()] == pytest.approx(weights[weights > 0])
    assert suite.models["a"].value == pytest.approx(
        weights @ [d["a"].mean() for d in THREE.values()]
    )
    (pair,), by_dataset = suite.comparisons, [*map(gaps, THREE.values())]
    assert pair.difference == pytest.approx(weights @ [*map(np.mean, by_dataset)])
    for interval, values in (
        (pair, by_dataset),
        (suite.models["a"], [d["a"] for d in THREE.values()]),
    ):
        parts = (weights * [*map(stats.sem, values)]) ** 2
        df = parts.sum() ** 2 / (parts**2 / [59, 119, 239]).sum()
        assert half_width(interval) == pytest.approx(
            stats.t.ppf(0.975, df) * parts.sum() ** 0.5, 0.03
        )


def test_a_copy_of_a_benchmark_is_no_new_evidence(project):
    one = passes(4, RATES, 150)
    results = project.results(study_of(project, {"x": one, "y": one}, named=False))
    assert results.suite.shared == [["x", "y"]]
    (pair,) = results.suite.comparisons
    assert pair.p == pytest.approx(stats.ttest_rel(one["a"], one["b"]).pvalue, rel=0.05)
    assert "hold the same rows or items, so they count as one" in results.ranking.conclusion.text


def test_shared_items_are_summed_before_they_are_squared_and_cast_one_vote(project):
    base, rng = passes(5, RATES, 150), np.random.default_rng(0)
    stricter = {model: values * (rng.random(150) < 0.9) for model, values in base.items()}
    grades = {"base": base, "plus": stricter, "other": passes(6, RATES, 150)}
    results = project.results(study_of(project, grades, named=False))
    assert results.suite.shared == [["base", "plus"]]
    errors = stats.sem(gaps(base) + gaps(stricter)), stats.sem(gaps(grades["other"]))
    expected = 1.97 * np.hypot(*errors) / 3
    assert half_width(results.suite.comparisons[0]) == pytest.approx(expected, rel=0.02)
    assert results.ranking.datasets == ["base", "other"]
    assert "it has the items of base" in results.ranking.left_out[0]


def test_benchmarks_that_only_number_their_items_alike_are_not_called_shared(project):
    grades = {f"d{seed}": passes(seed, {"a": 0.95, "b": 0.9}, 60) for seed in range(12)}
    results = project.results(study_of(project, grades, named=False))
    assert (results.suite.shared, len(results.ranking.datasets)) == ([], 12)
    assert results.suite == project.results(study_of(project, grades)).suite


def test_the_same_questions_under_other_ids_count_once(project):
    one = passes(4, RATES, 150)
    asked = {model: [f"What is the sum of {n} and 7?" for n in range(150)] for model in RATES}
    suite = project.results(study_of(project, {"x": one, "y": one}, question=asked)).suite
    assert suite.shared == [["x", "y"]]
    assert suite.comparisons[0].p == pytest.approx(stats.ttest_rel(*one.values()).pvalue, rel=0.05)


def losses(project, name, unit, **of_b):
    """A study of a loss on which "a" is better by the mean, and "b" by the geometric mean."""
    noise = 1 + 0.01 * np.random.default_rng(0).normal(size=(2, 30))
    levels = {"x": (0.5, 0.7), "y": (0.02, 0.005), "z": (0.04, 0.01)}
    grades = {
        dataset: {"a": unit * a * noise[0], "b": unit * of_b.get(dataset, b) * noise[1]}
        for dataset, (a, b) in levels.items()
    }
    metrics = f'[metrics]\n{name} = {{ column = "passed", higher_is_better = false }}\n'
    keys = 'fold = "id"\ntest_share = 0.1'
    return project.results(study_of(project, grades, metrics=metrics, named=False, keys=keys))


@pytest.mark.parametrize(("name", "winner"), [("rmse", "b"), ("error_rate", "a"), ("loss", None)])
def test_the_unit_of_a_loss_never_decides_the_winner(project, name, winner):
    suites = [losses(project, name, unit).suite for unit in (1, 100)]
    assert [suite and suite.conclusion.winner for suite in suites] == [winner] * 2


def test_an_error_in_percent_is_averaged_and_ranked_as_its_fraction_is(project):
    fraction, percent = (losses(project, "error", unit, z=0) for unit in (1, 100))
    assert percent.suite.models["b"].value == pytest.approx(100 * fraction.suite.models["b"].value)
    assert percent.ranking == fraction.ranking


def test_the_study_may_say_which_datasets_are_shared(project):
    one = passes(4, RATES, 150)

    def width(shared, **keys):
        study = study_of(project, {"x": one, "y": one}, f"[suite]\nshared = {shared}", **keys)
        return half_width(project.results(study).suite.comparisons[0])

    whole = stats.t.ppf(0.975, 149) * stats.sem(gaps(one))
    assert width("[]", named=False) == pytest.approx(whole / 2**0.5, rel=0.02)
    # Their ids do not match, so they are taken to move in step.
    assert width('[["x", "y"]]') == pytest.approx(whole, rel=0.02)


def test_groups_of_shared_items_count_once(project):
    one = {model: values.repeat(4) for model, values in passes(7, RATES, 40).items()}
    study = study_of(project, {"x": one, "y": one}, named=False, keys='group = "block"')
    (pair,) = project.results(study).suite.comparisons
    expected = stats.t.ppf(0.975, 39) * stats.sem(gaps(one)[::4])
    assert half_width(pair) == pytest.approx(expected, rel=0.03)


def test_a_run_that_is_lucky_on_every_dataset_is_not_averaged_away(project):
    rng, luck = np.random.default_rng(0), np.array([-0.2, 0.0, 0.2])
    grades = {
        f"d{n}": {
            "a": 1 * (rng.random((300, 3)) < 0.6 + luck),
            "b": 1 * (rng.random((300, 3)) < 0.5),
        }
        for n in range(6)
    }
    suite = project.results(study_of(project, grades, keys='run = "run"\ngroup = false')).suite
    by_run = np.mean([dataset["a"].mean(axis=0) for dataset in grades.values()], axis=0)
    (pair,) = suite.comparisons
    assert pair.verdict == "inconclusive"
    assert half_width(pair) == pytest.approx(stats.t.ppf(0.975, 2) * stats.sem(by_run), rel=0.02)


def test_a_perfect_score_has_the_interval_of_all_its_items(project):
    grades = {name: {"a": np.ones(20, int), "b": np.arange(20) % 2} for name in "xy"}
    best = project.results(study_of(project, grades)).suite.models["a"]
    wilson = stats.binomtest(40, 40).proportion_ci(method="wilson")
    assert (best.value, best.high) == (1, 1)
    assert wilson.low - 0.01 < best.low <= wilson.low


REGRESSIONS = """
[datasets.small]
path = "small.csv"
target = "target"
[datasets.large]
path = "large.csv"
target = "target"
[evaluation]
metrics = ["mae"]
split = { folds = 4, repeats = 1 }
learning_curve = false
importance = false
[models.ridge]
estimator = "Ridge"
params.alpha = 0.1
[models.stump]
estimator = "DecisionTreeRegressor"
params.max_depth = 1
"""


def test_a_loss_with_units_gets_a_skill_that_no_unit_changes(project):
    table = load_diabetes(as_frame=True).frame
    project.write("small.csv", table[:220])
    suites = []
    for unit in (1, 1000):
        project.write("large.csv", table[220:].assign(target=table["target"] * unit))
        results = project.results(REGRESSIONS)
        suites.append(results.suite)
    ratios = [
        d.primary("ridge").value / d.primary("baseline").value for d in results.datasets.values()
    ]
    ridge, guess = results.suite.models["ridge"], results.suite.models["baseline"]
    assert (results.suite.average, guess.value, guess.low, guess.high) == ("skill", 0, 0, 0)
    assert ridge.value == pytest.approx(1 - stats.gmean(ratios))
    plain = suites[0].models["ridge"]
    assert (plain.value, plain.low, plain.high) == pytest.approx(
        (ridge.value, ridge.low, ridge.high)
    )
    against = next(p for p in results.suite.comparisons if (p.a, p.b) == ("ridge", "baseline"))
    assert (against.low, against.high) == pytest.approx((ridge.low, ridge.high))
    assert results.suite.conclusion.decision == "Over these 2 datasets, use ridge."
    assert against.metric == frames.scores(results).rows[0][2] == "mae_skill"


def test_a_loss_of_graded_items_without_a_baseline_gets_a_geometric_mean(project):
    rng = np.random.default_rng(0)
    grades = {
        name: {"a": rng.gamma(9, scale, 50), "b": rng.gamma(12, scale, 50)}
        for name, scale in (("x", 1), ("y", 100))
    }
    lower = '[metrics]\nseconds = { column = "passed", higher_is_better = false }\n'
    suite = project.results(study_of(project, grades, metrics=lower)).suite
    assert (suite.average, suite.conclusion.winner) == ("geometric_mean", "a")
    means = [dataset["a"].mean() for dataset in grades.values()]
    assert suite.models["a"].value == pytest.approx(stats.gmean(means))
    of_log = np.hypot(*(stats.sem(d["a"]) / d["a"].mean() for d in grades.values())) / 2
    # The upper arm is longer, for the skew.
    score = suite.models["a"]
    assert np.log(score.value / score.low) == pytest.approx(1.985 * of_log, rel=0.01)


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.integers(2, 6))
def test_the_variance_of_a_sum_is_that_of_the_summed_influences_in_any_order(seed, count):
    rng = np.random.default_rng(seed)
    places = [rng.permutation(12)[: rng.integers(3, 12)] for _ in range(count)]
    influences = [rng.normal(size=len(of_term)) for of_term in places]
    terms = [
        Summand(Variance(u @ u, 9), 0, p, 7 * u) for p, u in zip(places, influences, strict=True)
    ]
    summed = np.zeros(12)
    for of_term, values in zip(places, influences, strict=True):
        summed[of_term] += values
    assert of_sum(terms).value == pytest.approx(summed @ summed)
    assert of_sum(terms[::-1]).value == pytest.approx(summed @ summed)
    assert of_sum(terms).df <= 9


def test_a_suite_of_corrected_scores_keeps_all_of_each_datasets_variance(project):
    rng = np.random.default_rng(0)
    judged = passes(8, RATES, 400)
    gold = {m: np.where(rng.random(400) < 0.1, values, np.nan) for m, values in judged.items()}
    metrics = '[metrics]\npassed = { column = "passed", gold = "human", higher_is_better = true }\n'
    results = project.results(
        study_of(project, {"x": judged, "y": judged}, metrics=metrics, human=gold)
    )
    one = results.datasets["x"]
    assert results.suite.models["a"].value == pytest.approx(one.primary("a").value)
    # The ids differ, so the two count as independent.
    expected = half_width(one.comparisons[0]) / 2**0.5
    assert half_width(results.suite.comparisons[0]) == pytest.approx(expected, rel=0.05)
    (said,) = under_suite(suite_view(results))
    assert f"By the judge alone, a would lead too, with {judged['a'].mean():.2f}." in said.content


def test_a_model_with_seeds_is_compared_over_a_suite_with_one_that_has_none(project):
    rng, study, by_run = np.random.default_rng(0), "", np.zeros(3)
    for name in "xy":
        y = rng.integers(2, size=400)
        project.write(f"{name}.csv", pd.DataFrame({"y": y, "one": y ^ (rng.random(400) < 0.3)}))
        study += f'[datasets.{name}]\npath = "{name}.csv"\ntarget = "y"\ntask = "classification"\n'
        for run, errors in enumerate((0.1, 0.2, 0.3)):
            made = y ^ (rng.random(400) < errors)
            frame = pd.DataFrame({"dataset": name, "id": range(400), "prediction": made})
            project.write(f"seeded/{name}_{run}.csv", frame.assign(seed=run))
            by_run[run] += (made == y).mean() / 2
    study += (
        '[evaluation]\nmetrics = ["accuracy"]\n[models.one]\npredictions.column = "one"\n'
        '[models.seeded]\npredictions = { path = "seeded/*.csv", run = "seed" }\n'
    )
    suite = project.results(study).suite
    pair = next(pair for pair in suite.comparisons if pair.family == "all pairs")
    assert suite.models["seeded"].value == pytest.approx(by_run.mean())
    assert pair.verdict == "inconclusive"
    assert half_width(pair) == pytest.approx(stats.t.ppf(0.975, 2) * stats.sem(by_run), rel=0.05)
