"""How far apart models treat protected slices. It measures, and never calls a model fair."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Bullets, Paragraph, Styled, Subheading
from evalreport.report.figures import Cell, Footnotes, Table
from evalreport.report.view import DatasetView, span
from evalreport.results.base import BASELINE
from evalreport.results.rounding import number
from evalreport.results.slices import DISPARITIES, RATES, Disparity, Slices
from evalreport.results.wording import joined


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
    yield Bullets(
        [
            (
                ratio,
                f": how often the least selected slice is predicted “{view.positive}”, over how "
                "often the most selected is. At 1, all are selected alike, whether or not their "
                "true rates are.",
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


def _table(view: DatasetView, found: Sequence[tuple[str, str, Slices]], *, named: bool) -> Table:
    notes, rows = Footnotes(), []
    for model, cohort, slices in found:
        where = view.cohort_title(cohort) if view.dataset.cohorts or not named else ""
        cells = [view.cell(model, where) if named else Cell(where)]
        for name in DISPARITIES:
            cells += _measure(slices.disparities.get(name), notes)
        rows.append(cells)
    ratio, odds = DISPARITIES.values()
    heads = ["Model" if named else "Rows", ratio, "Least and most selected", odds, "Furthest apart"]
    method = f"{view.level} intervals, which allow for all pairs of slices."
    return Table(heads, rows, prose=(2, 4), notes=[*notes.lines(), method])


def _measure(found: Disparity | None, notes: Footnotes) -> list[Cell]:
    if found is None:
        reason = "Fewer than two slices have enough rows for its rates, or no row is selected."
        return [Cell("not available" + notes.mark(reason), style="quiet"), Cell("")]
    left_out = (
        found.left_out
        and f"Too few rows for a rate in {joined([f'“{x}”' for x in found.left_out], 'slices')}."
    )
    rate = "" if found.rate == "selection_rate" else f"in {RATES[found.rate].lower()}"
    return [
        Cell(number(found.value, 2), span(found.low, found.high, 2) + notes.mark(left_out or None)),
        Cell(f"“{found.lowest}” and “{found.highest}”", rate),
    ]
