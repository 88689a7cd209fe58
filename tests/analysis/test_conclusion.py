from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support
from sklearn.neighbors import KNeighborsClassifier

from evalreport.analysis.conclusion import conclude
from evalreport.analysis.meaning import in_hundred
from evalreport.results.cohorts import Cohort
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import Finding, voids_of
from evalreport.results.gates import Gate
from evalreport.results.models import ModelResult, Timing, Validation
from evalreport.results.rounding import number
from evalreport.results.scores import Comparison, MetricInfo, Score

TWO = {"tree": 0.7, "forest": 0.84}


def scored(value, half=0.06):
    return {"m": Score(value=value, low=value - half, high=value + half)}


def model(name, value, final=None):
    if value == "failed":
        return ModelResult(title=name.title(), status="failed")
    metrics = (
        {"m": Score(reason="The model gives no probabilities.")} if value is None else scored(value)
    )
    timing = Timing(fit=len(name), predict=0, total=0, fits=1)
    final = final and Validation(metrics=scored(final[name]))
    return ModelResult(
        title=name.title(),
        status="ok",
        metrics=metrics,
        features=[name],
        timing=timing,
        final=final,
    )


def pairs(values, half, sign=1, **more):
    """Every pair, with an interval of that half-width and the verdict that goes with it."""
    known = {name: value for name, value in values.items() if isinstance(value, float)}
    for a, b in combinations(known, 2):
        gap, family = known[a] - known[b], "baseline" if b == "baseline" else "all pairs"
        verdict = "inconclusive" if abs(gap) <= half else "better" if sign * gap > 0 else "worse"
        fields = {"metric": "m", "family": family, "method": "rows", "verdict": verdict} | more
        yield Comparison(a=a, b=b, difference=gap, low=gap - half, high=gap + half, **fields)


def conclusion(values, half=0.02, *, sign=1, more=(), final=None, gates=(), findings=(), **fields):
    values = values | {"baseline": 0.5}
    dataset = DatasetResult.model_construct(
        primary_metric="m",
        metrics={"m": MetricInfo(title="F1", higher_is_better=sign > 0)},
        models={
            name: model(name, value, final).model_copy(update={"void": voids_of(name, findings)})
            for name, value in values.items()
        },
        comparisons=[*pairs(values, half, sign, **fields), *more],
        cohorts={"final": Cohort.model_construct(comparisons=[*pairs(final, 0.05)])}
        if final
        else {},
        findings=list(findings),
    )
    return conclude(dataset, gates)


def test_a_model_that_beats_all_others_is_the_one_to_use():
    found = conclusion(TWO)
    assert found.text == "Use Forest. It has F1 0.84 (0.78 to 0.90), against the baseline's 0.50."
    assert (found.winner, found.best_set) == ("forest", ["forest"])
    assert found.behind == pytest.approx({"forest": 0, "tree": 0.16, "baseline": 0.36})
    assert found.beaten_by == {"tree": "forest", "baseline": "forest"}


def test_models_that_are_sure_to_be_near_the_best_will_all_do():
    found = conclusion(TWO | {"net": 0.839, "boosting": 0.835})
    assert found.decision == (
        "Any of these three will do, as none trails the best by more than 0.025: Forest, Net or "
        "Boosting."
    )
    assert (found.leader, found.winner, found.fit_time_hint) == (
        "forest",
        None,
        "Net fits fastest.",
    )
    assert found.best_set == found.recommended == ["forest", "net", "boosting"]


def test_a_leader_that_risks_little_is_chosen_over_a_rival_that_risks_much():
    found = conclusion({"forest": 0.84, "tree": 0.8}, 0.05)
    assert found.decision == "Use Forest: it is the best, or within 0.010 of it."
    assert found.text.endswith("Tree could be the best too, but could also be further behind.")


def test_wide_intervals_choose_nothing_but_name_the_least_risk():
    assert conclusion(TWO, 0.19).decision == (
        "These data cannot choose between Forest and Tree; the safest is Forest, which trails the "
        "best by at most 0.050."
    )


def test_none_is_recommended_unless_it_beats_guessing():
    hopeless, unsure = conclusion(TWO, sign=-1), conclusion(TWO, 0.4)
    assert (hopeless.decision, hopeless.leader) == ("None beats guessing.", "baseline")
    assert unsure.decision == "None is shown to beat guessing."
    assert hopeless.winner is unsure.winner is None
    assert hopeless.recommended == unsure.recommended == []


def test_a_lower_score_can_be_the_better():
    found = conclusion({"tree": 0.3, "forest": 0.1}, sign=-1)
    assert (found.winner, found.behind["tree"]) == ("forest", pytest.approx(0.22))


def test_a_failed_or_unranked_rival_leaves_no_winner():
    found = conclusion({"forest": 0.84, "net": "failed", "svm": None})
    assert found.winner is None
    assert found.text.endswith("out Net, which failed, and Svm, for which F1 is not available.")


def test_nothing_is_ranked_when_no_model_has_a_score():
    found = conclusion({"net": "failed", "svm": "failed"})
    assert (found.text, found.leader) == ("Every model failed, so there is nothing to rank.", None)
    assert conclusion({"svm": None}).text.endswith("for Svm. The model gives no probabilities.")


def test_a_comparison_on_another_metric_does_not_decide():
    assert (
        conclusion(TWO, metric="other").decision
        == "The models could not be tested against guessing."
    )


