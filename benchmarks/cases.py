"""The speed benchmarks. Each yields, for every round, its measures as (top, bottom) of a ratio."""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.datasets import load_iris
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks import plain
from benchmarks.table import mixed_table
from evalreport import Results, load_results
from evalreport.compiler import build
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.execution.pool import Pool

ROOT = Path(__file__).parent.parent
STUDIES = Path(__file__).parent / "studies"
Rounds = Generator[dict[str, tuple[float, float]], None, None]


@dataclass(frozen=True)
class Setting:
    """A case's temporary folder, and any interpreter that has skore."""

    folder: Path
    skore: str | None

    def study(self, name: str, rows: int = 20_000) -> Path:
        mixed_table(rows).to_csv(self.folder / "table.csv", index=False)
        shutil.copytree(STUDIES, self.folder, dirs_exist_ok=True)
        return self.folder / f"{name}.toml"

    def run(self, *command: object) -> tuple[float, str]:
        """The seconds that a process takes, and what it prints."""
        seconds, done = timed(lambda: subprocess.run(**self.process(command), check=True))
        return seconds, done.stdout

    def build(self, study: Path, *, cold: bool = True) -> float:
        for name in ("site", ".evalreport") if cold else ():
            shutil.rmtree(self.folder / name, ignore_errors=True)
        return self.run(sys.executable, "-m", "evalreport", "build", study, "-j", 2, "-q")[0]

    def process(self, command: tuple[object, ...]) -> dict[str, Any]:
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        arguments = [*map(str, command)]
        return {
            "args": arguments,
            "cwd": self.folder,
            "env": environment,
            "stdout": subprocess.PIPE,
        }


