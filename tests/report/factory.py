"""Made-up results of any shape, for testing pages without fitting a model."""

import random

from evalreport.analysis.ranking import rank
from evalreport.results import Results

RATES = ("selection_rate", "recall", "false_positive_rate")
STEP = {"name": "svc", "estimator": "SVC", "role": "estimator", "params": {"C": 1.5}}


def score(value, width=0.031):
    return {
        "value": value,
        "low": value - width,
        "high": value + width,
        "train": value + 0.04,
        "train_low": value + 0.02,
        "train_high": value + 0.06,
        "splits": [value + gap for gap in (-0.03, -0.01, 0, 0.01, 0.03)],
        "method": "t",
    }


def class_report(classes, rng):
    size = range(len(classes))
    return report_of(classes, [[rng.randint(1, 9) + 300 * (i == j) for j in size] for i in size])


def report_of(classes, confusion):
    def row(label, support):
        at = classes.index(label) if label in classes else 0
        precision = confusion[at][at] / (sum(actual[at] for actual in confusion) or 1)
        return {
            "label": label,
            "precision": precision,
            "recall": 0.7,
            "f1": 0.75,
            "support": support,
        }

    return {
        "classes": [row(label, sum(own)) for label, own in zip(classes, confusion, strict=True)],
        **{kind: row(kind, sum(map(sum, confusion))) for kind in ("macro", "weighted")},
        "confusion": confusion,
    }


def residuals():
    edges = [10.0 * i for i in range(21)]
    cells = [(i, j, 9 - 2 * abs(i - j)) for i in range(20) for j in range(20) if abs(i - j) < 4]
    grid = {"x_edges": edges, "y_edges": edges, "cells": cells}
    return {
        "predicted_by_actual": grid,
        "residual_by_predicted": {**grid, "y_edges": [edge - 100 for edge in edges]},
        "histogram": {"edges": [-2, -1, 0, 1, 2], "counts": [3, 20, 22, 0]},
        "by_size": [
            {"low": 50 * i, "high": 50 * i + 50, "rows": 125, "mae": 10 + i, "rmse": 14 + i}
            | {"bias": 4 * i - 6, "baseline_mae": 20 + 30 * abs(i - 1.5)}
            for i in range(4)
        ],
    }


def class_curves(label, power, share, rng, points):
    """Jagged points, which thinning cannot shorten for free."""
    xs = [i / (points - 1) for i in range(points)]
    recalls = [0, *sorted(rng.random() ** power for _ in xs[2:]), 1]
    precisions = [1 - (1 - share) * x ** (1 / power) * rng.uniform(0.9, 1) for x in xs]
    return {
        "label": label,
        "share": share,
        "roc": {"x": xs, "y": recalls},
        "roc_auc": 1 / (1 + power),
        "precision_recall": {"x": xs, "y": precisions},
        "average_precision": 1 - (1 - share) * power / (1 + power),
    }


def curves(classes, value, rng, points=12):
    binary = len(classes) == 2
    steps = [i / 100 for i in range(101)]
    bins = [
        {"predicted": p, "observed": p**value, "low": 0.9 * p**value, "high": p ** (value / 1.5)}
        | {"rows": 50}
        for p in steps[5::10]
    ]
    thresholds = {
        "scale": "probability",
        "thresholds": steps,
        "precision": [0.3 + 0.7 * t for t in steps[:-1]] + [None],
        "recall": [1 - t * t for t in steps],
        "f1": [2 * (0.3 + 0.7 * t) * (1 - t * t) / (1.3 + 0.7 * t - t * t) for t in steps],
        "counts": {
            "positives": 150,
            "negatives": 350,
            "caught": [round(150 * (1 - t * t)) for t in steps],
            "false_alarms": [round(350 * (1 - t) ** 2) for t in steps],
        },
        "used": 0.5,
    }
    return {
        "classes": [
            class_curves(label, 1 - value + 0.01 * i, 1 / len(classes), rng, points)
            for i, label in enumerate(classes[binary:])
        ],
        "calibration": {
            "event": "positive" if binary else "likeliest",
            "bins": bins,
            "error": 0.03,
            "spread": {"edges": steps[::10], "shares": [0.1] * 10},
            "margin": 0.08,
            "cases": 150,
        },
        "thresholds": thresholds if binary else None,
    }


