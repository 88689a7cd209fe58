"""Lambdas, classes and modules of the caller's, which a worker cannot import."""

import builtins
import functools
import gc
import io
import os
import random
import signal
import subprocess
import sys
import textwrap
import threading
import time
import warnings
import weakref

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_info

from evalreport import InputError, compare
from tests.commands.python.scoring import QUICK, expected_scores, split_scores

LOCK = threading.Lock()


class Locking(TransformerMixin, BaseEstimator):
    """Cannot be pickled by value, and uses the random numbers of the whole process."""

    def fit(self, x, y=None):
        with LOCK:
            np.random.seed(1), random.seed(1), warnings.simplefilter("error", ImportWarning)
        return self

    def transform(self, x):
        x["tenure"] *= -1
        return x


class MeanByPlan(TransformerMixin, BaseEstimator):
    """Aligns the target with the table by their index, and reads its labels."""

    def fit(self, x, y):
        self.means_ = (pd.Series(y) == "yes").groupby(x[" plan "]).mean()
        return self

    def transform(self, x):
        return x[" plan "].map(self.means_).to_frame()


def through(function):
    return make_pipeline(FunctionTransformer(function), LogisticRegression())


@pytest.mark.system
def test_own_code_gets_the_frames_cells_labels_and_index(customers):
    side = pd.Series(customers["tenure"] / 10, name="side")
    table = customers.assign(
        since=pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(customers["tenure"], "D"),
        paid="$" + customers["charge"].astype(str),
    ).rename(columns={"plan": " plan "})
    models = {
        "dates": through(lambda d: d["since"].dt.month.to_frame()),
        "text": through(lambda d: d["paid"].str[1:].astype(float).to_frame()),
        "labels": through(lambda d: pd.get_dummies(d[" plan "])),
        "aligned": make_pipeline(MeanByPlan(), LogisticRegression()),
        "indexed": through(lambda d: side.loc[d.index].to_frame()),
    }
    report = compare(models, table, "churn", importance=True, **QUICK)
    for name, model in models.items():
        expected = expected_scores(report, model, table.drop(columns="churn"), table["churn"])
        assert split_scores(report, name) == pytest.approx(expected)
        fitted = model.fit(table, table["churn"])
        assert report.fit(name).predict_proba(table) == pytest.approx(fitted.predict_proba(table))
        assert report.results.datasets["data"].models[name].importance.reason is None


@pytest.mark.system
def test_own_code_gets_a_polars_frame_as_one(numbers):
    table = pl.from_pandas(numbers).with_columns(pl.col("tenure").cast(pl.Int16))
    model = through(lambda d: d.select(pl.col(pl.Int16).log1p()))
    report = compare({"m": model}, table, "churn", **QUICK)
    expected = expected_scores(report, model, table.drop("churn"), table["churn"])
    assert split_scores(report, "m") == pytest.approx(expected)
    assert len(report.fit("m").predict(table)) == len(table)


@pytest.mark.system
def test_a_changed_variable_or_file_is_not_served_from_the_cache(numbers, fitted, tmp_path):
    chosen, file = ["tenure"], tmp_path / "power.txt"
    model = through(lambda d: d[chosen] ** float(file.read_text()))
    x, y = numbers.drop(columns="churn"), numbers["churn"]

    def fits():
        fitted.clear()
        report = compare({"m": model}, numbers, "churn", metrics="log_loss", **QUICK)
        expected = -expected_scores(report, model, x, y, "neg_log_loss")
        assert split_scores(report, "m", "log_loss") == pytest.approx(expected)
        return sum(map(bool, fitted)), report

    file.write_text("1")
    (first, _), (second, report) = fits(), fits()
    assert (first, second) == (3, 0)
    file.write_text("0.5")
    with pytest.raises(InputError, match=r"power\.txt has changed"):
        report.fit("m")
    count, report = fits()
    assert count == 3
    chosen[0] = "charge"
    with pytest.raises(InputError, match="has changed since it was evaluated"):
        report.fit("m")
    assert fits()[0] == 3


@pytest.mark.system
def test_an_imported_module_counts_as_it_is_in_memory(numbers, tmp_path, monkeypatch):
    source = tmp_path / "team_steps.py"
    source.write_text("COLUMN = 'charge'\ndef pick(table):\n    return table[[COLUMN]]\n")
    monkeypatch.syspath_prepend(tmp_path)
    import team_steps

    monkeypatch.setitem(sys.modules, "team_steps", sys.modules.pop("team_steps"))
    team_steps.COLUMN = "tenure"
    source.write_text("raise SystemExit")
    model = through(team_steps.pick)
    report = compare({"m": model}, numbers, "churn", **QUICK)
    expected = expected_scores(report, model, numbers.drop(columns="churn"), numbers["churn"])
    assert split_scores(report, "m") == pytest.approx(expected)
    assert sys.modules["team_steps"] is team_steps


