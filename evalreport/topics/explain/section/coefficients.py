"""A linear model's equation, by original column."""

import math
from collections.abc import Iterator, Sequence

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Paragraph
from evalreport.report.figures import Cell, Table, TableColumn, folded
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
    yield Paragraph(f"{_meaning(view, coefficients)} {_source(view, result, coefficients)}")
    most = min(MOST_LISTED, max(MOST_IN_ALL // len(coefficients.equations), 5))
    for i, equation in enumerate(coefficients.equations):
        table = _table(
            view, coefficients, _listed(equation.terms, result, most), len(equation.terms)
        )
        if len(coefficients.equations) == 1:
            yield table
        else:
            yield folded(_contrast(view, coefficients, equation), [table], open=i == 0)
    yield Paragraph(" ".join(_notes(coefficients, result)), "small")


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


def _source(view: DatasetView, result: ModelResult, coefficients: Coefficients) -> str:
    """Which fit the coefficients are of, and what their intervals are."""
    if not _is_one_fit(coefficients):
        text = f"Each coefficient is the mean over {count(coefficients.splits, 'fit')}."
    elif coefficients.rows is None:
        text = "They are those of the saved model."
    elif view.cohorts:
        sets = joined([cohort.rows for cohort in view.cohorts], "sets")
        text = (
            f"They are from the fit on {count(coefficients.rows, 'row')} that is tested on {sets}."
        )
    elif view.one_split:
        text = f"They are from the fit on the {count(coefficients.rows, 'training row')}."
    else:
        text = f"They are from one fit on all {count(coefficients.rows, 'row')}."
    if any(tuned is not None for tuned in topics.ask(hooks.TUNED_PARAMETERS, result)):
        text += " Its parameters were searched for on those rows." * _is_one_fit(coefficients)
    if coefficients.no_intervals:
        return f"{text} They have no confidence intervals. {coefficients.no_intervals}"
    if not _has_intervals(coefficients):
        return text
    nothing = (
        "a ratio's interval includes 1"
        if coefficients.scale in _RATIOS
        else "an interval includes 0"
    )
    return f"{text} Where {nothing}, the term's direction is not established."


def _all_terms(coefficients: Coefficients) -> Iterator[Term]:
    return (term for equation in coefficients.equations for term in equation.terms)


def _is_one_fit(coefficients: Coefficients) -> bool:
    """False where only the splits' coefficients are known, as in results of older versions."""
    return any(term.estimate is not None for term in _all_terms(coefficients))


def _has_intervals(coefficients: Coefficients) -> bool:
    return any(term.low is not None for term in _all_terms(coefficients))


def _listed(terms: Sequence[Term], result: ModelResult, most: int) -> list[Term]:
    """The terms to list: all in their order or, if too many, the most important columns'."""
    if len(terms) <= most:
        return list(terms)
    ranked = result.importance.columns if result.importance else []
    ranks = {entry.column: rank for rank, entry in enumerate(ranked)}
    return sorted(terms, key=lambda term: ranks.get(term.column or "", -1))[:most]


def _table(
    view: DatasetView, coefficients: Coefficients, terms: Sequence[Term], total: int
) -> Table:
    ratio, one_fit = _RATIOS.get(coefficients.scale or ""), _is_one_fit(coefficients)
    interval = f"{view.level} interval" if _has_intervals(coefficients) else ""

    def value(term: Term) -> float | None:
        return term.estimate if one_fit else term.value

    def as_ratio(term: Term) -> Cell | str:
        if term.kind == "intercept":
            return ""
        if term.low is None or term.high is None:
            return _ratio(value(term))
        # A wide interval gets enough decimals that its lower end does not read as 0.
        low, high = (math.exp(min(max(end, -_VAST), _VAST)) for end in (term.low, term.high))
        places = max(decimals(None, low, high), decimals(low) - 2)
        ends = f"{_ratio(term.low, places)} to {_ratio(term.high, places)}"
        return Cell(_ratio(value(term), places), ends)

    def coefficient(term: Term) -> Cell:
        places = decimals(value(term), term.low, term.high)
        return Cell(number(value(term), places), span(term.low, term.high, places))

    def describe(term: Term) -> Cell:
        remark = f"no interval: {_NO_INTERVAL[term.no_interval]}" if term.no_interval else ""
        return Cell(
            _describe(term),
            "too few training rows show its effect" if value(term) is None else remark,
        )

    cut = f"These are {len(terms)} of {total:,} terms, by importance; results.json has them all."
    return Table.of(
        TableColumn("Column", [term.column or "Intercept" for term in terms]),
        TableColumn("Term", map(describe, terms), prose=True),
        TableColumn(Cell(ratio, interval), map(as_ratio, terms)) if ratio else None,
        TableColumn(Cell("Coefficient", interval), map(coefficient, terms)),
        notes=[cut] if len(terms) < total else [],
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
    return number(ratio, places)


def _describe(term: Term) -> str:
    return {
        "intercept": "numbers at 0, categories at their reference",
        "slope": "per unit",
        "missing": "missing, against the median",
        "category": f"{category_title(term.category)}, against {category_title(term.reference)}",
    }[term.kind]


def _notes(coefficients: Coefficients, result: ModelResult) -> Iterator[str]:
    yield "Numbers are in the column's own units, whatever scaling the pipeline does."
    if coefficients.unit and _has_intervals(coefficients):
        units = f"{coefficients.units:,} {_UNITS[coefficients.unit]}"
        yield (
            f"Intervals are robust (sandwich) ones that take the {units} to be independent. Each "
            "is for its term alone."
        )
    if coefficients.imputed:
        names = joined([*map(quoted, coefficients.imputed)], "columns")
        yield f"A missing number in {names} counts as the training rows' median."
    if coefficients.abridged:
        names = joined([*map(quoted, coefficients.abridged)], "columns")
        yield f"Terms of {names} that rest on few rows are left out, so the equation is not whole."
    if coefficients.penalised:
        widened = " Each interval is widened by that shift." * _has_intervals(coefficients)
        yield f"The fit is penalised, which shrinks coefficients towards 0.{widened}"
    if any(step.role == "sampler" or step.params.get("class_weight") for step in result.pipeline):
        yield "The classes were rebalanced for the fit, which moves the intercept above all."
    yield "Coefficients describe the model, not what causes the target."


def methods(view: DatasetView) -> Iterator[str]:
    fits = (model.coefficients for _, model in rivals(view))
    units = [_UNITS[fit.unit] for fit in fits if fit and fit.unit and not fit.no_intervals]
    if units:
        yield (
            "The intervals of a linear model's coefficients came from the sandwich variance "
            f"(Huber, 1967) over {units[0]}, corrected for leverage."
        )
