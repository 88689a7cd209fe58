"""The section on a model's runs, and the methods' sentence on them."""

from collections.abc import Iterator

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Fact, Paragraph
from evalreport.report.figures import Cell, Fold, Table, TableColumn, folded, introduced
from evalreport.report.runs import run_count
from evalreport.report.scores import heading
from evalreport.report.section import CardSection
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number
from evalreport.results.wording import count, joined, range_text

_RUNS_IN_VIEW = 10


def of_model(view: DatasetView, model: str) -> Blocks:
    table = _table(view, model, view.internal)
    if table is None:
        return
    yield from introduced(_answer(view, model), [table])
    if any(model in shift.predictions for shift in view.dataset.shifts):
        yield Paragraph("The shift in its predictions is that of the run that moved most.", "small")
    for test_set in view.cohorts:
        if table := _table(view, model, test_set):
            yield folded(test_set.titled("Each run"), [table])


def _answer(view: DatasetView, model: str) -> str:
    runs, primary = view.dataset.models[model].runs, view.dataset.primary_metric
    assert runs is not None
    text = f"Its scores are the means of {len(runs.names)} runs"
    if not (scores := runs.scores.get(primary)):
        return f"{text}."
    metric = view.dataset.metrics[primary].spoken
    if all(min(of_metric) == max(of_metric) for of_metric in runs.scores.values()):
        return f"{text}, which all score the same. Check that their seeds differ."
    low, high = (number(end(scores), view.primary_places(model)) for end in (min, max))
    spread = f"is {low} in each" if low == high else f"ranges from {low} to {high}"
    return f"{text}, whose {metric} {spread}. Its intervals include the spread between them."


def glance(view: DatasetView, model: str) -> str:
    runs = run_count(view, model)
    return f"Its scores are the means of {runs} runs." if runs > 1 else ""


def _table(view: DatasetView, model: str, test_set: TestSetView) -> Table | None:
    runs = test_set.evidence(model).runs
    if runs is None or not runs.scores:
        return None
    columns = [TableColumn("Run", [Cell(name, style="verbatim") for name in runs.names])]
    for metric, scores in runs.scores.items():
        cells = [number(score, test_set.places(metric)) for score in scores]
        columns.append(TableColumn(heading(view, metric), cells))
    later = len(runs.names) - _RUNS_IN_VIEW
    fold = Fold(_RUNS_IN_VIEW, count(later, "more run")) if later > 2 else None
    return Table.of(*columns, fold=fold, key="scores-by-run")


def _counted(view: DatasetView) -> list[str]:
    counts = {model: run_count(view, model) for model in view.leaderboard}
    return [f"{view.label(model)} ({runs} runs)" for model, runs in counts.items() if runs > 1]


def facts(view: DatasetView) -> Blocks:
    counts = [run_count(view, model) for model in view.ranked if model != BASELINE]
    if max(counts, default=1) > 1:
        yield Fact("Runs of each model", range_text(count(min(counts)), count(max(counts))))


def scope(view: DatasetView) -> Iterator[str]:
    if models := _counted(view):
        yield (
            f"For {joined(models, 'models')}, scores are means over the runs, and intervals "
            "describe the mean of endless such runs on new rows like these."
        )
        if view.one_split:
            yield "They leave out how much any model would change with other training rows."
        else:
            yield "All describe the training procedure, not one fitted model."


def methods(view: DatasetView) -> Iterator[str]:
    if models := _counted(view):
        yield (
            f"For {joined(models, 'models')}, each training run was scored separately, and the "
            "scores were averaged, with the spread between runs added to the variance in every "
            "interval and test."
        )


PARTS = [
    CardSection(
        "runs", "Runs", of_model, after="scores", question="Does the seed matter?", glance=glance
    ),
    hooks.DATASET_FACTS.answered_by(facts),
    hooks.INTERVAL_SCOPE.answered_by(scope),
    hooks.METHODS_OF_MODELS.answered_by(methods),
]
