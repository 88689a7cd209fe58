"""The notes that let a table stand alone, away from its page or its figure."""

from evalreport.report.figures import Figure
from evalreport.report.view import DatasetView


def lead(view: DatasetView | None, section: str) -> str:
    """What a page says around a section's tables, if they do not carry it themselves."""
    if view and section == "comparisons":
        return (
            f"A difference is the model's score minus the other's, on {view.test_rows}. "
            "Inconclusive does not mean equal."
        )
    return ""


def of_numbers(view: DatasetView | None, section: str, figure: Figure) -> str:
    """What a figure's table holds, and from which rows.

    The tables that a paper usually has get words of their own, since a caption speaks of dots and
    lines. Any other quotes its figure's caption.
    """
    if view and section == "leaderboard":
        return _of_leaderboard(view)
    if view and section == "comparisons":
        return (
            f"{lead(view, section)} Ranges are {view.level} intervals. One that has a p is "
            "adjusted, as the p is, for any pairs that were tested with it."
        )
    return f"As a figure: {figure.whole_caption}"


def _of_leaderboard(view: DatasetView) -> str:
    scores = [*map(view.dataset.primary, view.ranked)]
    methods = [score.method for score in scores if score.low is not None]
    intervals = f", with {view.intervals(*methods)}" if methods else ""
    sentences = [f"{view.metric_axis} on {view.test_rows}{intervals}."]
    if view.dataset.conclusion.behind:
        sentences.append(
            f"“At most behind” is how far a model may trail the best, with {view.level} confidence."
        )
    if len(view.ranks) < len(scores):
        sentences.append("A void score does not measure what it claims.")
    return " ".join(sentences)
