"""The answer at the top of a dataset's page or a model's card, and the words needed to read it."""

from evalreport import topics
from evalreport.report import hooks, standing
from evalreport.report.blocks import (
    Blocks,
    Bullets,
    Fact,
    Facts,
    Link,
    Only,
    Paragraph,
    Preformatted,
)
from evalreport.report.prose import effective_rows
from evalreport.report.scores import definition, on_test_rows
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.full_fit import full_fit_gain
from evalreport.results.meaning import meaning
from evalreport.results.wording import count, joined

_ABRIDGED = "Data, secrets and folders are left out of this error. The build prints it whole."


def decision(view: DatasetView) -> Blocks:
    yield Paragraph(_choice(view), "conclusion")
    yield Bullets(view.dataset.conclusion.reservations, "reservations")


def _choice(view: DatasetView) -> str:
    """The decision without its reservations, where the results have them apart."""
    conclusion = view.dataset.conclusion
    return conclusion.choice or conclusion.decision or conclusion.text


def support(view: DatasetView) -> Blocks:
    """What the chosen model's score means, and what was compared on which rows."""
    dataset = view.dataset
    classes = len(dataset.data.class_counts or ())
    conclusion = dataset.conclusion
    yield Paragraph(f"{conclusion.support} {conclusion.fit_time_hint}".strip(), "support")
    yield _key(view, view.baseline)
    facts = [
        Fact(f"{view.row.capitalize()}s", None if dataset.has_one_score else count(dataset.rows)),
        Fact(f"Effective {view.row}s", effective_rows(view)),
        Fact("Classes", count(classes) if classes else None),
        Fact("Positive class", view.positive),
    ]
    yield Facts([*facts, *topics.gather(hooks.DATASET_FACTS, view)], across=True)


def of_model(view: DatasetView, model: str) -> Blocks:
    dataset, result = view.dataset, view.dataset.models[model]
    if result.status == "failed":
        yield Paragraph("This model failed, so it has no scores.", "conclusion")
        yield Preformatted(result.error, style="error")
        yield Paragraph(_ABRIDGED, "small")
    elif model in view.ranked:
        score = f"{view.metric} is {view.primary_text(model)}{on_test_rows(view)}"
        if model != view.baseline and view.baseline in view.ranks:
            score += f", against the baseline's {view.primary_value(view.baseline)}"
        yield Paragraph(f"{score}. {standing.sentences(view, model)}", "conclusion")
        yield from topics.gather(hooks.BESIDE_SCORE, view, model)
        is_judged = model != BASELINE and not result.void
        said = [meaning(dataset, model, "It"), full_fit_gain(dataset, model)] if is_judged else []
        sentences = (f"{sentence} " for sentence in said if sentence)
        yield Paragraph([*sentences, *_recommendation(view, model)], "support")
        yield Bullets(_reservations(view, model), "reservations")
    else:
        missing = f"{view.metric} is not available, so this model is not ranked."
        yield Paragraph(missing, "conclusion")
        yield Paragraph(dataset.primary(model).reason or "", "lead")


def key_of_model(view: DatasetView, model: str) -> Blocks:
    """What a card's reader needs to follow its top, and the facts that name what it is about."""
    card = view.dataset.models[model].card
    if model in view.ranked:
        yield _key(view, "" if model == view.baseline else view.baseline)
    # A Markdown card is read away from the study's page, so it repeats a little of that.
    facts = [
        Only("markdown", [Fact("Dataset", view.title), Fact("Positive class", view.positive)]),
        Fact(f"Effective {view.row}s", effective_rows(view)),
        Only("markdown", [Fact("The study's decision", _choice(view))]),
        Fact("Version", card.version),
        Fact("Licence", card.license),
    ]
    yield Facts(facts, across=True)


def _recommendation(view: DatasetView, model: str) -> list[str | Link]:
    """Which models the study recommends, with a link to its reasons."""
    conclusion = view.dataset.conclusion
    chosen = conclusion.recommended
    # The leader's standing does not show that the final test set overturned it.
    if not chosen and model == conclusion.leader and view.cohorts and conclusion.choice:
        return [Link("The study's decision", view.name), f": {conclusion.choice}"]
    names = ["this model"] * (model in chosen) + [view.label(m) for m in chosen if m != model]
    advice = joined(names, "models", "or") if names else "no model"
    ending = ", with reservations:" if _reservations(view, model) else "."
    return [Link("The study", view.name), f" recommends {advice}{ending}"]


def _reservations(view: DatasetView, model: str) -> list[str]:
    conclusion = view.dataset.conclusion
    return conclusion.reservations if model in conclusion.recommended else []


def _key(view: DatasetView, baseline: str) -> Paragraph:
    """Explains the primary metric, the brackets around intervals, and any `baseline`."""
    sentences = [
        definition(view, view.dataset.primary_metric, with_direction=True),
    ]
    if not view.dataset.untestable:
        sentences.append(
            f"Brackets hold a {view.level} interval, in which the true value probably lies."
        )
    if baseline == BASELINE and view.dataset.naive_baseline:
        sentences.append(
            f"The baseline, which a model must beat, is {view.dataset.naive_baseline}."
        )
    elif baseline == BASELINE and BASELINE in view.dataset.models:
        predicts = view.dataset.models[BASELINE].notes[:1] or ["It ignores the features."]
        sentences.append(f"The baseline is what a model must beat. {predicts[0]}")
    elif baseline:
        sentences.append(f"The baseline, which the others must beat, is {view.label(baseline)}.")
    return Paragraph(" ".join(sentences), "key")
