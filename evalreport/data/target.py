"""Reads the target: its classes or numbers, and the task that they make."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question, within
from evalreport.data.columns import Column
from evalreport.data.fields import CategoryField
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import as_categories
from evalreport.data.parsing.missing import (
    MISSING_NUMBERS,
    PANDAS_MISSING,
    missing_code,
    missing_words,
)
from evalreport.data.schema import SchemaBuilder, rows_by_label
from evalreport.data.text import TEXT
from evalreport.metrics.prediction import Array, Label
from evalreport.results.wording import count, joined, quoted
from evalreport.study.schema.datasets import Classes, ReadSpec
from evalreport.tasks.labels import PLAIN, UNMATCHED, as_text, as_typed, match, unify, unpunctuated
from evalreport.tasks.task import Task

_LIST = re.compile(r"""\[\s*(['"].*['"]\s*)?\]""")


@dataclass(frozen=True, eq=False)
class Target:
    """The `task`, the positions of the `rows` that have a target, and their coded targets `y`."""

    task: Task
    rows: Array
    y: Array


def read_target(
    builder: SchemaBuilder,
    name: str,
    kind: type[Task],
    positive: Label | None = None,
    classes: Classes | None = None,
    *,
    trains: bool = True,
    known_to_models: Sequence[Sequence[str]] = (),
) -> Target:
    """Reads the target column, and makes a task of that `kind` from it.

    `known_to_models` has the classes of outside models, which may be more than the rows have.
    """
    if kind.cells == "numbers":
        column = builder.numbers(name, " If the values are classes, use classifiers.")
        if not builder.is_exact(name):
            _ask_about_missing_code(builder, name, column)
    else:
        column = titled(read_labels(builder, name, [*map(as_text, classes or ())]), classes)
    merged = isinstance(classes, dict) and _merges(classes)
    if isinstance(classes, dict) and merged:
        position = match([as_text(positive)], list(classes))[0]
        if position != UNMATCHED:
            positive = [*classes.values()][position]
        classes = list(dict.fromkeys(classes.values()))
    kept = np.flatnonzero(~column.missing)
    if not len(kept):
        raise Refused(f'column "{name}" is empty.')
    values, table = column.values[kept], builder.cells.table
    if trains and not np.ptp(values):
        raise Refused(f'column "{name}" has the same value in every row: nothing to predict.')
    titles = [*classes.values()] if isinstance(classes, dict) else []
    if positive in titles:
        positive = list(classes or ())[titles.index(str(positive))]
    dtype = table.frame[name].dtype
    labels: Sequence[Label] | None = column.categories
    if dtype.kind == "b" and not merged:
        labels = [label.lower() == "true" for label in column.categories or ()]
    task, y = kind.of(values, labels)
    if trains:
        task.check_learnable(y)
    for known in [[*classes]] if classes else known_to_models:
        task, y = task.with_classes(known, y)
    task = task.with_positive(positive, y, table.labels_of_one.get(name))
    if classes is None and getattr(dtype, "ordered", False):
        places = match(dtype.categories, task.labels)
        classes = [task.labels[index] for index in dict.fromkeys(places) if index != UNMATCHED]
    if classes:
        with within("classes"):
            unarranged, task = task, task.arranged([*classes], titles)
        y = unarranged.recoded(y, task)
    if task.positive_is_a_guess:
        builder.state(
            name,
            f"The positive class is taken to be {quoted(task.positive_title or '')}, though no "
            "label says so. To choose, set positive.",
        )
    y.flags.writeable = False
    return Target(task, kept, y)


def read_labels(builder: SchemaBuilder, name: str, listed: Sequence[str] = ()) -> Column:
    """A target's class labels: as numbers if each is a distinct plain number, else categories.

    The classes that the study has `listed` stay apart, and are never taken for missing.
    """
    training = builder.cells.parts[0]
    column = as_categories(training.text(name))
    rows = rows_by_label(column)
    _refuse_lists(name, training.table.frame[name], list(rows), listed)
    if builder.is_exact(name):
        values = {label: label for label in rows}
    else:
        values = _as_listed(rows, listed) if listed else _unified(name, rows, training.read)
    missing = _missing(list(dict.fromkeys(values.values())), training.read.missing_in(name))
    missing = [
        word for word, index in zip(missing, match(missing, listed), strict=True) if index < 0
    ]
    values = {label: "" if value in missing else value for label, value in values.items()}
    if missing:
        missing_rows = sum(rows[label] for label, value in values.items() if not value)
        builder.state(
            name,
            f"In the target, {joined([*map(quoted, missing)], 'words')} means missing, which "
            f"leaves out {count(missing_rows, 'row')}. If it is a class, list every class in "
            "classes.",
        )
    column = builder.respelt(name, column, values)
    known = column.categories or ()
    # A test file may have listed classes that the table lacks.
    present = set(match(known, listed).tolist())
    absent = [label for index, label in enumerate(listed) if index not in present]
    field = CategoryField((*known, *absent), builder.is_exact(name))
    column = builder.fix(name, field, Column(column.values, field.values))
    if not listed and not builder.is_exact(name):
        keep_apart = _exact_answer("they are different classes", name, training.read)
        ask_about_punctuation(name, column.categories or (), keep_apart)
    own = builder.cells.table.own.get(name)
    # The caller's own code compares with "1" where its frame holds that text.
    return column if own and own.holds_text else _as_numbers(column)


def reads_as_boolean(table: RawTable, name: str) -> bool:
    """Whether a column is a delimited file's, and `pandas.read_csv` reads it as booleans."""
    if table.separator is None:
        return False
    cells = table.frame[name].dropna().unique()
    return all(str(c).lower() in ("true", "false", "") or c in PANDAS_MISSING for c in cells)


def ask_about_punctuation(name: str, labels: Sequence[str], *otherwise: Answer) -> None:
    """Raises `Refused` if labels differ only by a full stop or hyphen, as ">50K." and ">50K"."""
    first: dict[str, str] = {}
    titles = {label: first.setdefault(unpunctuated(label), label) for label in labels}
    others = [label for label, title in titles.items() if as_typed(title) != as_typed(label)]
    if others:
        raise question(
            f'column "{name}" has both {quoted(titles[others[0]])} and {quoted(others[0])}.',
            Answer("such spellings are one class", "classes", titles),
            *otherwise,
        )


def _exact_answer(when: str, name: str, read: ReadSpec) -> Answer:
    """The answer that adds the column to `read.exact`."""
    return Answer(when, "read.exact", [*read.exact, name])


def _ask_about_missing_code(builder: SchemaBuilder, name: str, column: Column) -> None:
    """Raises `Refused` if a value such as -999 may mean missing: it would dominate errors."""
    values = column.values[~column.missing]
    code = missing_code(values)
    if code is None:
        return
    others, read = values[values != code], builder.cells.read
    raise question(
        f'column "{name}" is {code} in {count(len(values) - len(others), "row")}, and from '
        f"{others.min():g} to {others.max():g} in the others.",
        Answer(
            "that stands for a missing value", "read.missing", read.missing_with({name: [code]})
        ),
        _exact_answer("it is a real value", name, read),
    )


def titled(column: Column, classes: Classes | None) -> Column:
    """The target with its classes merged, if `classes` gives several labels one title."""
    if not (isinstance(classes, dict) and _merges(classes)):
        return column
    positions = match(column.spelt, list(classes))
    unlisted = (positions == UNMATCHED) & ~column.missing
    if unlisted.any():
        label = quoted(as_text(column.spelt[unlisted][0]))
        raise Refused(f"must list every class of the target, and lacks {label}.", "classes")
    return as_categories(pd.Series(np.array([*classes.values(), ""])[positions], dtype=TEXT))


def _merges(classes: Mapping[str, str]) -> bool:
    """Whether `classes` gives several labels one title."""
    return len(set(classes.values())) < len(classes)


def _as_listed(rows: Mapping[str, int], listed: Sequence[str]) -> dict[str, str]:
    """Maps each label to the commonest spelling of its class among the `listed` ones."""
    labels = sorted(rows, key=lambda label: -rows[label])
    first: dict[int, str] = {}
    return {
        label: label if index == UNMATCHED else first.setdefault(index, label)
        for label, index in zip(labels, match(labels, listed).tolist(), strict=True)
    }


def _unified(name: str, rows: Mapping[str, int], read: ReadSpec) -> dict[str, str]:
    """Maps each label to one spelling of its class. Raises `Refused` if that is ambiguous."""
    values, ambiguous = unify(rows)
    if not ambiguous:
        return values
    others = {label for alike in ambiguous for label in alike[1:]}
    classes = sorted(set(values.values()) - others)
    classes = [label for label in classes if label not in _missing(classes, ())]
    spellings = [f"{quoted(label)} ({count(rows[label], 'row')})" for label in ambiguous[0]]
    more = f", and {count(len(ambiguous) - 1, 'more case')} like it" if len(ambiguous) > 1 else ""
    raise question(
        f'column "{name}" has {joined(spellings, "spellings")}{more}.',
        *([Answer("those are one class", "classes", classes)] if len(classes) > 1 else []),
        _exact_answer("they are different classes", name, read),
    )


def _is_number(label: str) -> bool:
    plain = re.fullmatch(f"{PLAIN}|-?[0-9]+,[0-9]{{1,2}}", label)
    return bool(plain) and not re.fullmatch("0[0-9]+", label)


def _missing(labels: Sequence[str], markers: Sequence[str]) -> list[str]:
    """The labels that mean a missing value. Among numbers, every usual word for missing does."""
    words = [label for label in labels if label.lower() in MISSING_NUMBERS]
    others = [label for label in labels if label not in words]
    if not all(map(_is_number, others)) or (not others and len(words) > 1):
        return missing_words(labels)
    return words + [
        label for label, index in zip(others, match(others, markers), strict=True) if index >= 0
    ]


def _as_numbers(column: Column) -> Column:
    """The column as numbers, if all its labels are numbers and no two become equal."""
    labels = column.categories or ()
    if not all(map(_is_number, labels)):
        return replace(column, unseen=0)
    numbers = np.array([float(label.replace(",", ".")) for label in labels])
    if (np.abs(numbers) > 2**53).any() or len(set(numbers)) < len(numbers):
        return replace(column, unseen=0)
    return Column(np.append(numbers, np.nan)[column.values])


def _refuse_lists(name: str, cells: pd.Series, labels: list[str], listed: Sequence[str]) -> None:
    """Refuses a multi-label target, where labels in another order would count as a mistake."""
    by_members = defaultdict(list)
    for label in labels:
        by_members[frozenset(re.split(r"\s*[,;|]\s*", label))].append(label)
    reordered = [
        alike
        for members, alike in by_members.items()
        if len({re.sub(r"\s", "", label) for label in alike}) > 1
        and not listed
        and not all(member.lstrip("-").isdigit() for member in members)
    ]
    nested = cells.dtype == object and {*map(type, cells)} & {list, tuple, set, np.ndarray}
    if nested or reordered or (labels and not listed and all(map(_LIST.fullmatch, labels))):
        example = reordered[0][0] if reordered else max(labels, key=len)
        raise Refused(
            f'column "{name}" holds lists of labels, such as {quoted(example)}, and a row can have '
            "only one class. Give each label a column of yes and no, and a dataset of its own."
        )
