"""The charts of a study's pages by name, as Altair charts."""

from typing import TYPE_CHECKING

from evalreport.results import Results

if TYPE_CHECKING:
    import altair as alt


def chart_names(results: Results) -> list[str]:
    raise NotImplementedError


def as_altair(
    results: Results, name: str, dataset: str | None, model: str | None
) -> "alt.TopLevelMixin":
    raise NotImplementedError
