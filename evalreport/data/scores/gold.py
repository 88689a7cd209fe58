"""Reads gold labels: trusted grades for a random part of the answers that a judge has graded.

A label belongs to one model's answer. One that stands beside several records does not say to which,
so the study must.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question, unknown
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells
from evalreport.data.scores.gold_scale import ScaleCheck
from evalreport.data.scores.gradebook import ModelGrades
from evalreport.data.scores.grading import GradeReader, RecordGrades, with_overrides
from evalreport.data.scores.reading import Chosen, Inquiry, table_of
from evalreport.data.scores.records import Records
from evalreport.data.scores.rules import MetricRule
from evalreport.data.scores.source import ScoreSource
from evalreport.data.scores.values import SCORE, ScoreColumn, find_score, scores_like
from evalreport.metrics.grades import correction
from evalreport.metrics.prediction import Array, Truth
from evalreport.results.wording import joined, quoted
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.study.schema.scores import DROP, Fill
from evalreport.study.schema.study import MetricSpec

_MOST_MODELS_ASKED = 3


def with_gold(
    dataset: str,
    models: Sequence[Chosen],
    records: Mapping[str, Records],
    metrics: Mapping[str, MetricSpec],
    items: tuple[RawTable | None, pd.Index | None, DatasetSpec],
    inquiry: Inquiry,
) -> dict[str, Records]:
    """Each model's records with their gold labels. `items` has any table of items, and its ids."""
    table, listed, spec = items
    if not spec.gold:
        inquiry.state("No gold labels correct these scores, as the dataset's gold = false says.")
        return dict(records)
    source = None if table is None else ScoreSource(Cells(table, spec.read), spec.origin)
    columns = list(dict.fromkeys(metric.gold for metric in metrics.values() if metric.gold))
    for model in models:
        with inquiry.problems.at(*model.place).catching():
            _check_replacements(model, columns)
    context = dataset, len(columns) > 1, records, source, listed, inquiry
    by_metric = {
        name: _GoldReader(name, metric, metric.gold, *context)(models)
        for name, metric in metrics.items()
        if metric.gold
    }
    return {
        model: replace(of_model, gold={name: gold[model] for name, gold in by_metric.items()})
        for model, of_model in records.items()
    }


def _check_replacements(model: Chosen, columns: Sequence[str]) -> None:
    """Refuses a model's `gold` if it does not say which of the metrics' `columns` it replaces."""
    instead = model.spec.gold
    if isinstance(instead, str) and len(columns) > 1:
        raise Refused(
            f"names one column, but the metrics read {joined([*map(quoted, columns)], 'columns')}. "
            f'Say which it replaces: gold = {{ "{columns[0]}" = "{instead}" }}.',
            "gold",
            "ambiguous",
        )
    if isinstance(instead, dict) and columns and not instead.keys() & set(columns):
        stray = next(iter(instead))
        raise unknown(f'no metric has the gold column "{stray}".', stray, columns, "gold")
    if instead and not columns:
        raise Refused("replaces a metric's gold, and no metric has one. Set it there too.", "gold")


