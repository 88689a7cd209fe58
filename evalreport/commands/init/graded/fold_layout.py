"""Recognises a table of scores by fold, or of one score for each model, in its usual shapes."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from evalreport.commands.init.graded.layout import (
    DATASET,
    VARIANT,
    count_duplicates,
    model_column,
    names_items,
    names_matching,
)
from evalreport.commands.init.graded.records import by_affix, is_score, without_descriptions
from evalreport.core.errors import Refused
from evalreport.data.scores import wide
from evalreport.data.scores.names import FOLD_NAME, is_cost, is_repeat
from evalreport.data.scores.source import ScoreSource
from evalreport.data.scores.summaries import not_folds
from evalreport.metrics.prediction import Array

_METHOD = "algorithm|algo|classifier|regressor|learner|estimator|approach|pipeline|framework|clf"
_DATA = f"{DATASET}|data[ _]?sets?|data|corpus"
# A column for each fold. In scikit-learn's cv_results_, the name goes on with the score's.
_FOLD_COLUMN = re.compile(
    r"(?i)(.*[\W_])?(fold|resample|split|cv)[\W_]?\*([\W_].*)?|\*|(rep|r)\w*\*\W?\w*(fold|f)_?\*"
)
_MOST_TASKS, _MOST_WORDS = 200, 4
# The columns that say how many rows there were, and hold no score.
SIZES = {
    "share": r"test[\W_]?(share|fraction|frac|ratio)",
    "test": r"(n|num)[\W_]?test|test([\W_]?(size|rows|cases|n))?",
    "train": r"(n|num)[\W_]?train|train([\W_]?(size|rows|cases|n))?",
}


@dataclass(frozen=True)
class FoldLayout:
    """A table's columns by role. `spread` says whether its `scores` are models' or datasets'."""

    source: ScoreSource
    model: list[str]
    dataset: list[str]
    # The study's `fold`, or else its `run`.
    fold: list[str]
    run: str | None
    # The file's column for each metric, by model or dataset. Without `spread`, the one key is "".
    scores: dict[str, dict[str, str]]
    spread: str = ""

    def cells(self) -> Iterator[tuple[dict[str, str], Array]]:
        """The values of the model's and dataset's columns, each with its rows."""
        roles, source = [*self.model, *self.dataset], self.source
        codes = pd.DataFrame({n: source.coded(n)[0] for n in roles}, source.table.frame.index)
        groups = codes.groupby(roles).indices.values() if roles else [np.arange(len(codes))]
        for rows in sorted(map(np.asarray, groups), key=lambda rows: rows[0]):
            yield {name: source.text(name, rows[:1])[0] for name in roles}, rows


def fold_layout(source: ScoreSource, asked: Sequence[str], *, alone: bool) -> FoldLayout | None:
    """The layout of a table of folds or of single scores, or None if it may hold graded items.

    `alone` says that this is the only file, which must then name the models itself.
    """
    source = _without_summaries(wide.without_spreads(source))
    table = source.table
    names = [name for name in table.names if "" not in source.coded(name)[1]]
    model = [*filter(None, [model_column(source)]), *names_matching(_METHOD, names)][:1]
    dataset = names_matching(_DATA, names)[:1]
    pattern = None if all(map(table.has, asked)) else _fold_pattern(source, asked[0])
    folds = [name for name in names if FOLD_NAME.fullmatch(name) and _is_numbered(source, name)]
    repeats = [name for name in names if is_repeat(name) and len(source.coded(name)[1]) > 1]
    # A task that a model met in several folds is a dataset. An item lies in just one.
    for name in names_matching("task|problem", names):
        if folds:
            is_dataset = bool(count_duplicates(source, [*model, name]))
        else:
            is_dataset = _names_datasets(source, name, asked)
        if not dataset and (pattern or is_dataset):
            dataset = [name]
    keys = [*model, *dataset, *folds, *repeats]
    sizes = ["test"] if table.has("train") else []
    if names_items(
        [name for name in table.names if name not in keys and name.lower() not in sizes]
    ):
        return None
    for name in names_matching(f"{VARIANT}|params", names):
        if name not in keys and count_duplicates(source, keys) > count_duplicates(
            source, [*keys, name]
        ):
            model, keys = [*model, name], [*keys, name]
    # The first column often has no name of its own.
    first = table.names[0]
    is_label = first in names and source.grades(first).odd.mean() > 0.5
    if is_label and first not in keys and count_duplicates(source, keys):
        # tsml-eval heads its column of datasets "Resamples:".
        is_model = alone and not model and not FOLD_NAME.fullmatch(first.rstrip(":"))
        is_model = is_model and bool(dataset or pattern or table.has(asked[0]))
        (model if is_model else dataset).append(first)
        keys.append(first)
        # Text that names neither folds nor datasets is more likely a question or an item's name.
        if not (pattern or folds or _is_unnamed(first)):
            return None
    if len(dataset) > 1 or (not folds and len(repeats) > 1):
        return None
    # With folds as columns, the study will name the rows that repeat.
    if count_duplicates(source, keys) and not (pattern and keys):
        return None
    if pattern:
        if len(asked) > 1:
            raise Refused(f'the columns like "{pattern}" hold one score. Give --scores once.')
        scores = {"": {asked[0]: asked[0]}}
        long = wide.by_fold(source, pattern, asked[0])
        return None if repeats else FoldLayout(long, model, dataset, [pattern], None, scores)
    fold, run = ([*repeats, *folds], None) if folds else ([], next(iter(repeats), None))
    layout = FoldLayout(source, model, dataset, fold, run, {})
    layout = _with_scores(layout, [name for name in table.names if name not in keys], asked, alone)
    columns = {column for metrics in layout.scores.values() for column in metrics.values()}
    # Passes and fails are the grades of items, and so are whole marks in unnamed rows.
    values = np.nan_to_num([source.grades(column).values for column in columns])
    are_marks = not folds and _is_unnamed(first) and not (values % 1).any()
    return None if are_marks or np.isin(values, (0, 1)).all() else layout


