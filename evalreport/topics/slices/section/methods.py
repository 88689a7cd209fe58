"""What a paper's methods say of subgroups and of disparities between them."""

from collections.abc import Iterator

from evalreport.report.prose import listed, rivals
from evalreport.report.view import DatasetView


def sentences(view: DatasetView) -> Iterator[str]:
    slices = [sliced for _, model in rivals(view) for sliced in model.slices]
    if not slices:
        return
    columns = listed(f"“{sliced.column}”" for sliced in slices)
    text = (
        f"The primary metric was also measured in subgroups by {columns}, on {view.internal.rows}"
    )
    approximate = ", with approximate intervals that leave out variation between fits"
    yield f"{text}{'' if view.one_split else approximate}."
    if any(sliced.rate_method for sliced in slices):
        gaps = ", and their largest gaps Newcombe's (Newcombe, 1998) with Bonferroni's correction"
        yield (
            "Subgroups' shares of each predicted class, recalls and false-positive rates have "
            f"Wilson's intervals (Wilson, 1927)"
            f"{gaps if any(sliced.gaps for sliced in slices) else ''}."
        )
    protected = [sliced for sliced in slices if sliced.protected and sliced.disparities]
    measures = {
        "selection_rate_ratio": "the ratio of the least to the greatest rate of each predicted "
        "outcome, with an interval recovered from the rates' limits (Donner and Zou, 2012)",
        "equalized_odds_difference": "the equalized-odds difference (Hardt et al., 2016)",
    }
    used = [w for key, w in measures.items() if any(key in p.disparities for p in protected)]
    if used:
        columns = listed(f"“{sliced.column}”" for sliced in protected)
        yield f"Disparity over {columns} was measured by {', and by '.join(used)}."