@dataclass(frozen=True, eq=False)
class _GoldReader:
    """Reads the gold `column` of one metric. `items` is any table of items, with ids `listed`."""

    name: str
    metric: MetricSpec
    column: str
    dataset: str
    # Whether other metrics have other gold columns.
    one_of_several: bool
    records: Mapping[str, Records]
    items: ScoreSource | None
    listed: pd.Index | None
    inquiry: Inquiry

    def __call__(self, models: Sequence[Chosen]) -> dict[str, Array]:
        """Each model's label for each of its records, or NaN."""
        labels = {name: np.full(len(of.ids), np.nan) for name, of in self.records.items()}
        located: list[Chosen] = []
        before = len(self.inquiry.problems)
        for model in models:
            with self.inquiry.problems.at(*model.place, "gold").catching():
                located += filter(None, [self._located(model)])
        if not located and len(self.inquiry.problems) == before:
            names = [*models[0].source.table.names, *(self.items.table.names if self.items else ())]
            lack = (
                f'on "{self.dataset}", no model\'s records, and no table of items, have a column '
                f'"{self.column}". {_without_gold(self.dataset)}'
            )
            self.inquiry.refuse(("metrics", self.name, "gold"), unknown(lack, self.column, names))
        located = self._owners(located)
        if not located:
            return labels
        marks = self._marks(located)
        grades = GradeReader(self.column, self.name, marks, self.inquiry, "gold_marks")(located)
        for model in located:
            labels[model.model] = np.where(model.rows < 0, np.nan, grades[model.model].values)
        self._check_whose(located, labels)
        # While another question of this study is open, the grades are a guess.
        problems = self.inquiry.problems
        if len(problems) == before and all(p.file != problems.file for p in problems.found):
            self._check_scale(grades, labels, marks)
        return labels

    def _marks(self, located: Sequence[Chosen]) -> dict[str, Fill]:
        """What the labels' cells count as. Asks if the judge's marks may not be meant for them."""
        stated = self.metric.gold_marks
        # An empty cell is no label, whatever the metric's marks make of an empty grade.
        marks = {c: f for c, f in (self.metric.marks if stated is None else stated).items() if c}
        if stated is not None:
            return marks
        # A word means the same in both columns. A number or a dash need not.
        plain = {
            cell: fill
            for cell, fill in marks.items()
            if any(map(str.isalpha, cell)) or (cell.startswith("-") and fill == DROP)
        }
        doubtful = [cell for cell in marks if cell not in plain and self._has(located, cell)]
        if not doubtful:
            return plain
        self.inquiry.ask(
            ("metrics", self.name),
            f"its marks name {joined([*map(quoted, doubtful)], 'cells')}, which the gold column "
            f'"{self.column}" has too.',
            ("the labels are written as the judge's grades are", "gold_marks", marks),
            ("those marks are for the judge alone", "gold_marks", plain),
        )
        return marks

    def _has(self, located: Sequence[Chosen], cell: str) -> bool:
        """Whether some model's labels include this cell."""
        for model in located:
            column, values = model.scores[self.column].column, model.grades(self.column).values
            if with_overrides(model.source, column, model.rows, values, {cell: DROP})[1].any():
                return True
        return False

    def _check_scale(
        self,
        grades: Mapping[str, RecordGrades],
        labels: Mapping[str, Array],
        marks: Mapping[str, Fill],
    ) -> None:
        judged = np.concatenate(
            [self.records[model].values[self.metric.column or SCORE] for model in grades]
        )
        gold = np.concatenate([labels[model] for model in grades])
        settled = np.concatenate([of_model.stated for of_model in grades.values()])
        known, table = ~np.isnan(gold), table_of("metrics", self.name)
        labelled = gold[known], judged[known], settled[known]
        check = ScaleCheck(self.column, table, judged, *labelled, marks, self.metric.gold_range)
        if doubt := check.doubt():
            self._refuse(doubt)

    def _own_column(self, model: Chosen) -> str | None:
        instead = model.spec.gold
        return instead.get(self.column) if isinstance(instead, dict) else instead

    def _located(self, model: Chosen) -> Chosen | None:
        """The model with the cells of its labels as its one score, or None if it has no column."""
        records, name = self.records[model.model], self._own_column(model) or self.column
        source, rows = model.source, records.rows
        # Any of a log's scores is like the name "score".
        is_scorer = name != SCORE and scores_like(source, rows, name)
        if not (source.table.has(name) or is_scorer):
            if self.items and self.listed is not None and self.items.table.has(name):
                source, rows = self.items, self.listed.get_indexer(pd.Index(records.ids, object))
                column = source.table.find(name)
                scores = {self.column: ScoreColumn(column, column)}
                return replace(model, source=source, rows=rows, scores=scores)
            if not self._own_column(model):
                return None
        score = find_score(source, rows, name)
        if score.column == model.scores[self.metric.column or SCORE].column:
            raise Refused(f'"{score.name}" holds the judge\'s own grades, so cannot correct them.')
        return replace(model, rows=rows, scores={self.column: score})

    def _readers(self, models: Sequence[Chosen], of: Sequence[Chosen]) -> list[int]:
        """For each of `models`, the most of the models `of` that read any one of its cells."""
        counts: dict[tuple[ScoreSource, str], Array] = {}
        for model in (*models, *of):
            place = model.source, model.scores[self.column].column
            counts.setdefault(place, np.zeros(len(model.source.table.frame), int))
        for model in of:
            counts[model.source, model.scores[self.column].column][model.rows] += 1
        return [counts[m.source, m.scores[self.column].column][m.rows].max() for m in models]

    def _owners(self, located: Sequence[Chosen]) -> list[Chosen]:
        """The models, without those whose labels another model names as its own."""
        claims = [model for model in located if self._own_column(model)]
        return [
            model
            for model, is_claimed in zip(located, self._readers(located, claims), strict=True)
            if self.metric.shared_gold or self._own_column(model) or not is_claimed
        ]

    def _check_whose(self, located: Sequence[Chosen], labels: Mapping[str, Array]) -> None:
        """Asks whose answer a label is of, if it stands beside several."""
        if self.metric.shared_gold:
            self.inquiry.state(
                f'A label in "{self.column}" holds for every record of its item, as shared_gold '
                "says, so every corrected score estimates the same thing.",
                self.column,
            )
            return
        place = table_of("metrics", self.name)
        judges = Answer("the models are judges of the same answers", "shared_gold", True, place)
        advice = "If each model has labels, give each a column with its own gold key."
        for model in located:
            rows = model.rows[~np.isnan(labels[model.model])]
            if len(np.unique(rows)) < len(rows):
                cause = (
                    f'"{model.model}" has several samples or runs of an item, and a label in the '
                    "table of items does not say of which it is. Put it in that answer's record."
                )
                same = Answer("they all grade the same answer", "shared_gold", True, place)
                return self._refuse(question(cause, same))
        readers = zip(located, self._readers(located, located), strict=True)
        if sharing := [model for model, count in readers if count > 1]:
            cause = (
                f"{joined([quoted(model.model) for model in sharing], 'models')} read the same "
                f'cells of "{self.column}", which do not say whose answer was labelled. {advice}'
            )
            owners = (
                Answer(
                    f'they are of the answers of "{model.model}" alone',
                    "gold",
                    {self.column: self.column} if self.one_of_several else self.column,
                    table_of(*model.place),
                )
                for model in sharing[:_MOST_MODELS_ASKED]
                if not any(map(self._own_column, sharing))
            )
            return self._refuse(question(cause, judges, *owners))
        if self.metric.shared_gold is None and self._are_copies(located, labels):
            cause = (
                f'every model has the same labels in "{self.column}", though their grades differ. '
                "If one model's labels were copied to the others' records, remove the copies."
            )
            apart = Answer("each model's own answers were labelled", "shared_gold", False, place)
            self._refuse(question(cause, judges, apart))
        return None

    def _refuse(self, refusal: Refused) -> None:
        self.inquiry.refuse(("metrics", self.name), refusal)

    def _are_copies(self, located: Sequence[Chosen], labels: Mapping[str, Array]) -> bool:
        """Whether all models have the same labels, which vary, on items that they differ on."""
        frames = []
        for model in located:
            records = self.records[model.model]
            grades = records.values[self.metric.column or SCORE]
            frame = pd.DataFrame({"gold": labels[model.model], "judge": grades}, records.ids)
            frames += [frame.dropna().groupby(level=0).mean()] if frame["gold"].count() else []
        return (
            len(frames) > 1
            and frames[0]["gold"].nunique() > 1
            and all(frame["gold"].equals(frames[0]["gold"]) for frame in frames)
            and not all(frame.equals(frames[0]) for frame in frames)
        )


