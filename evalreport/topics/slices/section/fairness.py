"""How far apart models treat protected slices. It measures, and never calls a model fair."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalreport.report.blocks import Block, Blocks, Bullets, Details, Paragraph, Styled, Text
from evalreport.report.figures import (
    Cell,
    Footnote,
    NotedCell,
    Table,
    TableColumn,
    for_export,
    introduced,
    titled,
)
from evalreport.report.formats import span
from evalreport.report.scores import unavailable
from evalreport.report.view import DatasetView, TestSetView
from evalreport.results.gates import DISPARITIES
from evalreport.results.rounding import number, with_interval
from evalreport.results.slices import RATES, Disparity, Slices
from evalreport.results.wording import joined, percent
from evalreport.topics.slices import judging
from evalreport.topics.slices.section import rates
from evalreport.topics.slices.section.cells import slices_of

_RATIO, _ODDS = DISPARITIES
_WAYS = {_RATIO: "predictions", _ODDS: "mistakes"}
_CAVEAT = "Neither shows that a model is fair, and they conflict where true rates differ."


class _Line(NamedTuple):
    """The slices of one protected column, for one model on one test set."""

    model: str
    test_set: TestSetView
    sliced: Slices


def of_dataset(view: DatasetView) -> Blocks:
    model = _subject(view)
    if not model:
        return
    line = _foremost(view, model)[0]
    blocks: list[Block | None] = [_measures(view, line), _caveats(view, model, [line])]
    every = [other for name in view.leaderboard for other in _lines(view, name)]
    tables = [block for lines in _by_column(every) for block in _compared(view, lines)]
    blocks.append(Details("Both measures, for every model and protected column", tables))
    lead = " ".join(filter(None, [_verdict(view, model, view.label(model)), _shares(view, line)]))
    yield from introduced(lead, blocks)


def of_model(view: DatasetView, model: str) -> Blocks:
    lines = _lines(view, model)
    if not lines:
        return
    shown = _foremost(view, model)
    blocks: list[Block | None] = []
    for line in shown:
        blocks += [*_rates(view, line, with_title=len(shown) > 1), _measures(view, line)]
    blocks.append(_caveats(view, model, shown))
    for of_column in _by_column(lines):
        inside = [block for line in of_column for block in _detail(view, line, line in shown)]
        if len(of_column) > 1 or of_column[0] not in shown:
            inside += _compared(view, of_column)
        more = (
            "More rates and gaps" if any(line in shown for line in of_column) else "Rates and gaps"
        )
        blocks.append(Details(f"{more} by {of_column[0].sliced.column}", inside))
    yield from introduced(_verdict(view, model, "It"), blocks)


def glance(view: DatasetView) -> str:
    """Whether the chosen model is shown to treat protected slices differently, and whom."""
    model = _subject(view)
    return _verdict(view, model, view.label(model), with_extent=True) if model else ""


def _curly(words: str) -> str:
    return f"“{words}”"


def _subject(view: DatasetView) -> str:
    """The chosen model or, if it predicts no classes, the best that does. Else ""."""
    return next((model for model in (*view.chosen, *view.leaderboard) if _lines(view, model)), "")


def _lines(view: DatasetView, model: str) -> list[_Line]:
    return [
        _Line(model, test_set, sliced)
        for test_set in (view.internal, *view.cohorts)
        for sliced in slices_of(test_set, model)
        if sliced.has_fairness
    ]


def _by_column(lines: Sequence[_Line]) -> list[list[_Line]]:
    by_column: dict[str, list[_Line]] = {}
    for line in lines:
        by_column.setdefault(line.sliced.column, []).append(line)
    return list(by_column.values())


def _foremost(view: DatasetView, model: str) -> list[_Line]:
    """What stands in view: the surest difference, and each sure one that is of a single column."""
    differences = judging.differences(view.dataset, model)

    def strength(line: _Line) -> int:
        difference = differences.get(line.sliced.column)
        if difference is None or difference.cohorts[0] != line.test_set.name:
            return 0
        return 1 + difference.sure

    first, *others = sorted(
        _lines(view, model),
        key=lambda line: (-strength(line), not line.sliced.disparities, line.sliced.intersection),
    )
    return [first, *(o for o in others if strength(o) == 2 and not o.sliced.intersection)]


def _verdict(view: DatasetView, model: str, subject: str, *, with_extent: bool = False) -> str:
    """What is shown of each protected column: a difference, perhaps one, or none."""
    dataset, differences = view.dataset, judging.differences(view.dataset, model)
    sentences: list[str] = []
    for sure in (True, False):
        chosen = [difference for difference in differences.values() if difference.sure == sure]
        if chosen:
            columns = [f"“{d.column}”{d.where(dataset)}" for d in chosen]
            once = all(len(d.cohorts) == 1 for d in chosen)
            ways = [way for name, way in _WAYS.items() if all(name in d.measures for d in chosen)]
            how = (
                f", in its {' and '.join(ways)}"
                if ways and sure and once and not with_extent
                else ""
            )
            chance = "" if sure else ", though that could be chance"
            sentences.append(
                f"{'It' if sentences else subject} {chosen[0].verb} people differently by "
                f"{joined(columns, 'columns')}{how}{chance}."
            )
            if with_extent and len(sentences) == 1 and not dataset.models[model].void:
                sentences.append(chosen[0].extent(dataset, _curly))
    rest = [of for of in _by_column(_lines(view, model)) if of[0].sliced.column not in differences]
    measured = [of for of in rest if any(line.sliced.disparities for line in of)]
    if measured and not differences and not dataset.models[model].void:
        columns = [f"“{of[0].sliced.column}”" for of in measured]
        whole = all(len(line.sliced.disparities) == len(DISPARITIES) for of in rest for line in of)
        protected = [(line.test_set.name, line.sliced) for of in measured for line in of]
        limit = "" if whole else ", where that could be measured"
        if unjudged := judging.unjudged(dataset, protected, _curly):
            limit += f", but {unjudged}"
        sentences.append(
            f"{subject} is not shown to treat people very differently by "
            f"{joined(columns, 'columns', 'or')}{limit}."
        )
    unmeasured = [f"“{of[0].sliced.column}”" for of in rest if of not in measured]
    if unmeasured:
        name = "it" if sentences or subject == "It" else subject
        sentences.append(
            f"How {name} treats people by {joined(unmeasured, 'columns')} could not be measured."
        )
    if dataset.models[model].void:
        sentences.append(f"{'It' if sentences else subject} has void scores, and so void rates.")
    return " ".join(sentences)


def _shares(view: DatasetView, line: _Line) -> str:
    """The two slices that are furthest apart in predictions, beside their true rates."""
    gap = next((gap for gap in line.sliced.gaps if gap.rate == "selection_rate"), None)
    if gap is None:
        return ""
    by_label = {part.label: part for part in line.sliced.slices}
    parts = [by_label[gap.highest], by_label[gap.lowest]]
    shares = [f"{percent(p.rates[gap.rate].value or 0)} of “{p.label}”" for p in parts]
    where = judging.where(view.dataset, line.test_set.name)
    text = f"It predicts “{view.positive}” for {shares[0]} and {shares[1]} rows{where}"
    truths = [percent(p.true_rate.value or 0) for p in parts if p.true_rate]
    return f"{text}; the true rates are {' and '.join(truths)}." if truths else f"{text}."


def _measures(view: DatasetView, line: _Line) -> Bullets:
    """Both measures of one column, each with its meaning."""
    return Bullets([_ratio_text(view, line.sliced), _odds_text(line.sliced)])


def _caveats(view: DatasetView, model: str, shown: Sequence[_Line]) -> Paragraph:
    """What the measures cannot show, and why the first that are out of view are missing."""
    for line in _lines(view, model):
        if line not in shown and not line.sliced.disparities:
            where = f"by {line.sliced.column} on {line.test_set.rows}"
            reason = line.sliced.why_no(_RATIO)
            return Paragraph(f"{_CAVEAT} Neither is available {where}. {reason}", "small")
    return Paragraph(_CAVEAT, "small")


def _ratio_text(view: DatasetView, sliced: Slices) -> Text:
    ratio, other = sliced.disparities.get(_RATIO), sliced.other_ratio
    if ratio is None:
        return Styled("Ratio of predictions", "strong"), f": not available. {sliced.why_no(_RATIO)}"
    text = (
        f": {_figures(ratio)}, the share for “{ratio.lowest}” over that for “{ratio.highest}”; "
        "1 is parity."
    )
    if other:
        text += f" For {_outcome(view, other)} it is {_figures(other)}."
    title = f"Ratio of {_outcome(view, ratio)} predictions"
    return Styled(title, "strong"), " ".join([text, *ratio.omissions])


def _odds_text(sliced: Slices) -> Text:
    odds, title = sliced.disparities.get(_ODDS), Styled(DISPARITIES[_ODDS], "strong")
    if odds is None:
        return title, f": not available. {sliced.why_no(_ODDS)}"
    text = f": {_figures(odds)}, the largest gap in recall or false-positive rate; 0 is parity."
    if odds.value:
        text += f" Here it is {RATES[odds.rate].lower()}: “{odds.highest}” above “{odds.lowest}”."
    return title, " ".join([text, *odds.omissions])


def _figures(measure: Disparity) -> str:
    return with_interval(measure.value, measure.low, measure.high, places=2)


def _outcome(view: DatasetView, ratio: Disparity) -> str:
    return f"“{view.class_title(ratio.outcome)}”" if ratio.outcome else f"“{view.positive}”"


def _rates(view: DatasetView, line: _Line, *, with_title: bool = True) -> list[Block | None]:
    table = rates.table(view, line.test_set, line.sliced)
    if table is None:
        return []
    if not line.test_set.is_internal:
        table = replace(table, key=f"{table.key} {line.test_set.name}")
    return titled(table) if with_title else [table]


def _detail(view: DatasetView, line: _Line, in_view: bool) -> Iterator[Block | None]:
    """A line's rates unless they are in view, and its gaps but the equalized-odds difference."""
    if in_view:
        yield Paragraph(line.test_set.titled("The other gaps"), "figure-title")
    else:
        yield from _rates(view, line)
    odds = line.sliced.disparities.get(_ODDS)
    yield rates.gaps(view, line.sliced, but=[odds.rate] if odds else [])
    if in_view:
        yield Paragraph(_judged(view, line.sliced), "small")


