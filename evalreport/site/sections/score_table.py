"""The table of datasets by models, with the suite score and the mean rank at its foot.

A page and a paper's TeX, Markdown and CSV all read it, so they mark the same scores.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_low

from evalreport.report.blocks import Link
from evalreport.report.figures import Cell, Fold, Table
from evalreport.report.view import DatasetView, SuiteView, suite_view
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.ranking import Ranking
from evalreport.results.rounding import decimals, number, own_places, places_apart
from evalreport.results.scores import Comparison, Conclusion, Score
from evalreport.results.wording import count

DASH = "–"
# More models than this, if they outnumber the datasets, go down a table and not across it.
MOST_ACROSS = 7
# A page shows the first `FOLDED_AFTER` rows of a table that has more than `MOST_UNFOLDED`.
MOST_UNFOLDED, FOLDED_AFTER = 16, 11


@dataclass(frozen=True)
class ScoreCell:
    """A rounded score with the ends of its interval. With no `text`, `absence` says why.

    `short` is the score for a table without intervals, where spare digits would only widen it.
    """

    text: str = ""
    low: str = ""
    high: str = ""
    short: str = ""
    is_best: bool = False
    is_void: bool = False
    absence: str = ""
    link: Link | None = None

    @property
    def interval(self) -> str:
        return f"{self.low} to {self.high}" if self.low else ""


@dataclass(frozen=True)
class ScoreRow:
    """Each model's score on a dataset or, with no `view`, over all of them.

    `tests` are the comparisons that decided which scores are marked as best. The row `lacks_tests`
    if some model went unmarked with no test against it.
    """

    title: str
    cells: Sequence[ScoreCell]
    view: DatasetView | None = None
    tests: Sequence[Comparison] = ()
    lacks_tests: bool = False


@dataclass(frozen=True)
class ScoreTable:
    """A row for each dataset, and a column for each model. `models` has their titles by name."""

    study: Results
    views: Sequence[DatasetView]
    models: Mapping[str, str]
    body: Sequence[ScoreRow]
    suite: ScoreRow | None
    ranks: ScoreRow | None

    @property
    def foot(self) -> list[ScoreRow]:
        return [row for row in (self.suite, self.ranks) if row]

    @property
    def has_one_metric(self) -> bool:
        return len({view.metric_axis for view in self.views}) == 1

    @property
    def is_turned(self) -> bool:
        """Whether the models go down the table, in a medium that sets no limit to its width."""
        return len(self.models) > max(MOST_ACROSS, len(self.body))

    def has(self, kind: Callable[[ScoreCell], object]) -> bool:
        """Whether any dataset's score is of this kind."""
        return any(kind(cell) for row in self.body for cell in row.cells)

    def head(self, row: ScoreRow) -> Cell:
        """A row's heading. It gives the metric if the datasets differ in that."""
        if row.view is None:
            return Cell(row.title, style="strong")
        metric = "" if self.has_one_metric else row.view.metric_axis
        return Cell(row.title, metric, link=Link(row.title, row.view.name))

    def table(self, written: Callable[[ScoreCell], Cell], rows: Sequence[ScoreRow]) -> Table:
        """These rows as a `Table`, turned if need be, with each cell as it is `written`."""
        corner = "Model" if self.is_turned else "Dataset"
        lines: list[Sequence[Cell | str]] = [
            [corner, *self.models.values()],
            *([self.head(row), *map(written, row.cells)] for row in rows),
        ]
        columns, *rest = zip(*lines, strict=True) if self.is_turned else lines
        return Table([*columns], [[*line] for line in rest], key="models-by-datasets")


def score_table(study: Results, views: Sequence[DatasetView]) -> ScoreTable:
    """Every model's primary score on every dataset, in the order of the suite or the ranking."""
    view_of = {model: view for view in reversed(views) for model in view.dataset.models}
    orders = [record.models for record in (study.suite, study.ranking) if record]
    named = dict.fromkeys(model for order in (*orders, sorted(view_of)) for model in order)
    models = sorted((m for m in named if m in view_of), key=lambda model: model == BASELINE)
    # With no rival but the baseline, to be the best says nothing.
    marks = any(len(view.ranks.keys() - {BASELINE}) > 1 for view in views)
    suite, ranking = suite_view(study), study.ranking
    usual = median_low([view.internal.places() for view in views] or [0])
    return ScoreTable(
        study,
        views,
        {model: view_of[model].plain_label(model) for model in models},
        [_of_dataset(view, models, usual, marks=marks) for view in views],
        _of_suite(suite, models, marks=marks) if suite else None,
        _of_ranking(ranking, models) if ranking and ranking.models else None,
    )


@dataclass(frozen=True)
class _Marking:
    """The models of a row that are marked as best, and the evidence, as a `ScoreRow` has it."""

    best: Sequence[str] = ()
    tests: Sequence[Comparison] = ()
    lacks_tests: bool = False


def _marking(
    ranks: Mapping[str, int], conclusion: Conclusion, pairs: Iterable[Comparison]
) -> _Marking:
    """Marks the best score, and those of the best set that were tested against it.

    An untested model is in the best set only for want of a test, which is no evidence for it.
    """
    first = [model for model, rank in ranks.items() if rank == 1]
    tests = [p for p in pairs if (p.interval or p.a_interval) and p.a in ranks and p.b in ranks]
    tested = {m for pair in tests if pair.a in first or pair.b in first for m in (pair.a, pair.b)}
    unbeaten = [model for model in conclusion.best_set or ranks if model in ranks]
    best = [m for m in unbeaten if m not in first and m in tested and conclusion.best_set]
    return _Marking([*first, *best], tests, bool({*unbeaten} - {*first, *best}))


