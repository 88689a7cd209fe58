"""Small studies in tests/cases, each of which stands for a kind of fault."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from evalreport.report.summary import summary
from evalreport.results.wording import in_full

pytestmark = pytest.mark.system


def scores(dataset, metric=None):
    metric = metric or dataset.primary_metric
    return {
        name: round(model.metrics[metric].value, 3)
        for name, model in dataset.models.items()
        if name != "baseline"
    }


def said(dataset, code):
    return " ".join(
        in_full(finding.message) for finding in dataset.findings if finding.code == code
    )


def test_a_weight_for_the_positive_class_goes_to_it_wherever_its_label_sorts(project, case):
    words, numbers = project.results(case("scale-pos-weight")).datasets.values()
    assert scores(words) == scores(numbers)
    assert (scores(words)["weighted"], scores(words)["lgbm-weighted"]) == (0.806, 0.75)


def test_rows_marked_for_another_model_or_dataset_are_refused(project, case):
    model, dataset, _ = project.problems(case("predictions-of-another"))
    assert 'no row is for the model "second": the file holds "first"' in model
    assert 'no row is for the dataset "b": the file holds "a"' in dataset


def test_rows_marked_with_a_name_that_the_study_lacks_are_asked_about(project, case):
    case("predictions-of-another")
    study = """
        datasets.a = { path = "a.csv", target = "y", task = "classification" }
        models.renamed.predictions = { path = "p.csv" }
        """
    assert project.questions(study) == [['predictions.model = "first"']]
    stated = project.dataset(study.replace('"p.csv"', '"p.csv", model = "first"'))
    assert not said(stated, "loose-join")


def test_two_spellings_of_a_number_in_the_target_are_two_classes(project, case):
    dataset = project.dataset(case("label-merge"))
    assert (dataset.classes, scores(dataset)) == (["1.1", "1.10", "1.2"], {"m": 0.667})
    assert '"1.1" (30 rows) and "1.10"' in said(dataset, "label-variants")


def test_perfect_answers_score_1_with_trailing_or_leading_zeros(project, case):
    datasets = project.results(case("label-spelling")).datasets.values()
    assert [scores(each) for each in datasets] == [{"identical": 1}, {"unpadded": 1}]


def test_scores_for_pairs_of_classes_are_not_taken_for_classes(project, case):
    dataset = project.dataset(case("one-against-one"))
    assert dataset.primary("ovo").value is None
    assert dataset.primary("ovr").value == 1


def test_scikit_learns_metrics_are_told_the_positive_class(project, case):
    dataset = project.dataset(case("custom-metric-positive-first"))
    assert scores(dataset, "sk_log_loss") == scores(dataset, "log_loss") == {"scored": 0.217}
    assert scores(dataset, "partial_auc") == {"scored": 0.846}


@pytest.mark.parametrize(
    ("function", "twin", "more"),
    [
        ("fbeta_score", "f1", "params = { beta = 1 }"),
        ("average_precision_score", "average_precision", 'needs = "probabilities"'),
        ("brier_score_loss", "brier", 'needs = "probabilities"\nparams.pos_label = "fraud"'),
        ("log_loss", "log_loss", 'needs = "probabilities"\nparams.labels = ["fraud", "legit"]'),
    ],
)
def test_each_of_scikit_learns_metrics_equals_its_built_in_twin(
    project, case, function, twin, more
):
    case("custom-metric-positive-first")
    dataset = project.dataset(f"""
        datasets.d = {{ path = "pos.csv", target = "y", positive = "fraud" }}
        evaluation = {{ metrics = ["{twin}", "own"], split = {{ folds = 2, repeats = 1 }} }}
        models.m.predictions.probability = "p"
        [metrics.own]
        function = "sklearn.metrics.{function}"
        higher_is_better = true
        {more}
        """)
    assert scores(dataset, "own") == scores(dataset, twin)


def test_no_constant_beats_the_baseline(project, case):
    dataset = project.dataset(
        case(
            "constant-beats-baseline", "learning_curve", 'split.method = "holdout"\nlearning_curve'
        )
    )
    assert dataset.primary("baseline").train <= dataset.primary("constant").train
    experiment = project.experiment(project.folder / "study.toml")
    y = experiment.dataset.y[experiment.outer[0].train]
    least = min(np.mean(np.abs(y - constant) / y) for constant in y)
    assert dataset.primary("baseline").train == pytest.approx(least, rel=1e-6)


def test_a_gate_on_another_metric_meets_the_best_constant_for_that_metric(project, case):
    case("scale-pos-weight")
    project.write("team.py", "def cost(y, said):\n    return (20 * (y > said) + (y < said)).mean()")
    results = project.results("""
        datasets.d = { path = "pay01.csv", target = "y" }
        evaluation = { metrics = ["accuracy"], learning_curve = false, split.repeats = 1 }
        metrics.cost = { function = "team.cost", higher_is_better = false }
        models.m.estimator = "LogisticRegression"
        gates = [{ model = "m", metric = "cost", beats = "baseline", on = "estimate" }]
        """)
    negatives = (pd.read_csv(project.folder / "pay01.csv").y == 0).mean()
    baseline, model = (results.datasets["d"].models[name].metrics for name in ("baseline", "m"))
    assert baseline["accuracy"].value == pytest.approx(negatives)
    assert baseline["cost"].value == pytest.approx(negatives)
    assert negatives < model["cost"].value < 20 * (1 - negatives)
    assert not results.gates[0].passed


def test_errors_that_are_no_plain_mean_are_pooled_over_small_folds(project, case):
    loo, pairs, flat = project.results(case("small-fold-regression")).datasets.values()
    found = [scores(loo), scores(pairs, "r2"), scores(flat, "r2"), scores(loo, "mae")]
    assert [each["ols"] for each in found] == [0.845, 0.831, 0.979, 0.671]
    assert [s.aggregation for s in loo.models["ols"].metrics.values()] == [
        "pooled",
        "pooled",
        "mean",
    ]


def test_weighted_kappa_follows_the_order_of_the_classes_or_says_that_it_lacks_one(project, case):
    text, parquet = project.results(case("ordinal-kappa")).datasets.values()
    assert scores(parquet) == {"near": 0.683, "far": 0.309}
    assert '"high", "low", "medium"' in said(text, "unordered-classes")
    assert not said(parquet, "unordered-classes")


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_built_in_weighted_kappa_equals_scikit_learns_and_needs_an_order(project, case, weights):
    case("ordinal-kappa")
    table, order = pd.read_csv(project.folder / "sev.csv"), ["low", "medium", "high"]
    study = f"""
        evaluation.metrics = ["kappa_{weights}"]
        models.near.predictions.column = "near"
        [datasets.d]
        path = "sev.csv"
        target = "y"
        task = "classification"
        """
    assert "needs to know the order" in project.problems(study)[0]
    expected = cohen_kappa_score(table.y, table.near, labels=order, weights=weights)
    assert project.dataset(f"{study}classes = {order}").primary("near").value == pytest.approx(
        expected
    )


def test_constraints_by_position_count_the_tables_columns(project, case):
    assert scores(project.dataset(case("positional-constraints")))["xgb"] == 0.884
    (problem,) = project.problems(case("positional-constraints", "(0,1,-1)", "(1,1,-1)"))
    assert '"region", whose categories have no order' in problem


def test_a_model_whose_probabilities_are_out_of_range_or_too_few_fails_alone(project, case):
    models = project.dataset(case("bad-probabilities")).models
    assert "a probability lies from 0 to 1" in models["logits"].error
    assert "returned shape (111, 2) for 114 rows" in models["short"].error
    assert models["sound"].status == "ok"


def test_calibration_is_judged_by_ratio_near_0(project, case):
    assert "says 0.6%, about 25.5%" in said(
        project.dataset(case("bad-probabilities")), "poorly-calibrated"
    )


def test_limits_that_guard_training_do_not_hold_where_nothing_trains(project, case):
    assert scores(project.dataset(case("one-class-eval-set"))) == {"m": 0.9}
    answers = [f"city {at}" for at in range(40)]
    project.write("neg.csv", pd.DataFrame({"y": answers, "p": [*answers[:30], *answers[:10]]}))
    assert scores(project.dataset(project.folder / "study.toml")) == {"m": 0.75}


@pytest.mark.parametrize("name", ["booster-feature-names", "parameters-by-column-name"])
def test_columns_of_any_name_work_in_boosters_and_in_parameters(project, case, name):
    dataset = project.dataset(case(name))
    assert [model.error for model in dataset.models.values() if model.error] == []


def test_a_parameter_that_names_no_feature_is_refused_before_any_fit(project, case):
    (problem,) = project.problems(case("parameters-by-column-name", '["region"]', '["regoin"]'))
    assert problem.startswith("models.byname.params: categorical_features names a column")
    assert 'Did you mean "region"?' in problem


def test_a_wrappers_inner_folds_keep_groups_or_a_finding_says_that_they_do_not(project, case):
    grouped = project.dataset(case("group-splitter-in-wrapper"))
    rows = '{ estimator = "StratifiedKFold", params = { n_splits = 3 } } }'
    by_rows = project.dataset(
        case("group-splitter-in-wrapper", "3 }\n[models.cal-", f"{rows}\n[models.cal-")
    )
    assert not said(grouped, "fit-warning")
    assert "CalibratedClassifierCV do not keep groups" in said(by_rows, "fit-warning")


def test_classes_that_the_test_file_spells_otherwise_are_asked_about(project, case):
    ((same, _),) = project.questions(case("test-labels-unseen"))
    merged = project.dataset(case("test-labels-unseen", "target", f"{same}\ntarget"))
    study = case("test-labels-unseen")
    project.write("te.csv", (project.folder / "te.csv").read_text().replace("K.", "K"))
    assert scores(merged) == scores(project.dataset(study))


def test_classes_that_only_the_test_file_has_are_named_and_no_overfitting(project, case):
    dataset = project.dataset(case("test-labels-unseen", "target", 'read.exact = ["y"]\ntarget'))
    assert """Is "<=50K." the training rows' "<=50K"?""" in said(dataset, "unseen-values")
    assert not said(dataset, "overfitting")


