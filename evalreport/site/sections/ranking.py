"""Whether the models' order is likely to carry over to other datasets, from their ranks."""

from collections.abc import Sequence

from evalreport.report.blocks import Blocks, Box, Bullets, Details, Paragraph
from evalreport.report.charts.kinds import IntervalChart, IntervalRow, Item, RankChart
from evalreport.report.figures import Cell, Figure, Table, TableColumn, folded, wide_figure
from evalreport.report.formats import level, p_text
from evalreport.report.text import isolated
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.ranking import Ranking
from evalreport.results.rounding import p_value
from evalreport.results.wording import count
from evalreport.site.sections.score_table import MOST_ACROSS, page_table, score_table

MOST_PAIRS_IN_VIEW = 3
MOST_LEFT_OUT_IN_VIEW = 2
# A diagram of more models is taller than a screen, so a chart of the `LEADING` ones opens the page.
MOST_IN_DIAGRAM, LEADING = 10, 6


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    """The ranking's decision and chart, then what it leaves out and its tests."""
    ranking = study.ranking
    if ranking is None:
        return
    if not ranking.models:
        yield Paragraph(ranking.conclusion.text, "support")
        return
    views = [view for view in views if view.name in ranking.datasets]
    # A suite's decision is the page's answer, and this only says how far it reaches.
    yield Paragraph(ranking.conclusion.text, "" if study.suite else "conclusion")
    diagram, pairs, left_out = _diagram(ranking, views), _pairs(ranking), ranking.left_out
    seldom_needed: list[Details] = []
    if len(ranking.models) <= MOST_IN_DIAGRAM:
        yield diagram
    else:
        yield _leaders(ranking, views)
        seldom_needed.append(Details(f"All {len(ranking.models)} models", [diagram]))
    if len(left_out) <= MOST_LEFT_OUT_IN_VIEW:
        yield Bullets(left_out)
    else:
        seldom_needed.append(Details("What is left out, and why", [Bullets(left_out)]))
    if len(ranking.pairs) <= MOST_PAIRS_IN_VIEW and not study.suite:
        yield pairs
    else:
        summary = "Every pair: verdict, wins, ties and losses"
        seldom_needed.append(
            folded(summary, [pairs], key="every-pair-verdict-wins-ties-and-losses")
        )
    yield Box("folded", [*seldom_needed, Details("Method", [Paragraph(_method(ranking))])])


def _ranked_how(ranking: Ranking) -> str:
    return f"Each of {len(ranking.datasets)} datasets ranks the models by their test scores."


def _ranks_table(ranking: Ranking, views: Sequence[DatasetView], models: Sequence[str]) -> Table:
    ranked = {name: ranking.models[name] for name in models}
    if len(views) > max(MOST_ACROSS, len(models)):
        return Table.of(
            TableColumn("Dataset", ["Mean rank", *(view.title for view in views)]),
            *(
                TableColumn(
                    model.title,
                    [ranking.mean_rank_text(name), *(f"{model.ranks[v.name]:g}" for v in views)],
                )
                for name, model in ranked.items()
            ),
        )
    return Table.of(
        TableColumn("Model", [model.title for model in ranked.values()]),
        TableColumn("Mean rank", [ranking.mean_rank_text(name) for name in ranked]),
        *(
            TableColumn(view.title, [f"{model.ranks[view.name]:g}" for model in ranked.values()])
            for view in views
        ),
    )


def _mean_rank(ranking: Ranking, name: str, view: DatasetView) -> Item:
    model, text = ranking.models[name], ranking.mean_rank_text(name)
    tip = f"{isolated(model.title)}: mean rank {text}"
    return Item(model.title, model.mean_rank, text, tip, view.colours[name])


def rank_chart(ranking: Ranking, view: DatasetView) -> RankChart:
    rows = [_mean_rank(ranking, name, view) for name in ranking.models]
    bars = [[ranking.models[name].mean_rank for name in run] for run in ranking.cliques]
    return RankChart(rows, bars)


def _diagram(ranking: Ranking, views: Sequence[DatasetView]) -> Figure:
    joins = " A thick bar joins models whose order may differ on other datasets."
    detail = "Models that tie on a dataset share the mean of their ranks."
    if ranking.friedman:
        detail += f" The test that all models rank alike gives {p_text(ranking.friedman.p)}."
    return wide_figure(
        "Critical-difference diagram",
        _ranked_how(ranking) + (joins if ranking.cliques else ""),
        rank_chart(ranking, views[0]),
        _ranks_table(ranking, views, list(ranking.models)),
        key="critical-difference-diagram",
        detail=detail,
    )


def _leaders(ranking: Ranking, views: Sequence[DatasetView]) -> Figure:
    leading, rows = list(ranking.models)[:LEADING], []
    for name in leading:
        ranks = ranking.models[name].ranks.values()
        dot = _mean_rank(ranking, name, views[0])
        rows.append(IntervalRow(**vars(dot), low=min(ranks), high=max(ranks)))
    caption = (
        f"The first {LEADING} of {len(ranking.models)} models, by test scores. "
        f"A bar spans a model's ranks on the {len(views)} datasets."
    )
    chart = IntervalChart(rows, "Mean rank (1 is best)")
    table = _ranks_table(ranking, views, leading)
    return wide_figure("The leading models", caption, chart, table, key="leading-models")


def _pairs(ranking: Ranking) -> Table:
    pairs = ranking.pairs
    note = "Wins, ties and losses count datasets, however small the gap."
    if len(pairs) > 1:
        note += f" Verdicts and p allow for testing {count(len(pairs), 'pair')}."
    return Table.of(
        TableColumn("Model", [ranking.models[pair.a].title for pair in pairs]),
        TableColumn("Against", [ranking.models[pair.b].title for pair in pairs], prose=True),
        TableColumn(
            "On other datasets",
            [Cell(p.verdict, style=f"verdict {p.verdict}") for p in pairs],
            prose=True,
        ),
        TableColumn("Wins", [str(pair.wins) for pair in pairs]),
        TableColumn("Ties", [str(pair.ties) for pair in pairs]),
        TableColumn("Losses", [str(pair.losses) for pair in pairs]),
        TableColumn(
            "Adjusted p" if len(pairs) > 1 else "p", [p_value(p.p_adjusted) for p in pairs]
        ),
        notes=[note],
    )


def _method(ranking: Ranking) -> str:
    assert ranking.method is not None
    adjusted = ", adjusted by Holm's method" if len(ranking.pairs) > 1 else ""
    text = (
        f"For each pair: {ranking.method.title} at {level(ranking.confidence)}{adjusted}. "
        f"{ranking.method.description}"
    )
    if ranking.friedman:
        text += " The test that all models rank alike is Friedman's (Iman–Davenport)."
    return text


def models_by_datasets(study: Results, views: Sequence[DatasetView]) -> Table:
    """Every model's primary score on every dataset, with its suite score and mean rank."""
    return page_table(score_table(study, views))
