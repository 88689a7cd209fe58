"""Graded items beyond their means: head to head, cost, difficulty and the sources of noise."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from evalreport.report import hooks, verdicts
from evalreport.report.against import pairs_of
from evalreport.report.blocks import Block, Blocks, Details, Fact, Grid, Paragraph
from evalreport.report.charts.axes import Axis
from evalreport.report.charts.kinds import MUTED
from evalreport.report.charts.layouts import scatter_chart
from evalreport.report.charts.xy import Guide, Point
from evalreport.report.figures import Figure, Key, Table, TableColumn, folded, introduced, titled
from evalreport.report.scores import heading, score_cell
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.graded import Difficulty, Extreme, Items, Noise, WinsAndLosses
from evalreport.results.rounding import score_text
from evalreport.results.wording import count, joined, quoted
from evalreport.topics.graded.section import judge
from evalreport.topics.graded.section.judge import by_judge

# Past this many models, the chart of costs names and colours only the best on the frontier.
_MOST_NAMED = 10
# A sentence names at most this many.
_MOST_SPOKEN = 3
# A share of the variance is too noisy to tell from none, or from all, within this.
_ROUGH = 0.1
# Costs that differ by more than this factor get a logarithmic axis.
_WIDE = 20


def head_to_head(view: DatasetView) -> Blocks:
    items = view.dataset.items
    tallies = _tallies(view, items) if items else {}
    if not (items and tallies):
        return
    leader, metric, rival = items.leader, view.dataset.primary_metric, _main_rival(view, tallies)
    pairs = {p.b: p for p in reversed(pairs_of(view, leader, view.pairs)) if p.metric == metric}
    judged = [verdicts.cell(view, pairs[m].seen_from(m)) if m in pairs else "" for m in tallies]
    basis = " The counts are by the judge, and the verdicts are corrected." * bool(by_judge(view))
    table = Table.of(
        TableColumn("Model", map(view.cell, tallies)),
        TableColumn("Wins", [count(tally.wins) for tally in tallies.values()]),
        TableColumn("Losses", [count(tally.losses) for tally in tallies.values()]),
        TableColumn("Ties", [count(tally.ties) for tally in tallies.values()]),
        TableColumn("Verdict", judged, prose=True),
        notes=[
            f"The items on which a model does better than {view.label(leader)}, worse, and the "
            f"same. Unlike a verdict, a count ignores how large each gap is.{basis}"
        ],
    )
    tally = _tally(_reversed(tallies[rival]), view.label(rival))
    lead = f"{by_judge(view)}{view.label(leader)} {tally}"
    yield from introduced(lead, [Details("Every model's wins and losses", [table])])


def _main_rival(view: DatasetView, rivals: Collection[str]) -> str:
    """The leader's rival that the decision is about: one that is recommended, or else the first."""
    return next((model for model in (*view.chosen, *rivals) if model in rivals), "")


def _tallies(view: DatasetView, items: Items) -> dict[str, WinsAndLosses]:
    """Each model's wins and losses against the leader, best model first."""
    every = {model: items.models[model].against_leader for model in view.ranked}
    return {model: tally for model, tally in every.items() if tally}


def _reversed(tally: WinsAndLosses) -> WinsAndLosses:
    return WinsAndLosses(wins=tally.losses, losses=tally.wins, ties=tally.ties)


def _tally(tally: WinsAndLosses, rival: str) -> str:
    """The end of a sentence that begins with the model whose tally it is."""
    if not tally.wins + tally.losses:
        return f"does the same as {rival} on every item."
    return (
        f"does better than {rival} on {count(tally.wins, 'item')}, worse on {tally.losses:,}, and "
        f"the same on {tally.ties:,}."
    )


def cost(view: DatasetView) -> Blocks:
    """The cost that the decision goes by, in a sentence and a chart. Any other is folded."""
    frontiers = view.dataset.items.frontiers if view.dataset.items else {}
    metrics = sorted(frontiers, key=lambda metric: metric != view.dataset.cost_metric)
    for metric in metrics:
        text, figure = _worth(view, frontiers[metric]), _frontier(view, metric, frontiers[metric])
        if metric == metrics[0]:
            yield from (Paragraph(text, "lead"), Grid([figure]))
        else:
            table = replace(figure.table, key=figure.key, title=figure.title, lead=text)
            yield Details(figure.title, [Paragraph(text), table])