@pytest.mark.system
def test_a_blend_of_own_code_ships_to_predict_and_to_another_study(project, customers):
    table = customers.assign(since=pd.Timestamp("2024") + pd.to_timedelta(customers["tenure"], "D"))
    known, new = table[:110], table[110:]

    def prepared(rows):
        return np.c_[
            rows["since"].dt.month, rows["zone"].cat.codes, ~rows["paper"], rows["code"] == "2"
        ]

    models = {"own": through(prepared), "named": "GaussianNB", "both": {"blend": ["own", "named"]}}
    report = compare(models, known, "churn", **QUICK)
    own, named = (report.fit(name).predict_proba(new)[:, 1] for name in ("own", "named"))
    saved = report.fit("both", output=project.folder / "both.joblib")
    assert saved.predict_proba(new)[:, 1] == pytest.approx((own + named) / 2)

    project.write("new.csv", new)
    done = project.run("predict", "both.joblib", "new.csv")
    assert done.returncode == 0, done.stderr
    predicted = pd.read_csv(io.StringIO(done.stdout))["probability_yes"]
    assert predicted.tolist() == pytest.approx((own + named) / 2)

    report.fit("own", output=project.folder / "own.joblib")
    study = '[datasets.d]\npath = "new.csv"\ntarget = "churn"\n[models.own]\nfitted = "own.joblib"'
    score = project.dataset(study).models["own"].metrics["roc_auc"].value
    assert score == pytest.approx(roc_auc_score(new["churn"], own))


@functools.cache
def remembered():
    return "tenure"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Locking(), "cannot pickle"),
        (FunctionTransformer(lambda d: d[[globals()["remembered"]()]]), "uses globals"),
        (FunctionTransformer(lambda d: d[[remembered()]]), "remembered is decorated"),
    ],
)
def test_what_cannot_be_hashed_works_and_is_not_cached(numbers, fitted, capsys, step, cause):
    models = {"m": make_pipeline(step, LogisticRegression()), "tree": DecisionTreeClassifier()}
    for fits in (6, 3):
        fitted.clear()
        report = compare(models, numbers, "churn", **QUICK | {"jobs": 2})
        assert sum(map(bool, fitted)) == fits
    assert cause in capsys.readouterr().err
    x, y = numbers.drop(columns="churn"), numbers["churn"]
    with warnings.catch_warnings():
        assert split_scores(report, "m") == pytest.approx(
            expected_scores(report, models["m"], x, y)
        )
    with pytest.raises(InputError, match="timeout: needs another process"):
        compare(models, numbers, "churn", timeout=5)


def state_of_process():
    return {
        "random": (random.getstate(), np.random.get_state()[1].tolist(), np.geterr()),
        "warnings": ([*warnings.filters], warnings.showwarning),
        "threads": ({*threading.enumerate()}, [pool["num_threads"] for pool in threadpool_info()]),
        "functions": (os.stat, os.path.join, builtins.__import__, os._Environ.__getitem__),
        "places": ([*sys.path], os.getcwd(), dict(os.environ), gc.get_threshold()),
        "classes": (Locking.fit, Locking.transform),
    }


def test_the_callers_process_frame_and_estimators_stay_as_they_were(numbers):
    x, y = numbers.drop(columns="churn"), numbers["churn"]
    frozen = FrozenEstimator(StandardScaler().fit(x))
    models = {
        "own": make_pipeline(Locking(), LogisticRegression()),
        "tree": make_pipeline(frozen, DecisionTreeClassifier(class_weight={"no": 1, "yes": 2})),
    }
    compare(models, numbers, "churn", **QUICK)
    table, printed = numbers.copy(), repr(models)
    np.random.seed(5), random.seed(5)
    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        before = state_of_process()
        report = compare(models, table, "churn", cache=None, **QUICK)
        report.fit("own")
        assert state_of_process() == before
    pd.testing.assert_frame_equal(table, numbers)
    assert repr(models) == printed
    assert not hasattr(models["tree"][-1], "tree_")
    assert os.listdir() == [".evalreport"]
    expected = report.fit("tree").predict(x)
    table["churn"], table["tenure"] = y[::-1].to_numpy(), 0
    models["tree"].set_params(decisiontreeclassifier__max_depth=1)
    assert report.fit("tree").predict(x).tolist() == expected.tolist()


