"""Sentences on how the scored fits differ from the one fit on all rows, which is what is used."""

import math

from evalreport.results.cohorts import FINAL
from evalreport.results.datasets import DatasetResult
from evalreport.results.rounding import number


def trained_on(dataset: DatasetResult) -> str:
    """The rows that the scored fits learnt from, as words that follow "trained on"."""
    sizes, rows = dataset.split.train_sizes, _development_rows(dataset)
    least, most = min(sizes), max(sizes)
    # Folds that differ by a few rows have one size, for a reader.
    if most - least > 0.05 * most:
        return f"{least:,} to {most:,} of the {_spoken_rows(dataset)}"
    mean = sum(sizes) / len(sizes)
    share = min(mean / rows, 0.99)
    return f"{'about ' * (least < most)}{mean:,.0f} ({share:.0%}) of the {_spoken_rows(dataset)}"


def full_fit_gain(dataset: DatasetResult, model: str) -> str:
    """A sentence on what a model gains by a fit on all rows, or "" unless its curve is steep."""
    result = dataset.models[model]
    gain = result.learning_curve.full_fit_gain if result.learning_curve else None
    # The final test set scores that very fit, so a worse score there outweighs an extrapolation.
    if gain is None or result.void or dataset.falls(FINAL, model):
        return ""
    # One significant figure is all that an extrapolation supports.
    places = -math.floor(math.log10(gain))
    metric = dataset.metrics[dataset.primary_metric].spoken
    return (
        f"Its learning curve is still steep: fitted on all {_spoken_rows(dataset)}, it is probably "
        f"better by about {number(round(gain, places), max(places, 0))} of {metric}."
    )


def _development_rows(dataset: DatasetResult) -> int:
    return dataset.rows - (dataset.split.final_test_size or 0)


def _spoken_rows(dataset: DatasetResult) -> str:
    outside = " outside the final test set" if dataset.split.final_test_size else ""
    return f"{_development_rows(dataset):,} rows{outside}"