def slices(column, labels, value, binary):
    """The last slice is small."""

    def part(i, label):
        own, share = value - 0.03 * i, 0.2 + 0.05 * i
        rate = {"value": share, "low": share - 0.04, "high": share + 0.04, "rows": 90}
        small = i == len(labels) - 1
        return {
            "label": label,
            "rows": 9 if small else 200 - i,
            "small": small,
            "small_because": "only 9 rows" if small else None,
            **{"value": own, "low": own - 0.05, "high": own + 0.05, "baseline": 0.4},
            "rates": dict.fromkeys(RATES if binary else (), rate | {"hits": round(90 * share)}),
        }

    gap = {"highest": labels[1], "lowest": labels[0], "difference": 0.05, "high": 0.12}
    gaps = [{**gap, "rate": "selection_rate", "low": 0.01}, {**gap, "rate": "recall", "low": -0.02}]
    return {
        "column": column,
        "slices": [part(i, label) for i, label in enumerate(labels)],
        "overall": value,
        "gaps": gaps if binary else [],
        "method": "t",
        "rate_method": "t" if binary else None,
    }


def importance(columns, value):
    losses = {column: value / 4 / (i + 1) - 0.004 for i, column in enumerate(columns)}
    return {
        "metric": "f1",
        "columns": [
            {"column": column, "loss": x, "spread": 0.01, "least": x - 0.02, "most": x + 0.02}
            for column, x in losses.items()
        ],
        "shuffles": 5,
        "rows": 500,
    }


def explained(found, text="north"):
    """The same dataset, with coefficients and partial dependence for its first model."""
    classes = found["classes"] or []
    labels = classes[1:] or [None]

    def term(kind, value, **what):
        spread = {"spread": abs(value) / 10, "least": value - abs(value) / 5, "splits": 10}
        return {"kind": kind, "value": value, "most": value + abs(value) / 5, **spread, **what}

    def responses(*means):
        least, most = ([mean + shift for mean in means] for shift in (-0.05, 0.05))
        return [{"label": c, "mean": means, "least": least, "most": most} for c in labels]

    terms = [
        term("intercept", -2.5),
        term("slope", 0.00002, column="income"),
        term("category", 0.6931, column=text, category=None, reference=text),
    ]
    found["models"]["m0"]["coefficients"] = {
        "scale": "log_odds" if classes else "target",
        "equations": [{"label": label, "terms": terms} for label in labels],
        "against": classes[0] if classes else None,
        "splits": 10,
    }
    found["models"]["m0"]["dependence"] = {
        "scale": "probability" if classes else "target",
        "columns": [
            {"column": "income", "numbers": [0.5, 1, 2.5], "responses": responses(0.2, 0.3, 0.6)},
            {"column": text, "categories": [text, None], "responses": responses(0.4, 0.3)},
        ],
        "rows": 500,
        "splits": 5,
    }
    return found


def search(value, text):
    candidates = [
        {
            "params": {"depth": i, "kind": text},
            "score": value - 0.002 * i,
            "spread": 0.02,
            "rank": i + 1,
            "wins": {0: 3, 2: 2}.get(i, 0),
            "fit_time": 0.001 * (i + 1),
            "fit_time_spread": 0.0002,
            "predict_time": 0.0004,
            "predict_time_spread": 0.0001,
        }
        for i in range(12)
    ]
    return {
        "kind": "grid",
        "metric": "f1",
        "inner": "3 stratified folds",
        "candidates": candidates,
        "chosen": [candidates[i]["params"] for i in (0, 0, 2, 0, 2)],
        "recommended": candidates[0]["params"],
        "best_inner": value + 0.01,
        "nested": value,
    }


