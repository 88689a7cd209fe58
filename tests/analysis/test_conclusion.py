import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix
from sklearn.neighbors import KNeighborsClassifier
from statsmodels.stats.proportion import proportion_confint

from evalreport.analysis.conclusion import conclude
from evalreport.results.cohorts import Cohort
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import Finding, voids_of
from evalreport.results.gates import Gate
from evalreport.results.meaning import whole_for
from evalreport.results.mistakes import Rate
from evalreport.results.models import ModelResult, Timing, Validation
from evalreport.results.rounding import number, score_text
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


def untested(a, b):
    fields = {"metric": "m", "family": "all pairs", "method": "rows", "verdict": "inconclusive"}
    return Comparison(a=a, b=b, difference=0.1, note="Too few rows. Add more.", **fields)


def conclusion(
    values,
    half=0.02,
    *,
    sign=1,
    more=(),
    final=None,
    gates=(),
    findings=(),
    baseline="baseline",
    withheld=(),
    costs=None,
    **fields,
):
    """With a `baseline` of None or a model's name, guessing has no score, as for graded items."""
    values = values | ({"baseline": 0.5} if baseline == "baseline" else {})
    models = {
        name: model(name, value, final).model_copy(update={"void": voids_of(name, findings)})
        for name, value in values.items()
    }
    for name, cost in (costs or {}).items():
        models[name].metrics["c"] = Score(value=cost)
    dataset = DatasetResult.model_construct(
        task="classification",
        confidence=0.95,
        baseline=baseline,
        primary_metric="m",
        cost_metric=costs and "c",
        cheaper_than={a: [b for b in costs if costs[a] < costs[b]] for a in costs or ()},
        metrics={
            "m": MetricInfo(title="F1", higher_is_better=sign > 0),
            "c": MetricInfo(title="Cents", higher_is_better=False, keeps_case=True),
        },
        models=models,
        comparisons=[
            *(
                untested(pair.a, pair.b) if {pair.a, pair.b} in withheld else pair
                for pair in pairs(values, half, sign, **fields)
            ),
            *more,
        ],
        cohorts={"final": Cohort.model_construct(rows=33, comparisons=[*pairs(final, 0.05, sign)])}
        if final
        else {},
        findings=list(findings),
    )
    return conclude(dataset, gates)


def test_a_model_that_beats_all_others_is_the_one_to_use():
    found = conclusion(TWO)
    assert (
        found.text == "Use Forest. Forest has F1 0.84 (0.78 to 0.90), against the baseline's 0.50."
    )
    assert (found.winner, found.best_set) == ("forest", ["forest"])
    assert found.behind == pytest.approx({"forest": 0, "tree": 0.16, "baseline": 0.36})
    assert found.beaten_by == {"tree": "forest", "baseline": "forest"}


def test_models_within_a_declared_margin_may_all_be_used():
    found = conclusion(TWO | {"net": 0.839, "boosting": 0.835}, margin=0.03)
    assert found.decision == (
        "Use Forest, Net or Boosting: with 95% confidence each gives up at most 0.025 of F1, "
        "within the margin of 0.03."
    )
    assert (found.leader, found.winner, found.fit_time_hint) == (
        "forest",
        None,
        "Net fits fastest.",
    )
    assert found.best_set == found.recommended == ["forest", "net", "boosting"]


def test_a_bound_is_not_rounded_past_the_margin():
    found = conclusion({"forest": 0.84, "tree": 0.8}, 0.0522, margin=0.0125)
    assert found.decision.endswith("at most 0.0125 of F1, within the margin of 0.0125.")


@pytest.mark.parametrize(
    ("margin", "ending"), [(None, "."), (0.005, ", which exceeds the margin of 0.005.")]
)
def test_a_leader_that_beats_no_rival_is_only_the_safest_choice(margin, ending):
    found = conclusion({"forest": 0.84, "tree": 0.8}, 0.05, margin=margin)
    assert found.decision == (
        "Forest is the safest choice, though it is not shown to beat Tree. With 95% confidence it "
        f"gives up at most 0.010 of F1{ending}"
    )
    assert (found.recommended, found.winner) == (["forest"], None)


def test_a_loss_is_added_to_and_not_given_up():
    found = conclusion({"forest": 0.1, "tree": 0.12}, 0.05, sign=-1)
    assert found.decision.endswith("it adds at most 0.030 to the F1.")


CLOSE, PRICES = {"big": 0.84, "small": 0.83}, {"big": 20, "small": 1}
TIMES = "costs 20 times as much{} (Cents: 20.0 against 1.00)"


