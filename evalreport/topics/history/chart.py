"""The charts of a history: each model's score with its interval, build by build."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.report.charts.axes import Axis
from evalreport.report.charts.kinds import MUTED
from evalreport.report.charts.xy import (
    Dots,
    Layer,
    Point,
    Polyline,
    Rings,
    Rule,
    Vertex,
    Whiskers,
    XYChart,
)
from evalreport.report.figures import Cell, Figure, Key, Table, TableColumn
from evalreport.report.formats import level, score_span
from evalreport.report.scores import baseline_aside
from evalreport.report.view import PALETTE_SIZE
from evalreport.results.base import BASELINE
from evalreport.results.history import PastBuild
from evalreport.results.rounding import number, with_interval
from evalreport.results.wording import count, joined, shorten
from evalreport.topics.history.sentences import DECIDED, HistoryView, extent, what_changed

_MODELS_A_CHART = 5
_MOST_NAMED_BREAKS = 2
_LONGEST_ON_AXIS = 16
_BRANCH = "the branch changed"
# From this many builds, dots are smaller and intervals fainter.
_CROWD = 15
# The gap between the models of one build, as a share of the chart's width, and of a step at most.
_DODGE, _MOST_DODGE = 0.012, 0.11


def figures(past: HistoryView) -> list[Figure]:
    """A figure for every few models. The first has the leader, and the models that moved."""
    view, recent = past.view, past.history.recent
    drawable = [model for model in past.models if model != BASELINE and _points(past, model, 0)]
    moves = recent.moves if recent else {}
    moved = [model for model in moves if moves[model].verdict in DECIDED]
    foremost = {view.leader, *view.chosen[:1], view.baseline}
    models = sorted(drawable, key=lambda model: (model not in foremost, model not in moved))
    starts = range(0, min(len(models), PALETTE_SIZE), _MODELS_A_CHART)
    groups = [sorted(models[i : i + _MODELS_A_CHART], key=drawable.index) for i in starts]
    shown = [_figure(past, group, page) for page, group in enumerate(groups)]
    if len(models) > PALETTE_SIZE:
        rest = f" results.json has {count(len(models) - PALETTE_SIZE, 'more model')}."
        shown[-1] = replace(shown[-1], caption=shown[-1].caption + rest)
    return shown


def _figure(past: HistoryView, models: Sequence[str], page: int) -> Figure:
    view, builds = past.view, past.history.builds
    ends = [y for m in models for p in _points(past, m, 0) for y in (p.low, p.y, p.high)]
    aside = ""
    if not page and BASELINE in past.models and _points(past, BASELINE, 0):
        aside = baseline_aside(view, ends)
        models = models if aside else [*models, BASELINE]
    gap = min(_DODGE * (len(builds) - 1), _MOST_DODGE)
    by_model = [_points(past, m, gap * (i - (len(models) - 1) / 2)) for i, m in enumerate(models)]
    points = [point for its_points in by_model for point in its_points]
    breaks = [place for place in range(len(builds)) if _break(builds, place)]
    layers: list[Layer] = [Rule(x=place - 0.5) for place in breaks]
    layers += [
        Whiskers(points, 0.45 if len(builds) < _CROWD else 0.28),
        Polyline([v for its in by_model for v in _line(its, breaks)], width=1.4, by_series=True),
        Dots([point for point in points if not point.hollow], 30 if len(builds) < _CROWD else 18),
    ]
    legend = [Key(_series(past, model), _colour(past, model)) for model in models]
    if void := [point for point in points if point.hollow]:
        layers.append(Rings(void))
        legend.append(Key("Void", MUTED, "ring"))
    first, last = (shorten(past.labels[end], _LONGEST_ON_AXIS) for end in (0, -1))
    steps = [*map(str, past.numbers)]
    x = Axis(f"Build, from {first} to {last}", "steps", padding=20, grid=False, steps=steps)
    return Figure(
        "Score by build" + (f", {page + 1}" if page else ""),
        _caption(past, breaks) + aside if not page else f"As above, over {extent(past.history)}.",
        XYChart(x, Axis(view.metric_axis, title_room=240), layers),
        _table(past, models),
        legend=legend,
        key="score-by-build" + (f"-{page + 1}" if page else ""),
        detail="Builds on the same rows share much of their error, so a change can be real though "
        "their intervals overlap. No line joins scores that cannot be compared.",
    )


def _break(builds: Sequence[PastBuild], place: int) -> str:
    """Why a build is not joined to the one that is drawn before it, or else ""."""
    step = builds[place].step
    if step and step.changed:
        return what_changed(step.changed)
    return _BRANCH if step and step.against != place - 1 else ""


def _caption(past: HistoryView, breaks: Sequence[int]) -> str:
    view, builds = past.view, past.history.builds
    drawn = [build for build in builds if build.same_metric]
    levels = joined([*dict.fromkeys(level(build.confidence) for build in drawn)], "levels", "or")
    sentences = [f"{view.metric} over {extent(past.history)}, with {levels} intervals."]
    if len(breaks) > _MOST_NAMED_BREAKS:
        steps = [step for at in breaks if (step := builds[at].step)]
        causes = [*dict.fromkeys(what for step in steps for what in step.changed)]
        clauses = [what_changed(causes, "or")] if causes else []
        clauses += [] if all(step.changed for step in steps) else [_BRANCH]
        sentences.append(f"Dashed: where {', or '.join(clauses)}.")
    elif breaks:
        reasons = "; ".join(f"at build {past.numbers[at]}, {_break(builds, at)}" for at in breaks)
        sentences.append(f"Dashed: {reasons}.")
    if len(drawn) < len(builds):
        sentences.append("Builds with another primary metric are left blank.")
    return " ".join(sentences)


def _series(past: HistoryView, model: str) -> str:
    return past.title(model) + ("" if model in past.view.dataset.models else " (removed)")


def _colour(past: HistoryView, model: str) -> str:
    """A model's colour on every page. One that was removed takes the next that is free."""
    colours = past.view.colours
    removed = [name for name in past.models if name not in colours]
    if model in colours:
        return colours[model]
    return f"var(--m{(len(colours) - 1 + removed.index(model)) % PALETTE_SIZE})"


