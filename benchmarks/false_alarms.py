"""How often the findings that compare sets of rows are raised where nothing differs.

Run it from the repository's root: python -m benchmarks.false_alarms
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from evalreport.compiler.build import evaluate
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.execution.pool import Pool

CODES = ("shift", "weak-cohort", "disparity")
_FEATURES = ["a", "b", "c", "d", "e", "f"]
_STUDY = f"""
models.logistic.estimator = "LogisticRegression"
[datasets.d]
path = "inside.csv"
target = "y"
features = {_FEATURES}
protected = ["side"]
evaluation.metrics = ["roc_auc"]
evaluation.learning_curve = false
"""
_ONCE = "evaluation.split.repeats = 1\n"
_EXTERNAL = _ONCE + 'external.outside = "outside.csv"\n'


@dataclass(frozen=True)
class Design:
    """A dataset's keys, the rows in a group, and the autocorrelation of its features.

    With `ties`, three features have few values or sit at a limit, and most rows are positive.
    """

    keys: str
    group_size: int = 1
    memory: float = 0
    ties: bool = False

    def table(self, rng: np.random.Generator, rows: int) -> pd.DataFrame:
        unit = np.arange(rows) // self.group_size
        x = rng.normal(size=(rows, len(_FEATURES)))
        x = lfilter([np.sqrt(1 - self.memory**2)], [1, -self.memory], x, axis=0)
        x += rng.normal(size=x.shape)[unit] * (self.group_size > 1)
        if self.ties:
            x[:, 3:] = np.c_[x[:, 3] < 1.6, np.minimum(x[:, 4], -1), x[:, 5].round()]
        return pd.DataFrame(x, columns=_FEATURES).assign(
            y=(x[:, 0] + x[:, 1] + rng.logistic(size=rows) > (-1.5 if self.ties else 1)).astype(
                int
            ),
            unit=unit + rng.integers(10**12),
            side=rng.choice(["left", "right"], rows)[unit],
            weight=rng.lognormal(size=rows),
        )


DESIGNS = {
    "External set": Design(_EXTERNAL),
    "External set, weighted": Design(_EXTERNAL + 'weight = "weight"'),
    "External set, ties": Design(_EXTERNAL, ties=True),
    "External set, by 10": Design(_EXTERNAL + 'group = "unit"', 10),
    "Final test set, by 10": Design(
        _ONCE + 'evaluation.split.test_size = 0.25\ngroup = "unit"', 10
    ),
    "5 time folds": Design('time = "unit"'),
    "5 time folds, AR": Design('time = "unit"', memory=0.7),
}


def simulate(design: Design, replications: int, seed: int) -> dict[str, float]:
    """The share of studies that get a warning, by its code."""
    rng, raised = np.random.default_rng(seed), Counter[str]()
    with TemporaryDirectory() as folder, Pool(1) as pool:
        study = Path(folder, "study.toml")
        study.write_text(_STUDY + design.keys)
        for _ in range(replications):
            for name, rows in (("inside.csv", 600), ("outside.csv", 200)):
                design.table(rng, rows).to_csv(study.with_name(name), index=False)
            found = evaluate(load(study)[0], pool, Cache(None), Progress()).datasets["d"].findings
            raised.update({each.code for each in found if each.severity == "warning"})
    return {code: raised[code] / replications for code in CODES}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    print(f"| Design | {' | '.join(f'`{code}`' for code in CODES)} |\n|---|--:|--:|--:|")
    for name, design in DESIGNS.items():
        with threadpool_limits(1):
            shares = simulate(design, options.replications, options.seed).values()
        print(f"| {name} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