def _worth(view: DatasetView, frontier: Sequence[str]) -> str:
    """Which models no other matches for less. It goes by the estimates, and says so."""
    rest = [view.label(model) for model in view.ranked if model not in frontier]
    if len(frontier) == 1:
        best = view.label(frontier[0])
        return f"By the estimates, no model scores better than {best}, or costs less."
    if not rest:
        return "By the estimates, no model scores better than another without costing more."
    if len(rest) <= _MOST_SPOKEN:
        outdone = f"{joined(rest, 'models')} {'is' if len(rest) == 1 else 'are'}"
    elif len(frontier) <= _MOST_SPOKEN:
        outdone = f"all but {joined([*map(view.label, frontier)], 'models')} are"
    else:
        outdone = f"{len(rest):,} of {len(view.ranked):,} models are"
    return (
        f"By the estimates, {outdone} outdone: another model scores at least as well, and costs no "
        "more. Among the rest, a better score costs more."
    )


def _frontier(view: DatasetView, metric: str, frontier: list[str]) -> Figure:
    points = {}
    numbered = {model: str(place) for place, model in enumerate(view.ranked, 1)}
    named = [model for model in numbered if model in frontier or len(numbered) <= _MOST_NAMED]
    named = named[:_MOST_NAMED]
    for model, rank in numbered.items():
        quality, spent = view.dataset.primary(model), view.internal.scores(model)[metric]
        tip = f"{view.label(model)}: {view.primary_text(model)}, at {score_text(spent)}"
        points[model] = Point(
            spent.value or 0,
            quality.value or 0,
            view.colours[model] if model in named else MUTED,
            tip,
            quality.low,
            quality.high,
            label=rank if model in named else "",
            hollow=model not in frontier,
            series=f"{rank}. {view.label(model)}",
        )
    title = view.metric_title(metric)
    intervals = view.intervals(*(view.dataset.primary(model).method for model in points))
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
        TableColumn("Outdone", ["no" if model in frontier else "yes" for model in points]),
    )
    legend = [
        Key(points[m].series, view.colours[m], "dot" if m in frontier else "ring") for m in named
    ]
    return Figure(
        f"{view.metric} against {title}",
        f"Scores on {view.test_rows}, with {intervals}.",
        scatter_chart(dots, _cost_axis(title, dots), view.metric, under=[steps]),
        table,
        legend=[*legend, Key("Best score at each cost", MUTED, "dash")],
        key=f"{view.metric}-against-{title}",
        detail="A hollow dot is outdone by a model that scores at least as well, and costs no "
        "more. That goes by the estimates: the comparisons say which gaps are real.",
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
    every, none = spread.every.count, spread.none.count
    outright = " outright" if is_repeated(view) else ""
    text = _opened(view, "No", f"item is passed{outright} by every model, or failed by all.")
    if every or none:
        text = _opened(
            view,
            "Of",
            f"{count(view.dataset.rows, 'item')}, {every:,} {'is' if every == 1 else 'are'} "
            f"passed{outright} by every model, and {none:,} failed by all.",
        )
        text += " The latter may be wrongly graded." if none else ""
    blocks: list[Block | None] = [*titled(_passed_by(spread))]
    for verb, extreme in (("fails", spread.none), ("passes", spread.every)):
        if extreme.ids:
            title = f"{count(extreme.count, 'item')} that every model {verb}"
            blocks += [Paragraph(title, "figure-title"), Paragraph(_ids(extreme))]
    if (every or none) and not (spread.none.ids or spread.every.ids):
        blocks.append(Paragraph("A study with examples lists the items.", "small"))
    yield from introduced(text, [Details("Items by difficulty", blocks)])


def _opened(view: DatasetView, word: str, rest: str) -> str:
    """A sentence that counts items, and first says so if it goes by a judge."""
    return f"{by_judge(view)}{word.lower() if by_judge(view) else word} {rest}"


def _ids(extreme: Extreme) -> str:
    more = extreme.count - len(extreme.ids)
    return ", ".join(map(quoted, extreme.ids)) + (f", and {more:,} more." if more else "")


def _passed_by(spread: Difficulty) -> Table:
    listed = {count(k, "model"): items for k, items in enumerate(spread.passed_by) if items}
    return Table.of(
        TableColumn("Passed by", listed),
        TableColumn("Items", map(count, listed.values())),
        notes=[
            "An item counts for no model, or for all, only if every model fails it, or passes it, "
            "in full. Any other goes to the count between those that is nearest its sum of passes."
        ],
        key="items-by-how-many-models-pass-them",
        title="Items by how many models pass them",
    )


def noise(view: DatasetView) -> Blocks:
    items = view.dataset.items
    if items is None:
        return
    rival = _main_rival(view, [model for model in view.ranked if items.models[model].gap_noise])
    first = items.models[rival].gap_noise if rival else items.models[items.leader].noise
    table = _noise_table(view, items)
    # With one sample and one run, nothing is known of either.
    if first is None or table is None:
        return
    subject = f"the score of {view.label(items.leader)}"
    if rival:
        subject = f"the gap between {view.label(items.leader)} and {view.label(rival)}"
    summary, key = "Every model's sources of noise", "every-model-s-sources-of-noise"
    yield from introduced(_advice(first, subject), [folded(summary, [table], key=key)])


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
    by_labels = TableColumn("More labels", [_part(n.labels) for n in noises])
    columns = "four" if by_judge(view) else "three"
    return Table.of(
        TableColumn("Model", names),
        TableColumn("Samples", [f"{graded.samples:.3g}" for graded in models]),
        TableColumn("Runs", [count(graded.runs) for graded in models]),
        TableColumn(
            "More samples", ["not known" if n.samples is None else _part(n.samples) for n in noises]
        ),
        TableColumn("More runs", [_part(n.runs) for n in noises]),
        by_labels if by_judge(view) else None,
        TableColumn("Only more items", [_part(n.items) for n in noises]),
        notes=[
            f"The last {columns} columns are the shares of the variance that each would remove."
        ],
    )


def _advice(sources: Noise, subject: str) -> str:
    """What more samples, and any more runs, could do for the interval of `subject`."""
    by_runs, interval = _narrowing(sources.runs), f"the interval of {subject}"
    if sources.samples is None:
        text = "It takes several samples of every item to tell whether more would help."
        return f"{text} More runs could narrow {interval}{by_runs}." if by_runs else text
    by_samples = _narrowing(sources.samples)
    text = (
        f"More samples {'could' if by_samples else 'would barely'} narrow {interval}{by_samples}."
    )
    others = {"runs": by_runs, "gold labels": _narrowing(sources.labels)}
    more = [f"More {name} could narrow it{by}." for name, by in others.items() if by]
    return " ".join([text, *more]) if by_samples or more else f"{text} That takes more items."


def _narrowing(share: float) -> str:
    """How far an interval shrinks if this share of its variance is removed, or "" if hardly."""
    cut = 1 - math.sqrt(max(1 - share, 0))
    if cut <= _ROUGH:
        return ""
    return " by two thirds or more" if share >= 1 - _ROUGH else f" by up to {_part(cut)}"


def _part(share: float) -> str:
    """A share of the variance in approximate words, since its estimate is noisy."""
    if _ROUGH < share < 1 - _ROUGH:
        return f"about {5 * round(20 * share)}%"
    return "little" if share <= _ROUGH else "nearly all"


def of_model(view: DatasetView, model: str) -> Blocks:
    items = view.dataset.items
    if items is None:
        return
    graded, tallies = items.models[model], _tallies(view, items)
    rival = _main_rival(view, tallies) if model == items.leader else items.leader
    tally = graded.against_leader or (_reversed(tallies[rival]) if rival in tallies else None)
    if tally:
        yield Paragraph(_opened(view, "It", _tally(tally, view.label(rival))), "lead")
    source = Paragraph(" ".join(view.dataset.models[model].notes))
    if graded.noise and (graded.noise.samples is not None or graded.noise.runs):
        advice = Paragraph(_advice(graded.noise, "its score"))
        yield Details("Its source, and what more samples would gain", [source, advice])
    else:
        yield Details("Its source", [source])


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
        yield "Each item's samples were first combined into one grade."
    if view.dataset.weights:
        yield f"Items were weighted by “{view.dataset.weights.column}”."
    for info in view.dataset.metrics.values():
        reducer = info.params.get("reducer")
        if reducer:
            yield f"For {info.title}, an item's samples were reduced by “{reducer}”."
        average = info.params.get("average")
        if average:
            yield f"For {info.title}, the mean was over {average}, and not over items."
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


def _after_comparisons(
    key: str, title: str, blocks: Callable[[DatasetView], Blocks], question: str
) -> DatasetSection:
    return DatasetSection(key, title, blocks, after="comparisons", question=question)


PARTS = [
    DatasetSection(
        "judge",
        "Gold labels",
        judge.trust,
        after="comparisons",
        question="Can the judge be trusted?",
        glance=judge.glance,
    ),
    _after_comparisons("wins", "Against the leader", head_to_head, "How close are the others?"),
    _after_comparisons("cost", "Quality and cost", cost, "Which are worth it?"),
    _after_comparisons("difficulty", "Easy and hard items", difficulty, "Which tell us nothing?"),
    _after_comparisons("noise", "More samples or more items", noise, "Which would help?"),
    CardSection(
        "items", "Item by item", of_model, after="scores", question="How often does it win?"
    ),
    hooks.BESIDE_SCORE.answered_by(judge.beside_score),
    hooks.UNDER_SUITE.answered_by(judge.under_suite),
    hooks.DATASET_FACTS.answered_by(facts),
    hooks.INTERVAL_SCOPE.answered_by(interval_scope),
    hooks.GRADED_REPEATEDLY.answered_by(is_repeated),
    hooks.METHODS_OF_DATA.answered_by(methods),
    hooks.METHODS_OF_DATA.answered_by(judge.methods),
]
