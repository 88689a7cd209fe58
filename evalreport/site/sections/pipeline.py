"""The steps that a row passes through, from its features to a prediction."""

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Details, Flow, FlowStep, Only, Paragraph, Preformatted
from evalreport.report.figures import Table, TableColumn
from evalreport.report.formats import duration
from evalreport.report.view import DatasetView
from evalreport.results.models import ModelResult, Step, refit_words
from evalreport.results.wording import count, joined, percent

_KINDS = {
    "encoding": "Encoding",
    "transformer": "Step",
    "sampler": "Sampler",
    "estimator": "Estimator",
}


def of_model(view: DatasetView, model: str) -> Blocks:
    result = view.dataset.models[model]
    if result.blend:
        yield from _members(view, result)
        title = "Features and times" if result.timing else "Features"
        is_tuned = any(view.dataset.models[member].search for member in result.blend)
        detail = list(_features_and_times(result, is_tuned=is_tuned))
    elif result.pipeline:
        yield Paragraph(_account(result))
        title = "Steps, features and times" if result.timing else "Steps and features"
        detail = list(_in_full(view, result))
    else:
        return
    yield Only("html", [Details(title, detail)])
    yield Only("markdown", detail)
    if result.command:
        text = "To fit and save it:"
        if result.void:
            text = "Its void scores say nothing of how it will do. To fit and save it all the same:"
        yield Paragraph(text, "small")
        yield Preformatted(result.command, "sh")


def _members(view: DatasetView, model: ModelResult) -> Blocks:
    """A blend in a sentence, and a table of its members."""
    mean = "weighted mean" if len(set(model.blend.values())) > 1 else "mean"
    averaged = "probabilities" if view.dataset.classes else "predictions"
    yield Paragraph(f"The {mean} of the {averaged} of {count(len(model.blend), 'model')}.")
    yield Table.of(
        TableColumn("Member", map(view.cell, model.blend)),
        TableColumn("Share", map(percent, model.blend.values())),
    )


def _account(model: ModelResult) -> str:
    """The pipeline in a sentence."""
    *earlier, last = model.pipeline
    if not model.features:
        return f"{last.estimator}, which reads no feature."
    text = f"{last.estimator} on {count(len(model.features), 'column')}"
    return f"{text}, after {joined([*map(_spoken, earlier)], 'steps')}." if earlier else f"{text}."


def _spoken(step: Step) -> str:
    if step.role == "sampler":
        return f"{step.estimator} (in training only)"
    if step.column is not None:
        return f"{step.estimator} for “{step.column}”"
    return step.estimator.lower() if step.role == "encoding" else step.estimator


def _in_full(view: DatasetView, model: ModelResult) -> Blocks:
    steps = model.pipeline
    short = len(steps) <= 4 and sum(max(len(step.estimator), 10) for step in steps) <= 64
    answers = topics.ask(hooks.TUNED_PARAMETERS, model)
    tuned = {key: value for answer in answers for key, value in (answer or {}).items()}
    yield Flow(_steps(model, tuned), len(model.features), across=short)
    yield from (Preformatted(step.printed) for step in steps)
    if any(tuned.values()):
        refit = refit_words(has_final=any(test_set.is_final for test_set in view.cohorts))
        yield Only("html", [Paragraph(f"Tuned values are those of {refit}.", "small")])
    elif tuned:
        yield Paragraph("Each fit chooses its own values of the tuned parameters.", "small")
    is_tuned = bool(tuned or (model.threshold and model.threshold.metric))
    yield from _features_and_times(model, is_tuned=is_tuned)


def _features_and_times(model: ModelResult, *, is_tuned: bool) -> Blocks:
    if model.features:
        yield Paragraph(f"Features: {', '.join(model.features)}", "small")
    if model.timing:
        fit, predict = duration(model.timing.fit), duration(model.timing.predict)
        untuned = ", without tuning," if is_tuned else ""
        what = " all its members" if model.blend else ""
        times = f"On average a split took {fit} to fit{what}{untuned} and {predict} to predict."
        # A Markdown card leaves out times, which differ from build to build.
        yield Only("html", [Paragraph(times, "small")])


def _steps(model: ModelResult, tuned: dict[str, str]) -> list[FlowStep]:
    boxes = []
    for step in model.pipeline:
        # A key with no dot belongs to the final estimator.
        of_step = {
            key.split(".", 1)[-1]: value
            for key, value in tuned.items()
            if (key.partition(".")[0] == step.name if "." in key else step is model.pipeline[-1])
        }
        plain = step.name in (step.role, step.estimator.rpartition(".")[2].lower())
        kind = _KINDS[step.role] if step.column is None else f"Encoding of {step.column}"
        boxes.append(FlowStep(step, kind, "" if plain else step.name, of_step))
    return boxes