def model(title, value, classes, text, rng):
    test = [value - gap for gap in (0.2, 0.05, 0)]
    return {
        "title": title,
        "status": "ok",
        "card": {"summary": text, "intended_use": text},
        "features": ["age", text],
        "pipeline": [{**STEP, "defaults": {"kernel": text}}],
        "metrics": {"f1": score(value), "log_loss": score(1.2 - value)},
        "class_report": class_report(classes, rng) if classes else None,
        "residuals": None if classes else residuals(),
        "curves": curves(classes, value, random.Random(value)) if classes else None,
        "slices": [slices("plan", ["basic", "plus", text], value, len(classes) == 2)],
        "importance": importance(["age", text], value),
        "search": search(value, text),
        "learning_curve": {
            "sizes": [40, 200, 400],
            "train": [0.99, 0.97, 0.95],
            "test": test,
            "test_low": [x - 0.03 for x in test],
            "test_high": [x + 0.03 for x in test],
            "fit_time": [0.001, 0.004, 0.01],
            "predict_time": [0.001, 0.001, 0.002],
            "errors": [None] * 3,
            "reading": {"trend": "rising", "overfits": False, "text": "More rows would help."}
            | {"brief": "It would help."},
        },
        "timing": {"fit": rng.uniform(0.001, 2), "predict": 0.002, "total": 9.5, "fits": 20},
        "notes": [text],
    }


def comparison(a, b, gap, family):
    return {
        "a": a,
        "b": b,
        "metric": "f1",
        "difference": gap,
        "low": gap - 0.04,
        "high": gap + 0.04,
        "p": 0.0001 if gap > 0.05 else 0.3,
        "p_adjusted": 0.0004 if gap > 0.05 else 0.6,
        "family": family,
        "verdict": "better" if gap > 0.05 else "inconclusive",
        "method": "t",
    }


def cohort(title, columns=0):
    profiles = [{"name": f"x{i}", "missing": 0, "mean": i} for i in range(columns)]
    return {"title": title, "rows": 77, "target": {"name": "y", "missing": 0}, "columns": profiles}


def cohorts(**by_name):
    """The fields of a dataset that has these cohorts."""
    return {"cohorts": by_name, "development": cohort("Development")}


def dataset(titles=("Forest", "Tree"), classes=("no", "yes"), text="Plain words."):
    """A dataset as plain values, for a test to alter. No classes make it a regression."""
    rng = random.Random(0)
    values = {f"m{i}": 0.9 - 0.02 * i for i in range(len(titles))}
    models = {
        name: model(title, value, classes, text, rng)
        for (name, value), title in zip(values.items(), titles, strict=True)
    }
    models["baseline"] = model("", 0.4, classes, text, rng)
    models["baseline"].update(search=None, learning_curve=None, importance=None, card={})
    pairs = [(a, b) for i, a in enumerate(values) for b in list(values)[i + 1 :]]
    targets = list(classes) if len(classes) > 2 else ["target"]
    return {
        "title": text,
        "description": text,
        "citation": text,
        "origin": "data.csv",
        "rows": 500,
        "target": text,
        "task": "classification" if classes else "regression",
        "classes": list(classes) or None,
        "positive": classes[1] if len(classes) == 2 else None,
        "primary_metric": "f1",
        "confidence": 0.95,
        "data_hash": "ab12" * 16,
        "splits_hash": "cd34" * 16,
        "metrics": {
            "f1": {
                "title": "F1",
                "higher_is_better": True,
                "builtin": "f1",
                "meaning": "a score from 0 to 1",
            },
            "log_loss": {"title": "log loss", "higher_is_better": False},
        },
        "methods": {
            "t": {
                "title": "Corrected t",
                "description": "Allows for shared training rows.",
                "phrase": "the corrected t",
            },
            "overlap": {
                "title": "Overlap rule",
                "description": "Disjoint intervals decide.",
                "phrase": "the overlap of two intervals",
            },
        },
        "periods": [
            {"start": day, "end": day, "rows": 100, "target": 0.3, "scores": values}
            for day in ("2024-01-01", "2024-02-01", "2024-03-01")
        ],
        "split": {
            "method": "kfold",
            "description": "5 folds",
            "folds": 5,
            "repeats": 1,
            "train_sizes": [400] * 5,
            "test_sizes": [100] * 5,
        },
        "data": {
            "columns": [
                {"name": "age", "kind": "number", "missing": 4, "distinct": 60, "mean": 41.2},
                {"name": text, "kind": "category", "missing": 0, "distinct": 3},
            ],
            "class_counts": [20 + 7 * i for i in range(len(classes))] or None,
            "target_histogram": None if classes else {"edges": [0, 5, 10], "counts": [300, 200]},
            "correlations": {
                "features": ["age", text],
                "targets": targets,
                "values": [[rng.uniform(-1, 1) for _ in targets] for _ in range(2)],
                "total": 2,
            },
        },
        "conclusion": {
            "text": f"Use {titles[0]}. It has F1 0.900 (0.869 to 0.931).",
            "decision": f"Use {titles[0]}.",
            "leader": "m0",
            "best_set": ["m0"],
            "recommended": ["m0"],
        },
        "models": models,
        "comparisons": [comparison(a, b, values[a] - values[b], "all pairs") for a, b in pairs]
        + [comparison(a, "baseline", value - 0.4, "baseline") for a, value in values.items()],
        "findings": [
            {
                "code": "duplicate-rows",
                "severity": "warning",
                "message": text,
                "voids": dict.fromkeys(values, "was tested on copies"),
            }
        ],
    }