def _points(past: HistoryView, model: str, offset: float) -> list[Point]:
    """A model's scores on the present metric, `offset` from their builds' places."""
    points, colour, series = [], _colour(past, model), _series(past, model)
    for place, build in enumerate(past.history.builds):
        score = build.scores.get(model)
        if build.same_metric and score and score.value is not None:
            text = with_interval(score.value, score.low, score.high, places=past.places(score))
            tip = f"{past.title(model)}, {past.labels[place]}: {text}{', void' * score.void}"
            x, y, ends = place + offset, score.value, (score.low, score.high)
            points.append(Point(x, y, colour, tip, *ends, hollow=score.void, series=series))
    return points


def _line(points: Sequence[Point], breaks: Sequence[int]) -> list[Vertex]:
    """A model's line, with a gap at each break, and wherever it has no sound score."""
    line: list[Vertex] = []
    for point in (point for point in points if not point.hollow):
        place = round(point.x)
        if line and (place in breaks or round(line[-1].x) != place - 1):
            line.append(Vertex(point.x - 0.5, None, point.colour, "", series=point.series))
        line.append(Vertex(point.x, point.y, point.colour, "", series=point.series))
    return line


def _table(past: HistoryView, models: Sequence[str]) -> Table:
    builds = past.history.builds[::-1]

    def cell(build: PastBuild, model: str) -> Cell:
        score = build.scores.get(model)
        if score is None or not build.same_metric:
            return Cell("absent" if score is None else "another metric", style="quiet")
        if score.value is None:
            return Cell("failed" if score.failed else "not available", style="quiet")
        places = past.places(score)
        details = [score_span(score.low, score.high, places), "void" * score.void]
        if build.confidence != past.view.dataset.confidence:
            details.append(level(build.confidence))
        return Cell(number(score.value, places), ", ".join(filter(None, details)))

    dates = [build.date or "not recorded" for build in builds]
    names = map(past.numbered, reversed(range(len(builds))))
    return Table.of(
        TableColumn("Build", map(Cell, names, dates)),
        *(TableColumn(_series(past, m), [cell(build, m) for build in builds]) for m in models),
    )
