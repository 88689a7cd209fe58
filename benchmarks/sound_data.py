"""How often sound data is asked a question, or has a score voided.

Run it from the repository's root: python -m benchmarks.sound_data
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.sound_forecasts import sound_forecast
from benchmarks.sound_graded import sound_graded
from evalreport.analysis.copies import needs_predictions
from evalreport.compiler.build import evaluate
from evalreport.compiler.findings import data_findings
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.core.errors import InputError
from evalreport.execution.pool import Pool

OUTCOMES = ("asked", "void", "regrouped")
_LABELS = (("no", "yes"), ("0", "1"), ("benign", "malignant"), ("N", "Y"), ("False", "True"))
_SPLITS = ("", "", 'split.method = "kfold"', 'split.method = "holdout"', "split.test_size = 0.2")


def _features(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Correlated columns that are fine, coarse or derived, and the signal that they carry."""
    count = int(rng.integers(2, 13))
    shared = rng.uniform(0, 0.7)
    latent = shared**0.5 * rng.normal(size=(rows, 1))
    latent = latent + (1 - shared) ** 0.5 * rng.normal(size=(rows, count))
    coarse, columns = rng.choice([0, 0.5, 1]), {}
    for at, values in enumerate(latent.T):
        column = pd.Series((50 + 10 * values).round(int(rng.integers(0, 3))))
        if rng.random() < coarse:
            codes = np.searchsorted(np.sort(rng.normal(0, 0.7, rng.integers(1, 5))), values)
            words = np.array(["None", "low", "medium", "high", "top"])
            column = pd.Series(words[codes] if rng.random() < 0.5 else codes)
        if rng.random() < 0.2:
            # Gaps come at random, or mostly with low values.
            chance = rng.uniform(0.02, 0.9) * np.where(values < 0, 1, rng.choice([1, 0.3]))
            column = column.mask(rng.random(rows) < chance)
        columns[f"x{at}"] = column
    table = pd.DataFrame(columns)
    if rng.random() < 0.3 and len(numbers := list(table.select_dtypes("number"))) > 1:
        first, second = table[numbers[0]], table[numbers[1]]
        table = table.assign(total=first + second, product=first * second, large=first > second)
    signal = latent @ rng.normal(size=count)
    return table, signal / signal.std()


def sound_table(rng: np.random.Generator, folder: Path) -> Path:
    """Writes a study of independent rows, or of subjects that it names, with no leak."""
    rows = int(np.exp(rng.uniform(np.log(60), np.log(5000))))
    (table, signal), keys = _features(rng, rows), ""
    if rng.random() < 0.2:
        table["patient_id"] = subjects = rng.integers(0, rows // 4, rows)
        signal, keys = signal + 0.5 * rng.normal(size=rows)[subjects], 'group = "patient_id"'
    if rng.random() < 0.4:
        table["row_id"] = np.arange(rows)
    if rng.random() < 0.4:
        table["store_id"] = rng.integers(0, rng.integers(5, rows // 3), rows)
    if rng.random() < 0.3:
        days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D")
        table["opened"] = days.strftime(str(rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y"])))
    explained = rng.uniform(0, 0.95)
    y = explained**0.5 * signal + (1 - explained) ** 0.5 * rng.normal(size=rows)
    kind = rng.choice(["two", "two", "several", "number", "count"])
    if kind == "two":
        cut = np.quantile(y, 1 - rng.uniform(max(0.03, 15 / rows), 0.5))
        table["y"] = rng.choice(_LABELS)[(y > cut).astype(int)]
    elif kind == "several":
        table["y"] = pd.qcut(y, int(rng.integers(3, 6)), labels=False)
    else:
        table["y"] = y.round(2) if kind == "number" else rng.poisson(np.exp(y))
    table.to_csv(folder / "data.csv", index=False)
    tree = "DecisionTreeRegressor" if kind in ("number", "count") else "DecisionTreeClassifier"
    (study := folder / "study.toml").write_text(
        f'models.tree.estimator = "{tree}"\n[datasets.d]\npath = "data.csv"\ntarget = "y"\n{keys}\n'
        f"[evaluation]\nlearning_curve = false\n{rng.choice(_SPLITS)}\n"
    )
    return study


KINDS: dict[str, Callable[[np.random.Generator, Path], Path]] = {
    "Tables": sound_table,
    "Forecasts": sound_forecast,
    "Graded items": sound_graded,
}


def outcomes(study: Path, pool: Pool) -> set[str]:
    """Any refusal counts as asked. Models are fitted only where that decides what is void."""
    try:
        (datasets,) = load(study)
    except InputError:
        return {"asked"}
    experiments = [dataset.experiment for dataset in datasets]
    findings = [finding for experiment in experiments for finding in data_findings(experiment)[0]]
    if any(map(needs_predictions, findings)):
        results = evaluate(datasets, pool, Cache(None), Progress())
        findings = [
            finding for dataset in results.datasets.values() for finding in dataset.findings
        ]
    happened = {
        "void": any(finding.voids for finding in findings),
        "regrouped": any(experiment.dataset.groups_are_copies for experiment in experiments),
    }
    return {name for name, did in happened.items() if did}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    print("| Studies | Asked | Void | Copies kept together |\n|---|---|---|---|")
    with Pool(1) as pool, threadpool_limits(1):
        for kind, write in KINDS.items():
            counts = Counter[str]()
            for index in range(options.replications):
                with TemporaryDirectory() as folder:
                    rng = np.random.default_rng([options.seed, index])
                    counts.update(outcomes(write(rng, Path(folder)), pool))
            shares = (f"{counts[name] / options.replications:.1%}" for name in OUTCOMES)
            print(f"| {kind} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
