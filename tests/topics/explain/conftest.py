import numpy as np
import pandas as pd
import pytest

from evalreport.compiler.build import evaluate
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from tests.topics.explain.linear import study


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(20, 80, 300).astype(float),
            "income": random.normal(40_000, 9_000, 300).round(),
            "smokes": random.choice(["no", "yes"], 300, p=[0.4, 0.6]),
            "site": random.choice(["east", "north", "west"], 300, p=[0.25, 0.5, 0.25]),
        }
    )
    signal = 0.06 * table.age - table.income / 20_000 + (table.smokes == "yes") - 2
    return table.assign(y=signal + 0.8 * (table.site == "west") + random.logistic(size=300))


@pytest.fixture
def run(project):
    """A model's results on a table, and the training and test rows of each split."""

    def run(table, *args, **kwargs):
        project.write("d.csv", table)
        (evaluation,) = project.prepare(study(*args, **kwargs))
        splits = evaluation.experiment.outer
        results = evaluate([evaluation], project.pool, Cache(None), Progress())
        result = results.datasets["d"].models["m"]
        assert result.status == "ok", result.error
        return result, [(table.iloc[s.train], table.iloc[s.test]) for s in splits]

    return run
