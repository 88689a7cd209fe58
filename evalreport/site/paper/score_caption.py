"""The caption of a paper's table of datasets by models: what its numbers and marks are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evalreport.report.formats import level
from evalreport.results.scores import Comparison, MethodInfo, alpha_of
from evalreport.site.methods.suite import definition
from evalreport.site.sections.score_table import ScoreRow, ScoreTable, intervals_of

VOID, UNTESTED = "†", "‡"
_MOST_TESTS_NAMED = 2


@dataclass(frozen=True)
class Marks:
    """How one form of the table marks the `best` and `void` scores, and if it has `intervals`."""

    best: str = "Bold"
    void: str = VOID
    intervals: bool = True


def flagged_rows(scores: ScoreTable) -> list[ScoreRow]:
    """The body and the foot. If only some datasets lack tests, their titles have a mark."""
    mark = UNTESTED if any(row.tests for row in scores.body) else ""
    body = (replace(row, title=row.title + mark * row.lacks_tests) for row in scores.body)
    return [*body, *scores.foot]


def caption(scores: ScoreTable, marks: Marks) -> str:
    parts = [_numbers(scores, marks), *_best(scores, marks), *_foot(scores)]
    if scores.has(lambda cell: cell.is_void):
        parts.append(
            f"{marks.void} marks a void score, which does not measure what it claims and is "
            "never counted as best."
        )
    if any(not cell.text for row in (*scores.body, *scores.foot) for cell in row.cells):
        parts.append("A dash stands where a model has no value.")
    return " ".join(parts)


def _numbers(scores: ScoreTable, marks: Marks) -> str:
    views = scores.views
    what = views[0].metric_axis if scores.has_one_metric else "The primary score"
    rows = "" if any(view.dataset.graded for view in views) else "the test rows of "
    intervals = intervals_of(views) if marks.intervals else ""
    ranges = f", with {intervals}" if intervals else ""
    return f"{what} of each model on {rows}{len(views):,} datasets{ranges}."


def _tested_by(methods: Sequence[MethodInfo], pairs: Sequence[Comparison], alpha: str) -> str:
    """Words on the tests behind some marks, which follow "shown to be worse"."""
    uses = Counter(info.phrase or f"the method “{info.title}”" for info in methods)
    how = " or, in some cases, ".join(phrase for phrase, _ in uses.most_common())
    if len(uses) > _MOST_TESTS_NAMED:
        how = "the paired tests that the methods name"
    is_adjusted = any(pair.interval != (pair.low, pair.high) for pair in pairs if pair.interval)
    adjusted = ", adjusted for multiple comparisons" if is_adjusted else ""
    # A posterior or an overlap of intervals has no level.
    has_level = alpha and all(pair.p is not None for pair in pairs)
    return f"{f' at the {alpha} level' if has_level else ''}{adjusted}, using {how}"


def _best(scores: ScoreTable, marks: Marks) -> Iterator[str]:
    if not scores.has(lambda cell: cell.is_best):
        return
    tested = [(row.view.dataset, pair) for row in scores.body if row.view for pair in row.tests]
    if not tested:
        yield (
            f"{marks.best} marks only the best score on each dataset: no difference within a "
            "dataset was tested."
        )
        return
    levels = {level(alpha_of(dataset.confidence)) for dataset, _ in tested}
    how = _tested_by(
        [dataset.methods[pair.method] for dataset, pair in tested],
        [pair for _, pair in tested],
        levels.pop() if len(levels) == 1 else "",
    )
    if any(dataset.models[m].runs for dataset, pair in tested for m in (pair.a, pair.b)):
        how += "; the spread between a model's training runs is included"
    yield (
        f"{marks.best} marks the best score on each dataset, and those not shown to be worse "
        f"than another{how}."
    )
    if any(row.lacks_tests for row in scores.body):
        yield f"On a dataset with {UNTESTED}, an untested score is marked only if it is best."


def _foot(scores: ScoreTable) -> Iterator[str]:
    suite, ranking, row = scores.study.suite, scores.study.ranking, scores.suite
    if suite and row:
        kind = "an approximate" if suite.method and suite.method.approximate else "a"
        interval = f", with {kind} {level(suite.confidence)} interval for these datasets"
        has_interval = any(cell.low for cell in row.cells)
        score = definition(scores.study, suite)
        yield f"A model's suite score is {score}{interval * has_interval}."
        if row.tests:
            untested = "; an untested one is marked only if it is best" if row.lacks_tests else ""
            yield (
                "The best suite score is marked, as are those that paired tests of the suite do "
                f"not show to be worse{untested}."
            )
        elif row.lacks_tests:
            yield "It was not tested, so only the best is marked."
    if ranking and scores.ranks:
        ranked = len(ranking.datasets)
        some = f"{ranked:,} of " if ranked < len(scores.views) else ""
        yield f"The mean rank is over {some}the datasets, and 1 is best."
