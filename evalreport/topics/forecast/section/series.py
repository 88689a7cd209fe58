"""Two questions, kept apart: whether a difference holds at later times, and for other series."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalreport.report import verdicts
from evalreport.report.blocks import Blocks, Details, Paragraph
from evalreport.report.figures import Cell, Table, TableColumn
from evalreport.report.formats import p_text
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.forecast import AcrossSeries, Forecast
from evalreport.results.rounding import number
from evalreport.results.scores import Comparison
from evalreport.results.wording import count, joined

_TITLE = "At later times, and for other series"
_VERBS = {
    "better": "beats",
    "worse": "does worse than",
    "equivalent": "is equivalent to",
    "inconclusive": "cannot be told from",
    verdicts.UNTESTED: "cannot be tested against",
}


class _Both(NamedTuple):
    """One pair of models, tested over time and across series."""

    in_time: Comparison
    across: Comparison


def _pairs(view: DatasetView, across: AcrossSeries, model: str) -> list[_Both]:
    """A model's sound pairs that were tested across series, with the baseline's first."""
    by_rival = {
        pair.seen_from(model).b: pair.seen_from(model)
        for pair in across.comparisons
        if model in (pair.a, pair.b)
    }
    pairs: dict[str, _Both] = {}
    for pair in (pair.seen_from(model) for pair in view.pairs_by_model[model]):
        other = by_rival.get(pair.b)
        is_sound = not verdicts.is_void(view, pair)
        if other and other.tested and other.metric == pair.metric and is_sound:
            pairs.setdefault(pair.b, _Both(pair, other))
    return [
        pairs[rival] for rival in dict.fromkeys([view.baseline, *view.ranked]) if rival in pairs
    ]


def _units(across: AcrossSeries) -> str:
    return f"{across.units:,} {f'values of “{across.column}”' if across.column else 'series'}"


def _claims(view: DatasetView, pairs: Sequence[Comparison]) -> str:
    """What a model is shown to do against its rivals, as the end of a sentence."""
    rivals: dict[str, list[str]] = {}
    for pair in pairs:
        name = view.dataset.spoken(pair.b) if pair.b == BASELINE else view.label(pair.b)
        rivals.setdefault(verdicts.word(view, pair), []).append(name)
    return ", and ".join(
        f"{verb} {joined(rivals[verdict], 'models', 'or' if verb.startswith('cannot') else 'and')}"
        for verdict, verb in _VERBS.items()
        if verdict in rivals
    )


def _answers(
    view: DatasetView,
    forecast: Forecast,
    across: AcrossSeries,
    pairs: Sequence[_Both],
    subject: str,
) -> str:
    """Both answers where they differ, and otherwise that they agree."""
    differing = [both for both in pairs if _side(both.in_time) != _side(both.across)]
    if not differing:
        shown = any(_side(both.across) for both in pairs)
        outcome = (
            "gets the same verdicts as over time" if shown else "is not shown to differ either"
        )
        return (
            f"For other series like these {across.units:,}, at the same times, {subject} {outcome}."
        )
    periods = count(view.dataset.split.folds, "cutoff" if forecast.cutoffs else "test period")
    return (
        f"For later times, judged by {periods}, {subject} "
        f"{_claims(view, [both.in_time for both in differing])}. For other series like these at "
        f"the same times, judged by {_units(across)}, it "
        f"{_claims(view, [both.across for both in differing])}. The decision goes by the first, "
        "since one shock can move all the series at once."
    )


def _side(pair: Comparison) -> str:
    """A verdict without equivalence, for which the test across series has no margin."""
    return pair.verdict if pair.verdict in ("better", "worse") else ""


def _table(view: DatasetView, across: AcrossSeries, pairs: Sequence[_Both]) -> Table:
    places = verdicts.places_for(pair for both in pairs for pair in both)

    def cells(tests: Sequence[Comparison]) -> list[Cell]:
        details = (
            (verdicts.difference_cell(p, places).detail, p_text(p.p_adjusted)) for p in tests
        )
        texts = ("; ".join(filter(None, parts)) for parts in details)
        return [verdicts.cell(view, pair, text) for pair, text in zip(tests, texts, strict=True)]

    in_time, of_series = zip(*pairs, strict=True)
    return Table.of(
        TableColumn("Pair", [verdicts.names(view, pair) for pair in in_time]),
        TableColumn("Difference", [number(p.difference, places, signed=True) for p in in_time]),
        TableColumn(Cell("Later times", "these series"), cells(in_time), prose=True),
        TableColumn(Cell("Other series", "these times"), cells(of_series), prose=True),
        notes=[
            f"In {view.metric}, with {view.level} intervals that allow for the number of pairs. "
            f"The last column takes the {_units(across)} for independent."
        ],
        key="over-time-and-across-series",
        title=_TITLE,
    )


def of_dataset(view: DatasetView, forecast: Forecast, model: str) -> Blocks:
    """Both answers for one model, and a table that has the others against the baseline too."""
    across = forecast.across_series
    pairs = _pairs(view, across, model) if across else []
    if not (across and pairs):
        return
    yield Paragraph(_answers(view, forecast, across, pairs, view.label(model)), "support")
    others = (other for other in view.ranked if other not in (model, view.baseline, BASELINE))
    firsts = (both for other in others for both in _pairs(view, across, other)[:1])
    pairs += [both for both in firsts if both.in_time.b == view.baseline]
    yield Details(_TITLE, [_table(view, across, pairs)])


def of_model(view: DatasetView, forecast: Forecast, model: str) -> Blocks:
    """Both answers against the baseline, if they differ."""
    across = forecast.across_series
    for both in _pairs(view, across, model)[:1] if across else ():
        if across and both.in_time.b == view.baseline and _side(both.in_time) != _side(both.across):
            yield Paragraph(_answers(view, forecast, across, [both], "it"), "support")


def methods(view: DatasetView, forecast: Forecast) -> Iterator[str]:
    across = forecast.across_series
    tested = [pair for pair in across.comparisons if pair.tested] if across else []
    if across and tested:
        yield (
            f"Differences were also tested across the {_units(across)}, for the tested times only, "
            f"by {view.dataset.methods[tested[0].method].phrase}."
        )
