"""Random studies of graded items in which nothing is wrong, so that nothing should be asked."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from evalreport.core.toml import toml

Floats = NDArray[np.float64]
Keys = dict[str, object]
_DATE = "2026-01-02T03-04-05.678901"

# How a table may write an answer's quality, and whether higher is then better.
_SCALES: dict[str, tuple[Callable[[Floats], NDArray[np.generic]], bool]] = {
    "passed": (lambda z: (z > 0).astype(int), True),
    "success": (lambda z: z > 0, True),
    "verdict": (lambda z: np.where(z > 0, "pass", "fail"), True),
    "letter": (lambda z: np.where(z > -0.5, "P", "F"), True),
    "credit": (lambda z: np.array([*"IPC"])[np.digitize(z, [-0.5, 0])], True),
    "stars": (lambda z: np.clip(3 + z, 1, 5).round(), True),
    "rating": (lambda z: np.clip(6.5 + 1.5 * z, 0, 10).round(), True),
    "points": (lambda z: 5 * np.digitize(z, [-0.5, 0.5]), True),
    "percent": (lambda z: np.clip(65 + 15 * z, 0, 100).round(), True),
    "reward": (lambda z: np.clip(z, -1, 1).round(), True),
    "preference": (lambda z: np.clip(z, -3, 3).round(), True),
    "margin": (lambda z: z.round(2), True),
    "f1": (lambda z: np.clip(0.5 + z / 3, 0, 1).round(3), True),
    "mistakes": (lambda z: np.exp(-z).astype(int), False),
    "tokens": (lambda z: np.exp(5 - z).round(), False),
}


def sound_graded(rng: Generator, folder: Path) -> Path:
    """Writes one study, with its tables or logs, and returns its path."""
    models, items = int(rng.integers(1, 5)), int(np.exp(rng.uniform(np.log(20), np.log(600))))
    write = (_table, _table, _table, _lm_eval, _inspect)[rng.integers(5)]
    samples = 1 if write is _lm_eval else int(rng.choice([1, 1, 3, 5]))
    quality = rng.normal(0.3, 0.6, (models, 1, 1)) + rng.normal(0, 0.8, (1, items, 1))
    quality = quality + rng.normal(0, 0.7, (models, items, samples))
    # Real benchmarks have a few questions twice.
    texts = np.arange(items)
    copies = rng.random(items) < rng.choice([0, 0.01, 0.03])
    texts[copies] = rng.integers(items, size=copies.sum())
    folder.mkdir(parents=True, exist_ok=True)
    tables = write(rng, folder, quality, [f"What is {text} + 1?" for text in texts])
    study = folder / "graded.toml"
    study.write_text("".join(f"{name} = {toml(keys)}\n" for name, keys in tables.items()), "utf-8")
    return study


def _table(rng: Generator, folder: Path, quality: Floats, texts: list[str]) -> Keys:
    column = str(rng.choice([*_SCALES]))
    spelt, higher = _SCALES[column]
    model, item, sample = np.indices(quality.shape).reshape(3, -1)
    table = pd.DataFrame({"model": model, "id": item, column: spelt(quality.ravel())})
    table[str(rng.choice(["question", "prompt", "vars.input"]))] = np.array(texts)[item]
    table["topic"] = rng.choice(["law", "art", "long sums"], len(texts))[item]
    dataset: Keys = {"task": "scores", "id": "id"}
    scores: Keys = {"path": "graded.csv"}
    if quality.shape[2] > 1:
        table["attempt"], dataset[str(rng.choice(["sample", "run"]))] = sample, "attempt"
    if rng.random() < 0.2:
        table["passage_id"], dataset["group"] = item // 4, "passage_id"
    if rng.random() < 0.2:
        table[column] = table[column].astype(object).mask(rng.random(len(table)) < 0.03)
        scores["missing"] = "drop"
    table.to_csv(folder / "graded.csv", index=False)
    return {
        "datasets": {"d": dataset},
        "metrics": {"m": {"column": column, "higher_is_better": higher}},
        "models": {
            f"m{at}": {"scores": scores | {"where": {"model": at}}} for at in range(len(quality))
        },
    }


def _lm_eval(rng: Generator, folder: Path, quality: Floats, texts: list[str]) -> Keys:
    cuts = np.sort(rng.choice(np.arange(1, len(texts)), rng.integers(4), replace=False))
    tasks = {f"task{at}": rows for at, rows in enumerate(np.split(np.arange(len(texts)), cuts))}
    by_size, higher = rng.random(2) < 0.7
    for model, passes in enumerate((quality[:, :, 0] > 0).astype(float)):
        (logs := folder / f"m{model}").mkdir(exist_ok=True)
        for task, rows in tasks.items():
            lines = (
                {"doc_id": at, "doc": {"question": texts[row]}, "filtered_resps": ["x"]}
                | {"filter": "none", "metrics": ["acc"], "doc_hash": texts[row], "acc": passes[row]}
                for at, row in enumerate(rows)
            )
            (logs / f"samples_{task}_{_DATE}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        figures = {task: passes[rows].mean() for task, rows in tasks.items()}
        figures["all"] = passes.mean() if by_size else np.mean([*figures.values()])
        totals = {
            "results": {n: {"acc,none": x, "acc_stderr,none": 0.1} for n, x in figures.items()},
            "group_subtasks": {"all": [*tasks]},
            "higher_is_better": {name: {"acc": bool(higher)} for name in figures},
        }
        (logs / f"results_{_DATE}.json").write_text(json.dumps(totals))
    return _of_logs(len(quality), "{model}")


def _inspect(rng: Generator, folder: Path, quality: Floats, texts: list[str]) -> Keys:
    reducers = {"mean": np.mean, "max": np.max, "median": np.median}
    reducer = str(rng.choice([*reducers]))
    for model, grades in enumerate(np.digitize(quality, [rng.choice([-0.5, 0]), 0])):
        samples = [
            {"id": item + 1, "epoch": epoch + 1, "input": texts[item]}
            | {"scores": {"match": {"value": "IPC"[grade]}}}
            for (item, epoch), grade in np.ndenumerate(grades)
        ]
        metrics = {"accuracy": {"value": reducers[reducer](grades / 2, axis=1).mean()}}
        log = {
            "status": "success",
            "eval": {"run_id": "r", "task": "sums", "model": f"m{model}"},
            "results": {"scores": [{"name": "match", "reducer": reducer, "metrics": metrics}]},
            "samples": samples,
        }
        (folder / f"m{model}.json").write_text(json.dumps(log))
    return _of_logs(len(quality), "{model}.json")


def _of_logs(models: int, path: str) -> Keys:
    return {
        "datasets": {"d": {"task": "scores"}},
        "models": {f"m{at}": {"scores": path} for at in range(models)},
    }
