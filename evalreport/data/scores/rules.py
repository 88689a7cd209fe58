"""Decides how a metric is computed from grades: as the study says, or else as the logs state.

Each summary score in a log is recomputed from its records. If the two differ, the tool computes
something else under that name, and a problem is reported.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.scores.direction import is_negated_loss, loss_in_files
from evalreport.data.scores.grading import with_overrides
from evalreport.data.scores.names import may_be_lower, plain_direction
from evalreport.data.scores.reading import Chosen, Inquiry
from evalreport.data.scores.reducers import MEAN, is_known, reduced
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import DATE, FILE, FILTER, TASK, Log, Stated
from evalreport.data.scores.values import SCORE
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count
from evalreport.study.schema.scores import Average, Fill
from evalreport.study.schema.study import MetricSpec

_AVERAGE_IN_WORDS = {
    "items": "every item counts the same",
    "tasks": "every task counts the same",
    "parts": "every part of an item's list counts the same",
}


@dataclass(frozen=True)
class MetricRule:
    """How one metric is computed. `of_logs`: the reducer is the tool's, and is applied per log."""

    column: str
    higher_is_better: bool
    reducer: str
    of_logs: bool
    average: Average
    # The column of gold labels, and whether the models are judges of the same answers.
    gold: str | None = None
    shared_gold: bool = False
    gold_range: Sequence[float] | None = None


class _Figure(NamedTuple):
    """A summary score that a log reports, and our recomputation under each way of averaging."""

    origin: str
    stated: Sequence[Stated]
    ours: dict[Average, float]

    def fits(self, average: Average) -> bool:
        """Whether our figure equals a stated one to four decimals, since a tool may round."""
        ours = self.ours.get(average, self.ours["items"])
        return any(math.isclose(s.value, ours, rel_tol=1e-6, abs_tol=5e-5) for s in self.stated)