def _without_summaries(source: ScoreSource) -> ScoreSource:
    """The table without rows such as "Mean" under its folds or runs, which a study passes over."""
    for name in source.table.names:
        if FOLD_NAME.fullmatch(name) or is_repeat(name):
            labels = not_folds([*source.coded(name)[1]])
            source = wide.without_labels(source, name, tuple(labels)) if labels else source
    return source


def _names_datasets(source: ScoreSource, name: str, asked: Sequence[str]) -> bool:
    """Whether a column "task" names datasets: by a word or two each, with scores that are means."""
    labels = source.coded(name)[1]
    stems = {re.sub("[0-9]+", "", label) for label in labels}
    if name.lower() != "task" or len(labels) > _MOST_TASKS or 2 * len(stems) <= len(labels):
        return False
    table = source.table
    columns = [*map(table.find, asked)] if all(map(table.has, asked)) else table.names
    values = np.array([source.grades(n).values for n in columns if not is_cost(n)])
    values = values[np.isfinite(values)]
    # Marks are whole, or halves, quarters or tenths.
    are_marks = np.isclose(values * 20, (values * 20).round()).all() and (values <= 10).all()
    return not are_marks and max(len(label.split()) for label in labels) <= _MOST_WORDS


def _is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"(?i)column 1|unnamed: 0", name))


def _is_numbered(source: ScoreSource, name: str) -> bool:
    """Whether a column numbers folds, where one named "split" may say "train" and "test"."""
    texts = source.coded(name)[1]
    return len(texts) > 1 and all(re.search("[0-9]", text) for text in texts)


def _fold_pattern(source: ScoreSource, score: str) -> str | None:
    """The `fold` that names a column for each fold, if the table has those."""
    counts = pd.Series([re.sub("[0-9]+", wide.ANY_NUMBER, n) for n in source.table.names])
    patterns = [p for p, n in counts.value_counts().items() if n > 1 and _FOLD_COLUMN.fullmatch(p)]
    # Prefer the columns of the score that was asked for, and then those of test rows.
    patterns.sort(key=lambda p: (score.lower() not in p.lower(), "train" in p.lower()))
    if not patterns:
        return None
    # Bare numbers may also be years, or counts of shots.
    numbers = [*wide.fold_columns(source.table.names, patterns[0]).values()]
    in_order = ([str(n) for n in range(first, first + len(numbers))] for first in (0, 1))
    return str(patterns[0]) if patterns[0] != wide.ANY_NUMBER or numbers in in_order else None


def _with_scores(
    layout: FoldLayout, names: list[str], asked: Sequence[str], alone: bool
) -> FoldLayout:
    """Finds the scores among these columns: the metrics', or one for each model or dataset."""
    source, table = layout.source, layout.source.table
    numbers = [name for name in names if is_score(source, name)]
    spread = "models" if alone and not layout.model else "" if layout.dataset else "datasets"
    are_named = all(map(table.has, asked))
    if are_named and (spread != "models" or len(asked) == 1):
        metrics = [*map(table.find, asked), *filter(is_cost, numbers)]
        return replace(layout, scores={"": {name: name for name in metrics}})
    is_misspelt = not are_named and get_close_matches(asked[0], table.names, cutoff=0.8)
    if not spread or (len(asked) > 1 and not are_named) or (is_misspelt and layout.model):
        return layout
    metric = "score" if are_named or "*" in asked[0] else asked[0]
    scores = {table.find(n): {metric: table.find(n)} for n in asked if are_named}
    scores = scores or by_affix(numbers, asked[0])
    if not scores:
        sizes = "|".join(SIZES.values())
        others = [n for n in numbers if is_cost(n) or re.fullmatch(sizes, n, re.I)]
        like = asked[0].lower() if "*" in asked[0] else "*"
        # A column with a cell such as "OOM" is kept, so that the study asks about that cell.
        filled = (n for n in names if not np.isnan(source.grades(n).values).all())
        kept = [n for n in filled if n not in others and fnmatch.fnmatchcase(n.lower(), like)]
        scores = {name: {metric: name} for name in without_descriptions(source, kept)}
    return replace(layout, scores=scores if len(scores) > 1 else {}, spread=spread)
