"""Each slice's true rate, and its rates of predictions and mistakes, in the classes' own words."""

from collections.abc import Collection

from evalreport.report.blocks import Bullets
from evalreport.report.figures import Cell, Table, TableColumn
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.rounding import MOST_PLACES, decimals, with_interval
from evalreport.results.slices import RATES, Gap, RateName, Share, Slices
from evalreport.results.wording import percent
from evalreport.topics.slices.section.cells import names


def rate_title(view: DatasetView, rate: RateName) -> str:
    """A rate's name, at the start of a sentence."""
    return f"The share predicted “{view.positive}”" if rate == "selection_rate" else RATES[rate]


def table(view: DatasetView, test_set: TestSetView, sliced: Slices) -> Table | None:
    """The slices down the side, and their rates across."""
    parts = [part for part in sliced.slices if part.rates]
    if not parts:
        return None
    positive = f"“{view.positive}”"
    heads: dict[RateName, Cell] = {
        "selection_rate": Cell(f"Predicted {positive}"),
        "recall": Cell(RATES["recall"], f"{positive} rows found"),
        "false_positive_rate": Cell(RATES["false_positive_rate"], f"others predicted {positive}"),
    }
    weighted = bool(view.dataset.weights if test_set.is_internal else test_set.cohort.weighted)
    truths = [_share(part.true_rate, part.small, weighted) for part in parts if part.true_rate]
    note = f"From {test_set.rows}, with {view.intervals(sliced.rate_method)}."
    return Table.of(
        names(view, sliced, parts),
        TableColumn(f"Truly {positive}", truths) if len(truths) == len(parts) else None,
        *(
            TableColumn(head, [_share(part.rates[rate], part.small, weighted) for part in parts])
            for rate, head in heads.items()
        ),
        notes=[f"{note} Rates are weighted." if weighted else note],
        key=f"rates-by-{sliced.column}",
        title=test_set.titled(f"Rates by {sliced.column}"),
    )


def _share(share: Share, small: bool, weighted: bool) -> Cell:
    if share.value is None:
        return Cell("no rows", style="quiet")
    details = [] if share.hits is None or weighted else [f"{share.hits:,}/{share.rows:,}"]
    if share.low is not None and share.high is not None:
        details.append(f"{percent(share.low)} to {percent(share.high)}")
    return Cell(percent(share.value), "; ".join(details), "quiet" * small)


def gaps(view: DatasetView, sliced: Slices, but: Collection[RateName] = ()) -> Bullets:
    """A sentence on the largest gap in each rate, `but` for those that are told elsewhere."""
    return Bullets([_gap(view, gap) for gap in sliced.gaps if gap.rate not in but])


def _gap(view: DatasetView, gap: Gap) -> str:
    title = rate_title(view, gap.rate)
    if not gap.difference:
        return f"{title} is the same in every slice that is large enough to judge."
    # Neither the gap nor the end that decides may round to 0.
    places = decimals(gap.difference, gap.low, gap.high)
    while places < MOST_PLACES and any(
        value and not round(value, places) for value in (gap.difference, gap.low)
    ):
        places += 1
    size = with_interval(gap.difference, gap.low, gap.high, places=places)
    text = f"{title} is {size} higher for “{gap.highest}” than for “{gap.lowest}”"
    if gap.low is not None and gap.low > 0:
        return f"{text}. Its interval excludes 0."
    return f"{text}. That may be chance."
