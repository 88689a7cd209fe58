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
# How often benchmarks that only number their items alike may be summed by those numbers. That costs
# only some noise in the variance.
_FALSE_LINKS = 0.05
_MOST = 0.5


@dataclass(frozen=True, eq=False)
class Sharing:
    """Which datasets depend on each other, and the groups of them that are known to be `shared`.

    `places` numbers each dataset's rows, or their groups, alike for equal ids or questions.
    Influences are summed by them within a cluster. A shared dataset whose rows match no other's
    has no places, and neither has one that is tested on the same times as another.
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
    keys, is_asked = _keys(evidence, scopes, by_question=not are_stated)
    codes, sizes = pd.factorize(np.concatenate(keys))[0], np.array([*map(len, keys)])
    places = dict(zip(names, np.split(codes, sizes.cumsum()[:-1]), strict=True))
    owners = np.arange(len(names)).repeat(sizes)

    def products(values: Array) -> Array:
        """For each pair of datasets, the sum over their common keys of these values' products."""
        table = sparse.csr_matrix((values, (owners, codes)))
        return np.asarray((table @ table.T).toarray())

    common, ease = products(np.ones(len(codes))), np.concatenate([*map(_ease, evidence.values())])
    pairs = len(names) * (len(names) - 1) / 2
    # Items that are hard in one dataset are hard in the other. A few coincidences cannot pass.
    go_together = products(ease) > quantile(1 - _FALSE_ALARMS / pairs) * np.sqrt(products(ease**2))
    are_names = np.array([_are_names(evidence[name].ids) for name in names])
    most = _MOST * np.minimum.outer(sizes, sizes)
    overlap, common_questions = common >= most, products(is_asked * 1.0)
    is_plain = (go_together | are_names | (common_questions >= most)) & (not are_stated)
    source = np.array([sources[name] for name in names])
    is_same = (overlap & is_plain) | (source == source[:, None])
    labels = connected_components(is_same)[1]
    groups = ([names[i] for i in np.flatnonzero(labels == label)] for label in np.unique(labels))
    shared = [group for group in groups if len(group) > 1]
    is_linked = is_same | (common_questions > 0)
    if _lean_together(sparse.csr_matrix((ease, (labels[owners], codes)))):
        is_linked |= common > 0
    places = _by_group(places, evidence, shared)
    for name, is_matched in zip(names, (overlap & is_same).sum(axis=1) > 1, strict=True):
        if not is_matched and any(name in group for group in shared):
            del places[name]
    # Datasets that are tested on the same times share their shocks, which no row's id shows.
    starts, ends = np.transpose([evidence[name].period or (np.nan, np.nan) for name in names])
    concurrent = (starts <= ends[:, None]) & (ends >= starts[:, None]) & (not are_stated)
    for index in np.flatnonzero(concurrent.sum(axis=1) > 1):
        places.pop(names[index], None)
    is_linked |= concurrent
    clusters = connected_components(is_linked)[1].tolist()
    return Sharing(dict(zip(names, clusters, strict=True)), places, shared)


def _keys(
    evidence: Mapping[str, Evidence], scopes: Mapping[str, str], *, by_question: bool
) -> tuple[list[Array], Array]:
    """Each dataset's keys of its rows, and which of all the rows are known by their question.

    A row goes by its id, unless another dataset has its question. Then it takes that one's key.
    """
    asked = [np.unique(e.questions) for e in evidence.values() if e.questions is not None]
    questions, counts = np.unique(np.concatenate(asked or [np.zeros(0)]), return_counts=True)
    keys, is_asked, known = [], [], dict[int, str]()
    for name, part in evidence.items():
        own = np.char.add(f"{scopes[name]}/", part.ids).astype(object)
        recurs = np.zeros(len(own), bool)
        if part.questions is not None and (
            by_question or [*scopes.values()].count(scopes[name]) > 1
        ):
            recurs = np.isin(part.questions, questions[counts > 1])
            for row in np.flatnonzero(recurs):
                own[row] = known.setdefault(part.questions[row], own[row])
        keys.append(own)
        is_asked.append(recurs & by_question)
    return keys, np.concatenate(is_asked)


def _ease(evidence: Evidence) -> Array:
    """How far each row raises the models' primary scores, on average, at unit length."""
    primary = next(iter(evidence.scores.values())).values()
    known = [model.by_row for model in primary if model.by_row is not None]
    ease = np.mean(known, axis=0, dtype=float) if known else np.zeros(len(evidence.ids))
    return np.asarray(ease / (np.linalg.norm(ease) or 1))


def _lean_together(ease: sparse.csr_matrix) -> bool:
    """Whether equal keys are alike in `ease` over all datasets, though no one pair may show it.

    Many translations of a benchmark may each be only faintly alike, and yet add up.
    """
    products = np.square(ease.sum(axis=0).A1) - ease.multiply(ease).sum(axis=0).A1
    products[ease.getnnz(axis=0) < 2] = 0
    return bool(products.sum() > quantile(1 - 2 * _FALSE_LINKS) * np.linalg.norm(products))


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