def test_cost_breaks_a_tie_and_what_that_may_give_up_is_said():
    found = conclusion(CLOSE, costs=PRICES)
    assert found.decision == (
        f"Small is the cheaper choice: Big is not shown to be better, and {TIMES.format('')}. With "
        "95% confidence Small gives up at most 0.030 of F1."
    )
    assert (found.recommended, found.leader) == (["small"], "big")


def test_cost_breaks_no_tie_that_is_only_a_lack_of_data():
    found = conclusion({"big": 0.9, "small": 0.6}, 0.35, costs=PRICES, baseline=None)
    assert found.recommended == ["big"]
    assert found.decision.endswith(
        f"Big {TIMES.format(' as Small')}, which may give up 0.65 of F1."
    )


def test_cost_does_not_outweigh_a_shown_win_or_a_failed_gate():
    assert conclusion({"big": 0.84, "small": 0.81}, costs=PRICES).decision == "Use Big."
    gates = [Gate.model_construct(model="small", passed=False)]
    assert conclusion(CLOSE, costs=PRICES, gates=gates).recommended == ["big"]


def test_a_margin_says_how_much_may_be_given_up_for_cost():
    wide, narrow = (conclusion(CLOSE, costs=PRICES, margin=margin) for margin in (0.04, 0.02))
    assert (wide.recommended, narrow.recommended) == (["small"], ["big"])
    assert wide.decision.startswith("Use Small: with 95% confidence it gives up at most 0.030")
    assert wide.decision.endswith(f"within the margin of 0.04. Big {TIMES.format('')}.")
    assert narrow.decision.endswith("which may give up 0.030 of F1.")


def test_only_a_margin_replaces_the_model_in_use_by_a_cheaper_one():
    kept, replaced = (
        conclusion(CLOSE, 0.025, costs=PRICES, baseline="big", margin=margin)
        for margin in (None, 0.04)
    )
    assert kept.decision == (
        "Keep Big: no other model is shown to beat it. With 95% confidence it gives up at most "
        f"0.015 of F1. Big {TIMES.format(' as Small')}, which may give up 0.035 of F1."
    )
    assert (kept.recommended, replaced.recommended) == (["big"], ["small"])
    assert "within the margin of 0.04" in replaced.decision


def test_a_free_model_has_no_ratio():
    found = conclusion(CLOSE, costs={"big": 2, "small": 0})
    assert "and costs more (Cents: 2.00 against 0.000)." in found.decision


@pytest.mark.parametrize(
    ("baseline", "withheld", "decision", "recommended"),
    [
        (
            None,
            [{"tree", "forest"}],
            "These data cannot choose between Forest and Tree: they could not be tested against "
            "each other.",
            [],
        ),
        (
            "tree",
            [{"tree", "forest"}],
            "Keep Tree for now: it could not be tested against Forest.",
            ["tree"],
        ),
        (
            "baseline",
            [{"forest", "baseline"}, {"tree", "baseline"}],
            "The models could not be tested against guessing.",
            [],
        ),
    ],
)
def test_a_pair_with_no_test_gives_its_note_as_the_reason(
    baseline, withheld, decision, recommended
):
    found = conclusion(TWO, baseline=baseline, withheld=withheld)
    assert found.decision == f"{decision} Too few rows. Add more."
    assert (found.recommended, found.winner) == (recommended, None)


def test_agreement_on_too_few_items_to_test_is_within_no_margin():
    same = untested("a", "b").model_copy(update={"identical": True, "margin": 0.1})
    found = conclusion({"a": 1.0, "b": 1.0}, baseline=None, withheld=[{"a", "b"}], more=[same])
    assert found.decision == "These data cannot choose between A and B. Too few rows. Add more."
    assert found.behind == {"a": None, "b": None}


@pytest.mark.parametrize("baseline", [None, "tree"])
def test_a_model_with_nothing_to_beat_is_not_the_one_to_use(baseline):
    found = conclusion({"tree": 0.7}, baseline=baseline)
    assert found.decision == "Tree is the only model, so it has nothing to beat."
    assert (found.recommended, found.winner) == ([], None)


