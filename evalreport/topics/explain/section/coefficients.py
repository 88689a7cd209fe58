"""A linear model's equation, by original column."""

import math
from collections.abc import Iterator, Sequence

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import Blocks, Paragraph
from evalreport.report.figures import Cell, Table, TableColumn, folded
from evalreport.report.formats import span
from evalreport.report.view import DatasetView
from evalreport.results.explain import ClassTerms, Coefficients, Term
from evalreport.results.models import ModelResult
from evalreport.results.rounding import decimals, number
from evalreport.results.wording import count, joined, quoted

# The rows of one table, and of all classes' tables together.
MOST_LISTED = 60
MOST_IN_ALL = 200
_RATIOS = {"log_odds": "Odds ratio", "log_target": "Ratio"}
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
    yield Paragraph(f"{_meaning(view, coefficients)} {_source(coefficients)}")
    most = min(MOST_LISTED, max(MOST_IN_ALL // len(coefficients.equations), 5))
    for i, equation in enumerate(coefficients.equations):
        table = _table(coefficients, _listed(equation.terms, result, most), len(equation.terms))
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


def _source(coefficients: Coefficients) -> str:
    if coefficients.splits == 1:
        return "They are from one fit, so they have no spread."
    return (
        f"Each coefficient is the mean over the fits of {coefficients.splits} splits. Their "
        "range is a spread, not a confidence interval: the fits share training rows, so it can "
        "understate the uncertainty."
    )


def _listed(terms: Sequence[Term], result: ModelResult, most: int) -> list[Term]:
    """The terms to list: all in their order or, if too many, the most important columns'."""
    if len(terms) <= most:
        return list(terms)
    ranked = result.importance.columns if result.importance else []
    ranks = {entry.column: rank for rank, entry in enumerate(ranked)}
    return sorted(terms, key=lambda term: ranks.get(term.column or "", -1))[:most]


def _table(coefficients: Coefficients, terms: Sequence[Term], total: int) -> Table:
    ratio, spread = _RATIOS.get(coefficients.scale or ""), coefficients.splits > 1
    refitted = any(term.refit is not None for term in terms)
    over = "range over splits" if spread else ""

    def places(term: Term) -> int:
        return decimals(max(abs(term.value or term.refit or 0), term.spread or 0))

    def as_ratio(term: Term) -> Cell | str:
        if term.kind == "intercept":
            return ""
        value, least, most = (_ratio(x, places(term)) for x in (term.value, term.least, term.most))
        return Cell(value, f"{least} to {most}" if term.splits > 1 else "")

    def coefficient(term: Term) -> Cell:
        ends = span(term.least, term.most, places(term)) if term.splits > 1 else ""
        return Cell(number(term.value, places(term)), ends)

    def refit(term: Term) -> Cell:
        has_ratio = ratio and term.kind != "intercept"
        return Cell(
            number(term.refit, places(term)), _ratio(term.refit, places(term)) if has_ratio else ""
        )

    deviations = [number(term.spread, places(term)) for term in terms]
    validated = Cell("Validated fit's coefficient", ratio.lower() if ratio else "")
    cut = f"These are {len(terms)} of {total:,} terms, by importance; results.json has them all."
    return Table.of(
        TableColumn("Column", [term.column or "Intercept" for term in terms]),
        TableColumn("Term", [_describe(term, coefficients.splits) for term in terms], prose=True),
        TableColumn(Cell(ratio, over), map(as_ratio, terms)) if ratio else None,
        TableColumn(Cell("Coefficient", over), map(coefficient, terms)),
        TableColumn(Cell("Std. dev.", "over splits"), deviations) if spread else None,
        TableColumn(validated, map(refit, terms)) if refitted else None,
        notes=[cut] if len(terms) < total else [],
    )


def _ratio(coefficient: float | None, places: int) -> str:
    """exp(coefficient) as text. A ratio near 1 gets enough decimals to differ from 1."""
    if coefficient is None:
        return "n/a"
    if abs(coefficient) > _VAST:
        return "> 1e9" if coefficient > 0 else "< 1e−9"
    ratio = math.exp(coefficient)
    return number(ratio, max(decimals(ratio), min(places - 1, 8) if abs(coefficient) < 0.1 else 0))


def _describe(term: Term, splits: int) -> Cell:
    text = {
        "intercept": "numbers at 0, categories at their reference",
        "slope": "per unit",
        "missing": "missing, against the median",
        "category": f"{category_title(term.category)}, against {category_title(term.reference)}",
    }[term.kind]
    if term.splits == splits:
        return Cell(text)
    return Cell(text, f"learnt in {term.splits} of {count(splits, 'split')}")


def _notes(coefficients: Coefficients, result: ModelResult) -> Iterator[str]:
    yield "Numbers are in the column's own units, whatever scaling the pipeline does."
    if any(term.refit is not None for term in coefficients.equations[0].terms):
        yield "The validated fit is the one that the final test set or external sets judge."
    if coefficients.imputed:
        names = joined([*map(quoted, coefficients.imputed)], "columns")
        yield f"A missing number in {names} counts as the training rows' median."
    if coefficients.abridged:
        names = joined([*map(quoted, coefficients.abridged)], "columns")
        yield f"Terms of {names} that rest on few rows are left out, so the equation is not whole."
    if coefficients.penalised:
        yield "The fit is penalised, which shrinks coefficients towards 0."
    if any(tuned is not None for tuned in topics.ask(hooks.TUNED_PARAMETERS, result)):
        yield "Each split's fit is of the candidate that its search chose."
    if any(step.role == "sampler" or step.params.get("class_weight") for step in result.pipeline):
        yield "The classes were rebalanced for the fit, which moves the intercept above all."
    yield "They describe the model, not what causes the target."
