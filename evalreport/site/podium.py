"""The small charts of the list of studies, as positions that a template draws.

The list is rewritten in every build, so its charts do without Vega.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.report.blocks import Link
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.ranking import Ranking
from evalreport.results.wording import count

# The best models are shown, up to this many, beside the recommended ones and the baselines.
LEADING = 4
# A score is off the scale if it lies further from it than this many times the scale's length.
REACH = 2


@dataclass(frozen=True)
class PodiumRow:
    """A model's row. Positions are percentages of the scale, from the left.

    `dot` is None if the score is off the scale, and `arrow` then points to it.
    """

    link: Link
    text: str
    dot: float | None
    bar: tuple[float, float] | None = None
    arrow: str = ""
    is_recommended: bool = False
    is_void: bool = False


@dataclass(frozen=True)
class Podium:
    """A few models' scores. `heading` stands over their names, and `measure` over the scores."""

    heading: str
    measure: str
    places: Sequence[PodiumRow]
    # The position of the baseline's score, if it is on the scale.
    reference: float | None = None


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float

    def position(self, value: float) -> float:
        if self.low == self.high:
            return 50
        return round(100 * (value - self.low) / (self.high - self.low), 1)


def of_dataset(view: DatasetView) -> Podium | None:
    """Every recommended model, the leading ones and the baselines, or None if none has a score."""
    recommended, baselines = view.dataset.conclusion.recommended, (view.baseline, BASELINE)
    rivals = [model for model in view.ranked if model != BASELINE]
    kept = {*rivals[:LEADING], *recommended, *baselines}
    models = [model for model in view.ranked if model in kept]
    if not models:
        return None
    scale = _scale(view, models)
    places = {model: _place(view, model, scale) for model in models}
    shown = len(kept.intersection(rivals))
    total = len(view.dataset.models.keys() - {BASELINE})
    return Podium(
        _some_of(shown, total),
        view.metric_axis,
        list(places.values()),
        places[view.baseline].dot if view.baseline in places else None,
    )


def _ends(view: DatasetView, model: str) -> list[float]:
    """A model's score, and then the ends of any interval."""
    score = view.dataset.primary(model)
    return [end for end in (score.value, score.low, score.high) if end is not None]


def _scale(view: DatasetView, models: Sequence[str]) -> _Scale:
    """A scale for the first two models, the recommended ones, and those that lie near them."""
    certain = [*models[:2], *view.dataset.conclusion.recommended]
    ends = [end for model in certain for end in _ends(view, model)]
    for model in models:
        reach = REACH * (max(ends) - min(ends))
        if not reach or min(ends) - reach <= _ends(view, model)[0] <= max(ends) + reach:
            ends += _ends(view, model)
    return _Scale(min(ends), max(ends))


def _place(view: DatasetView, model: str, scale: _Scale) -> PodiumRow:
    value, *interval = _ends(view, model)
    arrow = "←" if value < scale.low else "→" if value > scale.high else ""
    bar = None
    if not arrow and len(set(interval)) == 2:
        # A score within the scale may have an interval that is not.
        low, high = (min(max(scale.position(end), 0), 100) for end in interval)
        bar = low, high
    return PodiumRow(
        view.link(model),
        view.primary_text(model),
        None if arrow else scale.position(value),
        bar,
        arrow,
        is_recommended=model in view.dataset.conclusion.recommended,
        is_void=bool(view.dataset.models[model].void),
    )


def of_ranking(ranking: Ranking, view: DatasetView) -> Podium:
    """The leading models' mean ranks, on a scale from the first rank to the last."""
    total = len(ranking.models)
    scale = _Scale(1, total)
    places = [
        PodiumRow(
            Link(model.title, view.name, colour=view.colours[name], anchor="ranking"),
            ranking.mean_rank_text(name),
            scale.position(model.mean_rank),
        )
        for name, model in list(ranking.models.items())[:LEADING]
    ]
    return Podium(_some_of(len(places), total), "Mean rank (1 is best)", places)


def _some_of(shown: int, total: int) -> str:
    return f"{shown} of {count(total, 'model')}" if shown < total else count(total, "model")