@dataclass(frozen=True)
class RuleBuilder:
    """Decides the rule of one metric. `weighted` says whether the dataset has weights."""

    name: str
    spec: MetricSpec
    models: Sequence[Chosen]
    weighted: bool
    inquiry: Inquiry

    @property
    def column(self) -> str:
        return self.spec.column or SCORE

    def rule(self) -> MetricRule:
        self._check_same_score()
        direction, (reducer, of_logs) = self._direction(), self._reducer()
        average, gold, is_shared = self._average(reducer), self.spec.gold, self.spec.shared_gold
        if gold and average == "parts":
            message = 'cannot correct a mean over parts. Set average = "items".'
            self.inquiry.refuse(("metrics", self.name, "gold"), Refused(message))
        of_gold = gold, bool(is_shared), self.spec.gold_range
        return MetricRule(self.column, direction, reducer, of_logs, average, *of_gold)

    def _ask(self, cause: str, *answers: tuple[str, str, object]) -> None:
        self.inquiry.ask(("metrics", self.name), cause, *answers)

    def _state(self, text: str) -> None:
        self.inquiry.state(text, self.column)

    def _logs(self) -> Iterator[tuple[Chosen, Log]]:
        return ((model, log) for model in self.models for log in model.logs(self.column).values())

    def _check_same_score(self) -> None:
        """Reports a problem if the models' logs default to scores of different names."""
        by_default = [m for m in self.models if m.spec.column is None and m.logs(self.column)]
        for model in by_default[1:]:
            first, name = (m.scores[self.column].name for m in (by_default[0], model))
            if first != name:
                self.inquiry.ask(
                    model.place,
                    f'its score is "{name}", and that of "{by_default[0].model}" is "{first}".',
                    ("they measure the same", "column", {self.column: name}),
                )

    def _direction(self) -> bool:
        """Whether higher is better, as the study or the logs say. Asks if that is unclear."""
        in_study, names = (
            self.spec.higher_is_better,
            [m.scores[self.column].name for m in self.models],
        )
        in_logs = {log.directions.get(m.scores[self.column].name) for m, log in self._logs()} - {
            None
        }
        values = np.concatenate([model.grades(self.column).values for model in self.models])
        if not in_logs and any(is_negated_loss(name, values) for name in (self.column, names[0])):
            fact = f'"{names[0]}" is never above 0, so it is a loss with its sign changed'
            if in_study is False:
                self._ask(f"{fact}.", ("nearer to 0 is better", "higher_is_better", True))
            elif in_study is None:
                self._state(f"{fact}, and higher is better.")
            return True
        if in_study is not None:
            if in_logs == {not in_study}:
                self._state(
                    f'For "{self.name}", {_better(in_study)} is better, as its higher_is_better '
                    "says, though the logs state the opposite."
                )
            return in_study
        if in_logs == {False}:
            self._state(
                f'For "{self.name}", lower is better, as the logs state. Its higher_is_better = '
                "true says otherwise."
            )
        if len(in_logs) == 1:
            return bool(in_logs.pop())
        in_files = loss_in_files(self.column, [model.source.name for model in self.models])
        names = [in_files] if in_files else names
        lower_is_likely = all(map(may_be_lower, names))
        if in_logs or lower_is_likely or self.spec.column:
            why = "the logs disagree on" if in_logs else "nothing says"
            answers = [
                (f"{_better(higher)} is", "higher_is_better", higher)
                for higher in (not lower_is_likely, lower_is_likely)
            ]
            self._ask(f'{why} which way "{names[0]}" is better.', *answers)
        elif not all(map(plain_direction, names)) and not self._are_passes():
            self._state(
                "A higher score is taken to be better. higher_is_better = false in "
                f"[metrics.{self.name}] says otherwise."
            )
        return True

    def _are_passes(self) -> bool:
        """Whether every grade is a pass, half of one or a fail."""
        grades = np.concatenate([model.grades(self.column).values for model in self.models])
        return bool(np.isin(np.nan_to_num(grades), (0, 0.5, 1)).all())

    def _reducer(self) -> tuple[str, bool]:
        """The reducer, and whether it is the logs' own."""
        in_logs = [
            [*log.reducers] if model.has_epochs else [MEAN] for model, log in self._logs()
        ] + [[MEAN] for model in self.models if not model.logs(self.column)]
        shared = [name for name in in_logs[0] if all(name in names for names in in_logs)]
        named = list(dict.fromkeys(name for names in in_logs for name in names))
        in_study = self.spec.own_reducer
        if in_study:
            if in_study not in shared and named != [MEAN]:
                self._state(
                    f'For "{self.name}", samples are reduced by "{in_study}", as the metric says, '
                    f"though the logs state {listing(named)}."
                )
            return in_study, in_study in shared and in_study != MEAN
        known = [*filter(is_known, shared)]
        if not known:
            choices = dict.fromkeys([MEAN, *filter(is_known, named)])
            fault = "which is not known here" if shared else "and not all models by the same"
            self._ask(
                f"the logs reduce an item's epochs by {listing(named)}, {fault}.",
                *((f'all are to be scored by "{name}"', "reducer", name) for name in choices),
            )
            return MEAN, False
        if named != [MEAN]:
            other = [*known, *(name for name in (MEAN, "max") if name not in known)][1]
            self._state(
                f'For "{self.name}", an item\'s epochs are reduced by "{known[0]}", as the logs '
                f'state. Its reducer = "{other}" says otherwise.'
            )
        return known[0], known[0] != MEAN

    def _average(self, reducer: str) -> Average:
        """How items are averaged: by the study, or else in the way that gives the logs' figures."""
        figures = [figure for model in self.models for figure in self._figures(model, reducer, {})]
        # If they disagree, try again with the metric's `marks` key, as the tool may grade that way.
        overrides = self.spec.marks
        if overrides and not all(any(map(f.fits, f.ours)) for f in figures):
            figures = [f for model in self.models for f in self._figures(model, reducer, overrides)]
        in_study = self.spec.average
        if in_study:
            if in_study == "tasks" and self.weighted:
                message = 'cannot be "tasks" where the dataset has a weight. Keep one.'
                self.inquiry.refuse(("metrics", self.name, "average"), Refused(message))
            differing = [figure for figure in figures if not figure.fits(in_study)]
            if differing:
                difference = _difference(differing, in_study)
                self._state(f'{difference} The metric\'s average = "{in_study}" holds.')
            return in_study
        ways = self._ways()
        fitting = [way for way in ways if all(figure.fits(way) for figure in figures)]
        if not fitting:
            differing = [figure for figure in figures if not figure.fits(ways[0])]
            answers: list[tuple[str, str, str]] = [
                (_AVERAGE_IN_WORDS[way], "average", way) for way in ways
            ]
            if reducer != MEAN and not self.spec.own_reducer:
                answers.append(("the plain mean of the epochs will do", "reducer", MEAN))
            cause = (
                f"{_difference(differing, ways[0])} Only a mean can be compared item by item. If "
                "the tool gives its grades other values, state those in the metric's marks."
            )
            self._ask(cause, *answers)
            return "items"
        return self._chosen(fitting, ways)

    def _ways(self) -> list[Average]:
        """The ways of averaging that could give different results here, the likeliest first."""
        parts = [model.grades(self.column).parts for model in self.models]
        if len(set(np.unique(np.concatenate(parts))) - {0}) > 1:
            return ["parts", "items"]
        model = next((model for model in self.models if model.logs(self.column)), None)
        if model and not self.weighted:
            sizes = pd.Series(model.source.text(TASK, model.rows)).value_counts()
            return ["items", "tasks"] if sizes.nunique() > 1 else ["items"]
        return ["items"]

    def _chosen(self, fitting: Sequence[Average], ways: Sequence[Average]) -> Average:
        """Picks the first average that agrees with the logs, and records a note or an ambiguity."""
        way = fitting[0]
        if way == "parts" and not all(model.logs(self.column) for model in self.models):
            self._ask(
                f'"{self.column}" holds lists of passes, which differ in length.',
                *((_AVERAGE_IN_WORDS[name], "average", name) for name in ways),
            )
        elif len(ways) > 1:
            why = ", as in the logs' own figures" if len(fitting) == 1 else ""
            other = next(name for name in ways if name != way)
            self._state(
                f'For "{self.name}", {_AVERAGE_IN_WORDS[way]}{why}. Its average = "{other}" says '
                "otherwise."
            )
        return way

    def _figures(
        self, model: Chosen, reducer: str, overrides: Mapping[str, Fill]
    ) -> Iterator[_Figure]:
        """Yields the summary scores that a model's logs report, each with our recomputation.

        As in the tool, all of a log's scored records count, even those that the study leaves out.
        """
        source, score = model.source, model.scores[self.column]
        tool = source.tool
        if tool is None:
            return
        (codes, files), grades = source.coded(FILE), source.grades(score.column)
        logs = model.logs(self.column)
        tasks: dict[tuple[Stated, str], dict[str, Array]] = {}
        for code in pd.unique(codes[model.rows]):
            log = logs.get(files[code])
            if log is None:
                continue
            rows, model_rows = np.flatnonzero(codes == code), model.rows[codes[model.rows] == code]
            filter_name = (
                source.text(FILTER, model_rows[:1])[0] if FILTER in source.table.names else ""
            )
            rows = rows[source.text(FILTER, rows) == filter_name] if filter_name else rows
            values = with_overrides(source, score.column, rows, grades.values[rows], overrides)[0]
            rows = rows[~np.isnan(values)]
            if not len(rows):
                continue
            items = pd.factorize(source.coded(tool.id)[0][rows])[0]
            item_grades = reduced(reducer, items, values[~np.isnan(values)])
            ours: dict[Average, float] = {"items": float(item_grades.mean())}
            parts = reduced(MEAN, items, grades.parts[rows])
            if parts.any():
                ours["parts"] = float(item_grades @ parts / parts.sum())
            stated = [
                figure
                for figure in log.stated
                if (figure.score, figure.reducer) == (score.name, reducer)
                and (not filter_name or figure.filter == filter_name)
            ]
            of_task = [figure for figure in stated if not figure.tasks]
            if of_task:
                yield _Figure(f'{files[code]} of "{model.model}"', of_task, ours)
            (task,), (date,) = (source.text(name, rows[:1]) for name in (TASK, DATE))
            for figure in stated:
                if figure.tasks and "parts" not in ours and not self.weighted:
                    tasks.setdefault((figure, date), {})[task] = item_grades
        read = set(source.distinct(TASK, model.rows))
        for (figure, _), grades_by_task in tasks.items():
            if figure.tasks == read == grades_by_task.keys():
                means = [item_grades.mean() for item_grades in grades_by_task.values()]
                ours = {
                    "items": float(np.concatenate([*grades_by_task.values()]).mean()),
                    "tasks": float(np.mean(means)),
                }
                yield _Figure(f'the log of "{model.model}"', [figure], ours)


def _better(higher: bool) -> str:
    return "higher" if higher else "lower"


def _difference(figures: Sequence[_Figure], average: Average) -> str:
    """Sentences on how the first of these stated figures differs from ours."""
    (origin, (stated, *_), ours), others = figures[0], len(figures) - 1
    of_group = f' for the group "{stated.group}"' if stated.group else ""
    return (
        f'For "{stated.score}", {origin} states {stated.name} of {stated.value:.4g}{of_group}, but '
        f"its records give {ours.get(average, ours['items']):.4g}."
        + (f" The same goes for {count(others, 'other figure')}." if others else "")
    )