def _places_to_tell(values: Mapping[str, float | None], marking: _Marking, places: int) -> int:
    """The decimals, from `places` on, at which the best score differs from each unmarked one."""
    if not marking.best:
        return places
    unmarked = (value for model, value in values.items() if model not in marking.best)
    return max((places_apart(values[marking.best[0]], v, places) for v in unmarked), default=places)


def _cell(score: Score, places: int) -> ScoreCell:
    places = own_places(score.value, score.low, score.high, places)
    if score.low is None or score.high is None or score.low == score.high:
        return ScoreCell(number(score.value, places))
    text, low, high = (number(x, places) for x in (score.value, score.low, score.high))
    return ScoreCell(text, low, high)


def _of_dataset(view: DatasetView, models: Sequence[str], usual: int, *, marks: bool) -> ScoreRow:
    """A dataset's row. Most datasets' scores have the `usual` number of decimals."""
    dataset = view.dataset
    pairs = (pair for pair in view.pairs if pair.metric == dataset.primary_metric)
    marking = _marking(view.ranks, dataset.conclusion, pairs) if marks else _Marking()
    values = {model: dataset.primary(model).value for model in view.ranks}
    # With no interval to go by, a perfect score of 1 would have a place fewer than other shares.
    is_perfect = 1 in values.values() and not intervals_of([view])
    places = _places_to_tell(values, marking, max(view.internal.places(), 3 * is_perfect))
    enough = max(usual, decimals(next(iter(values.values()), None)))
    fewer = _places_to_tell(values, marking, min(places, enough))

    def cell(model: str) -> ScoreCell:
        if model not in dataset.models:
            return ScoreCell(absence="not run")
        is_best = model in marking.best
        # A page sets a link that has its model's colour in bold.
        link = Link("", view.name, model, view.colours[model] if is_best else "")
        if dataset.primary(model).value is None:
            return ScoreCell(absence=view.primary_text(model), link=link)
        value = dataset.primary(model).value
        return replace(
            _cell(dataset.primary(model), places),
            short=number(value, own_places(value, None, None, fewer)),
            is_best=is_best,
            is_void=bool(dataset.models[model].void),
            link=link,
        )

    return ScoreRow(view.title, [*map(cell, models)], view, marking.tests, marking.lacks_tests)


def _of_suite(view: SuiteView, models: Sequence[str], *, marks: bool) -> ScoreRow:
    row = _of_dataset(view, models, view.internal.places(), marks=marks)
    cells = [replace(cell, absence="", link=None) for cell in row.cells]
    return replace(row, title="Suite score", cells=cells, view=None)


def _of_ranking(ranking: Ranking, models: Sequence[str]) -> ScoreRow:
    texts = (ranking.mean_rank_text(m) if m in ranking.models else "" for m in models)
    return ScoreRow("Mean rank", [*map(ScoreCell, texts)])


def starred(cell: ScoreCell) -> Cell:
    """A score over its interval. A star marks the best, since bold is lost in plain text."""
    if cell.is_void:
        return Cell(cell.text, "void")
    if cell.is_best:
        return Cell(cell.text, f"* {cell.interval}".strip(), "strong")
    return Cell(cell.text or DASH, cell.interval)


def _on_page(cell: ScoreCell) -> Cell:
    """A score, or why there is none, linked to its model's card."""
    written = Cell(cell.absence, style="quiet") if cell.absence else starred(cell)
    return replace(written, link=cell.link and replace(cell.link, text=written.text))


def page_table(scores: ScoreTable) -> Table:
    """The table as a page has it. What a fold must not hide comes first."""
    rows, length = [*scores.body, *scores.foot], len(scores.body)
    if scores.is_turned:
        table, length = scores.table(_on_page, rows), len(scores.models)
        baselines = {BASELINE, *(view.baseline for view in scores.views)}
        by_model = dict(zip(scores.models, table.rows, strict=True))
        order = sorted(by_model, key=lambda model: model not in baselines)
        table = replace(table, rows=[by_model[model] for model in order])
    else:
        is_long = length > MOST_UNFOLDED
        table = scores.table(_on_page, [*scores.foot, *scores.body] if is_long else rows)
    rest = count(
        len(table.rows) - FOLDED_AFTER, f"more {'model' if scores.is_turned else 'dataset'}"
    )
    fold = Fold(FOLDED_AFTER, rest) if length > MOST_UNFOLDED else None
    return replace(table, notes=[_key(scores)], fold=fold)


def intervals_of(views: Sequence[DatasetView]) -> str:
    """What a caption calls the intervals of these datasets' scores, or "" if they have none."""
    kinds = set()
    for view in views:
        scores = map(view.dataset.primary, view.ranked)
        methods = [score.method for score in scores if score.low != score.high]
        if methods:
            kinds.add(view.intervals(*methods))
    return "intervals" if len(kinds) > 1 else "".join(kinds)


def _key(scores: ScoreTable) -> str:
    """The page's note on what the scores, their intervals and their marks are."""
    views = scores.views
    text = views[0].metric_axis if scores.has_one_metric else "Scores"
    text += "" if all(view.dataset.graded for view in views) else " on test rows"
    intervals = intervals_of(views)
    sentences = [f"{text}, with {intervals}." if intervals else f"{text}."]
    if any(row.tests for row in scores.body):
        sentences.append("A model marked * could be the best on that dataset.")
        if any(row.lacks_tests for row in scores.body):
            sentences.append("Where there is no test, only the best score is marked.")
    elif scores.has(lambda cell: cell.is_best):
        sentences.append("With no test, * marks only the best score on each dataset.")
    if scores.has(lambda cell: cell.is_void):
        sentences.append("A void score does not measure what it claims.")
    return " ".join(sentences)
