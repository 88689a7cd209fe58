"""The steps that a row passes through, from its features to a prediction."""

from evalreport.report.blocks import Blocks, Code, Details, Flow, FlowStep, Only, Paragraph
from evalreport.report.text import parameter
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
    if not (steps := result.pipeline):
        return
    short = len(steps) <= 4 and sum(max(len(step.estimator), 10) for step in steps) <= 64
    yield Flow(_steps(result), len(result.features), across=short)
    yield from (Code(step.printed) for step in steps)
    if result.search:
        yield Only("html", [Paragraph(_TUNED, "small")])
    features = Paragraph(", ".join(result.features), "small")
    yield Details(count(len(result.features), "feature"), [features])
    if result.command:
        yield Paragraph("To fit this model for use, as a scikit-learn pipeline:", "small")
        yield Code(result.command, "sh")


def _steps(model: ModelResult) -> list[FlowStep]:
    search = model.search
    keys = dict.fromkeys(key for c in search.candidates for key in c.params) if search else {}
    recommended = search.recommended if search else {}
    found = []
    for step in model.pipeline:
        # A key with no dot belongs to the final estimator.
        tuned = {
            key.split(".", 1)[-1]: parameter(recommended[key]) if key in recommended else ""
            for key in keys
            if (key.partition(".")[0] == step.name if "." in key else step is model.pipeline[-1])
        }
        plain = step.name in (step.role, step.estimator.rpartition(".")[2].lower())
        kind = _KINDS[step.role] if step.column is None else f"Encoding of {step.column}"
        found.append(FlowStep(step, kind, "" if plain else step.name, tuned))
    return found
