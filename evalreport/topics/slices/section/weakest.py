"""Sentences on a model's weakest slice, and on whether it is shown to be weaker than the rest."""

from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.rounding import own_places, with_interval
from evalreport.results.wording import count, joined
from evalreport.topics.slices import judging
from evalreport.topics.slices.judging import Place
from evalreport.topics.slices.section.cells import score_places


def of_dataset(view: DatasetView) -> str:
    """The answer for the chosen model, by name."""
    model = view.chosen[0]
    return answer(view, model, view.label(model)) if _is_sliced(view, model) else ""


def glance(view: DatasetView, model: str) -> str:
    """A card's line. It names a slice only if that is shown to be weaker."""
    if not _is_sliced(view, model) or view.dataset.models[model].void:
        return ""
    weak, judged = judging.weaknesses(view.dataset, model), judging.judged(view.dataset, model)
    if weak:
        more = f" So {'is' if len(weak) == 2 else 'are'} {count(len(weak) - 1, 'other')}."
        text = f"Weaker {_named(view, weak[0].place)}: {_score(view, model, weak[0].place)}."
        return text + (more if len(weak) > 1 else "")
    if not judged:
        return _unjudged(view)
    unjudged = _unjudged_count(view, model)
    rest = f"; {unjudged:,} cannot be judged" if unjudged else ""
    return f"No slice is shown to be much weaker than the rest{rest}."


def answer(view: DatasetView, model: str, subject: str) -> str:
    """The sentences that open the section."""
    dataset = view.dataset
    if dataset.models[model].void:
        return f"{subject} has void scores, on every slice too."
    weak, judged = judging.weaknesses(dataset, model), judging.judged(dataset, model)
    if not judged:
        return _unjudged(view)
    unjudged, total = (
        _unjudged_count(view, model),
        sum(len(s.slices) for s in dataset.models[model].slices),
    )
    if weak:
        place = weak[0].place
        text = f"{subject} is weaker {_named(view, place)}, with {_score(view, model, place)}"
        text += f", and on {count(len(weak) - 1, 'other slice')}." if len(weak) > 1 else "."
    else:
        text = f"{subject} is not shown to be much weaker on any slice"
        cohorts = dict.fromkeys(place.cohort for place in judged)
        if "" not in cohorts:
            text += f" {joined([*map(dataset.where, cohorts)], 'sets', 'or')}"
        text += "."
    if unjudged == total:
        return f"{text} No slice of {view.internal.rows} can be judged."
    return f"{text} {unjudged:,} of {total:,} slices cannot be judged." if unjudged else text


def _is_sliced(view: DatasetView, model: str) -> bool:
    return model != BASELINE and bool(view.dataset.models[model].slices)


def _unjudged(view: DatasetView) -> str:
    """Why no slice is judged."""
    ideal = view.dataset.metrics[view.dataset.primary_metric].ideal
    if ideal is not None:
        return f"Slices are not tested on a score that is best at {ideal:g}."
    return "No slice can be judged: that takes enough rows, an interval and other slices."


def _unjudged_count(view: DatasetView, model: str) -> int:
    """How many of the slices in the section itself are too small, or have no interval."""
    judged = judging.judged(view.dataset, model)
    return sum(
        Place("", sliced.column, part.label) not in judged
        for sliced in view.dataset.models[model].slices
        for part in sliced.slices
    )


def _named(view: DatasetView, place: Place) -> str:
    return f"where {place.column} is “{place.label}”{judging.where(view.dataset, place.cohort)}"


def _score(view: DatasetView, model: str, place: Place) -> str:
    sliced, part = judging.judged(view.dataset, model)[place]
    ends = part.low, part.high
    places = own_places(part.value, *ends, score_places(view, sliced.slices))
    metric = view.dataset.metrics[view.dataset.primary_metric].spoken
    return f"{metric} {with_interval(part.value, *ends, places=places)}"