@settings(max_examples=400)
@given(st.data())
def test_use_needs_a_shown_win_or_a_margin_whatever_was_tested(data):
    names = data.draw(st.sampled_from(["a", "ab", "abc", "abcd"]))
    values = {name: data.draw(st.integers(45, 70)) / 100 for name in names}
    every_pair = [set(pair) for pair in combinations([*names, "baseline"], 2)]
    withheld = data.draw(st.lists(st.sampled_from(every_pair), max_size=4))
    failing = data.draw(st.sets(st.sampled_from(names), max_size=2))
    half, margin = data.draw(st.sampled_from([0.015, 0.065])), data.draw(st.none() | st.just(0.05))
    baseline = data.draw(st.sampled_from([None, "baseline", "a"]))
    found = conclusion(
        values,
        half,
        baseline=baseline,
        withheld=withheld,
        margin=margin,
        costs={name: data.draw(st.integers(0, 3)) for name in names},
        gates=[Gate.model_construct(model=name, passed=False) for name in failing],
    )
    assert not failing & set(found.recommended)
    values |= {"baseline": 0.5} if baseline == "baseline" else {}
    for name in found.recommended:
        if f"use {name}" not in found.decision.lower():
            continue
        if "within the margin of 0.05" in found.decision:
            rivals = [r for r in found.best_set if r != name and r not in failing]
            assert all({name, r} not in withheld for r in rivals)
            assert all(values[r] - values[name] + half <= 0.05 for r in rivals)
        else:
            assert any(
                values[name] - values[r] > half and {name, r} not in withheld for r in values
            )


def disparity(name, severity="warning", **more):
    fields = {"code": "disparity", "message": "", "columns": ["sex"]}
    return Finding(model=name, severity=severity, **fields, **more)


@pytest.mark.parametrize(
    ("finding", "said"),
    [
        (disparity("forest"), " Forest treats people differently by “sex”."),
        (disparity("forest", "note"), " Forest may treat people differently by “sex”."),
        (disparity("forest", muted=True), ""),
        (disparity("tree"), ""),
    ],
)
def test_the_recommended_models_disparity_is_part_of_the_decision(finding, said):
    assert conclusion(TWO, findings=[finding]).decision == f"Use Forest.{said}"


@pytest.mark.parametrize(("forest", "said"), [(0.4, "worse than"), (0.48, "no better than")])
def test_a_choice_that_collapses_on_the_final_test_set_is_withdrawn(forest, said):
    found = conclusion(TWO, final={"forest": forest, "tree": forest, "baseline": 0.5})
    assert found.decision.startswith(
        "Use no model on these scores yet: Forest was the choice before the final test set, but "
        f"there it does {said} guessing, with F1 {forest:.2f} ("
    )
    assert found.recommended == []


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (0.84, 0.53, "is not shown to beat guessing on the final test set (33 rows)."),
        (0.56, 0.49, "does no better than guessing on the final test set."),
    ],
)
def test_a_doubt_from_the_final_test_set_is_a_reservation(before, after, said):
    found = conclusion({"forest": before}, final={"forest": after, "baseline": 0.5})
    assert (found.choice, found.reservations[-1]) == ("Use Forest.", f"Forest {said}")
    assert found.decision == " ".join([found.choice, *found.reservations])
    assert "backs" not in found.text


def test_a_tie_says_that_only_its_name_puts_a_model_first():
    assert conclusion({"a": 0.8, "b": 0.8}).decision.endswith(
        "It has the same score as B, and is first only by name."
    )
    assert "same score" not in conclusion({"a": 0.801, "b": 0.8}).decision


def test_another_metric_breaks_an_exact_tie(project):
    rng = np.random.default_rng(0)
    chance = rng.uniform(size=400)
    table = {"y": rng.random(400) < chance, "half": chance / 2, "whole": chance}
    project.write("d.csv", pd.DataFrame(table))
    found = project.dataset("""
        datasets.d = { path = "d.csv", target = "y", task = "classification" }
        evaluation.metrics = ["roc_auc", "brier"]
        models.half.predictions.probability = "half"
        models.whole.predictions.probability = "whole"
        """).conclusion
    assert found.recommended == ["whole"]
    assert found.decision.endswith("the same score as half, and has the better Brier score.")


def test_a_safest_choice_that_does_not_lead_says_what_the_leader_risks():
    values = {"wild": 0.85, "steady": 0.84, "third": 0.83}
    wide = [*pairs({"wild": 0.85, "third": 0.83}, 0.2)]
    found = conclusion(values, 0.03, more=wide)
    assert found.recommended == ["steady"]
    assert found.decision.endswith("Wild scores better, but may give up 0.18 of F1.")
    assert "scores better" not in conclusion(values, 0.03).decision


@pytest.mark.parametrize(("length", "is_counted"), [(43, False), (44, True)])
def test_rivals_with_long_names_are_counted(length, is_counted):
    found = conclusion({"a": 0.84, "b" * length: 0.83, "c" * length: 0.835})
    assert ("not shown to beat 2 other models." in found.decision) == is_counted


