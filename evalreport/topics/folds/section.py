"""Scores by fold, in the words of the shared sections."""

from collections.abc import Iterator

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Fact
from evalreport.report.view import DatasetView
from evalreport.results.wording import count, joined


def facts(view: DatasetView) -> Blocks:
    folds = view.dataset.folds
    if folds and folds.test_share:
        yield Fact("Rows tested in a fold", f"{100 * folds.test_share:.3g}%")


def interval_scope(view: DatasetView) -> Iterator[str]:
    if view.dataset.folds:
        yield (
            "Intervals describe the training procedure, not one fitted model: how well models "
            "trained this way do on new rows like these."
        )


def methods(view: DatasetView) -> Iterator[str]:
    dataset, folds = view.dataset, view.dataset.folds
    if folds is None:
        return
    scores = "one score each" if dataset.rows == 1 else f"the same {count(dataset.rows, 'fold')}"
    yield f"We compared {count(len(dataset.models), 'model')} on “{view.title}”, by {scores}."
    for runs in sorted({*folds.runs.values()}):
        models = [view.label(model) for model in sorted(folds.runs) if folds.runs[model] == runs]
        whose = "" if len(models) == len(dataset.models) else f" of {joined(models, 'models')}"
        yield f"Each score{whose} was the mean of {runs:,} runs."
    if folds.left_out:
        yield f"That leaves out {count(folds.left_out, 'fold')} that some model lacked."
    if dataset.untestable:
        yield "No interval was estimated, and no difference was tested, within a dataset."
    if view.baseline:
        yield f"The baseline was {view.label(view.baseline)}."


PARTS = [
    hooks.DATASET_FACTS.answered_by(facts),
    hooks.INTERVAL_SCOPE.answered_by(interval_scope),
    hooks.METHODS_OF_DATA.answered_by(methods),
]
