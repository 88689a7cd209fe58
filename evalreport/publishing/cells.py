"""Finds the data values that occur in too few rows to publish, and redacts them from our text."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sized
from contextlib import suppress
from functools import cached_property
from itertools import chain

import numpy as np

from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.data.schema import rows_by_label
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.publishing.spans import replaced
from evalreport.results.wording import shorten
from evalreport.stats.disclosure import FEWEST_ROWS, common
from evalreport.tasks.labels import fold, unpadded

LONGEST_CELL = 200
_LONGEST_QUOTED = 2 * LONGEST_CELL
_OPENING, _CLOSING = re.compile(r"""(?<![^\s(\[{=,:])["'“]"""), re.compile(r"""["'”](?!\w)""")


class RareCells:
    """Tells a dataset's rare values, ids and answers from the rest, and from `public` names."""

    def __init__(self, experiment: Experiment, public: Iterable[str]) -> None:
        self._experiment, self._columns = experiment, _columns(experiment.dataset)
        self._ids_and_answers = list(_ids_and_answers(experiment))
        self._names = {*map(fold, chain(public, self._public_cells()))}

    @property
    def column_names(self) -> Collection[str]:
        return self._by_name.keys()

    def is_rare(self, text: str) -> bool:
        """Whether the text is a cell that too few rows hold, in any letter case."""
        if (number := as_number(text)) is None:
            return fold(text) in self.rare
        spellings = {fold(text), f"{number:.15g}"}
        return not (self.rare.isdisjoint(spellings) or number in self._common_numbers)

    def is_public(self, text: str) -> bool:
        """Whether the text is a public name, or a cell that enough rows hold."""
        return fold(text) in self.public

    def is_name(self, text: str) -> bool:
        """Whether the text is always safe to publish, such as a column name or class label."""
        return fold(text) in self._names

    def columns_near(self, number: float, reach: float) -> set[str]:
        """The columns with a rare number whose absolute value is within `reach` of `number`."""
        return {
            name
            for name, values in self._rare_numbers
            if values.searchsorted(number - reach) < values.searchsorted(number + reach, "right")
        }

    def feature_with(self, cell: str) -> str | None:
        """The name of a feature that holds this text."""
        columns = self._experiment.dataset.columns.items()
        return next((name for name, column in columns if cell in (column.categories or ())), None)

    def withhold(self, text: str) -> str:
        """Replaces the rare values quoted in one of our own sentences with a placeholder.

        A value that follows a quoted column name is also rare if few rows of that column have it.
        """
        spans, in_column = [], Counter[str]()
        for opening in _OPENING.finditer(text):
            for closing in _CLOSING.finditer(text, opening.end(), opening.end() + _LONGEST_QUOTED):
                quotation = text[opening.end() : closing.start()]
                if quotation in self._by_name:
                    in_column = self._by_name[quotation]
                elif 0 < in_column[quotation] < FEWEST_ROWS or self._quotes_rare(quotation):
                    spans.append((opening.start(), closing.end()))
        return replaced(text, spans, rare_values)

    def cut(self, text: str) -> str:
        """The text with each long cell in it cut short."""
        if len(text) > LONGEST_CELL:
            for cell, short in self._long.items():
                text = text.replace(cell, short)
        return text

    def _public_cells(self) -> Iterator[str]:
        """Class labels and column names, plus ids, answers and shown columns if examples are on."""
        dataset = self._experiment.dataset
        yield from (*dataset.task.labels, *dataset.task.titles, dataset.target_name)
        yield from (*dataset.metadata.schema.header, *dataset.columns, *dataset.metadata.slices)
        if self._experiment.evaluation.examples:
            yield from chain(*self._ids_and_answers, *dataset.metadata.shown.values())

    def _quotes_rare(self, text: str) -> bool:
        if self.is_rare(text):
            return True
        if not text.endswith("…"):
            return False
        start = fold(text[:-1])
        in_rare, in_public = (
            any(cell.startswith(start) for cell in cells) for cells in (self.rare, self.public)
        )
        return in_rare and not in_public

    @cached_property
    def _by_column(self) -> dict[tuple[str, str], Counter[str]]:
        return {key: _count_texts(parts) for key, parts in self._columns.items()}

    @cached_property
    def _by_name(self) -> dict[str, Counter[str]]:
        """For each column, how many rows hold each text. Columns that examples show are empty."""
        dataset = self._experiment.dataset
        counts = {name: rows for (role, name), rows in self._by_column.items() if role != "single"}
        return {
            name: counts[name]
            if name in counts and name not in dataset.metadata.shown
            else Counter()
            for name in (*dataset.metadata.schema.header, *counts)
        }

    @cached_property
    def _counts(self) -> Counter[str]:
        """Each text, with the most rows that hold it in one column."""
        most: Counter[str] = Counter()
        for counts in (*self._by_column.values(), *self._ids_and_answers):
            most |= counts
        return most

    @cached_property
    def public(self) -> set[str]:
        """The names and cells that may be published, with case folded."""
        return self._names | {fold(c) for c, rows in self._counts.items() if rows >= FEWEST_ROWS}

    @cached_property
    def rare(self) -> set[str]:
        """The cells that too few rows hold, with case folded."""
        cells = {*map(fold, self._counts)} - self.public - {""}
        # Add ids without their leading zeros, which another file may have dropped.
        return cells | {unpadded(cell) for cell in cells if cell[0] == "0"} - self.public

    @cached_property
    def _numbers(self) -> list[tuple[str, Array]]:
        target = self._experiment.dataset.target_name
        return [
            (target if role == "single" else name, np.concatenate([p.values for p in parts]))
            for (role, name), parts in self._columns.items()
            if parts[0].categories is None
        ]

    @cached_property
    def _rare_numbers(self) -> list[tuple[str, Array]]:
        return [
            (name, np.unique(np.abs(np.setdiff1d(values, common(values)))))
            for name, values in self._numbers
        ]

    @cached_property
    def _common_numbers(self) -> Collection[float]:
        return {number for _, values in self._numbers for number in common(values).tolist()}

    @cached_property
    def _long(self) -> dict[str, str]:
        """The long public cells, longest first, each with a short form that no other has."""
        cells = [cell for cell in self._counts if len(cell) > LONGEST_CELL and self.is_public(cell)]
        forms, taken = {}, Counter[str]()
        for cell in sorted(cells, key=lambda cell: (-len(cell), cell)):
            short = shorten(cell, LONGEST_CELL)
            taken[short] += 1
            forms[cell] = short if taken[short] == 1 else f"{short} ({taken[short]})"
        return forms


def rare_values(cells: Sized) -> str:
    """The placeholder for these rare cells in a sentence."""
    return "[a rare value]" if len(cells) == 1 else f"[{len(cells):,} rare values]"


def as_number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text)
    return None


def _tables(dataset: Dataset) -> list[Dataset]:
    return [dataset, *dataset.externals.values()]


def _columns(dataset: Dataset) -> dict[tuple[str, str], list[Column]]:
    """Each column by its role and name, with its part in the dataset and in each external set."""
    columns = defaultdict[tuple[str, str], list[Column]](list)
    for table in _tables(dataset):
        single = {
            "target": table.target,
            "group": table.group_names,
            "weight": table.weights,
            "split": table.split_column,
        }
        if table.history:
            single["series"] = Column(table.history.series.copy(), table.history.names)
        roles = {
            "single": single,
            "feature": table.columns,
            "slice": table.metadata.slices,
            "subject": table.metadata.subjects,
            "metric": table.metric_columns,
        }
        for role, named in roles.items():
            for name, column in named.items():
                columns[role, name] += [column] if column else []
    return {key: parts for key, parts in columns.items() if parts}


def _count_texts(parts: Iterable[Column]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for part in parts:
        if part.categories:
            counts.update(rows_by_label(part))
    # Count at least 1, so that a category with no rows survives Counter's union and is rare.
    return Counter({cell: max(rows, 1) for cell, rows in counts.items()})


def _ids_and_answers(experiment: Experiment) -> Iterator[Counter[str]]:
    """How many rows have each id, table by table, and each answer, model by model."""
    for table in _tables(experiment.dataset):
        # Without a column of them, ids are the rows' numbers.
        if grades := table.metadata.grades:
            yield Counter(map(str, grades.named_ids))
        elif table.metadata.id_name:
            yield Counter(map(str, table.ids.tolist()))
    parts = [
        *(split.hash for split in experiment.splits.first_repeat),
        *experiment.dataset.externals,
    ]
    parts += [experiment.final.hash] if experiment.final else []
    for model in experiment.models.values():
        answers = model.learner.answers if experiment.dataset.task.labels else {}
        yield Counter(chain(*(answers[part].tolist() for part in parts if part in answers)))
