"""A suite's decision, made as a dataset's is. Needs no data or fit."""

import math
from collections.abc import Mapping, Sequence

from evalreport.analysis.conclusion import conclude
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.results.places import primary_text
from evalreport.results.scores import Conclusion
from evalreport.results.suite import Suite
from evalreport.results.wording import joined


def with_standing(suite: Suite, datasets: Mapping[str, DatasetResult]) -> Suite:
    """The suite with its models' titles and void datasets, in the order of its leaderboard."""
    models = {}
    for name, score in suite.models.items():
        results = {key: r for key in suite.weights if (r := datasets[key].models.get(name))}
        void = [key for key, result in results.items() if result.void and result.status == "ok"]
        title = next(iter(results.values())).title or name
        models[name] = score.with_fields({"title": title, "void": void})
    order = suite.with_fields({"models": models}).as_dataset(datasets).leaderboard()
    return suite.with_fields({"models": {name: models[name] for name in order}})


def decided(suite: Suite, datasets: Mapping[str, DatasetResult], gates: Sequence[Gate]) -> Suite:
    """The suite with its conclusion. A failed gate on any dataset counts against a model."""
    scored = {name: model for name, model in suite.models.items() if model.value is not None}
    board = suite.with_fields({"models": scored}).as_dataset(datasets)
    left_out = _left_out(suite, datasets)
    if not scored.keys() - {BASELINE}:
        conclusion = Conclusion(decision="No model has a score on every dataset.")
    elif suite.method is None:
        conclusion = _untested(board)
    else:
        conclusion = conclude(board, gates)
    support = [conclusion.support, _losses(suite, conclusion, datasets), left_out]
    decision = _over_all(suite, conclusion.decision)
    changes = {
        "text": " ".join(filter(None, [decision, *support])),
        "decision": decision,
        "choice": _over_all(suite, conclusion.choice or conclusion.decision),
        "winner": None if left_out else conclusion.winner,
    }
    return suite.with_fields({"conclusion": conclusion.with_fields(changes)})


def _over_all(suite: Suite, decision: str) -> str:
    """A decision that says what it is about. A model's title keeps its case."""
    if not decision.startswith(tuple(f"{model.title} " for model in suite.models.values())):
        decision = decision[0].lower() + decision[1:]
    return f"Over these {len(suite.weights)} datasets, {decision}"


def _untested(board: DatasetResult) -> Conclusion:
    """The conclusion of scores that have no intervals."""
    ranks = board.ranks()
    if not (best := [model for model in ranks if ranks[model] == 1]):
        return Conclusion(decision="Every model's score is void.")
    names, metric = joined([*map(board.spoken, best)], "models"), board.primary_metric
    decision = (
        f"{names} {'has' if len(best) == 1 else 'share'} the best {board.metrics[metric].spoken}, "
        f"{primary_text(board, best[0])}."
    )
    text = f"{decision} {board.primary(best[0]).reason or ''} So only the ranks can be tested."
    return Conclusion(text=text, decision=decision, leader=best[0])


def _losses(suite: Suite, conclusion: Conclusion, datasets: Mapping[str, DatasetResult]) -> str:
    """A sentence on the datasets on which another model beats the recommended one."""
    model = next(iter(conclusion.recommended), None)
    lost = [datasets[n].title for n in suite.weights if model in datasets[n].conclusion.beaten_by]
    if model is None or not lost:
        return ""
    return f"Another model beats {suite.models[model].title} on {joined(lost, 'datasets')}."


def _left_out(suite: Suite, datasets: Mapping[str, DatasetResult]) -> str:
    """A sentence that names the models which have no suite score."""
    absent = {name: model for name, model in suite.models.items() if model.value is None}
    if not absent:
        return ""
    # If the list is cut short, it keeps those that did best where they ran.
    ranks = [datasets[name].ranks() for name in suite.weights]
    order = sorted(absent, key=lambda name: min(r.get(name, math.inf) for r in ranks))
    names = joined([absent[name].title for name in order], "models")
    lacks = {tuple(model.lacks) for model in absent.values()}
    if () in lacks:
        return f"This leaves out {names}, which could not be averaged."
    where = "one dataset or more"
    if len(lacks) == 1:
        where = joined([datasets[name].title for name in lacks.pop()], "datasets", "or")
    verb = "has" if len(absent) == 1 else "have"
    return f"This leaves out {names}, which {verb} no score on {where}."
