"""The parts of a starter study for scores by fold, or for one score a model and dataset."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from evalreport.commands.init.graded.fold_layout import SIZES, FoldLayout, fold_layout
from evalreport.commands.init.graded.layout import DATASET, names_matching
from evalreport.commands.init.graded.records import ModelRecords, unused_columns
from evalreport.commands.init.text import safe_names
from evalreport.core.errors import Refused
from evalreport.data.scores import opening, wide
from evalreport.data.scores.names import metric_column
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import ScoreSource
from evalreport.data.scores.summaries import ends_in_mean, is_summary, summary_models
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import ReadSpec
from evalreport.tasks.labels import fold

# More folds than these are as likely to be repeats, or resamples, as one cross-validation.
_MOST_FOLDS = 10
_Tables = dict[str, dict[str, object]]


@dataclass(frozen=True, eq=False)
class FoldRecords(ModelRecords):
    """One model's scores on one dataset, by `fold` or else a single one."""

    fold: Sequence[str] = ()
    # The test share that the table states, and the k of the k-fold that it seems to hold.
    test_share: float | None = None
    k: int | None = None


def fold_entries(
    file: Path, source: ScoreSource, scores: Sequence[str], *, alone: bool
) -> list[ModelRecords]:
    """The records of each model and dataset in a table of folds or single scores, or else []."""
    layout = fold_layout(source, scores, alone=alone)
    if layout is None:
        return []
    # A file of one model is often named for it and the score, as in HC2_accuracy.csv.
    named = re.fullmatch(rf"(?i)(.+?)[\W_]+{re.escape(scores[0])}\..*", file.name)
    unscored: list[str] = []
    entries = [*_entries(file, layout, named[1] if named else None, unscored)]
    entries, summaries = _without_summaries(entries)
    entries = _by_stated_metric(entries)
    remarks = [*_remarks(layout, scores)]
    if summaries:
        remarks.append(f"Left out what seems to sum up the rest: {listing(summaries)}.")
    if unscored:
        remarks.append(f"{file.name} has no score for {listing(unscored)}, taken as not run.")
    return [replace(entry, remarks=tuple(remarks)) for entry in entries]


def _entries(
    file: Path, layout: FoldLayout, file_model: str | None, unscored: list[str]
) -> Iterator[FoldRecords]:
    """Yields the records that have a score, and names the others in `unscored`."""
    source = layout.source
    for cell, rows in layout.cells():
        variant = [cell[n] if i == 0 else f"{n} {cell[n]}" for i, n in enumerate(layout.model)]
        for title, columns in layout.scores.items():
            model = [title] * (layout.spread == "models") + variant
            dataset = [title] * (layout.spread == "datasets") + [cell[n] for n in layout.dataset]
            if np.isnan(source.grades(next(iter(columns.values()))).values[rows]).all():
                if not any(map(is_summary, cell.values())):
                    unscored.append(" on ".join(filter(None, [", ".join(model), *dataset])))
            else:
                yield FoldRecords(
                    file,
                    source,
                    rows,
                    model=", ".join(model) or file_model,
                    dataset=next(iter(dataset), None),
                    columns=columns,
                    of_model={name: cell[name] for name in layout.model},
                    of_dataset={name: cell[name] for name in layout.dataset},
                    keys={"run": layout.run} if layout.run else {},
                    fold=layout.fold,
                    test_share=_stated_share(source, rows),
                    k=_folds_in_a_repeat(layout, rows),
                    dataset_columns=columns if layout.spread == "datasets" else {},
                )


def _scores(entry: FoldRecords) -> Array:
    return np.asarray(entry.source.grades(next(iter(entry.columns.values()))).values[entry.rows])


def _without_summaries(entries: list[FoldRecords]) -> tuple[list[FoldRecords], list[str]]:
    """The records of real models and datasets, and the titles of the summaries among them."""
    summaries = [*filter(is_summary, dict.fromkeys(entry.dataset or "" for entry in entries))]
    means: dict[str, dict[str, float]] = {}
    for entry in entries:
        if entry.dataset not in summaries:
            means.setdefault(entry.model or "", {})[entry.dataset or ""] = _scores(entry).mean()
    table = pd.DataFrame(means)
    summaries += summary_models({str(model): table[model].to_numpy() for model in table})
    if ends_in_mean(table.drop(columns=summaries, errors="ignore").to_numpy(float)):
        summaries.append(table.index[-1])
    return [e for e in entries if not {e.model, e.dataset} & {*summaries}], summaries


def _by_stated_metric(entries: list[FoldRecords]) -> list[FoldRecords]:
    """The records with their score named as a column such as "metric" says, for each dataset."""
    column = metric_column(entries[0].source.table.names) if entries else None
    if column is None or any(entry.dataset_columns for entry in entries):
        return entries
    stated: dict[str | None, set[str]] = {}
    for entry in entries:
        stated.setdefault(entry.dataset, set()).update(entry.source.text(column, entry.rows))
    is_spread = any(wide.ANY_NUMBER in "".join(entry.fold) for entry in entries)
    if is_spread or any(len(names) > 1 or "" in names for names in stated.values()):
        return entries

    def named(entry: FoldRecords) -> FoldRecords:
        (_, first), *costs = entry.columns.items()
        return replace(entry, columns={min(stated[entry.dataset]): first, **dict(costs)})

    return [*map(named, entries)]