def lacks(truth: Truth, models: Mapping[str, ModelGrades], column: int) -> dict[str, str]:
    """Why their labels are too few, for the models whose score at index `column` is withheld."""
    reasons = {name: correction(column, truth, m.prediction).lack for name, m in models.items()}
    return {name: reasons[name] or "" for name in sorted(reasons) if reasons[name]}


def _without_gold(dataset: str) -> Answer:
    when = f'the judge is to be taken at its word on "{dataset}"'
    return Answer(when, "gold", False, table_of("datasets", dataset))


def check_enough(
    dataset: str,
    truth: Truth,
    models: Mapping[str, ModelGrades],
    rules: Mapping[str, MetricRule],
    inquiry: Inquiry,
) -> None:
    """Reports each metric whose gold labels are too few to correct any model on a dataset."""
    for column, (name, rule) in enumerate(rules.items()):
        if rule.gold and len(short := lacks(truth, models, column)) == len(models):
            labels = {m: int(np.isfinite(models[m].records.gold[name]).sum()) for m in short}
            most = max(labels, key=labels.__getitem__)
            why = f'"{most}" has the most labels, {labels[most]:,}. {short[most]} Label more'
            if not labels[most]:
                why = f'none of its answers has a label in "{rule.gold}". Label some'
            cause = f'corrects no model on "{dataset}": {why} of its answers, picked at random.'
            inquiry.refuse(("metrics", name, "gold"), question(cause, _without_gold(dataset)))