class Interrupting(Locking):
    def fit(self, x, y=None):
        with LOCK:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.3)
        return self


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_an_interrupt_during_a_fit_leaves_the_process_as_it_was(numbers):
    compare([LogisticRegression()], numbers, "churn", **QUICK)
    model = make_pipeline(Interrupting(), LogisticRegression())
    before = state_of_process()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        compare([model], numbers, "churn", **QUICK)
    signal.signal(signal.SIGINT, handler)
    assert state_of_process() == before


def test_a_report_that_is_dropped_frees_its_table(numbers):
    report = compare([LogisticRegression()], numbers, "churn", **QUICK)
    (dataset,) = report._evaluated.datasets
    copies = [weakref.ref(held.value) for held in dataset.inputs.code.objects.values()]
    del report, dataset
    gc.collect()
    assert [copy() for copy in copies] == [None, None]


SCRIPT = """
import evalreport
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

def make():
    return make_pipeline(FunctionTransformer(lambda d: d.iloc[:, :WIDTH]), DecisionTreeClassifier())

for WIDTH in (1, 4):
    print(evalreport.evaluate("study.toml", jobs=1).scores()["value"][0])
"""
FROM_MAIN = """
[datasets.iris]
builtin = "iris"
[evaluation]
learning_curve = false
split = { repeats = 1 }
[models.own]
factory = "__main__.make"
"""


@pytest.mark.system
def test_a_study_file_may_name_a_factory_of_the_script_that_runs_it(project):
    project.write("study.toml", FROM_MAIN)
    script = project.write("script.py", SCRIPT)
    done = subprocess.run([sys.executable, script], cwd=project.folder, capture_output=True)
    narrow, wide = map(float, done.stdout.split())
    assert narrow < 0.8 < 0.9 < wide


def test_the_command_line_refuses_a_factory_of_a_script(project):
    done = project.invoke("check", project.write("study.toml", FROM_MAIN))
    assert done.returncode == 2
    assert "move it to a module beside the study" in done.stderr


CELLS = [
    """
    import evalreport, numpy as np
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.datasets import load_wine
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, StandardScaler

    table, KEPT = load_wine(as_frame=True).frame, 2

    class First(TransformerMixin, BaseEstimator):
        def fit(self, x, y=None):
            return self

        def transform(self, x):
            return x.iloc[:, :KEPT]

    def errors(actual, predicted):
        return float(np.mean(actual != predicted))

    models = {
        "first": make_pipeline(First(), StandardScaler(), LogisticRegression()),
        "<b>roots</b>": make_pipeline(FunctionTransformer(lambda x: x**0.5), LogisticRegression()),
    }
    method = First.transform
    """,
    """
    report = evalreport.compare(
        models, table, target="target", split={"repeats": 1}, learning_curve=False,
        metrics={"accuracy": None, "errors": {"function": errors, "higher_is_better": False}},
    )
    report
    """,
    """
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = cross_val_score(models["first"], table, table["target"], cv=folds).mean()
    scores = report.scores().query("model == 'first' and part == 'test'")["value"]
    assert np.allclose(scores, [expected, 1 - expected])
    assert First.transform is method
    assert isinstance(report.fit("first")[-1][0], First)
    """,
    'report.chart("leaderboard")',
]


@pytest.mark.system
def test_a_notebook_compares_its_own_classes_and_a_new_kernel_reuses_the_fits(tmp_path):
    from evalreport.core.cache import Cache

    cells = [nbformat.v4.new_code_cell(textwrap.dedent(cell)) for cell in CELLS]
    notebook, shown = nbformat.v4.new_notebook(cells=cells), []

    class Client(NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *rest)

    Client(notebook, timeout=120).execute()
    outputs = notebook.cells[1].outputs
    assert any("<progress" in html for html in shown)
    assert [output.output_type for output in outputs] == ["display_data", "execute_result"]
    assert outputs[0].data["text/html"] == ""
    assert "<table" in outputs[1].data["text/html"]
    assert "&lt;b&gt;roots&lt;/b&gt;" in outputs[1].data["text/html"]
    assert "vega" in notebook.cells[3].outputs[0].data["text/html"]

    keys = {entry.key for entry in Cache(tmp_path / ".evalreport").entries()}
    notebook.cells[0].source = f"\n# Moved down.\n{notebook.cells[0].source}"
    del notebook.cells[2:]
    Client(notebook, timeout=120).execute()
    assert {entry.key for entry in Cache(tmp_path / ".evalreport").entries()} == keys
