"""Graded items beyond their means: head to head, cost, difficulty and the sources of noise."""

import math
from collections.abc import Iterator, Sequence

from evalreport.report import hooks, verdicts
from evalreport.report.against import pairs_of
from evalreport.report.blocks import Blocks, Details, Fact, Facts, Grid, Paragraph
from evalreport.report.charts.axes import Axis
from evalreport.report.charts.kinds import DATA, MUTED, HistogramChart
from evalreport.report.charts.layouts import scatter_chart
from evalreport.report.charts.xy import Guide, Point
from evalreport.report.figures import Figure, Key, Table, TableColumn, folded, introduced
from evalreport.report.scores import heading, score_cell
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.graded import Difficulty, Extreme, Items, Noise, WinsAndLosses
from evalreport.results.mistakes import Histogram
from evalreport.results.rounding import score_text
from evalreport.results.wording import count, joined, quoted

_IN_VIEW = 10
_ROUGH = 0.1
# Costs that differ by more than this factor get a logarithmic axis.
_WIDE = 20


def head_to_head(view: DatasetView) -> Blocks:
    items = view.dataset.items
    if items is None or len(items.models) < 2:
        return
    leader, metric = items.leader, view.dataset.primary_metric
    pairs = {p.b: p for p in reversed(pairs_of(view, leader, view.pairs)) if p.metric == metric}
    every = {model: items.models[model].against_leader for model in view.ranked}
    tallies = {model: tally for model, tally in every.items() if tally}

    def table(models: Sequence[str]) -> Table:
        judged = [verdicts.cell(pairs[m].seen_from(m)) if m in pairs else "" for m in models]
        return Table.of(
            TableColumn("Model", map(view.cell, models)),
            TableColumn("Wins", [count(tallies[model].wins) for model in models]),
            TableColumn("Losses", [count(tallies[model].losses) for model in models]),
            TableColumn("Ties", [count(tallies[model].ties) for model in models]),
            TableColumn("Verdict", judged, prose=True),
        )

    shown, rest = [*tallies][:_IN_VIEW], [*tallies][_IN_VIEW:]
    yield from introduced(
        f"On how many items each model does better than the leader, {view.label(leader)}, worse, "
        "and the same. Only the wins and losses tell two models apart.",
        [table(shown), folded(count(len(rest), "more model"), [table(rest)]) if rest else None],
    )


def cost(view: DatasetView) -> Blocks:
    frontiers = view.dataset.items.frontiers if view.dataset.items else {}
    for metric, models in frontiers.items():
        title, names = view.metric_title(metric), [*map(view.label, models)]
        verb = "is" if len(models) == 1 else "are"
        text = (
            f"By {title}, only {joined(names, 'models')} {verb} on the frontier. Each of the rest "
            "costs at least as much as a model that scores as well or better."
        )
        if len(models) == len(view.ranked):
            text = f"By {title}, every model is on the frontier: a better score costs more."
        yield Paragraph(text, "lead")
    yield Grid([_frontier(view, metric, models) for metric, models in frontiers.items()])


def _frontier(view: DatasetView, metric: str, frontier: list[str]) -> Figure:
    points = {}
    numbered = {model: str(place) for place, model in enumerate(view.ranked, 1)}
    named = [model for model in numbered if model in frontier or len(numbered) <= _IN_VIEW]
    for model, rank in numbered.items():
        quality, spent = view.dataset.primary(model), view.internal.scores(model)[metric]
        tip = f"{view.label(model)}: {view.primary_text(model)}, at {score_text(spent)}"
        points[model] = Point(
            spent.value or 0,
            quality.value or 0,
            view.colours[model],
            tip,
            quality.low,
            quality.high,
            label=rank if model in named else "",
            hollow=model not in frontier,
            series=f"{rank}. {view.label(model)}",
        )
    title = view.metric_title(metric)
    dots = [*points.values()]
    steps = Guide([(points[model].x, points[model].y) for model in frontier], stepped=True)

    def column(name: str) -> TableColumn:
        scores, places = (
            (view.internal.scores(model)[name] for model in points),
            view.internal.places(name),
        )
        return TableColumn(heading(view, name), [score_cell(score, places) for score in scores])

    table = Table.of(
        TableColumn("Model", map(view.cell, points)),
        column(view.dataset.primary_metric),
        column(metric),
        TableColumn("Frontier", ["yes" if model in frontier else "no" for model in points]),
    )
    legend = [
        Key(points[m].series, view.colours[m], "dot" if m in frontier else "ring") for m in named
    ]
    return Figure(
        f"{view.metric} against {title}",
        f"The dashed line is the best score to be had at each cost, over {view.test_rows}, and a "
        f"hollow dot is off it. It goes by the estimates: bars are {view.level} intervals, and the "
        "comparisons say which gaps are real.",
        scatter_chart(dots, _cost_axis(title, dots), view.metric, under=[steps]),
        table,
        legend=[*legend, Key("Frontier", MUTED, "dash")],
        key=f"{view.metric}-against-{title}",
    )


