"""A champion's points rank rows, and are never taken for probabilities or classes."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics

from evalreport.site.pages import render_study
from tests.report.drawers import undrawn

POINTS = 'predictions = { score = "points", higher_is_positive = false }'


def loans(seed=0, rows=600):
    random = np.random.default_rng(seed)
    risk = random.normal(size=rows)
    return pd.DataFrame(
        {
            "x": risk + random.normal(size=rows),
            "points": (600 - 40 * risk).round(-1).astype(int),
            "sex": random.choice(["f", "m"], rows),
            "w": random.uniform(0.5, 2, rows),
            "bad": 1 * (risk + random.normal(size=rows) > 0.7),
        }
    )


def study(champion=POINTS, evaluation="", keys="", more=""):
    return f"""
        [evaluation]
        learning_curve = false
        {evaluation}
        [datasets.d]
        path = "t.csv"
        target = "bad"
        task = "classification"
        {keys}
        [models.champion]
        {champion}
        {more}
    """


RIVAL = '[models.rival]\nestimator = "LogisticRegression"'


@pytest.fixture
def table(project):
    project.write("t.csv", made := loans())
    return made


def test_ranking_metrics_are_scikit_learns_and_the_rest_say_what_they_lack(project, table):
    names = ["roc_auc", "gini", "ks", "average_precision", "f1", "accuracy", "log_loss"]
    names.append("calibration_slope")

    champion = project.dataset(study(evaluation=f"metrics = {names}")).models["champion"]

    scores, auc = champion.metrics, metrics.roc_auc_score(table.bad, -table.points)
    bad, good = (table.points[table.bad == label] for label in (1, 0))
    expected = [auc, 2 * auc - 1, ks_2samp(bad, good).statistic]
    expected.append(metrics.average_precision_score(table.bad, -table.points))
    assert [scores[name].value for name in names[:4]] == pytest.approx(expected)
    assert [scores[name].value for name in names[4:]] == [None] * 4
    assert all("predicts no class" in scores[name].reason for name in names[4:6])
    assert all("no probabilities" in scores[name].reason for name in names[6:])
    assert (champion.class_report, champion.tally, champion.curves.thresholds.used) == (None,) * 3
    assert champion.curves.classes[0].roc_auc == pytest.approx(auc)


def test_points_meet_a_rival_on_every_test_set_and_are_none_of_its_features(project, table):
    project.write("e.csv", external := loans(1))
    keys = 'external.e = "e.csv"\nprotected = ["sex"]\nweight = "w"'
    evaluation = "split = { repeats = 1, test_size = 0.3 }\nexamples = true"
    gates = """
        [[gates]]
        model = "champion"
        beats = "rival"
        [[gates]]
        model = "champion"
        metric = "selection_rate_ratio"
        slice = "sex"
        at_least = 0
    """
    text = study(evaluation=evaluation, keys=keys, more=RIVAL + gates)

    results = project.results(text)

    def auc(rows):
        return pytest.approx(metrics.roc_auc_score(rows.bad, -rows.points, sample_weight=rows.w))

    dataset, final = results.datasets["d"], project.experiment(text).final
    assert dataset.primary_metric == "roc_auc"
    assert dataset.models["rival"].features == ["x", "sex"]
    assert dataset.on("final", "champion").value == auc(table.iloc[final.test])
    assert dataset.on("e", "champion").value == auc(external)
    women = dataset.models["champion"].external["e"].slices[0].slices[0]
    assert (women.value, women.rates) == (auc(external[external.sex == women.label]), {})
    assert [gate.passed for gate in results.gates] == [True, False]
    assert "predicts no class" in results.gates[1].message
    assert list(dataset.examples.models) == ["rival"]
    assert "unmatched-answers" not in [finding.code for finding in dataset.findings]
    page = render_study(results, undrawn)["study/report.html"]
    assert "is no probability: a lower one means" in page


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_is_in_points_and_its_own_rows_are_positive(project, table, sign):
    project.write("t.csv", table.assign(points=sign * table.points))
    champion = POINTS.replace("false", "false" if sign > 0 else "true")
    text = study(f"{champion}\nthreshold = {sign * 580}", 'metrics = ["f1"]\nexamples = true')

    results = project.results(text)

    model, flagged = results.datasets["d"].models["champion"], table.points <= 580
    assert model.metrics["f1"].value == pytest.approx(metrics.f1_score(table.bad, flagged))
    sweep = model.curves.thresholds
    assert model.threshold.value == sweep.used == sign * 580
    for cut, caught in zip(sweep.thresholds, sweep.counts.caught, strict=True):
        assert caught == table.bad[table.points <= sign * cut].sum()
    page = render_study(results, undrawn)["study/report.html"]
    assert f"if its score is at {'most' if sign > 0 else 'least'} the threshold" in page


def test_decisions_and_probabilities_beside_the_points_serve_their_metrics(project, table):
    table = table.assign(refused=1 * (table.x > 1), pd=1 / (1 + np.exp(-table.x)))
    project.write("t.csv", table)
    champion = POINTS.replace(" }", ', column = "refused", probability = "pd" }')

    dataset = project.dataset(study(champion, 'metrics = ["f1", "log_loss", "roc_auc"]'))

    assert [score.value for score in dataset.models["champion"].metrics.values()] == pytest.approx(
        [
            metrics.f1_score(table.bad, table.refused),
            metrics.log_loss(table.bad, table.pd),
            metrics.roc_auc_score(table.bad, -table.points),
        ]
    )


def test_a_file_of_points_and_an_export_give_the_same_scores(project, table):
    split = 'split = { method = "kfold", repeats = 1 }\nmetrics = ["gini", "f1"]'
    expected = project.dataset(study(evaluation=split)).models["champion"].metrics
    assert project.invoke("export", "study.toml", "--predictions", "-o", "p.csv").returncode == 0
    project.write("s.csv", table[["points"]].assign(id=table.index)[::-1])

    exported = pd.read_csv(project.folder / "p.csv")
    assert exported.prediction.isna().all()
    assert not [name for name in exported if "probability" in name]
    assert exported.score_0.tolist() == table.points[exported.id].tolist()
    for champion in ('predictions = "p.csv"', POINTS.replace("{", '{ path = "s.csv",')):
        scores = project.dataset(study(champion, split)).models["champion"].metrics
        assert scores["gini"].splits == expected["gini"].splits
        assert scores["f1"].reason == expected["f1"].reason


def test_diff_judges_new_points(project, table):
    for name, points in (("old", table.x.round(1)), ("new", -table.points)):
        project.write("t.csv", table.assign(points=points))
        results = project.results(study(POINTS.replace("false", "true")))
        project.write(f"{name}/results.json", results.to_json())

    compared = project.invoke("diff", "old/results.json", "new/results.json")

    assert compared.returncode == 0
    assert "better" in compared.stdout


def test_a_direction_that_is_left_out_is_stated_if_plain_and_else_asked(project, table):
    text, key = study('predictions.score = "points"'), "predictions.higher_is_positive"
    assert project.questions(text) == [[f"{key} = false", f"{key} = true"]]

    project.write("t.csv", table.assign(points=table.index % 7))
    assert "do not show which way it runs" in project.problems(text)[0]

    project.write("t.csv", table.assign(points=-table.points))
    (reading,) = project.experiment(text).readings
    assert reading.text.startswith("A higher score in")


def test_a_direction_that_the_data_contradict_voids_the_champion(project, table):
    gate = '\n[[gates]]\nmodel = "rival"\nbeats = "champion"'
    text = study(POINTS.replace("false", "true"), "split.repeats = 1", more=RIVAL + gate)

    results, muted = project.results(text), project.results('mute = ["reversed-score"]' + text)

    (finding,) = results.datasets["d"].voiding("champion")
    assert "Set higher_is_positive = false" in finding.message
    assert (results.gates[0].passed, muted.gates[0].passed) == (False, True)


def test_labels_that_name_no_positive_class_are_asked_about(project, table):
    project.write("t.csv", table.assign(bad=table.bad.map({0: "G", 1: "B"})))
    assert project.questions(study()) == [['positive = "B"', 'positive = "G"']]


@pytest.mark.parametrize(
    ("champion", "keys", "said"),
    [
        ('predictions.probability = "points"', "", 'another score, write score = "points"'),
        ('predictions.column = "points"', "", 'as score = "points", with no column'),
        ('predictions.score = "bad"', "", "is the target itself"),
        ('predictions.score = "gaps"', "", "needs a number in every test row"),
        (POINTS, 'features = ["points"]', "holds predictions, so it cannot be a feature"),
        ('predictions = { column = "x", higher_is_positive = true }', "", "is for a score"),
    ],
)
def test_what_cannot_be_a_score_is_refused(project, table, champion, keys, said):
    project.write("t.csv", table.assign(gaps=table.points.where(table.index > 0)))
    assert said in project.problems(study(champion, keys=keys))[0]


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_score_is_for_two_classes(project, table, task):
    project.write("t.csv", table.assign(bad=table.index % 3))
    (problem,) = project.problems(study().replace("classification", task))
    assert problem == "models.champion.predictions.score: is for a task with two classes."