def test_ids_that_lost_their_zeros_are_shown_from_each_side(project, case):
    study = case("stripped-id-zeros")
    dataset = project.dataset(study)
    assert 'has "30", and the dataset "00030"' in said(dataset, "loose-join")
    assert "00030" not in dataset.model_dump_json(include={"findings"})
    table = pd.read_csv(project.folder / "stripped_p.csv")
    project.write("stripped_p.csv", table.assign(key="row" + table.key.astype(str)))
    assert 'the id "00001". It has "row30", which' in project.problems(study)[0]


def test_a_sampler_that_is_sure_to_fail_is_refused_before_any_fit(project, case):
    (problem,) = project.problems(case("smote-passes-check"))
    assert 'SMOTE needs more rows of class "rare" than k_neighbors = 5' in problem
    search = 'search.grid."smote.k_neighbors" = [5, 1]\nestimator='
    assert scores(project.dataset(case("smote-passes-check", "estimator=", search)))


def test_test_values_that_training_never_saw_are_counted(project, case):
    dataset = project.dataset(case("unseen-category-unreported"))
    assert '"c" (1, such as "t")' in said(dataset, "unseen-values")


def test_an_untested_pair_is_not_one_that_cannot_be_told_apart(project, case):
    printed = "\n".join(summary(project.results(case("untested-pair-wording")), verbose=True))
    pairs = printed.partition("Between models")[2]
    lines = [line for line in pairs.splitlines() if "svc" in line]
    assert lines
    assert all("was not tested against" in line for line in lines)


def test_a_count_of_undefined_rows_is_of_the_dataset(project, case):
    reason = project.dataset(case("mape-zero-count")).models["r"].metrics["mape"].reason
    assert reason == "Undefined: 10 of 30 true values are zero."