def _remarks(layout: FoldLayout, asked: Sequence[str]) -> Iterator[str]:
    if layout.spread:
        text = f"Took the columns {listing([*layout.scores])} for {layout.spread}."
        named = names_matching(f"{DATASET}|task", layout.dataset or ["dataset"])
        if layout.spread == "models" and not named:
            text += ' If the rows are the models, head the first column "model".'
        yield text
        used = [column for columns in layout.scores.values() for column in columns.values()]
        keys = [*layout.model, *layout.dataset, *layout.fold, layout.run or ""]
        yield from unused_columns(layout.source, [*used, *keys], asked)
    for name in names_matching("task", [] if layout.fold else layout.dataset):
        yield f'Took each "{name}" for a dataset. If they are items of one, give --id "{name}".'
    if wide.ANY_NUMBER in "".join(layout.fold):
        (score,) = layout.scores[""]
        yield f'Took each numbered column like "{layout.fold[0]}" for the {score} of one fold.'
    if layout.run:
        yield (
            f'The scores are averaged over "{layout.run}". If each had a split of its own, write '
            "fold in place of run, and add test_share, to get intervals and verdicts."
        )


def _folds_in_a_repeat(layout: FoldLayout, rows: Array) -> int | None:
    """The k of a k-fold, if the names say "fold" and there are few enough."""
    name = layout.fold[-1] if layout.fold else ""
    if "fold" not in name.lower():
        return None
    column = wide.FOLD if wide.ANY_NUMBER in name else name
    folds = len({key.rpartition("/")[2] for key in layout.source.distinct(column, rows)})
    return folds if 1 < folds <= _MOST_FOLDS else None


def _stated_share(source: ScoreSource, rows: Array) -> float | None:
    """The test share by a column of these rows, or by their counts of test and training rows."""
    means = {
        kind: float(source.grades(name).values[rows].mean())
        for kind, pattern in SIZES.items()
        for name in source.table.names
        if re.fullmatch(pattern, name, re.IGNORECASE)
    }
    test, train = means.get("test", 0), means.get("train", 0)
    share = means.get("share") or (test / (test + train) if min(test, train) > 1 else 0)
    return round(share, 4) if 0 < round(share, 4) < 1 else None


def _given_shares(option: str, titles: Sequence[str]) -> dict[str, float]:
    """Each dataset's test share by --test-share: one number, or a table with a row for each."""
    if not Path(option).is_file():
        if not re.fullmatch(r"0?\.[0-9]*[1-9][0-9]*", option):
            raise Refused(
                "--test-share takes a number between 0 and 1, as 0.1 for 10-fold, or a table of "
                f'the datasets\' sizes. "{option}" is neither.'
            )
        return dict.fromkeys(titles, float(option))
    source = opening.open_source(Path(option), "table", "test", ReadSpec())
    rows, wanted = np.arange(len(source.table.frame)), {fold(title): title for title in titles}
    columns = ([*map(fold, source.text(name, rows))] for name in source.table.names)
    names = max(columns, key=lambda cells: len(wanted.keys() & cells))
    shares = {
        wanted[name]: _stated_share(source, rows[[row]])
        for row, name in enumerate(names)
        if name in wanted
    }
    if not any(shares.values()):
        raise Refused(
            f"{source.name} gives no dataset's test share. It needs a column of their names, and "
            f'either "test_share" or "train" and "test". It has {listing(source.table.names)}.'
        )
    return {title: share for title, share in shares.items() if share}


def _check_files(entries: Sequence[FoldRecords]) -> None:
    """Refuses files of folds as columns if only some of them are named for the score."""
    is_named = {
        entry.file.name: fold(next(iter(entry.columns))) in fold(entry.file.name)
        for entry in entries
        if wide.ANY_NUMBER in "".join(entry.fold)
    }
    if len(set(is_named.values())) > 1:
        others = [name for name, named in is_named.items() if not named]
        raise Refused(
            f"{listing(others)} may hold another score than the files that are named for it. Give "
            "only that score's files, and name them alike."
        )


def add_fold_keys(
    datasets: _Tables, entries: Sequence[ModelRecords], test_share: str | None
) -> list[str]:
    """Adds to a plan's `datasets` what folds need. Returns remarks on the guesses."""
    names = safe_names((entry.dataset or "" for entry in entries), "data")
    by_title: dict[str, list[FoldRecords]] = {}
    for entry in entries:
        if isinstance(entry, FoldRecords):
            by_title.setdefault(entry.dataset or "", []).append(entry)
    if test_share and not any(first.fold for first, *_ in by_title.values()):
        raise Refused('--test-share is for scores by fold, and no column is named like "fold".')
    _check_files([entry for of_title in by_title.values() for entry in of_title])
    given = _given_shares(test_share, [*by_title]) if test_share else {}
    guessed, unknown = set(), []
    for title, (first, *others) in by_title.items():
        keys = datasets[names[title]]
        if not first.fold:
            continue
        keys["fold"] = first.fold[0] if len(first.fold) == 1 else [*first.fold]
        share, k = given.get(title, first.test_share), max(e.k or 0 for e in (first, *others))
        if share or k:
            keys["test_share"] = share or round(1 / k, 4)
        if k and not share:
            guessed.add(k)
        elif not share:
            unknown.append(title)
    remarks = [
        f"Took the folds for a {k}-fold cross-validation, so test_share = {round(1 / k, 4)}. "
        "If each tested a larger share of the rows, say so, or verdicts will be too sure."
        for k in sorted(guessed)
    ]
    if unknown:
        which = "" if len(unknown) == len(by_title) else f" of {listing(unknown)}"
        remarks.append(
            f"Nothing says what share of the rows a fold{which} tested, so there will be scores "
            "and ranks, but no interval or verdict within a dataset. For those, add test_share to "
            "each dataset, as 0.1 for 10-fold. The option --test-share of init takes that number, "
            'or a table with the columns "dataset", "train" and "test".'
        )
    return remarks
