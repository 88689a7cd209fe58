"""A model's rank, and whether it could be the best, in words for pages and the terminal."""

from evalreport.report.formats import ordinal
from evalreport.report.view import DatasetView
from evalreport.results.base import BASELINE
from evalreport.results.findings import void_text
from evalreport.results.rounding import at_most

_AGAINST_BASELINE = {
    "better": " and beats the baseline",
    "worse": " and does worse than the baseline",
    "equivalent": " and is equivalent to the baseline",
    "inconclusive": "; these data cannot tell it from the baseline",
}


def behind(view: DatasetView, model: str) -> str:
    """At most how far a model trails the best, or "" where no bound is known."""
    bound = view.dataset.conclusion.behind.get(model)
    return "" if bound is None else at_most(bound)


def remark(view: DatasetView, model: str) -> str:
    """A model's standing in a few words, for a leaderboard."""
    conclusion, bound = view.dataset.conclusion, behind(view, model)
    if view.dataset.models[model].void:
        return "Not ranked"
    if view.dataset.untestable:
        return ""
    better = conclusion.beaten_by.get(model)
    if better:
        opening = "Recommended, though beaten" if model in conclusion.recommended else "Beaten"
        return f"{opening} by {view.label(better)}"
    if model not in conclusion.best_set or len(view.ranks) == 1:
        return ""
    if len(conclusion.best_set) == 1:
        text = "Scores best" if _passed_over(view, model) else "Best"
        text = "Best of the rest" if _trails_void(view, model) else text
    elif conclusion.behind.get(model) == 0:
        text = "Best, or tied for best"
    else:
        text = f"Could be best, at most {bound} behind" if bound else "Could be best"
    if model in conclusion.recommended and conclusion.leader not in conclusion.recommended:
        return f"{text}, and recommended"
    if model in conclusion.caveats:
        return f"{text}, but {conclusion.caveats[model]}"
    is_marked = conclusion.recommended and _passed_over(view, model)
    return f"{text}, but not recommended" if is_marked else text


def _trails_void(view: DatasetView, model: str) -> bool:
    """Whether a void model has a better score, which the decision then calls the best."""
    return view.dataset.by_score(view.ranked)[model] > view.ranks[model]


def _passed_over(view: DatasetView, model: str) -> bool:
    """Whether a model is not recommended, though it ranks as high as any model that is."""
    ranks, chosen = view.ranks, view.dataset.conclusion.recommended
    return model not in (*chosen, BASELINE) and all(ranks[model] <= ranks.get(m, 0) for m in chosen)


def sentences(view: DatasetView, model: str) -> str:
    """A ranked model's standing in sentences, for the top of its card."""
    dataset, ranks = view.dataset, view.ranks
    void = dataset.models[model].void
    if void:
        return f"That score is void, and is not ranked: the model {void_text(void)}."
    if len(ranks) == 1:
        return "No model has a score that can be ranked against it."
    joint = "joint " if [*ranks.values()].count(ranks[model]) > 1 else ""
    text = f"It ranks {joint}{ordinal(ranks[model])} of {len(ranks)}"
    for pair in view.pairs_by_model[model]:
        if (pair.family, pair.a, pair.metric) == (BASELINE, model, dataset.primary_metric):
            text += _AGAINST_BASELINE[pair.verdict] if pair.tested else ""
    return f"{text}. {dataset.untestable or _against_the_best(view, model)}"


def _against_the_best(view: DatasetView, model: str) -> str:
    conclusion, bound = view.dataset.conclusion, behind(view, model)
    better = conclusion.beaten_by.get(model)
    if better:
        text = f"{view.label(better)} beats it"
        if model in conclusion.recommended:
            return f"{text}, but {conclusion.caveats.get(better, 'is not recommended')}."
        return f"{text}, and it trails the best by at most {bound}." if bound else f"{text}."
    advised = model in (*conclusion.recommended, BASELINE)
    if len(conclusion.best_set) == 1:
        text = "It is the best" if advised else "It scores best"
        text += " of the models that are not void" * _trails_void(view, model)
    elif conclusion.behind.get(model) == 0:
        text = "It is the best, or tied for best"
    else:
        text = "It could be the best" + (f"; if not, it trails by at most {bound}" if bound else "")
    caveat = conclusion.caveats.get(model)
    return f"{text}. But it {caveat}." if caveat else f"{text}."
