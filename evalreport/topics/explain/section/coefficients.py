"""A linear model's equation, by original column."""

import math
from collections.abc import Iterator, Sequence

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Bullets, Details, Paragraph
from evalreport.report.figures import Cell, Fold, Table, TableColumn, folded
from evalreport.report.formats import span
from evalreport.report.prose import rivals
from evalreport.report.view import DatasetView
from evalreport.results.explain import ClassTerms, Coefficients, Term
from evalreport.results.models import ModelResult
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, joined, quoted

# The rows of one table, and of all classes' tables together.
MOST_LISTED = 60
MOST_IN_ALL = 200
MOST_IN_VIEW = 8
_RATIOS = {"log_odds": "Odds ratio", "log_target": "Ratio"}
_UNITS = {
    "row": "rows",
    "group": "groups",
    "copies": "distinct rows",
    "time": "stretches of time",
}
_NO_INTERVAL = {
    "collinear": "cannot be told apart from other columns",
    "separated": "some rows' outcomes are predicted perfectly",
    "few": "rests on too few independent rows",
    "fixed": "the pipeline fixes it at 0",
}
# Past this, a ratio says only that a column separates the classes.
_VAST = math.log(1e9)


def of_model(view: DatasetView, model: str) -> Blocks:
    result = view.dataset.models[model]
    coefficients = result.coefficients
    if coefficients is None:
        return
    if coefficients.reason:
        yield Paragraph(f"No coefficients are given. {coefficients.reason}", "small")
        return
    most = min(MOST_LISTED, max(MOST_IN_ALL // len(coefficients.equations), 5))
    yield Paragraph(f"{_example(view, result, coefficients)} {_source(view, coefficients)}".strip())
    for equation in coefficients.equations:
        table = _table(
            view, coefficients, _by_importance(equation.terms, result)[:most], len(equation.terms)
        )
        if len(coefficients.equations) == 1:
            yield table
        else:
            yield folded(_contrast(view, coefficients, equation), [table])
    notes = [_meaning(view, coefficients), *_notes(coefficients, result)]
    yield Details("How to read them", [Bullets(notes)])


def _example(view: DatasetView, result: ModelResult, coefficients: Coefficients) -> str:
    """A sentence that reads out the first term, or "" if no term but the intercept has a value."""
    equation = coefficients.equations[0]
    terms = (term for term in _by_importance(equation.terms, result) if term.kind != "intercept")
    term = next((term for term in terms if _value(coefficients, term) is not None), None)
    if term is None:
        return ""
    category, reference = category_title(term.category), category_title(term.reference)
    cause = {
        "slope": f"one more unit of “{term.column}”",
        "missing": f"a missing “{term.column}”, against its median,",
        "category": f"“{category}” for “{term.column}”, against “{reference}”,",
    }[term.kind]
    whose, plain = _contrast(view, coefficients, equation), _coefficient(coefficients, term).plain
    if coefficients.scale in _RATIOS:
        what = f"the odds of {whose}" if coefficients.scale == "log_odds" else "the prediction"
        effect = f"multiplies {what} by {_as_ratio(coefficients, term).plain}"
    else:
        what = (
            f"the decision score for {whose}" if coefficients.scale == "score" else "the prediction"
        )
        effect = f"changes {what} by {plain}"
    doubt = ""
    if term.no_interval:
        doubt = f" It has no interval: {_NO_INTERVAL[term.no_interval]}."
    elif term.low is not None and term.high is not None and term.low <= 0 <= term.high:
        doubt = " Its direction is not established."
    return f"With the other columns fixed, {cause} {effect}.{doubt}"


def category_title(category: str | None) -> str:
    return "(missing)" if category is None else category


def _contrast(view: DatasetView, coefficients: Coefficients, equation: ClassTerms) -> str:
    title = f"“{view.class_title(equation.label or '')}”"
    if coefficients.against is None:
        return title
    return f"{title} against “{view.class_title(coefficients.against)}”"


def _meaning(view: DatasetView, coefficients: Coefficients) -> str:
    whose = "each class"
    if len(coefficients.equations) == 1:
        whose = _contrast(view, coefficients, coefficients.equations[0])
    elif coefficients.against is not None:
        whose += f" against “{view.class_title(coefficients.against)}”"
    effect = {
        "target": "A coefficient is what a term adds to the prediction",
        "log_target": "A ratio is what a term multiplies the prediction by",
        "log_odds": f"An odds ratio is what a term multiplies the odds of {whose} by",
        "score": f"A coefficient is what a term adds to the decision score for {whose}",
    }[coefficients.scale or "target"]
    logged = " The coefficient is its natural logarithm." if coefficients.scale in _RATIOS else ""
    unlike = " That score is no log odds, so there are no odds ratios."
    held = f"{effect}, with the other columns held fixed.{logged}"
    return held + (unlike if coefficients.scale == "score" else "")


def _source(view: DatasetView, coefficients: Coefficients) -> str:
    """Which fit the coefficients are of, and what they lack."""
    if not _is_one_fit(coefficients):
        text = f"Each coefficient is the mean over {count(coefficients.splits, 'fit')}."
    elif coefficients.rows is None:
        text = "The coefficients are those of the saved model."
    elif view.cohorts:
        sets = joined([cohort.rows for cohort in view.cohorts], "sets")
        rows = count(coefficients.rows, "row")
        text = f"The coefficients are from the fit on {rows} that is tested on {sets}."
    elif view.one_split:
        text = (
            f"The coefficients are from the fit on the {count(coefficients.rows, 'training row')}."
        )
    else:
        text = f"The coefficients are from one fit on all {count(coefficients.rows, 'row')}."
    if coefficients.no_intervals:
        text += f" They have no confidence intervals. {coefficients.no_intervals}"
    return text


def _all_terms(coefficients: Coefficients) -> Iterator[Term]:
    return (term for equation in coefficients.equations for term in equation.terms)


def _is_one_fit(coefficients: Coefficients) -> bool:
    """False where only the splits' coefficients are known, as in results of older versions."""
    return any(term.estimate is not None for term in _all_terms(coefficients))


def _has_intervals(coefficients: Coefficients) -> bool:
    return any(term.low is not None for term in _all_terms(coefficients))


def _by_importance(terms: Sequence[Term], result: ModelResult) -> list[Term]:
    """The intercept, and then the most important columns' terms if importance is known."""
    ranked = result.importance.columns if result.importance else []
    ranks = {entry.column: rank for rank, entry in enumerate(ranked)}
    return sorted(terms, key=lambda term: ranks.get(term.column or "", -1))


def _value(coefficients: Coefficients, term: Term) -> float | None:
    return term.estimate if _is_one_fit(coefficients) else term.value


def _as_ratio(coefficients: Coefficients, term: Term) -> Cell:
    value = _value(coefficients, term)
    if term.kind == "intercept":
        return Cell("")
    if term.low is None or term.high is None:
        return Cell(_ratio(value))
    # A wide interval gets enough decimals that its lower end does not read as 0.
    low, high = (math.exp(min(max(end, -_VAST), _VAST)) for end in (term.low, term.high))
    places = max(decimals(None, low, high), decimals(low) - 2)
    least, most = _ratio(term.low, places), _ratio(term.high, places)
    return Cell(_ratio(value, places), "" if least == most else f"{least} to {most}")


def _coefficient(coefficients: Coefficients, term: Term) -> Cell:
    value = _value(coefficients, term)
    places = decimals(value, term.low, term.high)
    return Cell(number(value, places), span(term.low, term.high, places))


def _table(
    view: DatasetView, coefficients: Coefficients, terms: Sequence[Term], total: int
) -> Table:
    ratio = _RATIOS.get(coefficients.scale or "")
    interval = f"{view.level} interval" if _has_intervals(coefficients) else ""

    def describe(term: Term) -> Cell:
        remark = f"no interval: {_NO_INTERVAL[term.no_interval]}" if term.no_interval else ""
        return Cell(
            _describe(term),
            "too few training rows show its effect"
            if _value(coefficients, term) is None
            else remark,
        )

    cut = f"These are the first {len(terms)} of {total:,} terms; results.json has them all."
    more = count(len(terms) - MOST_IN_VIEW, "more term")
    return Table.of(
        TableColumn("Column", [term.column or "Intercept" for term in terms]),
        TableColumn("Term", map(describe, terms), prose=True),
        TableColumn(Cell(ratio, interval), [_as_ratio(coefficients, t) for t in terms])
        if ratio
        else None,
        TableColumn(Cell("Coefficient", interval), [_coefficient(coefficients, t) for t in terms]),
        notes=[cut] if len(terms) < total else [],
        fold=Fold(MOST_IN_VIEW, more) if len(coefficients.equations) == 1 else None,
    )


def _ratio(coefficient: float | None, places: int | None = None) -> str:
    """exp(coefficient) as text. By default, one near 1 gets enough decimals to differ from it."""
    if coefficient is None:
        return "n/a"
    if abs(coefficient) > _VAST:
        return "> 1e9" if coefficient > 0 else "< 1e−9"
    ratio = math.exp(coefficient)
    if places is None and abs(coefficient) < 0.1:
        places = max(decimals(ratio), min(decimals(coefficient) - 1, 8))
    return number(ratio, 0 if ratio >= 1000 else places)


def _describe(term: Term) -> str:
    return {
        "intercept": "numbers at 0, categories at their reference",
        "slope": "per unit",
        "missing": "missing, against the median",
        "category": f"{category_title(term.category)}, against {category_title(term.reference)}",
    }[term.kind]


def _notes(coefficients: Coefficients, result: ModelResult) -> Iterator[str]:
    yield "Numbers are in the column's own units, whatever scaling the pipeline does."
    if result.importance and result.importance.columns:
        yield "The most important columns come first."
    is_tuned = any(tuned is not None for tuned in topics.ask(hooks.TUNED_PARAMETERS, result))
    if is_tuned and _is_one_fit(coefficients):
        yield "That fit ran its own search for parameters, on its own rows."
    if coefficients.unit and _has_intervals(coefficients):
        units = f"{coefficients.units:,} {_UNITS[coefficients.unit]}"
        nothing = (
            "a ratio's interval includes 1"
            if coefficients.scale in _RATIOS
            else "an interval includes 0"
        )
        yield f"Where {nothing}, the term's direction is not established."
        yield f"Intervals take the {units} to be independent. Each is for its term alone."
    if coefficients.imputed:
        names = joined([*map(quoted, coefficients.imputed)], "columns")
        yield f"A missing number in {names} counts as the training rows' median."
    if coefficients.abridged:
        names = joined([*map(quoted, coefficients.abridged)], "columns")
        yield f"Terms of {names} that rest on few rows are left out, so the equation is not whole."
    if coefficients.penalised:
        widened = " Each interval is widened by that shift." * _has_intervals(coefficients)
        yield f"The fit is penalised, which shrinks coefficients towards 0.{widened}"
    if any(step.role == "sampler" for step in result.pipeline):
        yield "A sampler changed the training rows, which can move the intercept above all."
    if any(step.params.get("class_weight") not in (None, "None") for step in result.pipeline):
        yield "The classes were weighted for the fit, which moves the intercept above all."
    yield "Coefficients describe the model, not what causes the target."


def methods(view: DatasetView) -> Iterator[str]:
    fits = (model.coefficients for _, model in rivals(view))
    units = [_UNITS[fit.unit] for fit in fits if fit and fit.unit and not fit.no_intervals]
    if units:
        yield (
            "The intervals of a linear model's coefficients came from the sandwich variance "
            f"(Huber, 1967) over {units[0]}, corrected for leverage."
        )
