"""The notes that let a figure's numbers stand alone as a table."""

from evalreport.report.figures import Figure
from evalreport.report.view import DatasetView


def of_numbers(view: DatasetView | None, section: str, figure: Figure) -> str:
    """What a figure's table holds, and from which rows.

    The tables that a paper usually has get words of their own, since a caption speaks of dots and
    lines. Any other quotes its figure's caption.
    """
    if view and section == "leaderboard":
        return _of_leaderboard(view)
    if view and section == "comparisons":
        return _of_comparisons(view)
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


def _of_comparisons(view: DatasetView) -> str:
    return (
        f"Each pair is compared on {view.test_rows}. A difference is the model's score minus the "
        f"other's, with any {view.level} interval. Where there is a p, both allow for any pairs "
        "that were tested with it. Inconclusive does not mean equal."
    )
