import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

ANSWERED = """
[datasets.d]
path = "d.csv"
target = "y"
task = "classification"
[evaluation]
metrics = ["accuracy"]
[models]
good.predictions.column = "good"
twin.predictions.column = "good"
close.predictions.column = "close"
poor.predictions.column = "poor"
[[gates]]
"""
TRAINED = """
[datasets.d]
builtin = "diabetes"
[evaluation]
metrics = ["mae"]
split = { repeats = 1, test_size = 0.2 }
learning_curve = false
[models]
ridge = { estimator = "Ridge", params.alpha = 0.1 }
tree.estimator = "DecisionTreeRegressor"
broken = { estimator = "KNeighborsRegressor", params.n_neighbors = 9999 }
[[gates]]
"""


@pytest.fixture
def gate(project):
    """Of 100 rows, good gets 80 right, close 78 and poor 55."""
    y, row = np.arange(100) % 2, np.arange(100)
    wrong = {"good": row < 20, "close": (row >= 4) & (row < 26), "poor": row < 45}
    project.write("d.csv", pd.DataFrame({"y": y, **{k: y ^ each for k, each in wrong.items()}}))

    def judged(study, keys):
        (judged,) = project.results(study + keys.replace("; ", "\n")).gates
        return judged

    return judged


@pytest.mark.parametrize(
    ("keys", "passed"),
    [
        ('model = "good"; at_least = 0.8', True),
        ('model = "good"; at_least = 0.8001', False),
        ('model = "good"; at_most = 0.8', True),
        ('model = "good"; at_least = 0.75; on = "interval"', False),
        ('model = "good"; at_most = 0.85; on = "interval"', False),
        ('model = "good"; beats = "poor"', True),
        ('model = "good"; beats = "poor"; margin = 0.2', False),
        ('model = "good"; beats = "baseline"', True),
        ('model = "good"; beats = "close"', False),
        ('model = "good"; beats = "close"; on = "estimate"', True),
        ('model = "good"; beats = "twin"; on = "estimate"', False),
        ('model = "close"; not_worse_than = "good"; margin = 0.03', False),
        ('model = "close"; not_worse_than = "good"; margin = 0.02; on = "estimate"', True),
        ('model = "close"; not_worse_than = "good"; margin = 0.15', True),
        ('model = "twin"; not_worse_than = "good"; margin = 0', True),
        ('model = "good"; metric = "log_loss"; at_most = 100', False),
    ],
)
def test_a_gate_passes_only_what_is_shown(gate, keys, passed):
    assert gate(ANSWERED, keys).passed is passed


def test_the_unfavourable_end_of_the_interval_is_what_is_observed(gate):
    wilson = binomtest(80, 100).proportion_ci(method="wilson")

    assert gate(
        ANSWERED, 'model = "good"; at_least = 0; on = "interval"'
    ).observed == pytest.approx(wilson.low)
    assert gate(ANSWERED, 'model = "good"; at_most = 1; on = "interval"').observed == pytest.approx(
        wilson.high
    )


def test_for_a_loss_the_upper_end_of_the_pairs_own_interval_decides(project, gate):
    results = project.results(TRAINED + 'model = "ridge"\nbeats = "tree"')

    (judged,), pair = results.gates, results.datasets["d"].comparisons[0]
    assert (judged.observed, judged.passed) == (pair.high, True)
    assert not gate(TRAINED, 'model = "tree"; beats = "ridge"').passed
    assert not gate(TRAINED, 'model = "tree"; not_worse_than = "ridge"; margin = 1').passed
    assert gate(TRAINED, 'model = "tree"; not_worse_than = "ridge"; margin = 50').passed


def test_a_gate_on_the_final_test_reads_that_score(project):
    results = project.results(
        TRAINED + 'model = "ridge"\nmetric = "r2"\nat_least = 0\nfinal_test = true'
    )

    assert results.gates[0].observed == results.datasets["d"].models["ridge"].final_test["r2"].value


@pytest.mark.parametrize(
    "keys", ['model = "broken"; at_most = 1e9', 'model = "ridge"; beats = "broken"']
)
def test_a_failed_model_fails_its_gate(gate, keys):
    judged = gate(TRAINED, keys)

    assert (judged.passed, judged.observed) == (False, None)
    assert judged.message.endswith("Its rival failed." if "beats" in keys else "The model failed.")


def test_a_near_miss_is_not_rounded_into_a_pass(project, gate):
    value = gate(TRAINED, 'model = "ridge"; at_most = 1e9').observed

    missed = gate(TRAINED, f'model = "ridge"; at_most = {value - 0.001}')

    assert float(missed.message.split("It has ")[1].split()[0]) > missed.bound


def test_gates_come_back_from_the_cache_and_a_new_bound_fits_nothing(project, gate):
    study = ANSWERED + 'model = "good"\nat_least = '
    first, _ = project.cached(study + "0.9")

    assert project.cached(study + "0.9")[0].gates == first.gates
    results, ran = project.cached(study + "0.7")
    assert (len(first.failed_gates()), results.failed_gates(), ran) == (1, [], 0)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('model = "god"; at_least = 1', 'gates[1].model: there is no model "god". Did you mean'),
        ('model = "good"; not_worse_than = "poor"', "needs margin"),
        ('model = "good"; at_least = 1; at_most = 2', "cannot be used together"),
        ('model = "good"; at_least = 1; final_test = true', "has no final test set"),
        ('model = "good"; at_most = 1; metric = "rmse"', "gates[1].metric: "),
    ],
)
def test_a_gate_that_cannot_be_judged_is_bad_input(project, gate, keys, expected):
    (problem,) = project.problems(ANSWERED + keys.replace("; ", "\n"))

    assert expected in problem
