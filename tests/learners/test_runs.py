"""Outside predictions from several training runs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics as sk

import evalreport
from evalreport.inference.pairing import paired_test
from evalreport.metrics.prediction import Prediction
from evalreport.report.view import dataset_views
from evalreport.site.methods.paragraph import methods
from evalreport.site.outline import CARD

ROWS = 400
STUDY = """
datasets.d = {{ path = "data.csv", target = "y", task = "classification", slices = ["side"] }}
evaluation = {{ metrics = ["accuracy", "roc_auc", "f1", "log_loss"], examples = {{ rows = 5 }} }}
models.vit.predictions = {vit}
models.cnn.predictions = {cnn}
"""
ALL = {name: f'{{ path = "{name}_*.csv", run = "file" }}' for name in ("vit", "cnn")}


def write_runs(project, **skills):
    """Writes the data and a file for each run, and gives the targets and the probabilities."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, ROWS)
    project.write("data.csv", pd.DataFrame({"y": y, "side": rng.choice(["l", "r"], ROWS)}))
    chances = {}
    for name, of_runs in skills.items():
        signal = np.array(of_runs)[:, None] * (2 * y - 1)
        chances[name] = special.expit(2 * (signal + rng.normal(size=signal.shape))).round(6)
        for seed, run in enumerate(chances[name]):
            table = pd.DataFrame({"id": range(ROWS), "probability_1": run})
            project.write(f"{name}_{seed}.csv", table.sample(frac=1, random_state=seed))
    return y, chances


@pytest.fixture
def seeds(project):
    return write_runs(project, vit=[1.3, 0.7, 0.8], cnn=[0.7, 0.85, 0.9])


def pair_of(dataset, a="vit", b="cnn"):
    return next(pair for pair in dataset.comparisons if {pair.a, pair.b} == {a, b})


def test_one_seed_gives_a_verdict_that_three_do_not(project, seeds):
    one = project.dataset(STUDY.format(vit='"vit_0.csv"', cnn='"cnn_0.csv"'))
    assert (pair_of(one).verdict, pair_of(one).method) == ("better", "mcnemar")
    assert pair_of(one).p < 0.001
    assert one.models["vit"].runs is None

    gate = '[[gates]]\nmodel = "vit"\nbeats = "cnn"'
    results = project.results(STUDY.format(**ALL) + gate)
    three = results.datasets["d"]
    pair = pair_of(three)
    assert (pair.verdict, pair.method) == ("inconclusive", "test_rows_runs")
    assert pair.low < -0.1 < 0 < pair.difference < 0.1 < pair.high
    assert "more runs" in pair.next_step.text
    assert [gate.passed for gate in results.gates] == [False]
    assert not {"wilson", "delong"} & {s.method for s in three.models["vit"].metrics.values()}
    assert "single-run" in [check.code for check in three.checks]


def test_scores_and_evidence_are_the_means_of_the_runs(project, seeds):
    y, runs = seeds[0], seeds[1]["vit"]
    dataset = project.dataset(STUDY.format(**ALL))
    vit = dataset.models["vit"]

    def each(score, of=runs > 0.5, rows=slice(None)):
        return np.array([score(y[rows], run[rows]) for run in of])

    expected = {
        "accuracy": each(sk.accuracy_score),
        "roc_auc": each(sk.roc_auc_score, runs),
        "f1": each(sk.f1_score),
        "log_loss": each(sk.log_loss, runs),
    }
    assert vit.runs.names == ["vit_0.csv", "vit_1.csv", "vit_2.csv"]
    for metric, scores in expected.items():
        assert vit.runs.scores[metric] == pytest.approx(scores)
        assert vit.metrics[metric].value == pytest.approx(scores.mean())
    assert sk.roc_auc_score(y, runs.mean(axis=0)) > vit.metrics["roc_auc"].value + 0.05

    report, (curve,) = vit.class_report, vit.curves.classes
    assert report.classes[1].f1 == pytest.approx(expected["f1"].mean())
    assert report.confusion == each(sk.confusion_matrix).mean(axis=0).round().tolist()
    assert curve.roc_auc == pytest.approx(expected["roc_auc"].mean())
    assert np.trapezoid(curve.roc.y, curve.roc.x) == pytest.approx(curve.roc_auc, abs=0.002)
    assert curve.average_precision == pytest.approx(each(sk.average_precision_score, runs).mean())
    assert sum(part.rows for part in vit.curves.calibration.bins) == ROWS
    sweep = vit.curves.thresholds
    used = sweep.thresholds.index(sweep.used)
    assert sweep.counts.positives + sweep.counts.negatives == ROWS
    assert sweep.counts.caught[used] == report.confusion[1][1]
    assert sweep.precision[used] == pytest.approx(each(sk.precision_score).mean())
    assert vit.tally.accuracy == pytest.approx(expected["accuracy"].mean())

    left = pd.read_csv(project.folder / "data.csv")["side"].to_numpy() == "l"
    part = vit.slices[0].slices[0]
    assert part.value == pytest.approx(each(sk.accuracy_score, rows=left).mean())
    assert part.high - part.low > 0.25
    recall = part.rates["recall"]
    assert recall.value == pytest.approx(each(sk.recall_score, rows=left).mean())
    assert recall.rows == (left & (y == 1)).sum()

    examples = dataset.examples.models["vit"]
    assert examples.imperfect == ((runs > 0.5) != y).any(axis=0).sum()
    for answer in examples.worst:
        assert answer.mark == ((runs[:, answer.row] > 0.5) == y[answer.row]).mean()
        assert answer.prediction == str(1 - y[answer.row])

    (view,) = dataset_views(project.results(STUDY.format(**ALL)))
    text = {section.key: str(section.fill("", view, "vit").html) for section in CARD}
    assert "vit_2.csv" in text["runs"]
    assert all("3 runs" in text[key] for key in ("mistakes", "calibration", "operating", "curves"))


