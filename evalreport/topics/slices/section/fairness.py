"""How far apart models treat protected slices. It measures, and never calls a model fair."""

from collections.abc import Sequence

from evalreport.report.blocks import Block, Blocks, Bullets, Styled
from evalreport.report.figures import (
    Cell,
    Footnote,
    NotedCell,
    Table,
    TableColumn,
    headed,
    introduced,
)
from evalreport.report.formats import span
from evalreport.report.scores import unavailable
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.base import BASELINE
from evalreport.results.gates import DISPARITIES, DisparityName
from evalreport.results.rounding import number
from evalreport.results.slices import NO_DISPARITY, RATES, Disparity, Slices
from evalreport.topics.slices.section.scores import slices_of

_RATIO, _ODDS = DISPARITIES
# A table row: a model, a test set, and the slices of one protected column in that set.
_Line = tuple[str, TestSetView, Slices]


def of_dataset(view: DatasetView) -> Blocks:
    return _section(view, [model for model in view.leaderboard if model != BASELINE])


def of_model(view: DatasetView, model: str) -> Blocks:
    return _section(view, [] if model == BASELINE else [model])


def _section(view: DatasetView, models: Sequence[str]) -> Blocks:
    by_column: dict[str, list[_Line]] = {}
    for model in models:
        for test_set in (view.internal, *view.cohorts):
            for sliced in slices_of(test_set, model):
                if sliced.protected and sliced.rate_method:
                    by_column.setdefault(sliced.column, []).append((model, test_set, sliced))
    if not by_column:
        return
    ratio, odds = (Styled(title, "strong") for title in DISPARITIES.values())
    every = [slices for lines in by_column.values() for *_, slices in lines]
    judged = ""
    favourable = every[0].favourable
    if favourable is not None:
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
    blocks: list[Block | None] = []
    for column, lines in by_column.items():
        table = _table(view, lines, named=len(models) > 1)
        blocks += headed(f"By {column}", [table], key=f"by-{column}")
    yield from introduced(
        "Where slices' true rates differ, no useful model can satisfy both. Which matters depends "
        "on the use, and neither can show that a model is fair.",
        blocks,
    )


def _table(view: DatasetView, lines: Sequence[_Line], *, named: bool) -> Table:
    ratios = [_ratios(slices) for *_, slices in lines]
    odds = [slices.disparities.get(_ODDS) for *_, slices in lines]
    measured = {label for by_label in ratios for label in by_label}
    outcomes = [label for label in view.dataset.classes or () if label in measured or not measured]
    favourable = lines[0][2].favourable
    judged = favourable or outcomes[0]
    if named:
        names = TableColumn(
            "Model", [view.cell(m, s.title if view.cohorts else "") for m, s, _ in lines]
        )
    else:
        names = TableColumn("Rows", [test_set.title for _, test_set, _ in lines])

    def ratio_of(label: str) -> TableColumn:
        head = Cell(f"Ratio of “{view.class_title(label)}”", "favourable" * (label == favourable))
        return TableColumn(head, [_measure(by_label.get(label), _RATIO) for by_label in ratios])

    extremes = [_pair(by_label.get(judged)) for by_label in ratios]
    return Table.of(
        names,
        *map(ratio_of, outcomes),
        TableColumn(f"Least and most often “{view.class_title(judged)}”", extremes, prose=True),
        TableColumn(DISPARITIES[_ODDS], [_measure(disparity, _ODDS) for disparity in odds]),
        TableColumn("Furthest apart", map(_pair, odds), prose=True),
        notes=[f"{view.level} intervals, which allow for all pairs of slices."],
    )


def _ratios(slices: Slices) -> dict[str | None, Disparity]:
    """The selection-rate ratios of a column's slices, by the label of the outcome."""
    both = filter(None, (slices.disparities.get(_RATIO), slices.other_ratio))
    return {ratio.outcome: ratio for ratio in both}


def _measure(measure: Disparity | None, name: DisparityName) -> NotedCell:
    if measure is None:
        return unavailable(NO_DISPARITY[name])
    omissions = map(Footnote, measure.omissions)
    return NotedCell(number(measure.value, 2), [span(measure.low, measure.high, 2), *omissions])


def _pair(measure: Disparity | None) -> Cell:
    if measure is None:
        return Cell("")
    rate = "" if measure.rate == "selection_rate" else f"in {RATES[measure.rate].lower()}"
    return Cell(f"“{measure.lowest}” and “{measure.highest}”", rate)
