"""Looks for ways in which the answers with gold labels differ from the rest.

The units that are compared are the items or, where groups seem to have been drawn, the groups.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from evalreport.metrics.prediction import Array
from evalreport.results.rounding import number, places_apart
from evalreport.results.wording import quoted
from evalreport.stats import sampling
from evalreport.stats.disclosure import FEWEST_ROWS

# The chance that a dataset whose labels are random gets a finding.
FALSE_ALARMS = 0.01
# Places and weights are cut into this many strata.
_STRATA = 4


class JudgedRecords(NamedTuple):
    """One model's records, in the order of its file, each with its item's index."""

    items: Array
    grades: Array
    # NaN where a record has no label.
    gold: Array


class LabelImbalance(NamedTuple):
    """A `way` in which labelled answers differ, as a clause, and whether it distorts the score."""

    way: str
    distorts: bool


class ItemTraits(NamedTuple):
    """What is known of each item. `slices` has each column's codes, by its name."""

    groups: Array | None = None
    weights: Array | None = None
    slices: Mapping[str, Array] = {}


def differences(
    samples: Mapping[str, JudgedRecords], traits: ItemTraits
) -> dict[str, LabelImbalance]:
    """For each model whose labelled answers are shown to differ, the plainest way that they do.

    One that distorts the score comes first. A difference in the judge's own grades always does.
    """
    tests = {name: [*_tests(sample, traits)] for name, sample in samples.items()}
    # Models whose labels are on the same items repeat most tests, and those count once.
    distinct = {(p, way) for tested in tests.values() for p, way, _ in tested}
    level, by_model = FALSE_ALARMS / max(len(distinct), 1), {}
    for name, tested in tests.items():
        shown = [
            LabelImbalance(way, trait is None or _moves_score(samples[name], trait, traits.weights))
            for p, way, trait in tested
            if p < level
        ]
        if shown:
            by_model[name] = max(shown, key=lambda difference: difference.distorts)
    return by_model


def _moves_score(sample: JudgedRecords, strata: Array, item_weights: Array | None) -> bool:
    """Whether giving each stratum's labels its due weight changes the corrected score materially.

    That is by more than the labels' standard error, and by more than two of the change's own.
    """
    items, grades, gold = sample
    weights = (1 if item_weights is None else item_weights[items]) / np.bincount(items)[items]
    known = ~np.isnan(gold) & (weights > 0)
    own, labelled = weights[known], strata[known]
    due = own * np.bincount(strata, weights)[labelled] / np.bincount(labelled, own)[labelled]
    own, due = own / own.sum(), due / due.sum()
    terms = np.column_stack([np.ones(len(own)), grades[known]])
    residuals = gold[known] - terms @ np.linalg.lstsq(terms, gold[known], rcond=None)[0]
    spread = max(float(residuals.std()), 1e-9 * float(np.abs(gold[known]).max()))
    least = spread * max(np.linalg.norm(own), 2 * np.linalg.norm(due - own))
    return bool(abs((due - own) @ residuals) > least)


def _strata(values: Array) -> Array:
    return np.searchsorted(np.quantile(values, np.arange(1, _STRATA) / _STRATA), values)


def _tests(sample: JudgedRecords, traits: ItemTraits) -> Iterator[tuple[float, str, Array | None]]:
    """Each test's p-value, what it shows if that is small, and each record's stratum of the trait.

    The tests of the judge's grades have no strata.
    """
    items, grades, labelled = sample.items, sample.grades, ~np.isnan(sample.gold)
    if labelled.all() or not labelled.any():
        return
    drawn, groups = np.bincount(items, labelled) > 0, traits.groups
    by_groups = groups is not None and not drawn.all() and sampling.by_clusters(groups, drawn)
    unit_of_item = groups if groups is not None and by_groups else np.arange(len(drawn))
    units, first_items = unit_of_item[items], np.unique(unit_of_item, return_index=True)[1]
    is_drawn = np.bincount(units, labelled) > 0

    def by_mean(values: Array) -> float:
        return sampling.by_value(np.bincount(units, values) / np.bincount(units), is_drawn)

    places = np.arange(len(items))
    yield by_mean(places), _place(labelled, "the file"), _strata(places)
    yield by_mean(items), _place(drawn, "the list of items"), _strata(items)
    for column, codes in traits.slices.items():
        p, _ = sampling.by_class(codes[first_items], is_drawn)
        yield p, f"are spread unevenly over {quoted(column)}", codes[items]
    if groups is not None:
        among = is_drawn[unit_of_item] if by_groups else np.ones(len(drawn), bool)
        codes = np.unique(groups[among], return_inverse=True)[1]
        p, _ = sampling.by_class(codes, drawn[among])
        yield p, "are spread unevenly over the groups", groups[items]
    if traits.weights is not None:
        weights = traits.weights[items]
        yield by_mean(weights), "differ from the rest in their weights", _strata(weights)
    way = _by_grade(grades[labelled], grades[~labelled])
    yield by_mean(grades), way, None
    if not labelled[is_drawn[units]].all():
        yield sampling.within_strata(grades, labelled, units), way, None


def _place(labelled: Array, whole: str) -> str:
    places = np.flatnonzero(labelled)
    if places[-1] < len(places):
        return f"come first in {whole}, which is random only if that was shuffled"
    return f"lie mostly {'early' if places.mean() < len(labelled) / 2 else 'late'} in {whole}"


def _by_grade(labelled: Array, rest: Array) -> str:
    if min(len(labelled), len(rest)) < FEWEST_ROWS:
        return "differ from the rest in the judge's grades"
    means = float(np.mean(labelled)), float(np.mean(rest))
    ours, theirs = (number(mean, places_apart(*means, 2)) for mean in means)
    return f"get a mean grade of {ours} from the judge, against {theirs} for the rest"
