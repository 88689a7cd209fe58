"""Asks about gold labels that are not plainly on their judge's scale.

A corrected score is the labels' mean, so a code for "not labelled" or a reversed scale decides it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.core.errors import Answer, Refused, question
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count
from evalreport.study.schema.scores import DROP, Fill
from evalreport.tasks.labels import as_text

_USUAL_TOPS = (1, 5, 10, 100, math.inf)
_MOST_CODES = 3
# Labels that end below this share of the judge's top grade may have a shorter scale.
_SHORTER = 0.75
# In standard errors: how far below 0 the correlation of reversed labels lies.
_REVERSED = 3


def _top(values: Array) -> float:
    """The end of the usual scale that holds these grades. One that goes below 0 has none."""
    return math.inf if values.min() < 0 else next(t for t in _USUAL_TOPS if values.max() <= t)


def on_one_scale(grades: Array, labels: Array, stated: Sequence[float] | None) -> bool:
    """Whether a judge's grades and the labels, with any `stated` range, can be subtracted."""
    if stated:
        return _top(grades) == _top(np.array(stated))
    return not len(labels) or (_top(grades) == 1) == (_top(labels) == 1)


def _limits(grades: Array) -> tuple[float, float]:
    """The least and greatest label that these grades make plausible."""
    low, high = float(grades.min()), float(grades.max())
    if low < 0:
        slack = (high - low) / 2 if (grades % 1).any() else 0
        return low - slack, high + slack
    # A judge often leaves the low marks unused, but seldom many of the high ones.
    top = min(_top(grades), high + max((high - low) / 4, 1))
    return 1 if low >= 1 and 1 < high <= 10 and not (2 * grades % 1).any() else 0, top


def _span(values: Array) -> str:
    return f"from {values.min():g} to {values.max():g}"


@dataclass(frozen=True, eq=False)
class ScaleCheck:
    """Compares the `labels` in a `column` with all of the judge's `grades`.

    `judged` has its grades of the labelled answers, and `settled` masks the labels that the study's
    `marks` for them give. `stated` is the `gold_range` in the metric's `table`.
    """

    column: str
    table: str
    grades: Array
    labels: Array
    judged: Array
    settled: Array
    marks: Mapping[str, Fill]
    stated: Sequence[float] | None

    def doubt(self) -> Refused | None:
        """The question that the labels raise, if any."""
        if not len(self.labels):
            return None
        if len(odd := self._odd()):
            return self._about_odd(odd)
        if self.stated:
            return None
        if self._is_reversed():
            return self._about_direction()
        top = _top(self.labels)
        if 1 < top < _top(self.grades) and self.labels.max() <= _SHORTER * self.grades.max():
            return question(
                self._spans,
                self._range("the labels have a shorter scale of their own", self.labels),
                self._range("both have one scale", np.append(self.labels, self.grades)),
            )
        return None

    def _odd(self) -> Array:
        """The distinct labels that lie off the scale."""
        low, high = self.stated or _limits(self.grades)
        distinct = np.unique(self.labels[~self.settled])
        odd = distinct[(distinct < low) | (distinct > high)]
        others = np.setdiff1d(distinct, (0, 1))
        # Passes suit any judge, so beside them it is the one other value that is in doubt.
        are_passes = not len(others) or (len(others) == 1 and len(distinct) == 3)
        return np.asarray(others if len(odd) and are_passes and not self.stated else odd)

    def _about_odd(self, odd: Array) -> Refused:
        is_odd, distinct = np.isin(self.labels, odd), np.unique(self.labels)
        cause, answers, cells = self._spans, [], [*map(as_text, odd[: _MOST_CODES + 1])]
        if len(odd) <= _MOST_CODES and len(distinct) - len(odd) > (len(distinct) > 2):
            scale = f"gold_range is {_span(np.array(self.stated))}" if self.stated else self._judges
            cause = (
                f'the gold column "{self.column}" is {" or ".join(cells)} in '
                f"{count(int(is_odd.sum()), 'record')}, though {scale}."
            )
            when = f"{' or '.join(cells)} stands for no label"
            answers.append(self._marks(when, dict.fromkeys(cells, DROP)))
        if len(distinct) == 2 and _top(self.grades) == 1 and not self.settled.any():
            fail, passed = map(as_text, distinct[::-1] if self._correlation() < 0 else distinct)
            when = f"{fail} stands for the judge's 0, and {passed} for its 1"
            answers.insert(0, self._marks(when, {fail: 0, passed: 1}))
        own = "the labels have a scale of their own, on which the score is to be"
        if self._is_reversed():
            own += ", though they fall as the judge's grades rise"
        return question(cause, *answers, self._range(own, self.labels))

    def _about_direction(self) -> Refused:
        cause = (
            f'the gold labels in "{self.column}" fall as the judge\'s grades rise (correlation '
            f"{self._correlation():.2f}). If only the judge's mistakes were labelled, they cannot "
            "correct it: label answers that are picked at random."
        )
        answers, distinct = [], np.unique(self.labels)
        if len(distinct) <= 11 and not self.settled.any():
            turned = distinct[0] + distinct[-1] - distinct
            fills = dict(zip(map(as_text, distinct), map(_plain, turned), strict=True))
            answers.append(self._marks("the labels run the other way", fills))
        right = self._range("they are random, and the judge is that wrong", self.labels)
        return question(cause, *answers, right)

    def _correlation(self) -> float:
        if not (np.ptp(self.labels) and np.ptp(self.judged)):
            return 0
        return float(np.corrcoef(self.labels, self.judged)[0, 1])

    def _is_reversed(self) -> bool:
        return self._correlation() * math.sqrt(len(self.labels)) < -_REVERSED

    @property
    def _judges(self) -> str:
        return f"the judge's grades run {_span(self.grades)}"

    @property
    def _spans(self) -> str:
        return f'the gold labels in "{self.column}" run {_span(self.labels)}, and {self._judges}.'

    def _marks(self, when: str, fills: Mapping[str, Fill]) -> Answer:
        return Answer(when, "gold_marks", {**self.marks, **fills}, self.table)

    def _range(self, when: str, values: Array) -> Answer:
        ends = [math.floor(values.min()), math.ceil(values.max())]
        return Answer(when, "gold_range", ends, self.table)


def _plain(value: float) -> float:
    return int(value) if value.is_integer() else round(float(value), 10)
