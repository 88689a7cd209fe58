"""Each check on the models, where it must fire and where it must not."""

import numpy as np
import pandas as pd
import pytest

from evalreport.site.pages import render_study
from tests.report.drawers import undrawn

QUICK = "evaluation = { learning_curve = false, split.repeats = 1 }\n"
LOGISTIC = 'models.good.estimator = "LogisticRegression"\n'


def table(rows=600, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(4), columns=["a", "b", "c"])
    frame["region"] = random.choice(list("nsew"), rows)
    return frame.assign(y=(2 * frame.a + random.logistic(size=rows) > 0).astype(int))


def study(project, frame, models, more=""):
    project.write("d.csv", frame)
    return f'{QUICK}{models}\n[datasets.d]\npath = "d.csv"\ntarget = "y"\n{more}'


def found(project, code, frame, models, more=""):
    findings = project.dataset(study(project, frame, models, more)).findings
    return {f.model: f"{f.severity}: {f.message}" for f in findings if f.code == code}


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_model_passes_every_check(project, seed):
    sections = ("intended_use", "out_of_scope", "limitations", "ethics", "owners")
    card = "".join(f'card.{key} = "Text."\n' for key in sections)
    search = "models.good.search.grid.C = [0.00001, 1, 100, 10000]"
    text = study(project, table(seed=seed), card + LOGISTIC + search, 'slices = ["region", "b"]')
    dataset = project.dataset(text)
    assert dataset.findings == []
    assert {check.code for check in dataset.checks if not check.reason} >= {
        "no-better-than-baseline",
        "overfitting",
        "search-at-edge",
        "unscaled-features",
        "poorly-calibrated",
        "weak-slice",
        "fit-warning",
        "card-incomplete",
    }


def test_a_tree_on_noise_overfits_and_is_no_better_than_the_baseline(project):
    models = LOGISTIC + 'models.tree = { estimator = "DecisionTreeClassifier", drop = ["a"] }'
    dataset = project.dataset(study(project, table(), models))
    assert [(f.code, f.model) for f in dataset.warnings()] == [
        ("no-better-than-baseline", "tree"),
        ("overfitting", "tree"),
    ]
    assert "overfitting" not in {check.code for check in dataset.checks}


def test_copied_rows_with_random_labels_score_high_and_are_named(project):
    frame = pd.concat([table(150).drop(columns="a")] * 4)
    tree, stated = 'models.m.estimator = "ExtraTreeClassifier"', 'evaluation.split.method = "kfold"'
    dataset = project.dataset(study(project, frame, tree, stated))
    assert dataset.primary("m").value > 0.95
    assert [finding.code for finding in dataset.warnings()] == ["duplicate-rows"]


def test_a_search_at_its_edge_is_noted_unless_it_can_go_no_further(project):
    models = """
        models.knn = { estimator = "KNeighborsClassifier", search.grid.n_neighbors = [1, 3, 25] }
        models.tree = { estimator = "DecisionTreeClassifier", search.grid.max_depth = [1, 9, 20] }
    """
    messages = found(project, "search-at-edge", table(), models)
    assert list(messages) == ["knn"]
    assert "n_neighbors = 25, the largest value" in messages["knn"]


def test_unscaled_features_matter_to_some_models(project):
    models = """
        models.knn.estimator = "KNeighborsClassifier"
        models.scaled = { steps = ["StandardScaler"], estimator = "KNeighborsClassifier" }
        models.late = { steps = ["PCA", "StandardScaler"], estimator = "GaussianNB" }
        models.tree.estimator = "DecisionTreeClassifier"
    """
    messages = found(project, "unscaled-features", table().assign(b=lambda f: f.b * 1000), models)
    assert list(messages) == ["knn", "late"]
    assert messages["late"].startswith('warning: PCA depends on the features\' scales, and "b"')


def test_class_weights_spoil_calibration(project):
    skewed = 'models.m = { estimator = "LogisticRegression", params.class_weight = { 1 = 9 } }'
    assert list(found(project, "poorly-calibrated", table(), LOGISTIC + skewed)) == ["m"]


def test_a_slice_where_the_model_guesses(project):
    frame = table(1500)
    frame.loc[frame.region == "e", "a"] = np.random.default_rng(1).normal(
        size=(frame.region == "e").sum()
    )
    (message,) = found(project, "weak-slice", frame, LOGISTIC, 'slices = ["region"]').values()
    assert message.startswith("warning")
    assert '"region" is "e"' in message
    assert '"n"' not in message


def test_an_estimators_warning_is_counted_once(project):
    models = LOGISTIC + "models.good.params.max_iter = 1"
    dataset = project.dataset(study(project, table(), models))
    (finding,) = (each for each in dataset.findings if each.code == "fit-warning")
    assert finding.severity == "warning"
    assert finding.message.startswith("5 of 5 scored fits gave ConvergenceWarning")


def test_an_incomplete_card_names_what_it_lacks(project):
    models = LOGISTIC + 'card = { intended_use = "A", limitations = "B", owners = "C" }'
    (message,) = found(project, "card-incomplete", table(), models).values()
    assert message.startswith('note: Not written for "good": out_of_scope, ethics.')


def test_a_muted_finding_is_listed_apart_and_passed_checks_are_folded(project):
    models = 'mute = ["no-better-than-baseline"]\nmodels.m.estimator = "DummyClassifier"'
    results = project.results(study(project, table(), models))
    assert results.datasets["d"].warnings() == []
    pages = render_study(results, undrawn)
    before, after = pages["study/index.html"].split("1 muted by the study")
    assert "no-better-than-baseline" not in before
    assert "not shown to beat" in after
    assert "checks passed" in after
    assert "warning" not in pages["study/d/m.md"].lower()


def test_a_misspelt_code_is_refused(project):
    (problem,) = project.problems(study(project, table(), LOGISTIC + 'mute = ["over-fitting"]'))
    assert 'Did you mean "overfitting"?' in problem


@pytest.mark.parametrize("values", ["[1, 10, 100]", "[1.0, 10.0, 100.0]"])
def test_a_search_is_at_its_edge_whether_its_numbers_are_whole_or_not(project, values):
    dataset = project.dataset(f"""
        datasets.d.builtin = "diabetes"
        evaluation = {{ learning_curve = false, split.method = "holdout" }}
        models.m = {{ estimator = "Ridge", search.grid.alpha = {values} }}
        """)
    assert "search-at-edge" in [finding.code for finding in dataset.findings]
