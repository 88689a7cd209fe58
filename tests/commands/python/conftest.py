import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def customers():
    """A table with most of the dtypes that people have in memory, under a shuffled index."""
    random, rows = np.random.default_rng(0), 160
    table = pd.DataFrame(
        {
            "tenure": random.integers(1, 60, rows),
            "charge": random.normal(50, 10, rows).round(2),
            "ratio": random.random(rows).astype("float32"),
            "plan": pd.Series(random.choice(["basic", "plus", "pro"], rows), dtype=object),
            "zone": pd.Categorical(random.choice([10, 20, 30], rows)),
            "paper": random.random(rows) < 0.5,
            "code": pd.Series(random.choice(["1", "2", "3"], rows), dtype="string"),
        }
    )
    signal = (
        (table["tenure"] - 30) / 20
        + (table["plan"] == "pro")
        + (table["zone"] == 20)
        - table["paper"]
        + (table["code"] == "2").astype(float)
    )
    table["churn"] = np.where(signal + random.logistic(size=rows) > 0.5, "yes", "no")
    return table.set_axis(random.permutation(rows) + 1_000)


@pytest.fixture
def numbers(customers):
    return customers[["tenure", "charge", "churn"]]


@pytest.fixture
def fitted(monkeypatch):
    """The estimators' names in each fit that runs and is not reused, from now on."""
    from evalreport.execution.store import Store

    ran, put = [], Store.put

    def noting(store, fits, outcomes):
        ran.extend(fit.learner.code_names[-1:] for fit in fits)
        put(store, fits, outcomes)

    monkeypatch.setattr(Store, "put", noting)
    return ran
