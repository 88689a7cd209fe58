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


class JudgedRecords(NamedTuple):
    """One model's records, in the order of its file, each with its item's index."""

    items: Array
    grades: Array
    labelled: Array


class ItemTraits(NamedTuple):
    """What is known of each item. `slices` has each column's codes, by its name."""

    groups: Array | None = None
    weights: Array | None = None
    slices: Mapping[str, Array] = {}


def differences(samples: Mapping[str, JudgedRecords], traits: ItemTraits) -> dict[str, str]:
    """For each model whose labelled answers are shown to differ, the plainest way, as a clause."""
    tests = {name: [*_tests(sample, traits)] for name, sample in samples.items()}
    # Models whose labels are on the same items repeat most tests, and those count once.
    level = FALSE_ALARMS / max(len({test for tested in tests.values() for test in tested}), 1)
    failed = {name: [way for p, way in tested if p < level] for name, tested in tests.items()}
    return {name: ways[0] for name, ways in failed.items() if ways}


def _tests(sample: JudgedRecords, traits: ItemTraits) -> Iterator[tuple[float, str]]:
    """Each test's p-value, and what it shows if that is small."""
    items, grades, labelled = sample
    if labelled.all() or not labelled.any():
        return
    drawn, groups = np.bincount(items, labelled) > 0, traits.groups
    by_groups = groups is not None and not drawn.all() and sampling.by_clusters(groups, drawn)
    unit_of_item = groups if groups is not None and by_groups else np.arange(len(drawn))
    units, first_items = unit_of_item[items], np.unique(unit_of_item, return_index=True)[1]
    is_drawn = np.bincount(units, labelled) > 0

    def by_mean(values: Array) -> float:
        return sampling.by_value(np.bincount(units, values) / np.bincount(units), is_drawn)

    yield by_mean(np.arange(len(items))), _place(labelled, "the file")
    yield by_mean(items), _place(drawn, "the list of items")
    for column, codes in traits.slices.items():
        p, _ = sampling.by_class(codes[first_items], is_drawn)
        yield p, f"are spread unevenly over {quoted(column)}"
    if groups is not None:
        among = is_drawn[unit_of_item] if by_groups else np.ones(len(drawn), bool)
        codes = np.unique(groups[among], return_inverse=True)[1]
        yield sampling.by_class(codes, drawn[among])[0], "are spread unevenly over the groups"
    if traits.weights is not None:
        yield by_mean(traits.weights[items]), "differ from the rest in their weights"
    way = _by_grade(grades[labelled], grades[~labelled])
    yield by_mean(grades), way
    if not labelled[is_drawn[units]].all():
        yield sampling.within_strata(grades, labelled, units), way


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
