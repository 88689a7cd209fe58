"""Models ranked over a study's datasets, and the table of their scores on each."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from evalreport.report.blocks import Blocks, Box, Bullets, Details, Link, Paragraph
from evalreport.report.charts.kinds import IntervalChart, IntervalRow, Item, RankChart
from evalreport.report.figures import Cell, Figure, Fold, Table, TableColumn, folded, wide_figure
from evalreport.report.formats import level, p_text, span
from evalreport.report.text import isolated
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.ranking import Ranking
from evalreport.results.rounding import number, p_value
from evalreport.results.wording import count

MOST_PAIRS_IN_VIEW = 3
MOST_LEFT_OUT_IN_VIEW = 2
# A diagram of more models is taller than a screen, so a chart of the `LEADING` ones opens the page.
MOST_IN_DIAGRAM, LEADING = 10, 6
# More models than this, if they outnumber the datasets, go down a table and not across it.
MOST_ACROSS = 7
# A table of more models than `MOST_UNFOLDED` shows its first `FOLDED_AFTER` rows.
MOST_UNFOLDED, FOLDED_AFTER = 16, 11


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    """The ranking's decision and chart, then what it leaves out and its tests."""
    ranking = study.ranking
    if ranking is None:
        return
    if not ranking.models:
        yield Paragraph(ranking.conclusion.text, "support")
        return
    views = [view for view in views if view.name in ranking.datasets]
    yield Paragraph(ranking.conclusion.text, "conclusion")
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
    if len(ranking.pairs) <= MOST_PAIRS_IN_VIEW:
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


def _diagram(ranking: Ranking, views: Sequence[DatasetView]) -> Figure:
    rows = [_mean_rank(ranking, name, views[0]) for name in ranking.models]
    bars = [[ranking.models[name].mean_rank for name in run] for run in ranking.cliques]
    joins = " A thick bar joins models that these datasets cannot tell apart." if bars else ""
    detail = "Models that tie on a dataset share the mean of their ranks."
    if ranking.friedman:
        detail += f" The test that all models rank alike gives {p_text(ranking.friedman.p)}."
    return wide_figure(
        "Critical-difference diagram",
        _ranked_how(ranking) + joins,
        RankChart(rows, bars),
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
            "Verdict", [Cell(p.verdict, style=f"verdict {p.verdict}") for p in pairs], prose=True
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
    """Every model's primary score on every dataset, in the order of the ranking."""
    view_of = {model: view for view in reversed(views) for model in view.dataset.models}
    ranked = [model for model in study.ranking.models if model in view_of] if study.ranking else []
    models = [*ranked, *sorted(view_of.keys() - ranked, key=lambda m: (m == BASELINE, m))]
    metrics = {view.metric_axis for view in views}

    def dataset(view: DatasetView) -> Cell:
        metric = view.metric_axis if len(metrics) > 1 else ""
        return Cell(view.title, metric, link=Link(view.title, view.name))

    def title(model: str) -> str:
        return view_of[model].plain_label(model)

    table = (
        _models_down(models, views, title, dataset)
        if len(models) > max(MOST_ACROSS, len(views))
        else Table.of(
            TableColumn("Dataset", map(dataset, views)),
            *(TableColumn(title(m), [_score(view, m) for view in views]) for m in models),
        )
    )
    return replace(table, notes=[_key(views)], key="models-by-datasets")


def _models_down(
    models: Sequence[str],
    views: Sequence[DatasetView],
    title: Callable[[str], str],
    dataset: Callable[[DatasetView], Cell],
) -> Table:
    """A row for each model. The baselines come first, so that a fold never hides them."""
    baselines = {BASELINE, *(view.baseline for view in views)}
    models = sorted(models, key=lambda model: model not in baselines)
    rest = count(len(models) - FOLDED_AFTER, "more model")
    return Table.of(
        TableColumn("Model", map(title, models)),
        *(TableColumn(dataset(view), [_score(view, m) for m in models]) for view in views),
        fold=Fold(FOLDED_AFTER, rest) if len(models) > MOST_UNFOLDED else None,
    )


def _could_be_best(view: DatasetView, model: str) -> bool:
    """Whether a model is in the best set. With no rival but the baseline, that says nothing."""
    return model in view.dataset.conclusion.best_set and len(view.ranks.keys() - {BASELINE}) > 1


def _score(view: DatasetView, model: str) -> Cell:
    """A model's primary score, linked to its card, over its interval."""
    if model not in view.dataset.models:
        return Cell("not run", style="quiet")
    score, places = view.dataset.primary(model), view.primary_places(model)
    text = view.primary_text(model) if score.value is None else number(score.value, places)
    link = Link(text, view.name, model)
    if score.value is None:
        return Cell(text, link=link)
    if view.dataset.models[model].void:
        return Cell(text, "void", link=link)
    interval = span(score.low, score.high, places) if score.low != score.high else ""
    if not _could_be_best(view, model):
        return Cell(text, interval, link=link)
    # A page sets a link that has its model's colour in bold. The star serves plain text too.
    return Cell(text, f"* {interval}".strip(), "strong", replace(link, colour=view.colours[model]))


def _key(views: Sequence[DatasetView]) -> str:
    """The note that says what the scores, their intervals and their marks are."""
    scored = [(view, model) for view in views for model in view.ranked]
    metrics = {view.metric_axis for view in views}
    text = f"{metrics.pop()} on test rows" if len(metrics) == 1 else "Scores on test rows"
    ranged = [(v, s) for v, model in scored if (s := v.dataset.primary(model)).low != s.high]
    kinds = {
        view.intervals(*(score.method for owner, score in ranged if owner is view))
        for view, _ in ranged
    }
    if kinds:
        text += f", with {kinds.pop() if len(kinds) == 1 else 'intervals'}"
    sentences = [f"{text}."]
    if any(_could_be_best(view, model) for view, model in scored):
        sentences.append("A model marked * could be the best on that dataset.")
    if any(view.dataset.models[model].void for view, model in scored):
        sentences.append("A void score does not measure what it claims.")
    return " ".join(sentences)