def test_copies_of_one_run_are_no_more_evidence_than_it(project):
    write_runs(project, vit=[1.0], cnn=[0.8])
    for seed in (1, 2, 3):
        project.write(f"vit_{seed}.csv", (project.folder / "vit_0.csv").read_text())
    copies, once = (
        project.dataset(STUDY.format(vit=vit, cnn=ALL["cnn"])).models["vit"]
        for vit in (ALL["vit"], '"vit_0.csv"')
    )

    def limits(model):
        calibration, band = model.curves.calibration, model.curves.classes[0].roc_band
        parts = [*model.metrics.values(), *calibration.bins, calibration.slope]
        parts += [*model.slices[0].slices, *model.slices[0].slices[0].rates.values()]
        return [*band.low, *band.high, *(end for part in parts for end in (part.low, part.high))]

    assert limits(copies) == pytest.approx(limits(once), abs=0.025)
    assert copies.curves.calibration.margin == pytest.approx(
        once.curves.calibration.margin, rel=0.05
    )
    assert copies.class_report.confusion == once.class_report.confusion
    assert copies.curves.thresholds.counts.positives == once.curves.thresholds.counts.positives


def test_a_model_with_one_run_is_named_and_its_pairs_count_its_rivals_runs(project, seeds):
    study = STUDY.format(vit=ALL["vit"], cnn='"cnn_0.csv"')
    blocks = '[[comparisons]]\nmodels = ["cnn", "vit"]\n[[gates]]\nmodel = "cnn"\nbeats = "vit"'
    dataset = project.dataset(study + blocks)
    assert (pair_of(dataset).a, pair_of(dataset).method) == ("cnn", "test_rows_runs")
    assert pair_of(dataset).verdict == "inconclusive"
    assert dataset.models["cnn"].metrics["accuracy"].method == "wilson"
    (finding,) = (finding for finding in dataset.findings if finding.code == "single-run")
    assert 'one run of "cnn"' in finding.message


@pytest.mark.parametrize("method", ["mcnemar", "bootstrap", "overlap"])
def test_a_method_that_leaves_out_the_spread_is_refused(project, seeds, method):
    study = STUDY.format(vit=ALL["vit"], cnn='"cnn_0.csv"')
    (problem,) = project.problems(f'{study}[[comparisons]]\nmethod = "{method}"')
    assert "leaves out the spread between runs" in problem
    assert problem.endswith('use "auto".')


def test_two_builds_are_paired_whatever_their_runs(project, seeds):
    old, new = (
        project.dataset(STUDY.format(vit=vit, cnn='"cnn_0.csv"')).models["vit"].metrics
        for vit in ('"vit_0.csv"', ALL["vit"])
    )
    for metric in ("accuracy", "roc_auc"):
        assert old[metric].pairing.key == new[metric].pairing.key
        gap = new[metric].value - old[metric].value
        assert gap < -0.04
        assert paired_test(gap, old[metric].pairing, new[metric].pairing).p > 0.05


