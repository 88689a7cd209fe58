"""One comparison in words: its verdict, what that rests on, and what would settle it."""

from collections.abc import Iterable

from evalreport.report.figures import Cell
from evalreport.report.formats import p_text, span
from evalreport.report.view import DatasetView
from evalreport.results.places import shared_places
from evalreport.results.rounding import decimals, number
from evalreport.results.scores import Comparison, Score
from evalreport.results.wording import percent

UNTESTED, VOID = "not tested", "void"
# What stands between the two models' names.
RELATIONS = {
    "better": "is better than",
    "worse": "is worse than",
    "equivalent": "is equivalent to",
    "inconclusive": "cannot be told from",
    UNTESTED: "was not tested against",
    VOID: "has no sound comparison with",
}
TO_SETTLE = (
    "“To settle” estimates the size of dataset that would decide the pair, if the gap holds."
)


def is_void(view: DatasetView, pair: Comparison) -> bool:
    """Whether either score is void, so that no verdict on the pair means anything."""
    models = view.dataset.models
    # A naive forecast is no model of the study.
    return any(models[name].void for name in (pair.a, pair.b) if name in models)


def word(view: DatasetView, pair: Comparison) -> str:
    if is_void(view, pair):
        return VOID
    return pair.verdict if pair.tested else UNTESTED


def places_for(pairs: Iterable[Comparison]) -> int:
    ends = ((pair, pair.interval or (None, None)) for pair in pairs)
    return shared_places(Score(value=p.difference, low=low, high=high) for p, (low, high) in ends)


def _interval_text(pair: Comparison, places: int) -> str:
    """A pair's interval as text. No end is rounded to 0, since its sign decides the verdict."""
    return " to ".join(
        number(end, decimals(end) - 2 if end and not round(end, places) else places, signed=True)
        for end in pair.interval or ()
    )


def difference_text(pair: Comparison, places: int) -> str:
    text, interval = number(pair.difference, places, signed=True), _interval_text(pair, places)
    return f"{text} ({interval})" if interval else text


def difference_cell(pair: Comparison, places: int) -> Cell:
    return Cell(number(pair.difference, places, signed=True), _interval_text(pair, places))


def cell(view: DatasetView, pair: Comparison, detail: str = "") -> Cell:
    said = word(view, pair)
    return Cell(said, detail, style=f"verdict {said}" if said == pair.verdict else "quiet")


def both_intervals(pair: Comparison) -> str:
    if not (pair.a_interval and pair.b_interval):
        return ""
    places = max(decimals(None, *ends) for ends in (pair.a_interval, pair.b_interval))
    return f"{span(*pair.a_interval, places)} against {span(*pair.b_interval, places)}"


def chances(pair: Comparison) -> str:
    return pair.chances.text(margin=bool(pair.margin)) if pair.chances else ""


def likeliest(pair: Comparison) -> str:
    if not pair.chances:
        return ""
    name, chance = max(pair.chances, key=lambda item: item[1])
    return f"{percent(chance)} {name if pair.verdict == 'inconclusive' else 'likely'}"


def support(pair: Comparison, *, with_p: bool = False) -> str:
    """A comparison's evidence as text: p-value, both models' intervals, probabilities and margin.

    Each is given only if the pair has it; the p-value needs `with_p`, and the margin an
    equivalence.
    """
    p = p_text(pair.p_adjusted) if with_p else ""
    margin = f"margin ±{pair.margin:g}" if pair.verdict == "equivalent" and pair.margin else ""
    return "; ".join(filter(None, [p, both_intervals(pair), chances(pair), margin]))


def note(view: DatasetView, pair: Comparison) -> str:
    """The caveat on a pair's verdict. A void pair has no verdict to qualify."""
    return "" if is_void(view, pair) else pair.note or ""


def to_settle(view: DatasetView, pair: Comparison) -> Cell:
    step = pair.next_step
    if step is None or is_void(view, pair) or step.unit == "folds":
        return Cell("")
    size = number(step.detectable, decimals(None, 0, step.detectable))
    return Cell(
        f"about {step.needed:,} {step.unit}" if step.needed else "out of reach",
        f"a gap of {size} would likely show now" if step.detectable else "",
    )


def names(view: DatasetView, pair: Comparison) -> str:
    return f"{view.label(pair.a)} against {view.label(pair.b)}"


def what_next(view: DatasetView, pair: Comparison) -> str:
    """The heading of a pair's advice."""
    return f"What next? {names(view, pair)}, on {view.metric_title(pair.metric)}."


def advice(pair: Comparison, places: int) -> str:
    """What the data rule out, to the `places` of the pair's interval, and what would settle it."""
    sentences = [pair.note, pair.next_step.text if pair.next_step else ""]
    if pair.interval:
        widest = number(max(map(abs, pair.interval)), places)
        sentences.insert(1, f"These data rule out a difference of more than {widest}.")
    return " ".join(filter(None, sentences))
