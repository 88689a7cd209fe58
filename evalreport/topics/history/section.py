"""The scores over builds: the answer, a chart, and what each build changed."""

from collections.abc import Iterator

from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Details, Grid, Only, Paragraph
from evalreport.report.figures import Cell, Fold, Footnote, NotedCell, Table, TableColumn
from evalreport.report.formats import level
from evalreport.report.section import DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.history import BuildComparison, PastScore, ScoreMove
from evalreport.results.wording import count
from evalreport.topics.history.chart import figures
from evalreport.topics.history.sentences import HistoryView, answer, change_text, what_changed

_ROWS_IN_VIEW = 5
_MOST_ROWS_A_BUILD = 5
# The order of a build's rows, so that the least important are those that are left out.
_ORDER = ("worse", "fails", "void", "better")
# What happened to a model or a build, the change in its score, and the verdict.
_Row = tuple[Cell | str, Cell | str, Cell | NotedCell]


def of_dataset(view: DatasetView) -> Blocks:
    if view.dataset.history is None:
        return
    past = HistoryView(view, view.dataset.history)
    yield Paragraph(answer(past))
    if len(past.history.builds) == 1:
        return
    shown = figures(past)
    yield Grid(shown[:1])
    yield Only("html", [Details("The other models", [Grid(shown[1:])])])
    yield Only("markdown", [figure.table for figure in shown])
    yield _changes(past)


def glance(view: DatasetView) -> str:
    history = view.dataset.history
    return answer(HistoryView(view, history)) if history and history.recent else ""


def _changes(past: HistoryView) -> Table:
    """What each build changed, the latest first."""
    builds: list[Cell] = []
    rows: list[_Row] = []
    for place, build in reversed([*enumerate(past.history.builds)]):
        if build.step:
            against = build.step.against
            detail = "" if against == place - 1 else f"against {past.numbered(against)}"
            its_rows = _rows(past, place, build.step)
            builds += [Cell(past.numbered(place), detail)] * len(its_rows)
            rows += its_rows
    subjects, changes, verdicts = zip(*rows, strict=True)
    view = past.view
    ideal = view.dataset.metrics[view.dataset.primary_metric].ideal
    quantity = "Change" if ideal is None else f"Change in distance from {ideal:g}"
    return Table.of(
        TableColumn("Build", builds),
        TableColumn("What changed", subjects, prose=True),
        TableColumn("Verdict", verdicts, prose=True),
        TableColumn(Cell(quantity, f"{view.level} interval"), changes),
        notes=[
            "Each build is tested against the one that it followed, on the same rows. Verdicts "
            "allow for the number of scores that it changed, but not for the number of builds."
        ],
        fold=Fold(_ROWS_IN_VIEW, count(len(rows) - _ROWS_IN_VIEW, "more change")),
        key="changes-by-build",
        title="Changes by build",
    )


def _rows(past: HistoryView, place: int, step: BuildComparison) -> list[_Row]:
    old, new = past.history.builds[step.against], past.history.builds[place]
    events = sorted(
        _events(past, step, place),
        key=lambda event: _ORDER.index(event[0]) if event[0] in _ORDER else len(_ORDER),
    )
    rows = [row for _, row in events[:_MOST_ROWS_A_BUILD]]
    if len(events) > len(rows):
        rows.append((count(len(events) - len(rows), "other model"), "", _quiet("not listed")))
    if step.changed:
        clause = what_changed(step.changed)
        details = [f"{old.metric} to {new.metric}"] if old.metric != new.metric else []
        if "evalreport" in step.changed:
            details.append(f"{old.evalreport} to {new.evalreport}")
        subject = clause.removesuffix(" changed").replace("the", "The", clause.startswith("the"))
        rows.insert(0, (Cell(subject, "; ".join(details)), "", _quiet("not comparable")))
    return rows or [("No primary score", "", Cell(""))]


def _events(past: HistoryView, step: BuildComparison, place: int) -> Iterator[tuple[str, _Row]]:
    """Yields a word and a row for each model that one build changed."""
    build = past.history.builds[place]
    old, new = past.history.builds[step.against].scores, build.scores
    for model in past.models:
        move = step.moves.get(model)
        word = _state(old.get(model), new.get(model), move)
        title = past.title(model)
        if word:
            yield word, (title, "", _quiet(word))
        elif move and move.verdict:
            change = Cell(*change_text(move))
            # The column's heading gives the present metric's unit and level.
            is_present = build.same_metric and build.confidence == past.view.dataset.confidence
            subject = Cell(
                title, "" if is_present else f"{build.metric}, {level(build.confidence)}"
            )
            verdict = NotedCell(
                [move.verdict, Footnote(move.reason)], "", f"verdict {move.verdict}"
            )
            yield move.verdict, (subject, change, verdict)
        elif move:
            yield "", (title, "", NotedCell(["not tested", Footnote(move.reason)], "", "quiet"))


def _state(old: PastScore | None, new: PastScore | None, move: ScoreMove | None) -> str:
    """What became of a model that can have no verdict, or else ""."""
    if new is None:
        return "removed" if old else ""
    if old is None:
        return "added, and fails" if new.failed else "added, and void" if new.void else "added"
    if new.failed:
        return "" if old.failed else "fails"
    if new.void:
        return "void" if move or not old.void else ""
    return "no longer fails" if old.failed else "no longer void" if old.void else ""


def _quiet(text: str) -> Cell:
    return Cell(text, style="quiet")


def under_suite(view: DatasetView) -> Blocks:
    """The suite's history. Its answer is the line that unfolds it."""
    if answered := glance(view):
        yield Details(f"History. {answered}", [*of_dataset(view)][1:])


PARTS = [
    hooks.UNDER_SUITE.answered_by(under_suite),
    DatasetSection(
        "history",
        "History",
        of_dataset,
        after="external",
        question="Has the score moved?",
        glance=glance,
    ),
]