def test_repeated_ids_ask_for_the_run(project, seeds):
    study = STUDY.format(vit='"vit_*.csv"', cnn='"all.csv"')
    runs = [pd.read_csv(project.folder / f"cnn_{n}.csv").assign(seed=n + 9) for n in range(3)]
    project.write("all.csv", pd.concat(runs))
    lines = [['predictions.run = "file"'], ['predictions.run = "seed"']]
    assert project.questions(study) == lines

    study = STUDY.format(vit=ALL["vit"], cnn='{ path = "all.csv", run = "seed" }')
    assert project.experiment(study).models["cnn"].learner.runs == ("9", "10", "11")
    project.write("all.csv", pd.concat(runs)[:-1])
    (problem,) = project.problems(study)
    assert 'in the run "11", the file has no prediction for 1 test row' in problem


def test_a_threshold_and_a_blend_go_run_by_run(project):
    y, chances = write_runs(project, vit=[1, 0.7, 0.8], cnn=[0.7, 0.9], old=[0.5])
    more = 'models.old.predictions = "old_0.csv"\nmodels.all.blend = ["vit", "cnn", "old"]\n'
    dataset = project.dataset(STUDY.format(**ALL) + more + "models.vit.threshold = 0.2")
    blended = (chances["vit"][:2] + chances["cnn"] + chances["old"]) / 3
    blend = dataset.models["all"]
    assert blend.runs.scores["log_loss"] == pytest.approx([sk.log_loss(y, p) for p in blended])
    assert blend.runs.names == ["vit_0.csv + cnn_0.csv", "vit_1.csv + cnn_1.csv"]
    assert 'It uses the first 2 runs of "vit".' in blend.notes
    at_threshold = ((chances["vit"] >= 0.2) == y).mean(axis=1)
    assert dataset.models["vit"].runs.scores["accuracy"] == pytest.approx(at_threshold)


def test_an_export_has_every_run_and_reads_back(project, seeds):
    study = project.write("study.toml", STUDY.format(vit=ALL["vit"], cnn='"cnn_0.csv"'))
    report = evalreport.evaluate(study, jobs=1, cache=None)
    frame = report.predictions()
    assert frame[frame["model"] == "cnn"]["run"].isna().all()
    second = frame[frame["run"] == "vit_1.csv"]
    assert second["probability_1"].tolist() == pytest.approx(seeds[1]["vit"][1])

    assert project.invoke("export", study, "--predictions", "-o", "p.csv").returncode == 0
    both = '{ path = "p.csv", run = "run" }'
    again, first = project.dataset(STUDY.format(vit=both, cnn=both)), report.results.datasets["d"]
    for name in ("vit", "cnn"):
        score, before = (d.models[name].metrics["log_loss"] for d in (again, first))
        assert (score.value, score.low) == pytest.approx((before.value, before.low))


def test_runs_go_by_folds_and_reach_the_final_and_external_sets(project):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"x": rng.normal(size=200)}).eval("y = 2 * x")
    project.write("data.csv", table)
    project.write("there.csv", table[:50])
    study = """
        datasets.d = { path = "data.csv", target = "y", external.there = "there.csv" }
        evaluation = { metrics = ["rmse"], split = { folds = 3, repeats = 2, test_size = 0.2 } }
        models.line.estimator = "Ridge"
    """
    tested = {key: s.test for key, s in project.experiment(study).named_splits.items()}
    parts = [
        pd.DataFrame({"split": key, "id": rows, "seed": size}).assign(
            prediction=table["y"][rows].to_numpy() + size * rng.choice([-1, 1], len(rows))
        )
        for key, rows in (tested | {"there": np.arange(50)}).items()
        for size in (1, 2, 3)
    ]
    project.write("net.csv", pd.concat(parts))
    study += '    models.net.predictions = { path = "net.csv", run = "seed" }'
    dataset = project.dataset(study)
    net = dataset.models["net"]
    for evidence in (net, net.final, net.external["there"]):
        score = evidence.metrics["rmse"]
        assert evidence.runs.scores["rmse"] == pytest.approx([1, 2, 3])
        # Every row has the same error, so only the runs are in doubt.
        assert score.high == pytest.approx(stats.t.interval(0.95, 2, 2, 3**-0.5)[1])
        assert evidence.residuals.mae == pytest.approx(2)
    assert "single-run" not in [finding.code for finding in dataset.findings]

    project.write("net.csv", pd.concat(parts[:-1]))
    reason = project.dataset(study).models["net"].external["there"].reason
    assert reason == 'Its run "3" has no predictions here.'


