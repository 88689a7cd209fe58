"""Tables of scores as people keep them: with summaries, counts, ranks, and other units or signs."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport import InputError
from evalreport.commands.init.graded.starter import draft
from evalreport.compiler.load import load
from evalreport.data.scores.summaries import ends_in_mean, is_summary
from tests.data.scores.synthetic_logs import lm_eval_log

SCORES = pd.DataFrame(
    {
        "ours": [0.866, 0.664, 0.748, 0.912],
        "svm": [0.831, 0.645, 0.682, 0.907],
        "knn": [0.808, 0.559, 0.712, 0.841],
    },
    pd.Index(["ecoli", "glass", "heart", "iris"], name="dataset"),
)
FOLDS = SCORES.set_axis(pd.Index([1, 2, 3, 4], name="fold"))
LONG = FOLDS.reset_index().melt("fold", var_name="model")


def with_rows(table, **rows):
    added = pd.DataFrame(rows).T.round(3)
    return pd.concat([table, added]).rename_axis(table.index.name)


@pytest.fixture
def drafted(project):
    """The study's text, its tables, and the remarks."""

    def study(table, *scores, name="r.csv", item=None):
        if isinstance(table, pd.DataFrame) and table.index.name:
            table = table.reset_index()
        path = project.write(name, table)
        _, made, remarks = draft([path], scores or ["*"], item, project.folder / "s.toml", {})
        return made.text(), tomllib.loads(made.text()), " ".join(remarks)

    return study


@pytest.fixture
def refusal(project):
    def message(text):
        with pytest.raises(InputError) as raised:
            load(project.write("s.toml", text))
        return str(raised.value)

    return message


def directions(study):
    return {name: metric.get("higher_is_better") for name, metric in study["metrics"].items()}


@pytest.mark.parametrize(
    ("column", "sign", "higher"),
    [
        ("neg_log_loss", -1, True),
        ("test_neg_root_mean_squared_error", -1, True),
        ("mean_test_score", -1, True),
        ("rmse", -1, True),
        ("rmse", 1, False),
        ("logloss", 1, False),
        ("neg_log_loss", 1, None),
        ("delta_rmse", -1, None),
        ("nll", -1, None),
    ],
)
def test_a_losss_direction_follows_its_sign_or_is_asked(drafted, column, sign, higher):
    table = LONG.assign(**{column: sign * LONG.value}).drop(columns="value")
    assert directions(drafted(table, column)[1]) == {column: higher}


def test_a_study_cannot_read_a_negated_loss_backwards(project, drafted, refusal):
    text, _, _ = drafted(LONG.assign(neg_log_loss=-LONG.value), "neg_log_loss")
    assert "higher_is_better = true" in refusal(text.replace("better = true", "better = false"))
    dataset = project.dataset(text.replace("higher_is_better = true", ""))
    assert dataset.conclusion.leader == "knn"


@pytest.mark.parametrize(("name", "higher"), [("error_rates", False), ("error_analysis", None)])
def test_a_file_named_for_a_loss_is_not_taken_for_a_gain(drafted, name, higher):
    assert directions(drafted(SCORES, name=f"{name}.csv")[1]) == {"score": higher}


@pytest.mark.parametrize("item", [None, "fold"])
@pytest.mark.parametrize(
    "labels", [("Mean", "Std"), ("Mean of 4 folds", "Std. dev."), ("Moy", "ET")]
)
def test_summaries_under_the_folds_are_no_folds(project, drafted, labels, item):
    table = with_rows(FOLDS, **dict(zip(labels, (FOLDS.mean(), FOLDS.std()), strict=True)))
    text, study, _ = drafted(table, item=item)
    assert study["datasets"]["r"]["test_share"] == 0.25
    assert project.dataset(text).primary("ours").value == pytest.approx(FOLDS.ours.mean())


@pytest.mark.parametrize("label", ["Avg. acc.", "Mean (all)", "Moyenne"])
def test_a_summary_is_no_dataset(drafted, refusal, label):
    text, study, remarks = drafted(with_rows(SCORES, **{label: SCORES.mean()}))
    assert [*study["datasets"]] == [*SCORES.index]
    assert label in remarks
    added = f'[datasets.x]\ntask = "scores"\nwhere = {{ dataset = "{label}" }}'
    assert f'"{label}" sums up the other datasets' in refusal(text + added)


@pytest.mark.parametrize(
    ("label", "cells"),
    [
        ("Mean", SCORES.mean(axis=1).round(3)),
        ("Gesamt", SCORES.mean(axis=1).round(3)),
        ("Avg. rank", [1.5, 2.5, 1, 2]),
        ("N", [150, 178, 214, 1484]),
        ("Classes", [3, 3, 6, 10]),
    ],
)
def test_a_summary_or_a_count_is_no_model(drafted, refusal, label, cells):
    text, study, remarks = drafted(SCORES.assign(**{label: cells}))
    assert [*study["models"]] == [*SCORES]
    assert f'"{label}"' in remarks
    added = f'[models.x.scores]\npath = "r.csv"\ncolumn = "{label}"'
    assert "to be no model" in refusal(text + added)


