"""Finds people's labels beside a judge's grades, and uses them or says why it cannot."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evalreport.commands.init.graded.records import ModelRecords, names_labels
from evalreport.data.scores.selection import listing
from evalreport.data.scores.values import find_score
from evalreport.metrics.gold import FEWEST_LABELS
from evalreport.metrics.prediction import Array
from evalreport.results.wording import joined, quoted

# What people put in the cell of an answer that has no label.
_NO_LABEL = -1
_FILLER = {"label", "labels", "score", "grade", "rating", "verdict"}
# Labels of one grade alone are no random part, if a random one would be so this seldom.
_CHANCE = 1e-3


@dataclass(frozen=True)
class GoldPlan:
    """A metric's `keys` for its gold labels, and the column of each model that has its own."""

    keys: dict[str, object] = field(default_factory=dict)
    by_model: dict[str, str] = field(default_factory=dict)
    remarks: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class _Labels:
    """A `column` of labels beside one model's `judged` grades on one dataset. NaN is no label."""

    entry: ModelRecords
    column: str
    values: Array
    judged: Array
    # Whether unlabelled answers hold a code, and whether any cell is text that is no grade.
    is_coded: bool
    has_text: bool

    @property
    def known(self) -> Array:
        return ~np.isnan(self.values)

    def doubt(self) -> str | None:
        """Why these may not be a random part's labels on the judge's scale, and what to do."""
        labels, judged = self.values[self.known], self.judged[self.known]
        low, high = np.nanmin(self.judged), np.nanmax(self.judged)
        slack, agreement = (high - low) / 2, pd.Series(labels).cov(pd.Series(judged))
        if self.has_text:
            return "Some of its cells are no grades. Once they are empty or grades"
        if np.ptp(judged) == 0 and (self.judged == judged[0]).mean() ** len(judged) < _CHANCE:
            return (
                f"Only answers that the judge gave {judged[0]:g} have a label, which is no random "
                "part. Once it holds the labels of a random part of all answers"
            )
        if labels.min() < low - slack or labels.max() > high + slack or high > 1 >= labels.max():
            return (
                f"Its labels run from {labels.min():g} to {labels.max():g}, and the judge's grades "
                f"from {low:g} to {high:g}. Once both are on one scale"
            )
        if np.ptp(labels) and not agreement > 0:
            return (
                "It does not rise with the judge's grades, so it may number the people, or hold "
                "only corrections. If it does grade a random part of the answers"
            )
        if self.known.mean() > 0.5:
            return (
                "Most answers have a label, so you could score by it alone, with --scores "
                f"{quoted(self.column)}. If they were drawn at random, and are to correct the judge"
            )
        return None


def gold_plan(metric: str, entries: Sequence[ModelRecords]) -> GoldPlan:
    """How the study is to use any gold labels that these records have for a metric."""
    judges = {e: find_score(e.source, e.rows, e.columns[metric]).column for e in entries}
    names = {*judges.values()}
    found = {entry: _labels_of(entry, judge, names) for entry, judge in judges.items()}
    columns = [*dict.fromkeys(of.column for labels in found.values() for of in labels)]
    if not columns:
        return GoldPlan()
    usable = {
        entry: [of for of in labels if of.known.sum() >= FEWEST_LABELS]
        for entry, labels in found.items()
    }
    chosen = {e: [of for of in labels if not of.doubt()] or labels for e, labels in usable.items()}
    doubt = _doubt(chosen)
    if doubt:
        own = ", and each model's own column as gold in its scores" if len(names) > 1 else ""
        remark = (
            f"Did not use {listing(columns)} as gold labels, so the judge alone decides, with any "
            f"bias that it has. {doubt}, add gold = {quoted(columns[0])} to the metric{own}."
        )
        return GoldPlan(remarks=[remark])
    by_model = {entry.model or "": labels.column for entry, (labels,) in chosen.items()}
    columns = [*dict.fromkeys(by_model.values())]
    keys: dict[str, object] = {"gold": columns[0]}
    remark = (
        f"Took {listing(columns)} for gold labels on a random part of the answers, which correct "
        f'"{metric}". If those answers were not drawn at random, remove gold.'
    )
    if any(labels.is_coded for (labels,) in chosen.values()):
        keys["marks"] = {str(_NO_LABEL): "drop"}
        remark += f" {_NO_LABEL}, which most answers have and the judge never gives, is no label."
    return GoldPlan(keys, by_model if len(columns) > 1 else {}, [remark])


def _doubt(chosen: dict[ModelRecords, list[_Labels]]) -> str | None:
    """Why the labels cannot plainly be used, ending in the condition on which they can."""
    lacking = [entry for entry, labels in chosen.items() if not labels]
    if lacking:
        labelled = {entry.model for entry, labels in chosen.items() if labels}
        models = [entry.model for entry in lacking if entry.model not in labelled]
        titles = dict.fromkeys(quoted(t or "") for t in models or [e.dataset for e in lacking])
        whose = (
            f"{'of' if models else 'on'} {joined([*titles], 'models' if models else 'datasets')}"
        )
        return (
            f"Fewer than {FEWEST_LABELS} answers {whose} have a label. Once you have labelled a "
            "random part of those too"
        )
    columns: dict[str | None, set[str]] = {}
    for entry, labels in chosen.items():
        columns.setdefault(entry.model, set()).update(of.column for of in labels)
    if any(len(of_model) > 1 for of_model in columns.values()):
        return "More than one of them may hold the labels. With the one that does"
    return next(filter(None, (labels.doubt() for (labels,) in chosen.values())), None)


def _labels_of(entry: ModelRecords, judge: str, judges: set[str]) -> list[_Labels]:
    """The columns that may hold labels of these answers. `judges` has every model's `judge`."""
    source = entry.source
    judged = source.grades(judge).values[entry.rows]
    names = [name for name in source.table.names if names_labels(name) and name not in judges]
    # Where each model has a column of grades, its labels are named for it too.
    common = set.intersection(*map(_words, judges))
    own = [name for name in names if _words(name) - common == _words(judge) - common]
    claimed = [_words(other) - common for other in judges if len(judges) > 1]
    names = own if own and claimed else [n for n in names if _words(n) - common not in claimed]
    labels = []
    for name in names if np.isfinite(judged).any() else ():
        grades = source.grades(name).take(entry.rows)
        is_coded = (grades.values == _NO_LABEL).mean() > 0.5 and np.nanmin(judged) >= 0
        values = np.where(is_coded & (grades.values == _NO_LABEL), np.nan, grades.values)
        known = ~np.isnan(values)
        # A "gold" for every item is the right answer, and text is no label either.
        is_answer = known.all() and "gold" in name.lower()
        has_words = len(source.distinct(name, entry.rows[grades.odd])) > FEWEST_LABELS
        if known.any() and not is_answer and not has_words:
            labels.append(_Labels(entry, name, values, judged, is_coded, bool(grades.odd.any())))
    return labels


def _words(name: str) -> set[str]:
    """The words of a column's name that may say whose it is."""
    words = re.findall(r"[^\W_]+", name.lower())
    return {word for word in words if word not in _FILLER and not names_labels(word)}
