"""A study's results as lines of text, for a terminal."""

import io
import shutil
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from evalreport.core.terminal import inert
from evalreport.report import against, standing, verdicts
from evalreport.report.families import families, rule
from evalreport.report.formats import p_text
from evalreport.report.view import DatasetView, dataset_views, suite_view
from evalreport.results.findings import Finding, likewise, told_once
from evalreport.results.ranking import Ranking
from evalreport.results.rounding import score_text
from evalreport.results.scores import Comparison
from evalreport.results.study import Results
from evalreport.results.wording import count, in_full, joined, quoted

_INDENT = "  "
# The least terminal width that is assumed, so that a table's columns have room.
_NARROWEST = 40
SCREEN = 24
# This many models are listed even if the summary then exceeds one screen.
_FEWEST = 2
_MOST_RANKED = 8


def _width() -> int:
    return max(shutil.get_terminal_size((100, 24)).columns, _NARROWEST)


def _lines(content: RenderableType, indent: str) -> list[str]:
    width = _width() - len(indent)
    console = Console(file=io.StringIO(), width=width, height=24, legacy_windows=False)
    lines = console.render_lines(content, pad=False)
    return [(indent + "".join(piece.text for piece in line)).rstrip() for line in lines]


def heading(text: str) -> list[str]:
    return ["", *_lines(Text(inert(text)), "")]


def prose(*texts: str) -> list[str]:
    return [line for text in texts if text for line in _lines(Text(inert(text)), _INDENT)]


def table(rows: Sequence[Sequence[str]], *, numbers: int | None = None) -> list[str]:
    """Rows as aligned lines, without empty columns. Column `numbers` is unwrapped if it fits."""
    columns = {index: cells for index, cells in enumerate(zip(*rows, strict=True)) if any(cells)}
    grid = Table.grid(padding=(0, 2, 0, 0))
    for index, cells in columns.items():
        whole = index == numbers and max(map(cell_len, cells)) <= _width() // 3
        grid.add_column(overflow="fold", no_wrap=whole)
    for row in zip(*columns.values(), strict=True):
        grid.add_row(*(Text(inert(cell)) for cell in row))
    return _lines(grid, _INDENT) if columns else []


def summary(
    results: Results, *, verbose: bool = False, for_more: str = "Use -v to see all."
) -> Iterator[str]:
    """The lines that a build prints for one study. `for_more` follows a list that is cut short."""
    views, suite = dataset_views(results), suite_view(results)
    if suite and not verbose:
        yield from heading(f"{results.study}, dataset by dataset: {results.title}")
        yield from _decisions(views, for_more)
        views = []
    # The answer over all datasets comes last, where a terminal leaves the reader.
    for view in filter(None, [*views, suite]):
        conclusion = view.dataset.conclusion
        part = ", as a suite" if view is suite else f"/{view.name}"
        opening = heading(f"{results.study}{part}: {results.title}")
        opening += prose(conclusion.headline, conclusion.support)
        yield from opening
        yield from _in_full(view) if verbose else _in_brief(view, SCREEN - len(opening), for_more)
    if results.ranking:
        yield from heading(f"{results.study}, over its datasets: {results.title}")
        # Beside a suite, ranks that could show nothing need only say so.
        if suite and not (verbose or results.ranking.has_enough_datasets):
            yield from prose(results.ranking.conclusion.text, *_first(results.ranking.left_out))
        else:
            yield from _ranking(results.ranking, for_more, verbose=verbose)
    if results.gates:
        yield from heading(f"{results.study}, gates:")
        yield from table(
            [
                ["passed" if g.passed else "FAILED", g.dataset, results.gate_text(g)]
                for g in results.gates
            ]
        )


def _decisions(views: Sequence[DatasetView], for_more: str) -> Iterator[str]:
    """A line for each of the first datasets of a suite."""
    shown = views[:_MOST_RANKED]
    yield from table([[view.name, view.dataset.conclusion.headline] for view in shown])
    if hidden := len(views) - len(shown):
        yield from prose(f"And {count(hidden, 'more dataset')}. {for_more}")


