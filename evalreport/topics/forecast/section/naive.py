"""Each model's verdict against the naive forecasts, in sentences and in a table.

A model is judged against the last known value and against the baseline, and its weaker verdict
stands. So it is never called better than one of them while a warning says that it trails the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.report import verdicts
from evalreport.report.figures import Cell, Table, TableColumn
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.forecast import Forecast, is_ahead_unproven, steps_ahead, why_unproven
from evalreport.results.rounding import number, places_apart
from evalreport.results.scores import Comparison, Score
from evalreport.results.wording import joined

_AHEAD = "ahead, but inconclusive"
# From the weakest verdict: its verb for one model, and for several.
_VERBS = {
    "worse": ("does worse than", "do worse than"),
    verdicts.UNTESTED: ("could not be tested against", "could not be tested against"),
    "inconclusive": ("is not shown to beat", "are not shown to beat"),
    _AHEAD: ("scores better than", "score better than"),
    "equivalent": ("is equivalent to", "are equivalent to"),
    "better": ("beats", "beat"),
}


@dataclass(frozen=True)
class Yardstick:
    """A forecast that needs no model, and one model's comparison with it."""

    name: str
    score: Score
    pair: Comparison


def references(view: DatasetView, forecast: Forecast, model: str) -> list[Yardstick]:
    """What a model must beat. The one that decides its verdict is first."""
    dataset, versus = view.dataset, forecast.models[model]
    last = f"repeating {forecast.last_value(versus.lead)}"
    assert versus.comparison is not None
    naive = [Yardstick(last, versus.naive, versus.comparison)]
    pair, guesses = dataset.against_guessing(model), []
    if pair and dataset.naive_baseline:
        baseline = Yardstick(dataset.naive_baseline, dataset.primary(BASELINE), pair)
        # If they are one forecast, the baseline's comparison is the one that pages show elsewhere.
        naive = [baseline] if baseline.score.splits == versus.naive.splits else [baseline, *naive]
    elif pair:
        guesses = [Yardstick("a guess that ignores the features", dataset.primary(BASELINE), pair)]
    oriented = dataset.metrics[dataset.primary_metric].oriented
    naive.sort(key=lambda reference: -oriented(reference.score.value or 0))
    weakest_first = [verdicts.VOID, *_VERBS]
    return sorted([*naive, *guesses], key=lambda r: weakest_first.index(_verdict(view, r.pair)))


def _verdict(view: DatasetView, pair: Comparison) -> str:
    word = verdicts.word(view, pair)
    is_ahead = word == "inconclusive" and is_ahead_unproven(pair, view.dataset.metrics[pair.metric])
    return _AHEAD if is_ahead else word


def _doubt(view: DatasetView, model: str, reference: Yardstick) -> str:
    """The end of a sentence on a lead that is not proven, or else ""."""
    if _verdict(view, reference.pair) != _AHEAD:
        return ""
    metric = view.dataset.metrics[reference.pair.metric]
    return why_unproven(view.dataset.primary(model), reference.score, metric)


def sentences(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> str:
    """A sentence for each verdict, in the order of `models`. Void ones have none."""
    groups: dict[tuple[str, str, str], list[str]] = {}
    for model in models:
        if not view.dataset.models[model].void:
            deciding = references(view, forecast, model)[0]
            claim = _verdict(view, deciding.pair), deciding.name, _doubt(view, model, deciding)
            groups.setdefault(claim, []).append(view.label(model))
    said, baseline = [], f"the baseline, {view.dataset.naive_baseline}"
    for (verdict, name, doubt), labels in groups.items():
        rival = name
        if name == view.dataset.naive_baseline:
            # What the baseline repeats is said once.
            rival, baseline = baseline, "the baseline"
        comma = "," if doubt and rival.endswith(f", {name}") else ""
        verb = _VERBS[verdict][len(labels) > 1]
        said.append(f"{joined(labels, 'models')} {verb} {rival}{comma}{doubt}.")
    return " ".join(said)


def sentence_on_card(view: DatasetView, forecast: Forecast, model: str) -> str:
    """A model's verdict, with the score that it is judged against. A void model has none."""
    deciding = references(view, forecast, model)[0]
    if view.dataset.models[model].void or deciding.score.value is None:
        return ""
    verb = _VERBS[_verdict(view, deciding.pair)][0]
    own, theirs = view.dataset.primary(model).value, deciding.score.value
    places = places_apart(own, theirs, view.internal.places())
    scores = f"{number(own, places)} against {number(theirs, places)}"
    return f"It {verb} {deciding.name}{_doubt(view, model, deciding)}: {view.metric} {scores}."


def table(view: DatasetView, forecast: Forecast, models: Sequence[str]) -> Table:
    """Each model against the forecast that decides its verdict, with a note on the others."""
    every = [references(view, forecast, model) for model in models]
    deciding = [of_model[0] for of_model in every]
    places = verdicts.places_for(reference.pair for reference in deciding)
    easier = {r.name: _score(view, r) for of_model in every for r in of_model[1:]}
    listed = "; ".join(f"{name} has {view.metric} {score}" for name, score in easier.items())
    leads = map(forecast.lead_of, models)
    names = [
        view.cell(model, steps_ahead(lead, forecast.step_unit) if lead else "")
        for model, lead in zip(models, leads, strict=True)
    ]
    judged = [verdicts.cell(view, reference.pair) for reference in deciding]
    return Table.of(
        TableColumn("Model", names),
        TableColumn("Verdict", judged, prose=True),
        TableColumn(
            "Against", [Cell(r.name, f"{view.metric} {_score(view, r)}") for r in deciding], True
        ),
        TableColumn("Difference", [verdicts.difference_cell(r.pair, places) for r in deciding]),
        notes=[f"A model's weakest verdict is shown. Also tested: {listed}."] if easier else [],
    )


def _score(view: DatasetView, reference: Yardstick) -> str:
    return number(reference.score.value, view.internal.places())