def test_points_in_runs_work_with_weights_groups_and_a_gate_on_their_shift(project):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"y": rng.integers(0, 2, 200), "w": rng.choice([1, 3], 200)})
    for file in ("data.csv", "there.csv"):
        project.write(file, table.assign(home=np.arange(200) // 2))
    points = 600 - 40 * table["y"].to_numpy() + rng.normal(0, [[20], [40]], (2, 200)).round()
    for run, of_run in enumerate(points):
        here = pd.DataFrame({"split": "0", "id": range(200), "points": of_run})
        there = here.assign(split="there", points=of_run + 100 * run)
        project.write(f"card_{run}.csv", pd.concat([here, there]))
    results = project.results("""
        evaluation.metrics = ["roc_auc", "recall"]
        gates = [{ model = "card", metric = "psi", external = "there", at_most = 0.25 }]
        [datasets.d]
        path = "data.csv"
        target = "y"
        task = "classification"
        weight = "w"
        group = "home"
        external.there = "there.csv"
        [models.card]
        predictions.path = "card_*.csv"
        predictions.run = "file"
        predictions.score = "points"
        predictions.higher_is_positive = false
        threshold = 580
    """)
    card, y, weights = results.datasets["d"].models["card"], table["y"], table["w"]
    areas = [sk.roc_auc_score(y, -run, sample_weight=weights) for run in points]
    recall = np.mean([sk.recall_score(y, run <= 580, sample_weight=weights) for run in points])
    assert card.runs.scores["roc_auc"] == pytest.approx(areas)
    assert card.metrics["recall"].method == "test_groups_runs"
    assert card.metrics["recall"].value == pytest.approx(recall)
    assert card.class_report.share(1, 1) == pytest.approx(recall)
    # Only the second run has moved.
    assert [gate.passed for gate in results.gates] == [False]


def test_a_forecasts_errors_are_the_means_of_its_runs(project):
    days = pd.date_range("2024-01-01", periods=120)
    table = pd.DataFrame({"day": days, "y": np.random.default_rng(0).normal(size=120).cumsum()})
    project.write("data.csv", table)
    for name, error in (("a", -1), ("b", 3)):
        project.write(
            f"net_{name}.csv", pd.DataFrame({"id": range(120), "prediction": table.y + error})
        )
    dataset = project.dataset("""
        datasets.d = { path = "data.csv", target = "y", time = "day", task = "regression" }
        evaluation = { metrics = ["mae"], split = { method = "time", folds = 3 } }
        models.net.predictions = { path = "net_*.csv", run = "file" }
    """)
    assert dataset.models["net"].metrics["mae"].value == pytest.approx(2)
    steps = [step.errors["net"] for step in dataset.forecast.by_step]
    assert steps
    assert steps == pytest.approx([2] * len(steps))


def test_runs_survive_taking_joining_and_pickling():
    runs = Prediction.of_runs([Prediction(np.arange(4) + 10 * run) for run in range(3)])
    parts = [runs.take(np.array([3, 1])), runs.take(np.array([0]))]
    joined = pickle.loads(pickle.dumps(Prediction.join(parts, np.array([2, 0]))))
    assert [run.values.tolist() for run in joined.runs] == [[0, 3], [10, 13], [20, 23]]


def test_the_methods_name_a_method_once_and_say_what_runs_change(project, seeds):
    results = project.results(STUDY.format(vit=ALL["vit"], cnn='"cnn_0.csv"'))
    (text,) = methods(results, dataset_views(results)).paragraphs
    protocol = text.partition("Tests were two-sided")[0]
    assert protocol.count("spread between") == protocol.count("each test row's influence") == 1
    assert "(Wilson, 1927) for Accuracy (single runs)" in text
    assert "describe the mean over runs for a model that had several" in text


def test_runs_that_leave_the_baseline_open_ask_for_more_runs(project):
    write_runs(project, vit=[1.5, 0.1, 0.3], cnn=[1, 1, 1])
    findings = project.dataset(STUDY.format(**ALL)).findings
    (message,) = (
        f.message for f in findings if (f.code, f.model) == ("no-better-than-baseline", "vit")
    )
    assert "so more runs would help first." in message
    assert "More test rows" not in message