@pytest.mark.parametrize(
    ("title", "own", "spoken"),
    [("Gini", False, "Gini"), ("Accuracy", False, "accuracy"), ("Pass rate", True, "Pass rate")],
)
def test_only_a_plain_built_in_title_loses_its_capital(title, own, spoken):
    assert MetricInfo(title=title, higher_is_better=True, keeps_case=own).spoken == spoken


def test_none_is_recommended_unless_it_beats_guessing():
    hopeless, unsure = conclusion(TWO, sign=-1), conclusion(TWO, 0.4)
    assert (hopeless.decision, hopeless.leader) == ("None scores better than guessing.", "baseline")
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
        == "Use Forest or Tree: with 95% confidence each gives up at most 0.16 of F1, within the "
        "margin of 0.2."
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
        (0.83, 0.7, "The final test set backs the choice"),
        (0.6, 0.8, "Use no model on these scores yet: Forest was the choice before the final test"),
        (0.62, 0.6, "Forest falls to F1 0.62 (0.56 to 0.68) on the final test set"),
        (0.79, 0.8, "Tree is ahead there, by no more than chance allows"),
    ],
)
def test_the_final_test_set_has_its_say(forest, tree, said):
    assert said in conclusion(TWO, final={"forest": forest, "tree": tree, "baseline": 0.5}).text


@pytest.mark.parametrize(
    ("forest", "said"),
    [
        (0.7, "Forest falls to F1 0.70 (0.64 to 0.76) on the final test set, and Tree falls too."),
        (0.74, " Tree falls to F1 0.70 (0.64 to 0.76) on the final test set."),
    ],
)
def test_every_recommended_model_that_falls_is_named(forest, said):
    final = {"forest": forest, "tree": 0.7, "baseline": 0.5}
    found = conclusion({"forest": 0.82, "tree": 0.81}, final=final, margin=0.04)
    assert found.recommended == ["forest", "tree"]
    assert said in found.decision


def test_the_model_in_use_is_kept_if_it_wins_on_the_final_test_set():
    found = conclusion(TWO, baseline="tree", final={"forest": 0.6, "tree": 0.8})
    assert found.decision.startswith("Keep Tree for now: Forest was the choice before the final")
    assert found.recommended == ["tree"]
    assert "backs" not in found.text


def test_a_loss_that_rises_on_the_final_test_set_is_not_said_to_fall():
    final = {"forest": 0.4, "baseline": 0.5}
    assert "Forest worsens to F1 0.40" in conclusion({"forest": 0.2}, sign=-1, final=final).decision


def test_a_model_in_use_that_failed_is_not_passed_over_in_silence():
    found = conclusion({"forest": 0.84, "net": 0.6, "tree": "failed"}, baseline="tree")
    assert found.decision == (
        "No model was tested against Tree, which has no score. Of the rest, use Forest."
    )


def test_exact_ties_share_a_rank_and_go_by_name():
    values = {"b": 0.8, "baseline": 0.8, "c": 0.7, "a": 0.1 + 0.7}
    dataset = DatasetResult.model_construct(
        primary_metric="m",
        metrics={"m": MetricInfo(title="F1", higher_is_better=True)},
        models={name: model(name, value) for name, value in values.items()},
    )
    assert list(dataset.ranks().items()) == [("a", 1), ("b", 1), ("baseline", 1), ("c", 4)]


def test_a_count_is_never_rounded_to_none_or_all():
    rates = (Rate(value=share) for share in (0.93, 0.998, 0.0004, 1))
    assert [whole_for([(1, rate)]) for rate in rates] == [100, 1_000, 10_000, 100]
    assert whole_for([(0.01, Rate(value=0.9))]) == 10_000
    assert whole_for([(0.5, Rate(value=0.82, low=0.818, high=0.822))]) == 1_000


