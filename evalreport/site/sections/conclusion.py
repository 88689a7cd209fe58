"""The conclusion at the top of a dataset's page or a model's card, with its key facts."""

from evalreport import topics
from evalreport.report import hooks, standing
from evalreport.report.blocks import Blocks, Fact, Facts, Only, Paragraph, Preformatted
from evalreport.report.formats import duration
from evalreport.report.prose import effective_rows
from evalreport.report.text import parameter
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.full_fit import full_fit_gain, trained_on
from evalreport.results.models import ModelResult
from evalreport.results.rounding import number
from evalreport.results.wording import count
from evalreport.site.sections.scores import on_test_rows

_ABRIDGED = "Any cells, secrets and folders are left out of it. The build prints the whole error."


def of_dataset(view: DatasetView) -> Blocks:
    dataset, sizes = view.dataset, view.dataset.split.test_sizes
    classes = len(dataset.data.class_counts or ())
    yield Paragraph(dataset.conclusion.headline, "conclusion")
    yield Paragraph(dataset.conclusion.support, "support")
    yield Paragraph(" ".join([*_key(view), *_training(view, [*dataset.models])]), "key")
    facts = [
        Fact(f"{view.row.capitalize()}s", count(dataset.rows)),
        Fact(f"Effective {view.row}s", effective_rows(view)),
        Fact("Task", count(classes, "class", "classes") if classes else dataset.task.capitalize()),
        Fact("Positive class", view.positive),
        Fact("Ranked by", view.metric),
        Fact(
            "Baseline", view.label(view.baseline) if view.baseline not in ("", BASELINE) else None
        ),
    ]
    if not dataset.graded:
        tested = count(sizes[0], "row") if view.one_split else count(len(sizes), "split")
        facts.append(Fact("Tested on", tested))
    yield Facts([*facts, *topics.gather(hooks.DATASET_FACTS, view)], across=True)


def of_model(view: DatasetView, model: str) -> Blocks:
    dataset, result = view.dataset, view.dataset.models[model]
    if result.status == "failed":
        yield Paragraph("This model failed, so it has no scores.", "conclusion")
        yield Preformatted(result.error, style="error")
        yield Paragraph(_ABRIDGED, "small")
    elif model in dataset.ranked():
        score = f"{view.metric} is {view.primary_text(model)}{on_test_rows(view)}."
        yield Paragraph(f"{score} {standing.sentences(view, model)}", "conclusion")
        yield from topics.gather(hooks.BESIDE_SCORE, view, model)
        # A Markdown card has the chosen model's gain in the study's conclusion.
        gain = Paragraph(full_fit_gain(dataset, model), "support")
        yield Only("html", [gain]) if model in dataset.conclusion.recommended[:1] else gain
        decision = f"The study's decision: {dataset.conclusion.decision}"
        yield Only("html", [Paragraph(decision, "support")])
        yield Paragraph(" ".join([*_key(view), *_training(view, [model])]), "key")
    else:
        missing = f"{view.metric} is not available, so this model is not ranked."
        yield Paragraph(missing, "conclusion")
        yield Paragraph(dataset.primary(model).reason or "", "lead")
    has_baseline = model != view.baseline and view.baseline in dataset.models
    # A Markdown card is read away from the study's page, so it repeats a little of that.
    facts = [
        Only("markdown", [Fact("Dataset", view.title)]),
        Fact(view.baseline_word, view.primary_text(view.baseline) if has_baseline else None),
        Fact("Positive class", view.positive),
        Fact(f"Effective {view.row}s", effective_rows(view)),
        Only("markdown", [Fact("The study's conclusion", dataset.conclusion.text)]),
        Only("html", [*_threshold_and_times(result)]),
        Fact("Version", result.card.version),
        Fact("Licence", result.card.license),
    ]
    yield Facts(facts, across=True)


def _threshold_and_times(result: ModelResult) -> Blocks:
    if result.threshold and result.threshold.metric:
        yield Fact("Tuned threshold", number(result.threshold.value))
    elif result.threshold:
        yield Fact("Threshold", parameter(result.threshold.value))
    if result.timing:
        yield Fact("Fit time", duration(result.timing.fit))
        yield Fact("Predict time", duration(result.timing.predict))


def _key(view: DatasetView) -> list[str]:
    """Sentences that explain the primary metric and the brackets around intervals."""
    name = view.dataset.primary_metric
    words = view.dataset.metrics[name].meaning
    metric = f"{view.metric} is {words};" if words else f"For {view.metric},"
    return [
        f"{metric} {view.direction(name)}.",
        f"Brackets hold a {view.level} interval: the range in which the true value probably lies.",
    ]


def _training(view: DatasetView, models: list[str]) -> list[str]:
    """The sentence on the size of the training sets, if any of the `models` is fitted here."""
    rivals = [view.dataset.models[m] for m in models if m != BASELINE]
    fitted = [model.timing is not None for model in rivals if model.status == "ok"]
    if not any(fitted):
        return []
    scores = "Scores" if all(fitted) else "Except for models from elsewhere, scores"
    subject = "a model" if view.one_split and len(fitted) == 1 else "models"
    return [f"{scores} are for {subject} trained on {trained_on(view.dataset)}."]
