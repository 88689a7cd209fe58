"""How scores vary from split to split, and how long models take to fit."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Details, Paragraph
from evalreport.report.figures import Cell, Table, TableColumn
from evalreport.report.formats import duration
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number
from evalreport.results.wording import count


def of_dataset(view: DatasetView) -> Blocks:
    model = view.chosen[0]
    yield Paragraph(_answer(view, model))
    for table in [*_split_tables(view), _times(view)]:
        if table:
            yield Details(table.title, [table])


def _answer(view: DatasetView, model: str) -> str:
    """How far one model's score ranges over the splits, and how long it takes to fit."""
    result, sentences = view.dataset.models[model], []
    values = _split_scores(view, model)
    if len(values) > 1:
        low, high = (number(x, view.primary_places(model)) for x in (min(values), max(values)))
        splits = count(len(values), _unit(view, model))
        if len(values) < len(view.dataset.primary(model).splits):
            splits += " with a score"
        spread = f"is {low} on each of" if low == high else f"ranges from {low} to {high} over"
        metric = view.dataset.metrics[view.dataset.primary_metric].spoken
        sentences.append(f"For {view.label(model)}, {metric} {spread} {splits}.")
    if result.timing and model != BASELINE:
        subject = "It" if sentences else view.label(model)
        searched = any(view.dataset.models[name].search for name in (model, *result.blend))
        tuned = searched or (result.threshold and result.threshold.metric)
        untuned = ", without tuning" if tuned else ""
        sentences.append(f"{subject} takes {duration(result.timing.fit)} to fit{untuned}.")
    return " ".join(sentences)


def _split_scores(view: DatasetView, model: str) -> list[float]:
    splits = view.dataset.primary(model).splits if model in view.ranked else []
    return [value for value in splits if value is not None]


def _unit(view: DatasetView, model: str) -> str:
    """What a model has a score for: each fold or, if its folds are pooled, each repeat."""
    return "repeat" if view.dataset.primary(model).aggregation == "pooled" else "fold"


def _split_name(view: DatasetView, index: int, unit: str) -> str:
    split = view.dataset.split
    if unit == "fold" and split.repeats > 1:
        repeat, fold = divmod(index, split.folds)
        return f"Repeat {repeat + 1}, fold {fold + 1}"
    return f"{unit.capitalize()} {index + 1}"


def _split_tables(view: DatasetView) -> list[Table]:
    """A table of the models that are scored by fold, and one of any that are scored by repeat."""
    by_unit: dict[str, list[str]] = {}
    for model in view.ranked:
        if len(_split_scores(view, model)) > 1:
            by_unit.setdefault(_unit(view, model), []).append(model)
    return [_split_table(view, models, unit) for unit, models in by_unit.items()]


def _split_table(view: DatasetView, models: Sequence[str], unit: str) -> Table:
    splits = len(view.dataset.primary(models[0]).splits)
    names = [Cell(_split_name(view, i, unit)) for i in range(splits)]
    names += [Cell("Lowest", style="total"), Cell("Highest", style="total")]
    columns = [TableColumn("Split", names)]
    for model in models:
        places, known = view.primary_places(model), _split_scores(view, model)
        values = [*view.dataset.primary(model).splits, min(known), max(known)]
        columns.append(TableColumn(view.label(model), [number(value, places) for value in values]))
    note = f"{view.metric} on each {unit}'s {view.test_row}s."
    return Table.of(*columns, notes=[note], key=f"scores-by-{unit}", title=f"Scores by {unit}")


def _times(view: DatasetView) -> Table | None:
    results = view.dataset.models
    timings = {model: timing for model in view.leaderboard if (timing := results[model].timing)}
    if set(timings) <= {BASELINE}:
        return None
    note = (
        "Fit and predict times are means for one split, without tuning; the total includes it. "
        "All depend on the machine."
    )
    totals = [Cell(duration(t.total), count(t.fits, "fit")) for t in timings.values()]
    return Table.of(
        TableColumn("Model", map(view.cell, timings)),
        TableColumn(view.metric, map(view.primary_text, timings)),
        TableColumn("Fit", [duration(timing.fit) for timing in timings.values()]),
        TableColumn("Predict", [duration(timing.predict) for timing in timings.values()]),
        TableColumn("In all", totals),
        notes=[note],
        key="score-against-fit-time",
        title="Fit times",
    )