def _judged(view: DatasetView, sliced: Slices) -> str:
    """Which ratio a gate on `selection_rate_ratio` and a finding judge, if there are two."""
    if sliced.other_ratio is None:
        return ""
    text = "Findings, and gates on the selection-rate ratio, judge the"
    if sliced.favourable is None:
        return f"{text} lower of the two ratios."
    return f"{text} ratio of “{view.class_title(sliced.favourable)}”, which people want."


def _compared(view: DatasetView, lines: Sequence[_Line]) -> list[Block | None]:
    """A titled table of one column's measures, with a row for each model and test set."""
    column = lines[0].sliced.column
    ratios = [_ratios(line.sliced) for line in lines]
    odds = [line.sliced.disparities.get(_ODDS) for line in lines]
    measured = {label for by_label in ratios for label in by_label}
    outcomes = [label for label in view.dataset.classes or () if label in measured or not measured]
    favourable = lines[0].sliced.favourable
    judged = favourable or outcomes[0]
    if len({line.model for line in lines}) > 1:
        names = TableColumn(
            "Model", [view.cell(m, s.title if view.cohorts else "") for m, s, _ in lines]
        )
    else:
        names = TableColumn("Rows", [line.test_set.title for line in lines])

    def ratio_of(label: str) -> TableColumn:
        head = Cell(f"Ratio of “{view.class_title(label)}”", "favourable" * (label == favourable))
        cells = (
            _cell(by_label.get(label), line.sliced.why_no(_RATIO))
            for by_label, line in zip(ratios, lines, strict=True)
        )
        return TableColumn(head, cells)

    extremes = [_pair(by_label.get(judged)) for by_label in ratios]
    reasons = [line.sliced.why_no(_ODDS) for line in lines]
    rules = dict.fromkeys(filter(None, (_judged(view, line.sliced) for line in lines)))
    table = Table.of(
        names,
        *map(ratio_of, outcomes),
        TableColumn(f"Least and most often “{view.class_title(judged)}”", extremes, prose=True),
        TableColumn(DISPARITIES[_ODDS], map(_cell, odds, reasons)),
        TableColumn("Furthest apart", map(_pair, odds), prose=True),
        notes=[
            " ".join([f"With {view.intervals()}, which allow for all pairs of slices.", *rules])
        ],
    )
    title = Paragraph(f"Both measures by {column}", "figure-title")
    return [title, *for_export([table], group=f"By {column}", key=f"by-{column}")]


def _ratios(sliced: Slices) -> dict[str | None, Disparity]:
    """The ratios of a column's slices, by the label of the outcome."""
    both = filter(None, (sliced.disparities.get(_RATIO), sliced.other_ratio))
    return {ratio.outcome: ratio for ratio in both}


def _cell(measure: Disparity | None, reason: str) -> NotedCell:
    if measure is None:
        return unavailable(reason)
    omissions = map(Footnote, measure.omissions)
    return NotedCell(number(measure.value, 2), [span(measure.low, measure.high, 2), *omissions])


def _pair(measure: Disparity | None) -> Cell:
    if measure is None:
        return Cell("")
    rate = "" if measure.rate == "selection_rate" else f"in {RATES[measure.rate].lower()}"
    return Cell(f"“{measure.lowest}” and “{measure.highest}”", rate)