def test_the_second_sentence_gives_counts_and_undeclared_pairs_settle_the_best_set(project):
    dataset = project.dataset("""
        datasets.d.builtin = "breast_cancer"
        evaluation = { learning_curve = false, split.method = "holdout" }
        models.lda.estimator = "LinearDiscriminantAnalysis"
        models.poor = { estimator = "GaussianNB", features = ["mean symmetry"] }
        comparisons = [{ metric = "log_loss" }]
        """)
    (cleared, alarms), (missed, found) = dataset.models["lda"].class_report.confusion
    tally = dataset.models["lda"].tally
    for rate, hits, rest in ((tally.found, found, missed), (tally.false_alarms, alarms, cleared)):
        assert rate.value == pytest.approx(hits / (hits + rest))
        wilson = proportion_confint(hits, hits + rest, method="wilson")
        assert (rate.low, rate.high) == pytest.approx(wilson, abs=0.02)
    assert dataset.conclusion.text.startswith("Use lda. Of every 100 rows, 37 are “malignant”: lda")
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
    actual, answers, weights, alarm_rates = [], [], [], []
    for split in project.experiment(study).splits.splits:
        train, test = table.iloc[split.train], table.iloc[split.test]
        model = KNeighborsClassifier(1).fit(train[["x", "z"]], train.y)
        actual += [*test.y]
        answers += [*model.predict(test[["x", "z"]])]
        weights += [*test.w]
        flagged, w = np.array(answers[-len(test) :]) == "a", test.w if weight else 1
        alarm_rates.append(np.average(flagged, weights=w * (test.y == "b")))
    (found, missed), (alarms, _) = 100 * confusion_matrix(
        actual, answers, sample_weight=weights if weight else None, normalize="all"
    )
    counts = re.search(
        rf"Of every 100 {'weighted ' * bool(weight)}rows, (\d+) are “a”: \w+ finds (\d+) "
        r"\((\d+) to (\d+)\) of them, and raises (\d+) \((\d+) to (\d+)\) false alarms",
        (dataset := project.dataset(study)).conclusion.text,
    )
    positives, *counts = map(int, counts.groups())
    assert positives == round(found + missed)
    tally = dataset.models["near"].tally
    assert tally.found.value == dataset.models["near"].metrics["recall"].value
    assert tally.false_alarms.value == pytest.approx(np.mean(alarm_rates))
    for (value, low, high), expected in ((counts[:3], found), (counts[3:], alarms)):
        assert low < value < high
        assert value == pytest.approx(expected, abs=1)


def test_with_more_classes_the_weakest_is_counted_among_the_same_rows(project):
    dataset = project.dataset("""
        datasets.d.builtin = "iris"
        evaluation = { learning_curve = false, split.repeats = 1 }
        models.m = { estimator = "GaussianNB", features = ["sepal length (cm)"] }
        """)
    result = dataset.models["m"]
    hits = np.diag(result.class_report.confusion)
    assert (result.tally.label, result.tally.found.value) == (
        dataset.classes[hits.argmin()],
        pytest.approx(hits.min() / 50),
    )
    assert re.search(
        rf"Of every 100 rows, m gets {hits.sum() / 1.5:.0f} \(.*\) right, among them "
        rf"{33 * hits.min() / 50:.0f} \(.*\) of the 33 “{result.tally.label}”",
        dataset.conclusion.text,
    )


def test_the_usual_error_is_the_leaderboards(project):
    dataset = project.dataset("""
        datasets.d.builtin = "diabetes"
        evaluation = { learning_curve = false, importance = false, metrics = ["mae"] }
        models.ridge.estimator = "Ridge"
        """)
    own, usual = score_text(dataset.primary("ridge")), number(dataset.primary("baseline").value)
    assert dataset.conclusion.text == (
        f"Use ridge. ridge is off by {own} on average, where the baseline is off by {usual}."
    )


def test_false_alarms_have_the_interval_of_the_specificity(project):
    study = """
        datasets.d.builtin = "breast_cancer"
        evaluation = {{ metrics = {}, learning_curve = false }}
        models.m.estimator = "SGDClassifier"
    """
    alarms = project.dataset(study.format('["recall"]')).models["m"].tally.false_alarms
    specificity = project.dataset(study.format('["specificity"]')).primary("m")
    assert (1 - alarms.high, 1 - alarms.low) == pytest.approx((specificity.low, specificity.high))


def test_a_lead_on_a_final_test_set_of_one_time_is_not_put_down_to_chance(project):
    row = np.arange(400)
    y, is_final = np.random.default_rng(0).integers(2, size=400), row >= 350
    right = {"old": np.where(is_final, row % 8, row % 20), "new": np.where(is_final, 1, row % 4)}
    answers = {name: np.where(is_right, y, 1 - y) for name, is_right in right.items()}
    project.write("d.csv", pd.DataFrame({"y": y, "year": 2000 + row // 50, **answers}))
    dataset = project.dataset("""
        datasets.d = { path = "d.csv", target = "y", task = "classification", time = "year" }
        evaluation.split = { method = "time", final_from = 2007, folds = 3 }
        models = { old.predictions.column = "old", new.predictions.column = "new" }
    """)
    assert "new is ahead of old" in dataset.conclusion.decision
    assert "could not be tested there" in dataset.conclusion.decision
