"""Studies of several datasets of graded items, written from arrays."""

import numpy as np
import pandas as pd

METRICS = '[metrics]\npassed = { column = "passed", higher_is_better = true }\n'


def passes(seed, rates, items=80):
    """By model, passes on items whose difficulty the models share."""
    rng = np.random.default_rng(seed)
    hard = rng.random(items)
    return {
        model: 1 * (np.where(rng.random(items) < 0.5, hard, rng.random(items)) < rate)
        for model, rate in rates.items()
    }


def study_of(project, grades, more="", *, named=True, metrics=METRICS, keys="", **columns):
    """A study of `grades` by dataset and model. Unless `named`, all ids are plain numbers."""
    frames = []
    for dataset, by_model in grades.items():
        for model, values in by_model.items():
            values = np.asarray(values).reshape(len(values), -1)
            item, run = np.indices(values.shape).reshape(2, -1)
            ids = [f"{dataset}-{i}" for i in item] if named else item
            frame = {"set": dataset, "model": model, "id": ids, "run": run, "block": item // 4}
            frame |= {name: column[model] for name, column in columns.items()}
            frames.append(pd.DataFrame(frame | {"passed": values.ravel()}))
    project.write("scores.csv", pd.concat(frames))
    keys = keys or "group = false"
    text = "".join(
        f'[datasets.{name}]\ntask = "scores"\nwhere.set = "{name}"\n{keys}\n' for name in grades
    )
    for model in dict.fromkeys(model for by_model in grades.values() for model in by_model):
        having = [name for name in grades if model in grades[name]]
        text += f'[models.{model}]\nscores = {{ path = "scores.csv", where.model = "{model}" }}\n'
        text += f"datasets = {having}\n"
    return text + metrics + more