def timed(work: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> Any:
    start = clock()
    result = work()
    return clock() - start, result


def check_same(ours: Results, theirs: dict[str, float]) -> None:
    """Stops the benchmark unless both sides have the same primary scores."""
    (dataset,) = ours.datasets.values()
    for name, expected in theirs.items():
        if not math.isclose(value := dataset.primary(name).value, expected, abs_tol=1e-6):
            raise SystemExit(f"The two sides differ on {name}: {value} and {expected}.")


def evaluate(study: Path, pool: Pool) -> Results:
    """From the study file to all its results, without the cache or the site."""
    return build.evaluate(load(study)[0], pool, Cache(None), Progress())


def _evaluations(study: Path, theirs: Callable[[], dict[str, float]]) -> Rounds:
    """Times evaluating a study against scikit-learn, with both sides' workers started."""
    with Pool(2) as pool:
        # An untimed round starts both sides' workers.
        theirs(), evaluate(study, pool)
        while True:
            (slow, expected), (quick, results) = (
                timed(theirs),
                timed(lambda: evaluate(study, pool)),
            )
            check_same(results, expected)
            yield {"scikit-learn's time over ours": (slow, quick)}


def grids(setting: Setting) -> Rounds:
    data = load_iris(return_X_y=True)
    return _evaluations(
        STUDIES / "grids.toml", lambda: plain.scores(plain.iris_grids(), *data, ["accuracy"])
    )


def cheap(setting: Setting) -> Rounds:
    study = setting.study("cheap")

    def theirs() -> dict[str, float]:
        table = pd.read_csv(setting.folder / "table.csv")
        return plain.scores(plain.cheap_models(), table.drop(columns="y"), table.y, plain.METRICS)

    return _evaluations(study, theirs)


def ensembles(setting: Setting) -> Rounds:
    study, table = setting.study("ensembles"), mixed_table(20_000)
    y, splits = table.pop("y").to_numpy(), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(table, y):
        encoder = plain.encoder().fit(table.iloc[train])
        splits.append([(encoder.transform(table.iloc[rows]), y[rows]) for rows in (train, test)])

    def bare() -> dict[str, list[Any]]:
        return {
            name: [model.fit(*train).predict(x) for train, (x, _) in splits]
            for name, model in plain.ensembles().items()
        }

    # On one core these fits stay in this process, so its clock has all of our time.
    with Pool(1) as pool, threadpool_limits(1):
        while True:
            theirs, predicted = timed(bare, time.process_time)
            ours, results = timed(lambda: evaluate(study, pool), time.process_time)
            truths = [truth for _, (_, truth) in splits]
            means = {
                name: sum(map(balanced_accuracy_score, truths, predictions)) / len(predictions)
                for name, predictions in predicted.items()
            }
            check_same(results, means)
            yield {"our CPU time over the bare calls'": (ours, theirs)}


def _cold_builds(setting: Setting, study: Path, *script: object) -> Rounds:
    """Times a cold build against a script that prints the same scores."""
    while True:
        (theirs, printed), ours = setting.run(*script), setting.build(study)
        expected = json.loads(printed.splitlines()[-1])
        check_same(load_results(setting.folder / "site" / study.stem), expected)
        yield {"the script's time over ours": (theirs, ours)}


def _searches(setting: Setting, name: str, rows: int = 20_000) -> Rounds:
    script = sys.executable, "-m", "benchmarks.plain", name
    return _cold_builds(setting, setting.study(name, rows), *script)


def nested(setting: Setting) -> Rounds:
    return _searches(setting, "nested")


def neighbours(setting: Setting) -> Rounds:
    return _searches(setting, "neighbours", 10_000)


def sizes(setting: Setting) -> Rounds:
    return _searches(setting, "sizes", 10_000)


def halving(setting: Setting) -> Rounds:
    study = setting.study("halving")
    while True:
        theirs, printed = setting.run(sys.executable, "-m", "benchmarks.plain", "halving")
        ours, exhaustive = setting.build(study), json.loads(printed)["boosting"]
        score = load_results(setting.folder / "site/halving").datasets["table"].primary("boosting")
        print(
            f"{score.value:.4f} ({score.low:.4f} to {score.high:.4f}); exhaustive {exhaustive:.4f}"
        )
        if not score.low <= exhaustive <= score.high:
            raise SystemExit("The exhaustive search's score is outside the interval.")
        yield {"the script's time over ours": (theirs, ours)}


def skore(setting: Setting) -> Rounds:
    script = setting.skore or sys.executable, "-m", "benchmarks.with_skore"
    return _cold_builds(setting, STUDIES / "cancer.toml", *script)


def compare(setting: Setting) -> Rounds:
    return _from_memory(setting, "small")


def compare_large(setting: Setting) -> Rounds:
    return _from_memory(setting, "large")


def _from_memory(setting: Setting, size: str) -> Rounds:
    """Times `compare` against skore's comparison, each in a new process with an empty cache."""

    def run(python: str, side: str) -> dict[str, Any]:
        shutil.rmtree(setting.folder / ".evalreport", ignore_errors=True)
        printed = setting.run(python, "-m", "benchmarks.from_memory", side, size)[1]
        return json.loads(printed.splitlines()[-1])

    while True:
        theirs = run(setting.skore or sys.executable, "skore")
        ours, curved = run(sys.executable, "default"), run(sys.executable, "curve")
        for name, expected in theirs["scores"].items():
            if not math.isclose(value := ours["scores"][name], expected, abs_tol=1e-6):
                raise SystemExit(f"The two sides differ on {name}: {value} and {expected}.")
        yield {
            "skore's time over ours": (theirs["seconds"], ours["seconds"]),
            "with the tool's import": (
                theirs["seconds"] + theirs["import"],
                ours["seconds"] + ours["import"],
            ),
            "with a learning curve": (theirs["seconds"], curved["seconds"]),
            "first call over one with one more model": (ours["seconds"], ours["again"]),
        }


def rebuild(setting: Setting) -> Rounds:
    studies = Path(shutil.copytree(ROOT / "studies", setting.folder / "studies"))
    edited = studies / "penguins.toml"
    while True:
        cold, unchanged = setting.build(studies), setting.build(studies, cold=False)
        edited.write_text(edited.read_text().replace('summary = "', 'summary = "Edited. ', 1))
        yield {
            "cold over unchanged": (cold, unchanged),
            "cold over one card edited": (cold, setting.build(studies, cold=False)),
        }


def start(setting: Setting) -> Rounds:
    while True:
        theirs, _ = setting.run(sys.executable, "-c", "import sklearn")
        ours, _ = setting.run(sys.executable, "-m", "evalreport", "--help")
        yield {"importing scikit-learn over --help": (theirs, ours)}
