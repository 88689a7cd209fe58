"""Finds the rows or items that datasets have in common, as HumanEval and HumanEval+ do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from evalreport.analysis.suite.evidence import Evidence
from evalreport.metrics.prediction import Array
from evalreport.stats.intervals import quantile

# How often any two of a study's unrelated datasets may be said to hold the same items.
_FALSE_ALARMS = 0.001
_MOST = 0.5


@dataclass(frozen=True, eq=False)
class Sharing:
    """Which datasets have ids in common, and the groups of them that are known to be `shared`.

    `places` numbers each dataset's rows, or their groups, alike for equal ids. Summing influences
    by them is right even if two benchmarks only number their items alike. A shared dataset whose
    ids match no other's has no places.
    """

    clusters: dict[str, int]
    places: dict[str, Array]
    shared: list[list[str]]

    def is_shared(self, dataset: str) -> bool:
        return any(dataset in group for group in self.shared)


def sharing_of(
    evidence: Mapping[str, Evidence],
    sources: Mapping[str, str],
    scopes: Mapping[str, str],
    *,
    are_stated: bool = False,
) -> Sharing:
    """What the datasets share. Ids are compared within a scope, and equal `sources` are shared.

    If those `are_stated` by the study, no others are looked for.
    """
    names = [*evidence]
    by_name = {name: np.char.add(f"{scopes[name]}/", evidence[name].ids) for name in names}
    codes = pd.factorize(np.concatenate([*by_name.values()]))[0]
    sizes = np.array([*map(len, by_name.values())])
    places = dict(zip(names, np.split(codes, sizes.cumsum()[:-1]), strict=True))
    where = np.arange(len(names)).repeat(sizes), codes

    def products(values: Array) -> Array:
        """For each pair of datasets, the sum over their common ids of these values' products."""
        table = sparse.csr_matrix((values, where))
        return np.asarray((table @ table.T).toarray())

    common, ease = products(np.ones(len(codes))), np.concatenate([*map(_ease, evidence.values())])
    pairs = len(names) * (len(names) - 1) / 2
    # Items that are hard in one dataset are hard in the other. A few coincidences cannot pass.
    go_together = products(ease) > quantile(1 - _FALSE_ALARMS / pairs) * np.sqrt(products(ease**2))
    are_names = np.array([_are_names(evidence[name].ids) for name in names])
    overlap = common >= _MOST * np.minimum.outer(sizes, sizes)
    source = np.array([sources[name] for name in names])
    is_same = (overlap & (go_together | are_names) & (not are_stated)) | (source == source[:, None])
    groups: dict[int, list[str]] = {}
    for name, group in zip(names, connected_components(is_same)[1], strict=True):
        groups.setdefault(group, []).append(name)
    clusters = connected_components((common > 0) | is_same)[1]
    shared = [group for group in groups.values() if len(group) > 1]
    places = _by_group(places, evidence, shared)
    for name, is_matched in zip(names, (overlap & is_same).sum(axis=1) > 1, strict=True):
        if not is_matched and any(name in group for group in shared):
            del places[name]
    return Sharing(dict(zip(names, clusters.tolist(), strict=True)), places, shared)


def _ease(evidence: Evidence) -> Array:
    """How far each row raises the models' primary scores, on average."""
    primary = next(iter(evidence.scores.values())).values()
    known = [model.by_row for model in primary if model.by_row is not None]
    ease = np.mean(known, axis=0, dtype=float) if known else np.zeros(len(evidence.ids))
    return np.asarray(ease / (np.abs(ease).max() or 1))


def _are_names(ids: Array) -> bool:
    """Whether ids differ in more than their numbers, so that no other items would have them."""
    return len({re.sub(r"\d+", "", id) for id in ids[:1000]}) > _MOST * min(len(ids), 1000) > 2


def _by_group(
    places: Mapping[str, Array], evidence: Mapping[str, Evidence], shared: list[list[str]]
) -> dict[str, Array]:
    """The places, with one for all rows of a group wherever shared datasets have groups."""
    merged = np.arange(max(place.max() for place in places.values()) + 1)
    for name in (name for group in shared for name in group):
        if (groups := evidence[name].groups) is not None:
            _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
            merged[places[name]] = merged[places[name][first]][codes]
    return {name: merged[place] for name, place in places.items()}
