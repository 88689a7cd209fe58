"""Models ranked over a study's datasets."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Bullets, Paragraph
from evalreport.report.charts.kinds import Item, RankChart
from evalreport.report.figures import Cell, Figure, Table, TableColumn, folded, wide_figure
from evalreport.report.formats import level, p_text, span
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.ranking import Ranking
from evalreport.results.rounding import number, p_value
from evalreport.results.wording import count

MOST_PAIRS_IN_VIEW = 10


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    ranking = study.ranking
    if ranking is None:
        return
    yield Paragraph(ranking.conclusion.text, "conclusion")
    yield Bullets(ranking.left_out)
    if ranking.models:
        yield _diagram(ranking, [view for view in views if view.name in ranking.datasets])
        if len(ranking.pairs) > MOST_PAIRS_IN_VIEW:
            summary = "Every pair: verdict, wins, ties and losses"
            yield folded(summary, [_pairs(ranking)], key="every-pair-verdict-wins-ties-and-losses")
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
    datasets = [Cell(view.title, view.metric) for view in views]
    columns = [TableColumn("Dataset", [*datasets, Cell("Mean rank", style="total")])]
    for name, model in models.items():
        ranks = [Cell(f"{model.ranks[view.name]:g}", view.primary_text(name)) for view in views]
        columns.append(TableColumn(model.title, [*ranks, Cell(number(model.mean_rank, 2))]))
    table = Table.of(*columns)
    return wide_figure(
        "Critical-difference diagram",
        caption,
        RankChart(rows, bars),
        table,
        key="critical-difference-diagram",
    )


def _pairs(ranking: Ranking) -> Table:
    assert ranking.method is not None
    pairs = ranking.pairs
    adjusted = f", adjusted for {len(pairs)} pairs (Holm)" if len(pairs) > 1 else ""
    note = (
        "Wins, ties and losses count datasets, however small the gap. "
        f"Method: {ranking.method.title} at {level(ranking.confidence)}{adjusted}. "
        f"{ranking.method.description}"
    )
    return Table.of(
        TableColumn("Model", [ranking.models[pair.a].title for pair in pairs]),
        TableColumn("Against", [ranking.models[pair.b].title for pair in pairs], prose=True),
        TableColumn(
            "Verdict", [Cell(p.verdict, style=f"verdict {p.verdict}") for p in pairs], prose=True
        ),
        TableColumn("Wins", [str(pair.wins) for pair in pairs]),
        TableColumn("Ties", [str(pair.ties) for pair in pairs]),
        TableColumn("Losses", [str(pair.losses) for pair in pairs]),
        TableColumn("Adjusted p", [p_value(pair.p_adjusted) for pair in pairs]),
        notes=[note],
    )


def views_by_model(study: Results, views: Sequence[DatasetView]) -> dict[str, DatasetView]:
    """A view for each model, ordered by rank, then by name, with the baseline last."""
    view_of = {model: view for view in reversed(views) for model in view.dataset.models}
    ranked = list(study.ranking.models) if study.ranking else []
    rest = sorted(view_of.keys() - ranked, key=lambda model: (model == BASELINE, model))
    return {model: view_of[model] for model in (*ranked, *rest)}


def score_parts(view: DatasetView, model: str) -> tuple[str, str]:
    """A model's primary score for the table of models by datasets, and the line under it."""
    score, places = view.dataset.primary(model), view.primary_places(model)
    value = view.primary_text(model) if score.value is None else number(score.value, places)
    if view.dataset.models[model].void:
        return value, "void"
    has_interval = score.value is not None and score.low != score.high
    return value, span(score.low, score.high, places) if has_interval else ""
