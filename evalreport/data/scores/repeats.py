"""Detects graded items that are not independent: their text repeats, or they share a source."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from evalreport.data.parsing.cells import Cells
from evalreport.data.scores.item_text import content_codes, text_column
from evalreport.data.scores.reading import Chosen, Inquiry
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count

# The design effect above which to report. It makes an interval about a tenth too short.
_MATERIAL = 1.25
_SOURCE_ID = re.compile(
    r"(?i)(.*\.)?(question|problem|item|example|passage|doc|document|article|story|context"
    r"|conversation|dialog(ue)?)[\W_]?(id|idx|index)"
)
_INDEPENDENT = "the items are independent all the same", "group", False


def check_repeats(
    dataset: str,
    items: Cells,
    grades: Sequence[Array],
    numbering: str | None,
    exempt: Collection[str],
    inquiry: Inquiry,
) -> None:
    """Reports a problem if items that repeat a text, or share a source, may need to be grouped.

    `items` and each model's `grades` have a row per item. `numbering` is the id column, if it could
    serve as the sample column. `exempt` columns have another role, and are skipped.
    """
    place, rows = ("datasets", dataset), len(items.table.frame)
    column = text_column(items)
    if column and column not in exempt:
        sizes = np.bincount(content_codes(items))
        fact = f'{count(rows, "item")} have only {len(sizes):,} different texts in "{column}"'
        # The design effect in the worst case, where duplicates always get the same grade.
        if sizes @ sizes / rows > _MATERIAL:
            answers = [("they are repeats", "group", column), _INDEPENDENT]
            if numbering and items.text(column).nunique() == len(sizes):
                answers.insert(1, ("each text is to count as one item", "sample", numbering))
            cause = f"{fact}. Counted as separate items, repeats make every verdict too sure."
            return inquiry.ask(place, cause, *answers)
        if len(sizes) < rows:
            inquiry.state(
                f"{fact}. So few repeats hardly narrow an interval, and each counts as an item. "
                f'group = "{column}" would count them together.',
                column,
            )
    for name in items.table.names:
        if _SOURCE_ID.fullmatch(name) and name not in exempt and (items.text(name) != "").all():
            codes, sources = pd.factorize(items.text(name))
            if _design_effect(codes, grades) > _MATERIAL:
                cause = (
                    f'{count(rows, "item")} share {len(sources):,} values of "{name}", and those '
                    "with the same one have like marks. Counted as separate items, they make "
                    "every verdict too sure."
                )
                return inquiry.ask(
                    place, cause, ("they belong together", "group", name), _INDEPENDENT
                )
    return None


def numbering_of(models: Sequence[Chosen]) -> str | None:
    """The models' common id column, if it could serve as their sample column instead."""
    for model in models:
        has_samples = model.source.tool or model.keys.samples is not None
        if has_samples or not text_column(model.source.cells.take(model.rows)):
            return None
    columns = {model.item for model in models}
    return columns.pop() if len(columns) == 1 else None


def _design_effect(codes: Array, grades: Sequence[Array]) -> float:
    """The design effect: a mean's clustered variance over its naive one, pooled over models."""
    deviations = [values - values.mean() for values in grades]
    by_groups = sum((np.bincount(codes, values) ** 2).sum() for values in deviations)
    return float(by_groups / (sum(values @ values for values in deviations) or 1))
