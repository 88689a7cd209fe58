"""The studies that the browser tests build: between them, they give every kind of page."""

import json

import numpy as np
import pandas as pd

MARKUP = '<img src=x onerror=alert(1)></script>{{ 7*7 }}{% x %}"a.b[0]"\x0b&amp;猫ش'


def written(place):
    return f"{place} {MARKUP}"


def shown(place):
    return written(place).replace("\x0b", "␋")


def quoted(place):
    return json.dumps(written(place))


ONE = f"""
title = {quoted("Study")}

[datasets.pets]
title = {quoted("Dataset")}
path = "pets.csv"
target = "kind"
drop = ["weight"]
slices = [{quoted("Column")}]

[evaluation]
metrics = ["f1", "log_loss"]
split = {{ method = "kfold", folds = 3, repeats = 1 }}
learning_curve = {{ sizes = [0.5, 1.0] }}
importance = true

[models.linear]
title = {quoted("Model")}
estimator = "LogisticRegression"
search = {{ grid = {{ C = [0.1, 1] }}, folds = 2 }}

[models.linear.card]
intended_use = {quoted("Card")}
limitations = "**Bold**, ![a picture](https://example.org/a.png), [a trap](javascript:alert(1))"

[models.ridge]
estimator = "RidgeClassifier"

[models.broken]
estimator = "KNeighborsClassifier"
params = {{ n_neighbors = 500 }}

[models.outside]
predictions = {{ column = "answer" }}

[[gates]]
model = "linear"
beats = "baseline"
on = "estimate"

[[gates]]
model = "outside"
at_least = 0.99
"""

SEVERAL = """
[datasets.weights]
path = "pets.csv"
target = "weight"
features = ["size"]

[datasets.sizes]
path = "pets.csv"
target = "size"
features = ["weight"]

[evaluation]
metrics = ["rmse"]
split = { method = "kfold", folds = 3, repeats = 1 }
learning_curve = false

[models.line]
estimator = "LinearRegression"
"""

PAGES = {
    "index": "index.html",
    "study": "one/index.html",
    "several datasets": "several/index.html",
    "dataset": "several/weights/index.html",
    "classification card": "one/pets/linear.html",
    "regression card": "several/weights/line.html",
    "outside card": "one/pets/outside.html",
    "failed card": "one/pets/broken.html",
    "report": "one/report.html",
}
WITH_CHARTS = [kind for kind in PAGES if kind not in ("index", "several datasets", "failed card")]


def write_studies(folder):
    rng = np.random.default_rng(0)
    size = rng.normal(size=120)
    pets = {
        "size": size,
        "weight": 3 * size + rng.normal(size=120),
        written("Column"): rng.choice([written("Value"), "other"], 120),
        "kind": np.where(size + rng.normal(size=120) > 0.3, written("Label"), "dog"),
    }
    pets["answer"] = np.where(size > -1, pets["kind"], written("Answer"))
    pd.DataFrame(pets).to_csv(folder / "pets.csv", index=False)
    (folder / "one.toml").write_text(ONE, encoding="utf-8")
    (folder / "several.toml").write_text(SEVERAL, encoding="utf-8")
