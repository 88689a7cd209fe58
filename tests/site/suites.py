"""Made-up results of several datasets, with verdicts, a suite and a ranking from given scores."""

import random
from functools import cache
from itertools import combinations

from evalreport.analysis.best_set import Contest
from evalreport.analysis.ranking import rank
from evalreport.results.findings import Void
from evalreport.results.scores import Comparison, Conclusion, MethodInfo, Score
from evalreport.results.suite import METHOD, Suite, SuiteScore
from tests.report import factory

# Half the width of an interval. Scores that differ by more are told apart.
DATASET_WIDTH, SUITE_WIDTH = 0.025, 0.005


@cache
def _template():
    made = factory.dataset(("Model",)) | {"findings": [], "periods": [], "baseline": None}
    kept = ("title", "status", "metrics", "timing", "pipeline")
    made["models"] = {"m0": {key: made["models"]["m0"][key] for key in kept}}
    return factory.study(d=made | {"comparisons": []})


def _interval(value, width):
    return {"value": value} | ({"low": value - width, "high": value + width} if width else {})


def _judged(values, metric, sign, width, method="t"):
    """The comparisons of these scores, and the conclusion that they give."""
    order = sorted(values, key=lambda model: -sign * values[model])

    def pair(a, b):
        gap = values[a] - values[b]
        is_clear = abs(gap) > width
        return Comparison(
            **{"a": a, "b": b, "metric": metric, "family": "all pairs", "method": method},
            **{"difference": gap, "low": gap - width / 2, "high": gap + width / 2},
            **{"low_adjusted": gap - width, "high_adjusted": gap + width},
            **{"p": 0.001 if is_clear else 0.1, "p_adjusted": 0.004 if is_clear else 0.4},
            verdict="better" if is_clear else "inconclusive",
        )

    pairs = [pair(a, b) for a, b in combinations(order, 2)] if width else []
    best_set = Contest(order, pairs, sign).best_set
    return pairs, Conclusion(leader=next(iter(order), None), best_set=best_set)


def dataset(title, values, titles, *, metric="f1", width=DATASET_WIDTH, void=()):
    """A dataset on which the models m0, m1 and so on have these scores. None was not run."""
    made = _template().datasets["d"]
    models = {
        f"m{i}": made.models["m0"].model_copy(
            update={
                "title": titles[i],
                "metrics": {
                    metric: Score(**_interval(value, width), method=(width and "t") or None)
                },
                "void": [Void(code="leaky-feature", reason="reads a leak")] * (i in void),
            }
        )
        for i, value in enumerate(values)
        if value is not None
    }
    sound = {name: model.metrics[metric].value for name, model in models.items() if not model.void}
    pairs, conclusion = _judged(sound, metric, made.metrics[metric].sign, width)
    fields = {"title": title, "data_hash": title, "primary_metric": metric, "models": models}
    fields |= {"metrics": {metric: made.metrics[metric]}}
    return made.model_copy(update=fields | {"comparisons": pairs, "conclusion": conclusion})


def _suite(datasets):
    first = next(iter(datasets.values()))
    metric, width = first.primary_metric, SUITE_WIDTH if first.comparisons else 0
    titles = {name: model.title for d in datasets.values() for name, model in d.models.items()}
    scores = {}
    for model, title in titles.items():
        lacks = [name for name, d in datasets.items() if model not in d.models]
        void = [name for name, d in datasets.items() if name not in lacks and d.models[model].void]
        total = sum(d.primary(model).value or 0 for d in datasets.values())
        score = {} if lacks else _interval(total / len(datasets), width)
        scores[model] = SuiteScore(title=title, lacks=lacks, void=void, **score)
    sound = {model: s.value for model, s in scores.items() if not s.lacks and not s.void}
    sign = first.metrics[metric].sign
    pairs, conclusion = _judged(sound, metric, sign, width, METHOD)
    order = [*sorted(sound, key=lambda model: -sign * sound[model]), *scores]
    method = MethodInfo(title="Summed", description="", phrase="the datasets' summed variances")
    return Suite(
        **{"metric": metric, "average": "mean", "info": first.metrics[metric], "confidence": 0.95},
        weights=dict.fromkeys(datasets, 1 / len(datasets)),
        weighting="equally",
        models={model: scores[model] for model in order},
        **{"comparisons": pairs, "conclusion": conclusion, "method": method if width else None},
    )


def of_datasets(*datasets):
    """A study of these datasets. It has a suite if they share their primary metric."""
    named = {f"d{i}": made for i, made in enumerate(datasets)}
    suite = _suite(named) if len({made.primary_metric for made in datasets}) == 1 else None
    fields = {"datasets": named, "suite": suite, "ranking": rank(named), "title": "demo"}
    return _template().model_copy(update=fields)


def study(*rows, titles="ABCDEFGH", **options):
    """A study with a dataset for each row of scores."""
    return of_datasets(*(dataset(f"Set {i}", row, titles, **options) for i, row in enumerate(rows)))


def drawn(models, datasets, **options):
    """A study of random scores, given the titles of its models and datasets."""
    rng = random.Random(0)

    def scores():
        level = rng.uniform(0.5, 0.85)
        return [level - 0.1 * i / len(models) + rng.gauss(0, 0.02) for i in range(len(models))]

    return of_datasets(*(dataset(title, scores(), models, **options) for title in datasets))


def with_suite(results, **fields):
    return results.model_copy(update={"suite": results.suite.model_copy(update=fields)})