def _cost_axis(title: str, points: Sequence[Point]) -> Axis:
    costs = [point.x for point in points]
    if 0 < _WIDE * min(costs) < max(costs):
        return Axis(f"{title}, log scale", "log")
    return Axis(title, padding=20)


def difficulty(view: DatasetView) -> Blocks:
    spread = view.dataset.items and view.dataset.items.difficulty
    if not spread:
        return
    total, alike = view.dataset.rows, spread.none.count + spread.every.count
    text = "Every item is passed by some model and failed by another, so each can tell them apart."
    if alike:
        text = (
            f"Of {count(total, 'item')}, {spread.none.count:,} are passed by no model and "
            f"{spread.every.count:,} by every model, so {total - alike:,} tell the models apart."
        )
        text += " An item that none passes may be wrongly graded." if spread.none.count else ""
        text += "" if spread.none.ids or spread.every.ids else " A study with examples lists them."
    yield Paragraph(text, "lead")
    yield Grid([_passed_by(spread)])
    for who, extreme in (("no", spread.none), ("every", spread.every)):
        if extreme.ids:
            title = f"{count(extreme.count, 'item')} that {who} model passes"
            yield Details(title, [Paragraph(_ids(extreme))])


def _ids(extreme: Extreme) -> str:
    more = extreme.count - len(extreme.ids)
    return ", ".join(map(quoted, extreme.ids)) + (f", and {more:,} more." if more else "")


def _passed_by(spread: Difficulty) -> Figure:
    counted = [(count(models, "model"), items) for models, items in enumerate(spread.passed_by)]
    bins = Histogram(edges=[k - 0.5 for k in range(len(counted) + 1)], counts=spread.passed_by)
    listed = {models: items for models, items in counted if items}
    tips = [f"{count(items, 'item')} passed by {models}" for models, items in counted]
    return Figure(
        "Items by how many models pass them",
        "Hard items are on the left and easy ones on the right. With several samples, a model "
        "counts for its share of passes.",
        HistogramChart(bins, tips, "Models that pass", DATA, y_title="Items", whole=True),
        Table.of(
            TableColumn("Passed by", listed), TableColumn("Items", map(count, listed.values()))
        ),
        key="items-by-how-many-models-pass-them",
    )


def noise(view: DatasetView) -> Blocks:
    items = view.dataset.items
    if items is None:
        return
    rivals = [model for model in view.ranked if items.models[model].gap_noise]
    first = items.models[rivals[0]].gap_noise if rivals else items.models[items.leader].noise
    if first is None:
        return
    subject = f"{view.label(items.leader)}'s score"
    if rivals:
        subject = f"the gap between {view.label(items.leader)} and {view.label(rivals[0])}"
    summary, key = "Every model's sources of noise", "every-model-s-sources-of-noise"
    table = folded(summary, [_noise_table(view, items)], key=key)
    yield from introduced(_advice(first, subject), [table])


def _noise_table(view: DatasetView, items: Items) -> Table | None:
    names, models, noises = [], [], []
    for model in view.ranked:
        graded = items.models[model]
        for what, sources in (
            ("its score", graded.noise),
            ("its gap to the leader", graded.gap_noise),
        ):
            if sources and (sources.samples is not None or sources.runs):
                names.append(view.cell(model, what))
                models.append(graded)
                noises.append(sources)
    if not names:
        return None
    return Table.of(
        TableColumn("Model", names),
        TableColumn("Samples", [f"{graded.samples:.3g}" for graded in models]),
        TableColumn("Runs", [count(graded.runs) for graded in models]),
        TableColumn(
            "More samples", ["not known" if n.samples is None else _part(n.samples) for n in noises]
        ),
        TableColumn("More runs", [_part(n.runs) for n in noises]),
        TableColumn("Only more items", [_part(n.items) for n in noises]),
        notes=["The last three columns are the shares of the variance that each would remove."],
    )