def study(title="A study", **datasets):
    provenance = {
        "seed": 0,
        "versions": {"scikit-learn": "1.9.1"},
        "file": "demo.toml",
        "source": f"title = '{title}'",
        "command": "evalreport build demo.toml",
    }
    return Results.model_validate(
        {"study": "demo", "title": title, "provenance": provenance, "datasets": datasets}
    )


def crowded(models):
    """26 classes, each confused with every other, long curves, and names of 60 characters."""
    titles = [
        f"Gradient boosting with calibrated outputs and tuned depth {i:02}" for i in range(models)
    ]
    classes = [
        f"Northern long-eared woodland bat, wintering population no {i:02}" for i in range(26)
    ]
    found = dataset(titles, classes)
    for each in found["models"].values():
        value = each["metrics"]["f1"]["value"]
        each["curves"] = curves(classes, value, random.Random(value), points=200)
    return widened(found)


def widened(found):
    """With 200 columns of long names, and slices by three of them."""
    columns = [
        f"Mean wing length at the second capture, in millimetres no {i:03}" for i in range(200)
    ]
    labels = [f"Woodland to the north of the river, surveyed in winter no {i:02}" for i in range(8)]
    for name, each in found["models"].items():
        value, binary = each["metrics"]["f1"]["value"], found["positive"] is not None
        each["slices"] = [slices(column, labels, value, binary) for column in columns[:3]]
        each["importance"] = None if name == "baseline" else importance(columns, value)
    return found


def scattered(models):
    """A regression on a million rows, which reach every cell of a 30 by 30 grid."""
    found = dataset([f"Model {i}" for i in range(models)], classes=())
    edges = [12345.6 * i for i in range(31)]
    cells = [(i, j, 700 + 2 * i * j) for i in range(30) for j in range(30)]
    grid = {"x_edges": edges, "y_edges": edges, "cells": cells}
    for each in found["models"].values():
        each["residuals"].update(predicted_by_actual=grid, residual_by_predicted=grid)
    return widened(found)


def ranked(titles, count):
    results = study(d=dataset(titles))
    datasets = {
        f"d{i}": results.datasets["d"].model_copy(update={"data_hash": str(i)})
        for i in range(count)
    }
    return results.model_copy(update={"datasets": datasets, "ranking": rank(datasets)})