def test_an_equivalence_outranks_a_difference_and_the_overlap_rule_outranks_nothing():
    declared = {"family": "comparison 1"}
    overlap = pairs(TWO, 0.5, method="overlap", **declared)
    assert conclusion(TWO, more=overlap).winner == "forest"
    found = conclusion(TWO, more=pairs(TWO, 0.02, verdict="equivalent", margin=0.2, **declared))
    assert (
        found.decision
        == "Either Forest or Tree will do: neither trails the best by more than 0.16."
    )


def test_a_leak_or_a_failed_gate_is_named_in_the_sentence_that_names_its_model():
    voids = {"forest": 'reads "forest", which looks like a leak'}
    leak = Finding(code="leaky-feature", severity="warning", message="", voids=voids)
    gates = [Gate.model_construct(model=name, passed=False) for name in TWO]
    found = conclusion(TWO, findings=[leak])
    assert found.decision == (
        'Forest scores best, but it reads "forest", which looks like a leak. Of the rest, use Tree.'
    )
    assert found.recommended == ["tree"]
    found = conclusion(TWO, gates=gates)
    assert (
        found.decision
        == "Use no model on these scores yet: Forest scores best, but it fails a gate."
    )
    assert found.recommended == []


@pytest.mark.parametrize(
    ("forest", "tree", "said"),
    [
        (0.83, 0.7, "The final test set agrees"),
        (0.6, 0.8, "The final test set disagrees: there Tree beats Forest"),
        (0.62, 0.6, "Forest falls to 0.62 (0.56 to 0.68) on the final test set"),
        (0.79, 0.8, "Tree is ahead there, by no more than chance allows"),
    ],
)
def test_the_final_test_set_has_its_say(forest, tree, said):
    assert said in conclusion(TWO, final={"forest": forest, "tree": tree, "baseline": 0.5}).text


@pytest.mark.parametrize(
    ("forest", "said"),
    [
        (0.7, "Forest falls to 0.70 (0.64 to 0.76) on the final test set, and Tree falls too."),
        (0.74, " Tree falls to 0.70 (0.64 to 0.76) on the final test set."),
    ],
)
def test_every_recommended_model_that_falls_is_named(forest, said):
    final = {"forest": forest, "tree": 0.7, "baseline": 0.5}
    found = conclusion({"forest": 0.82, "tree": 0.81}, final=final)
    assert found.recommended == ["forest", "tree"]
    assert said in found.decision


def test_exact_ties_share_a_rank_and_go_by_name():
    values = {"b": 0.8, "baseline": 0.8, "c": 0.7, "a": 0.1 + 0.7}
    dataset = DatasetResult.model_construct(
        primary_metric="m",
        metrics={"m": MetricInfo(title="F1", higher_is_better=True)},
        models={name: model(name, value) for name, value in values.items()},
    )
    assert list(dataset.ranks().items()) == [("a", 1), ("b", 1), ("baseline", 1), ("c", 4)]


def test_a_count_is_never_rounded_to_none_or_all():
    shares = (0.93, 0.998, 0.0004, 1)
    assert [*map(in_hundred, shares)] == ["93 of 100", "998 of 1,000", "4 of 10,000", "all"]


def test_the_second_sentence_gives_counts_and_undeclared_pairs_settle_the_best_set(project):
    dataset = project.dataset("""
        datasets.d.builtin = "breast_cancer"
        evaluation = { learning_curve = false, split.method = "holdout" }
        models.lda.estimator = "LinearDiscriminantAnalysis"
        models.poor = { estimator = "GaussianNB", features = ["mean symmetry"] }
        comparisons = [{ metric = "log_loss" }]
        """)
    _, (missed, found) = dataset.models["lda"].class_report.confusion
    assert dataset.conclusion.text.startswith(
        f"Use lda. It finds {round(100 * found / (found + missed))} of 100 “malignant” rows"
    )
    assert [(pair.metric, pair.verdict) for pair in dataset.undeclared] == [
        ("balanced_accuracy", "better")
    ]


@pytest.mark.parametrize("weight", ["", 'weight = "w"'])
def test_the_counts_come_from_every_repeat_as_the_scores_do(project, weight):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"x": rng.normal(size=200), "z": rng.normal(size=200)})
    table["y"] = np.where(table.x + rng.normal(size=200) > 0.3, "a", "b")
    table["w"] = rng.lognormal(size=200)
    project.write("d.csv", table)
    study = f"""
        evaluation = {{ learning_curve = false, importance = false }}
        [models.near]
        estimator = "KNeighborsClassifier"
        params.n_neighbors = 1
        features = ["x", "z"]
        [datasets.d]
        path = "d.csv"
        target = "y"
        positive = "a"
        {weight}
        """
    actual, answers, weights = [], [], []
    for split in project.experiment(study).splits.splits:
        train, test = table.iloc[split.train], table.iloc[split.test]
        model = KNeighborsClassifier(1).fit(train[["x", "z"]], train.y)
        actual += [*test.y]
        answers += [*model.predict(test[["x", "z"]])]
        weights += [*test.w]
    precision, recall, *_ = precision_recall_fscore_support(
        actual, answers, pos_label="a", average="binary", sample_weight=weights if weight else None
    )
    assert (
        f"finds {round(100 * recall)} of 100 “a” rows, and {round(100 * (1 - precision))} of 100"
    ) in project.dataset(study).conclusion.text


def test_the_usual_error_is_the_leaderboards(project):
    dataset = project.dataset("""
        datasets.d.builtin = "diabetes"
        evaluation = { learning_curve = false, importance = false, metrics = ["mae"] }
        models.ridge.estimator = "Ridge"
        """)
    own, usual = (number(dataset.primary(name).value) for name in ("ridge", "baseline"))
    assert (
        f"off by {own} on average, where the baseline is off by {usual}." in dataset.conclusion.text
    )