def _advice(sources: Noise, subject: str) -> str:
    if sources.samples is None:
        text = (
            "With one sample of an item, there is no telling how much of the variance in "
            f"{subject} is luck in sampling. Grade each item several times to see what more "
            "samples would gain."
        )
        return (
            f"{text} More runs could remove {_part(sources.runs)} of it." if sources.runs else text
        )
    text = (
        f"More samples of the same items could remove {_part(sources.samples)} of the variance in "
    )
    text += subject
    if _ROUGH < sources.samples < 1 - _ROUGH:
        text += f", which would cut {_part(1 - math.sqrt(1 - sources.samples))} off its interval"
    text += f". More runs could remove {_part(sources.runs)}" if sources.runs else ""
    return f"{text}. That leaves {_part(sources.items)} that only more items would remove."


def _part(share: float) -> str:
    """A share of the variance in approximate words, since its estimate is noisy."""
    if _ROUGH < share < 1 - _ROUGH:
        return f"about {5 * round(20 * share)}%"
    return "little" if share <= _ROUGH else "nearly all"


def of_model(view: DatasetView, model: str) -> Blocks:
    items = view.dataset.items
    if items is None:
        return
    graded = items.models[model]
    facts = []
    tally = graded.against_leader
    if tally:
        facts.append(Fact(f"Against {view.label(items.leader)}", _tally(tally)))
    if graded.noise and (graded.noise.samples is not None or graded.noise.runs):
        facts.append(Fact("Noise", _advice(graded.noise, "its score")))
    facts.append(Fact("Source", " ".join(view.dataset.models[model].notes)))
    yield Facts(facts)


def _tally(tally: WinsAndLosses) -> str:
    return (
        f"It does better on {count(tally.wins, 'item')}, worse on {tally.losses:,}, and the same "
        f"on {tally.ties:,}."
    )


def methods(view: DatasetView) -> Iterator[str]:
    items = view.dataset.items
    if items is None:
        return
    groups = f", in {count(items.groups, 'group')}" if items.groups else ""
    yield (
        f"We compared {count(len(items.models), 'model')} on the same "
        f"{count(view.dataset.rows, 'item')} of “{view.title}”{groups}."
    )
    if items.left_out:
        yield f"That leaves out {count(items.left_out, 'item')} that some model lacked."
    if any(model.samples > 1 for model in items.models.values()):
        yield "An item's samples were combined before the items were."
    if view.dataset.weights:
        yield f"Items were weighted by “{view.dataset.weights.column}”."
    for info in view.dataset.metrics.values():
        reducer = info.params.get("reducer")
        if reducer:
            yield f"For {info.title}, an item's samples were reduced by “{reducer}”."
        average = info.params.get("average")
        if average:
            yield f"For {info.title}, all {average} counted the same, and not all items."
    if view.baseline:
        yield f"The baseline was {view.label(view.baseline)}."


def facts(view: DatasetView) -> Blocks:
    items = view.dataset.items
    if items and items.groups:
        yield Fact("Groups", count(items.groups))


def interval_scope(view: DatasetView) -> Iterator[str]:
    items = view.dataset.items
    if items:
        anew = ", run anew," if any(model.runs > 1 for model in items.models.values()) else ""
        yield f"Intervals describe how a model{anew} would do on more items like these."


def is_repeated(view: DatasetView) -> bool:
    items = view.dataset.items
    return bool(
        items and any(model.samples > 1 or model.runs > 1 for model in items.models.values())
    )


PARTS = [
    DatasetSection("wins", "Against the leader", head_to_head, after="comparisons"),
    DatasetSection("cost", "Quality and cost", cost, after="comparisons"),
    DatasetSection("difficulty", "Easy and hard items", difficulty, after="comparisons"),
    DatasetSection("noise", "More samples or more items", noise, after="comparisons"),
    CardSection("items", "Item by item", of_model, after="scores"),
    hooks.DATASET_FACTS.answered_by(facts),
    hooks.INTERVAL_SCOPE.answered_by(interval_scope),
    hooks.GRADED_REPEATEDLY.answered_by(is_repeated),
    hooks.METHODS_OF_DATA.answered_by(methods),
]
