"""How far apart models treat protected slices. It measures, and never calls a model fair."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Bullets, Paragraph, Styled, Subheading
from evalreport.report.figures import Cell, Footnotes, Table
from evalreport.report.view import DatasetView, span
from evalreport.results.base import BASELINE
from evalreport.results.gates import DISPARITIES
from evalreport.results.rounding import number
from evalreport.results.slices import NO_DISPARITY, RATES, Disparity, Slices

_RATIO, _ODDS = DISPARITIES


def of_dataset(view: DatasetView) -> Blocks:
    return _section(view, [model for model in view.leaderboard if model != BASELINE])


def of_model(view: DatasetView, model: str) -> Blocks:
    return _section(view, [] if model == BASELINE else [model])


def _section(view: DatasetView, models: Sequence[str]) -> Blocks:
    by_column: dict[str, list[tuple[str, str, Slices]]] = {}
    for model in models:
        for cohort in ("", *view.dataset.cohorts):
            for found in view.slices(model, cohort):
                if found.protected and found.rate_method:
                    by_column.setdefault(found.column, []).append((model, cohort, found))
    if not by_column:
        return
    ratio, odds = (Styled(title, "strong") for title in DISPARITIES.values())
    every = [slices for lines in by_column.values() for *_, slices in lines]
    judged = ""
    if (favourable := every[0].favourable) is not None:
        judged = f" Gates and findings judge “{view.class_title(favourable)}”, which people want."
    elif any(slices.other_ratio for slices in every):
        judged = " Gates and findings judge the lower of the two ratios."
    yield Bullets(
        [
            (
                ratio,
                ": how often an outcome is predicted in the slice that gets it least, over the "
                "same in the slice that gets it most. At 1, all get it alike, whether or not their "
                f"true rates are alike.{judged}",
            ),
            (
                odds,
                ": the largest gap between slices in recall, or in the false-positive rate. At 0, "
                "all meet the same mistakes.",
            ),
        ]
    )
    yield Paragraph(
        "Where slices' true rates differ, no useful model can satisfy both. Which matters depends "
        "on the use, and neither can show that a model is fair.",
        "lead",
    )
    for column, rows in by_column.items():
        yield from (Subheading(f"By {column}"), _table(view, rows, named=len(models) > 1))


def _table(view: DatasetView, lines: Sequence[tuple[str, str, Slices]], *, named: bool) -> Table:
    notes, rows = Footnotes(), []
    measured = {ratio for *_, slices in lines for ratio in _ratios(view, slices)}
    outcomes = [label for label in view.dataset.classes or () if label in measured or not measured]
    favourable = lines[0][2].favourable
    for model, cohort, slices in lines:
        where = view.cohort_title(cohort) if view.dataset.cohorts or not named else ""
        ratios, odds = _ratios(view, slices), slices.disparities.get(_ODDS)
        rows.append(
            [
                view.cell(model, where) if named else Cell(where),
                *(_measure(ratios.get(label), NO_DISPARITY[_RATIO], notes) for label in outcomes),
                _pair(ratios.get(favourable or outcomes[0])),
                _measure(odds, NO_DISPARITY[_ODDS], notes),
                _pair(odds),
            ]
        )
    heads: list[Cell | str] = [
        "Model" if named else "Rows",
        *(
            Cell(f"Ratio of “{view.class_title(label)}”", "favourable" * (label == favourable))
            for label in outcomes
        ),
        f"Least and most often “{view.class_title(favourable or outcomes[0])}”",
        DISPARITIES[_ODDS],
        "Furthest apart",
    ]
    method = f"{view.level} intervals, which allow for all pairs of slices."
    prose = (len(heads) - 3, len(heads) - 1)
    return Table(heads, rows, prose=prose, notes=[*notes.lines(), method])


def _ratios(view: DatasetView, slices: Slices) -> dict[str | None, Disparity]:
    """By the label of the outcome."""
    both = filter(None, (slices.disparities.get(_RATIO), slices.other_ratio))
    return {ratio.outcome or view.dataset.positive: ratio for ratio in both}


def _measure(measure: Disparity | None, why_not: str, notes: Footnotes) -> Cell:
    if measure is None:
        return Cell("not available" + notes.mark(why_not), style="quiet")
    marks = "".join(map(notes.mark, measure.omissions))
    return Cell(number(measure.value, 2), span(measure.low, measure.high, 2) + marks)


def _pair(measure: Disparity | None) -> Cell:
    if measure is None:
        return Cell("")
    rate = "" if measure.rate == "selection_rate" else f"in {RATES[measure.rate].lower()}"
    return Cell(f"“{measure.lowest}” and “{measure.highest}”", rate)
