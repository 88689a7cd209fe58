"""Models ranked over a study's datasets."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Bullets, Details, Paragraph
from evalreport.report.charts.kinds import Item, RankChart
from evalreport.report.figures import Cell, Figure, Row, Table, wide_figure
from evalreport.report.text import level, p_text
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.ranking import Ranking
from evalreport.results.rounding import number, p_value
from evalreport.results.wording import count

MOST_PAIRS_IN_VIEW = 10


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    if (ranking := study.ranking) is None:
        return
    yield Paragraph(ranking.conclusion.text, "conclusion")
    yield Bullets(ranking.left_out)
    if ranking.models:
        yield _diagram(ranking, [view for view in views if view.name in ranking.datasets])
        if len(ranking.pairs) > MOST_PAIRS_IN_VIEW:
            yield Details("Every pair: verdict, wins, ties and losses", [_pairs(ranking)])
        else:
            yield _pairs(ranking)


def _diagram(ranking: Ranking, views: Sequence[DatasetView]) -> Figure:
    models, rows = ranking.models, []
    for name, model in models.items():
        text = number(model.mean_rank, 2)
        tip = f"{model.title}: mean rank {text}"
        rows.append(Item(model.title, model.mean_rank, text, tip, views[0].colours[name]))
    bars = [[models[name].mean_rank for name in run] for run in ranking.cliques]
    caption = (
        f"Models are ranked by their test scores on each of {count(len(views), 'dataset')}. "
        "A thick bar joins neighbours that the pairwise tests cannot tell apart"
        f"{'.' if bars else '; here there is none.'}"
    )
    if ranking.friedman:
        p = p_text(ranking.friedman.p)
        caption += f" Friedman test (Iman–Davenport) that all models rank alike: {p}."
    table = Table(
        ["Dataset", *(model.title for model in models.values())],
        [
            [Cell(view.title, view.metric)]
            + [
                Cell(f"{model.ranks[view.name]:g}", view.primary_text(name))
                for name, model in models.items()
            ]
            for view in views
        ]
        + [[Cell("Mean rank", style="total"), *(number(m.mean_rank, 2) for m in models.values())]],
    )
    return wide_figure("Critical-difference diagram", caption, RankChart(rows, bars), table)


def _pairs(ranking: Ranking) -> Table:
    assert ranking.method is not None
    rows: list[Row] = [
        [
            ranking.models[pair.a].title,
            ranking.models[pair.b].title,
            Cell(pair.verdict, style=f"verdict {pair.verdict}"),
            *map(str, (pair.wins, pair.ties, pair.losses)),
            p_value(pair.p_adjusted),
        ]
        for pair in ranking.pairs
    ]
    adjusted = f", adjusted for {len(rows)} pairs (Holm)" if len(rows) > 1 else ""
    note = (
        "Wins, ties and losses count datasets, however small the gap. "
        f"Method: {ranking.method.title} at {level(ranking.confidence)}{adjusted}. "
        f"{ranking.method.description}"
    )
    heads = ["Model", "Against", "Verdict", "Wins", "Ties", "Losses", "Adjusted p"]
    return Table(heads, rows, prose=(1, 2), notes=[note])


def columns(study: Results, views: Sequence[DatasetView]) -> dict[str, DatasetView]:
    """Every model, with a view that has it: by rank, then by name, and the baseline last."""
    found = {model: view for view in reversed(views) for model in view.dataset.models}
    ranked = list(study.ranking.models) if study.ranking else []
    rest = sorted(found.keys() - ranked, key=lambda model: (model == BASELINE, model))
    return {model: found[model] for model in (*ranked, *rest)}