def test_a_model_that_predicts_the_mean_stays(project, drafted):
    table = pd.concat([LONG, LONG[:4].assign(model="Mean", value=[0.3, 0.31, 0.29, 0.3])])
    assert "Mean" in project.dataset(drafted(table, "value")[0]).models


@pytest.mark.parametrize("name", ["Mean Teacher", "Total-Text", "rank 8", "SD 1.5", "winequality"])
def test_a_name_with_such_a_word_in_it_is_no_summary(name):
    assert not is_summary(name)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10**6))
def test_a_row_of_means_is_told_from_a_row_of_scores(seed):
    scores = np.random.default_rng(seed).uniform(0.5, 1, (8, 4))
    assert ends_in_mean(np.vstack([scores, scores.mean(axis=0)]).round(3))
    assert not ends_in_mean(scores.round(3))


@pytest.mark.parametrize("cell", ["0.866 (1)", "0.866 [1]", "0.866 ± 0.01 (1.5)"])
def test_tasks_with_ranked_scores_are_datasets(project, drafted, cell):
    table = SCORES.rename_axis("task").astype(str).replace("0.866", cell)
    results = project.results(project.write("s.toml", drafted(table)[0]))
    scores = {n: {m: d.primary(m).value for m in d.models} for n, d in results.datasets.items()}
    assert scores == SCORES.T.to_dict()


def test_a_models_column_of_items_is_kept_though_a_cell_is_text(drafted, refusal):
    text, study, _ = drafted("id,a,b,c\nq1,1,0,1\nq2,0,timeout,1\nq3,1,1,0")
    assert [*study["models"]] == ["a", "b", "c"]
    assert '"timeout"' in refusal(text)


def test_percentages_beside_fractions_are_refused(drafted, refusal):
    text, _, _ = drafted(SCORES.assign(svm=SCORES.svm * 100))
    assert '"svm", about 75.7, seem to be percentages' in refusal(text)


def test_a_column_that_names_the_metric_keeps_a_loss_from_a_gain(project, drafted, refusal):
    parts = [LONG.assign(task="a", metric="auc"), LONG.assign(task="b", metric="logloss")]
    text, study, _ = drafted(pd.concat(parts), "value")
    assert directions(study) == {"auc": True, "logloss": False}
    results = project.results(project.write("s.toml", text))
    assert [d.conclusion.leader for d in results.datasets.values()] == ["ours", "knn"]
    assert "cannot stand for both" in refusal(text.replace('["logloss"]', '["auc"]'))


def test_pass_rates_by_two_names_make_one_suite(project):
    for model, passes in (("a", 2), ("b", 6)):
        grades = [float(n < passes) for n in range(8)]
        lm_eval_log(project, grades, "gsm8k", f"runs/{model}")
        lm_eval_log(project, [0, 1], "mmlu", f"runs/{model}", metrics=["acc"], acc=1.0)
    asked = ["acc", "exact_match"]
    _, made, remarks = draft([project.folder / "runs"], asked, None, project.folder / "s.toml", {})
    suite = project.results(project.write("s.toml", made.text())).suite
    assert [suite.models[model].value for model in "ab"] == [(1 + 2 / 8) / 2, (1 + 6 / 8) / 2]
    assert "for one metric" in " ".join(remarks)


def test_datasets_with_columns_of_their_own_may_have_a_cost_too(project, drafted):
    parts = [LONG.assign(task="a", metric="auc"), LONG.assign(task="b", metric="acc")]
    text, study, _ = drafted(pd.concat(parts).assign(seconds=3.5), "value")
    assert [*study["metrics"]] == ["score", "seconds"]
    suite = project.results(project.write("s.toml", text)).suite
    assert suite.models["ours"].value == pytest.approx(FOLDS.ours.mean())


def test_a_nested_score_is_found_by_its_last_name(project, drafted):
    records = [{"id": f"q{n}", "grade": {"passed": n < 6}} for n in range(8)]
    document = json.dumps({"meta": {"model": "a"}, "run": {"results": records}})
    text, _, _ = drafted(document, "passed", name="a.json")
    for study in (text, text.replace('column = "grade.passed"', 'column = "passed"')):
        assert project.dataset(study).primary("a").value == 0.75
    with pytest.raises(InputError, match=r"Choose from: id, grade\.passed"):
        drafted(document, "results", name="a.json")


def test_many_datasets_get_a_short_title_and_a_few_lines(project):
    parts = [LONG.assign(dataset=f"d{n}", value=LONG.value - n / 100) for n in range(20)]
    project.write("r.csv", pd.concat(parts))
    done = project.invoke("init", "r.csv", "--scores", "value")
    assert 'title = "3 models on 20 datasets"' in (project.folder / "r.toml").read_text()
    assert "scores of 3 models on 20 datasets" in done.stdout
    assert len(done.stdout.splitlines()) < 15
