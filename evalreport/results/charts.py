"""A study's own charts."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalreport.results.base import Record

# The keys under which a Vega-Lite chart lists others.
COMPOUNDS = ("layer", "concat", "hconcat", "vconcat")
# In the rows of a facet, the field that numbers the view which draws each.
VIEW = "_view"
# The start of the names of fields that only serve the drawing, and say nothing of their row.
UNLISTED = "_unlisted"


class OwnChart(Record):
    """A chart that the study's `[charts]` asks for."""

    title: str
    caption: str = ""
    spec: dict[str, Any] | None = None
    """The chart in Vega-Lite, with only the values that it draws. Null if it failed."""
    error: str | None = None
    """Why it failed."""


def views_of(
    spec: dict[str, Any], rows: Sequence[Any] = (), facets: Sequence[Any] = ()
) -> Iterator[tuple[dict[str, Any], Sequence[Any], Sequence[Any]]]:
    """Each single view of an `OwnChart.spec`, with its rows and the facets' channels around it.

    A view without a title has that of the nearest chart around it.
    """
    titled = {"title": spec.get("title")}
    if "data" in spec:
        rows, facets = spec["data"]["values"], ()
    if "mark" in spec:
        for step in spec.get("transform", ()):
            rows = [row for row in rows if row[VIEW] == step["filter"]["equal"]]
        yield spec, rows, facets
    elif "facet" in spec:
        channels = [spec["facet"]] if "field" in spec["facet"] else spec["facet"].values()
        yield from views_of(titled | spec["spec"], rows, [*facets, *channels])
    for kind in COMPOUNDS:
        for part in spec.get(kind, ()):
            yield from views_of(titled | part, rows, facets)