def _in_brief(view: DatasetView, room: int, for_more: str) -> list[str]:
    """The leaderboard and the leader's pairs, for as many models as there is room for."""
    sound = [pair for pair in view.pairs if not verdicts.is_void(view, pair)]
    pairs = against.pairs_of(view, view.leader, sound)
    for most in range(SCREEN // 2, _FEWEST - 1, -1):
        models = view.foremost(most)
        lines = _leaderboard(view, models, for_more) + _leaders(
            view, [p for p in pairs if p.b in models]
        )
        lines += _cohorts(view, view.dataset.conclusion.recommended[:1] or [view.leader])
        if len(lines) <= room:
            break
    advice = _advice(view, pairs)
    return lines + advice if len(lines + advice) <= room else lines


def _in_full(view: DatasetView) -> Iterator[str]:
    """Every model and every comparison, for `--verbose`."""
    yield from _leaderboard(view, view.dataset.models)
    for family in families(view):
        pairs, places = family.pairs, verdicts.places_for(family.pairs)
        method = rule(view, pairs)
        title = family.title if family.names_methods else f"{family.title}: {method}"
        yield ""
        yield from prose(f"{title}. Differences in {view.metric_title(pairs[0].metric)}:")
        rows = [_pair(view, pair, places, f"{view.label(pair.a)} ") for pair in pairs]
        yield from table(rows, numbers=1)
    yield from _cohorts(view, view.ranked)
    yield from _advice(view, against.pairs_of(view, view.leader, view.pairs))


class ShortBoard(NamedTuple):
    """A leaderboard's `title`, a rank, name, score and standing in each row, and who is `left`."""

    title: str
    rows: list[list[str]]
    left: str


def short_board(view: DatasetView, models: Collection[str], for_more: str) -> ShortBoard:
    ranks, everyone = view.ranks, view.leaderboard
    rows = [
        [str(ranks.get(m, "")), view.label(m), view.primary_text(m), standing.remark(view, m)]
        for m in everyone
        if m in models
    ]
    positive = f', positive class "{view.positive}"' if view.positive else ""
    hidden = [model for model in everyone if model not in models]
    could_be = len(set(hidden) & set(view.dataset.conclusion.best_set))
    among = f", of which {could_be:,} could be the best" if could_be else ""
    left = f"And {count(len(hidden), 'more model')}{among}. {for_more}" if hidden else ""
    return ShortBoard(f"{view.metric} ({view.level} interval){positive}", rows, left)


def _leaderboard(view: DatasetView, models: Collection[str], for_more: str = "") -> list[str]:
    board = short_board(view, models, for_more)
    return ["", *prose(f"{board.title}:"), *table(board.rows, numbers=2), *prose(board.left)]


def _cohorts(view: DatasetView, models: Sequence[str]) -> list[str]:
    """Scores on the external sets, and on any final test set beside them."""
    if not view.externals:
        return []
    dataset = view.dataset
    rows = [
        [
            view.label(m),
            test_set.cohort.title,
            score_text(dataset.on(test_set.name, m)),
            "worse than inside" * dataset.falls(test_set.name, m),
        ]
        for m in models
        for test_set in view.cohorts
    ]
    return (
        ["", *prose("Fitted once, and tested elsewhere:"), *table(rows, numbers=2)] if rows else []
    )


def _leaders(view: DatasetView, pairs: Sequence[Comparison]) -> list[str]:
    """Terminal lines for a table of the leading model's comparisons.

    A row names its test only if that differs from the first pair's.
    """
    if not pairs:
        return []
    usual, rows = rule(view, pairs[:1]), []
    for pair in pairs:
        places = verdicts.places_for(other for other in pairs if other.metric == pair.metric)
        claim, difference, support = _pair(view, pair, places)
        if pair.metric != view.dataset.primary_metric:
            claim += f", on {view.metric_title(pair.metric)}"
        unusual = rule(view, [pair]) if pair.tested and rule(view, [pair]) != usual else ""
        rows.append([claim, difference, "; ".join(filter(None, [support, unusual]))])
    adjusted = "adjusted " if pairs[0].low_adjusted is not None else ""
    title = f"{view.label(view.leader)} ({adjusted}{view.intervals(pairs[0].method)}):"
    return ["", *prose(title), *table(rows, numbers=1)]


def _pair(view: DatasetView, pair: Comparison, places: int, subject: str = "") -> list[str]:
    """A comparison as three cells: the verdict, the difference and the evidence."""
    return [
        f"{subject}{verdicts.RELATIONS[verdicts.word(view, pair)]} {view.label(pair.b)}",
        "" if pair.difference is None else verdicts.difference_text(pair, places),
        verdicts.support(pair, with_p=True),
    ]


def _advice(view: DatasetView, pairs: Sequence[Comparison]) -> list[str]:
    """What would settle the leader's closest undecided pair. The pages have the other pairs."""
    primary = (pair for pair in pairs if pair.metric == view.dataset.primary_metric)
    pair = next((pair for pair in primary if pair.next_step), None)
    if pair:
        places = verdicts.places_for(other for other in pairs if other.metric == pair.metric)
        return ["", *prose(f"{verdicts.what_next(view, pair)} {verdicts.advice(pair, places)}")]
    return []


def _first(left_out: Sequence[str]) -> Sequence[str]:
    """What a ranking leaves out, unless that would fill the screen."""
    return left_out if len(left_out) <= _MOST_RANKED else ()


def _ranking(ranking: Ranking, for_more: str, *, verbose: bool) -> Iterator[str]:
    """The models' mean ranks over the datasets, and the tests between them."""
    yield from prose(ranking.conclusion.text, *ranking.left_out)
    if ranking.method is None:
        return
    models = dict([*ranking.models.items()][: None if verbose else _MOST_RANKED])
    cliques = [run for run in ranking.cliques if run[0] in models]
    # The critical-difference diagram in text: a bar joins models that cannot be told apart.
    rows = [
        [model.title, f"{model.mean_rank:.2f}", "".join("·|"[name in run] for run in cliques)]
        for name, model in models.items()
    ]
    yield ""
    yield from table([["model", "mean rank", "not told apart" if cliques else ""], *rows])
    hidden = len(ranking.models) - len(models)
    if hidden:
        yield from prose(f"And {count(hidden, 'more model')}. {for_more}")
    yield from ("", *prose(f"{ranking.method.title}, with adjusted p:"))
    yield from table(
        [
            [
                f"{models[p.a].title} {verdicts.RELATIONS[p.verdict]} {models[p.b].title}",
                f"won {p.wins}, tied {p.ties}, lost {p.losses}",
                p_text(p.p_adjusted),
            ]
            for p in ranking.pairs
            if verbose or (p.a == ranking.conclusion.leader and p.b in models)
        ]
    )
    if ranking.friedman:
        yield from prose(
            f"Friedman test of equal ranks (Iman–Davenport): {p_text(ranking.friedman.p)}"
        )


def failures(results: Results) -> Iterator[str]:
    for name, dataset in results.datasets.items():
        for key, model in sorted(dataset.models.items()):
            if model.status == "failed":
                yield failure(f"{results.study}/{name}/{key}", model.error)


def failure(where: str, error: str | None) -> str:
    return f"failed: {where}: {in_full(error or '')}"


def failed_gates(results: Results) -> Iterator[str]:
    for gate in results.failed_gates():
        yield f"gate failed: {results.study}/{gate.dataset}: {in_full(gate.message)}"


def warnings(results: Results, *, only_voiding: bool = False) -> Iterator[str]:
    """A line for each warning that is not muted."""
    by_dataset = {name: dataset.warnings() for name, dataset in results.datasets.items()}
    for finding, (name, *others) in told_once(by_dataset):
        where = "/".join(filter(None, (results.study, name, finding.model)))
        if finding.voids or not only_voiding:
            yield finding_line(where, finding, likewise(others))


def finding_line(where: str, finding: Finding, also: str = "") -> str:
    kind = "muted" if finding.muted else finding.severity
    if finding.voids and not finding.muted:
        also = f" This voids the scores of {joined([*map(quoted, finding.voids)], 'models')}.{also}"
    return f"{kind}: {where}: {in_full(finding.message)}{also} [{finding.code}]"


def voids(results: Results) -> Iterator[str]:
    """A line for each warning that voids a model's scores."""
    return warnings(results, only_voiding=True)
