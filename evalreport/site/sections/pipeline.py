"""The steps that a row passes through, from its features to a prediction."""

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Details, Flow, FlowStep, Only, Paragraph, Preformatted
from evalreport.report.view import DatasetView
from evalreport.results.models import ModelResult
from evalreport.results.wording import count

_TUNED = "A tuned parameter shows the recommended value; each split chose its own."
_KINDS = {
    "encoding": "Encoding",
    "transformer": "Step",
    "sampler": "Sampler",
    "estimator": "Estimator",
}


def of_model(view: DatasetView, model: str) -> Blocks:
    result = view.dataset.models[model]
    steps = result.pipeline
    if not steps:
        return
    short = len(steps) <= 4 and sum(max(len(step.estimator), 10) for step in steps) <= 64
    answers = topics.ask(hooks.TUNED_PARAMETERS, result)
    tuned = {key: value for answer in answers for key, value in (answer or {}).items()}
    yield Flow(_steps(result, tuned), len(result.features), across=short)
    yield from (Preformatted(step.printed) for step in steps)
    if tuned:
        yield Only("html", [Paragraph(_TUNED, "small")])
    features = Paragraph(", ".join(result.features), "small")
    yield Details(count(len(result.features), "feature"), [features])
    if result.command:
        yield Paragraph("To fit this model for use, as a scikit-learn pipeline:", "small")
        yield Preformatted(result.command, "sh")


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
