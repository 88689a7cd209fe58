"""Finds the columns of a table that hold other models' predictions, and so are not features."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.parsing.cells import Cells
from evalreport.metrics.prediction import Array
from evalreport.tasks.labels import UNMATCHED, as_typed, match
from evalreport.tasks.task import Task

_ANSWER = "pred|preds|predicted|predictions?|yhat|hat|forecast|answer|output|guess"
_TOOL = "model|llm|gpt|chatgpt|claude|gemini|llama|mistral|qwen|bert|xgb|xgboost|lgbm|classifier"
_PROBABILITY = "probs?|proba|probability"
# Class labels that are also common feature values, so sharing them with the target is weak
# evidence.
_COMMON = re.compile(
    r"[-+.,\d]+|\w|yes|no|none|(very )?(low|high|good|bad|poor)|med(ium)?|mid|moderate|fair|average"
)
_MAX_UNMATCHED_SHARE, _LEAST_KAPPA = 0.2, 0.4


def find_answers(cells: Cells, target: str, task: Task, y: Array) -> dict[str, dict[str, str]]:
    """Finds prediction columns. Returns {model: {"column" or "probability": column name}}."""
    tools: dict[str, dict[str, str]] = {}
    names = [name for name in cells.table.names if name != target]
    for name in names:
        with suppress(Refused):
            if _ARE_ANSWERS[task.cells](cells, name, task, y):
                tools[name if _tool_name(name) in tools else _tool_name(name)] = {"column": name}
    answers = {keys["column"] for keys in tools.values()}
    for name in (name for name in names if name not in answers and _has_word(name, _PROBABILITY)):
        with suppress(Refused):
            if task.positive_label and _are_probabilities(cells, name, y, tools):
                tool = (
                    name if "probability" in tools.get(_tool_name(name), {}) else _tool_name(name)
                )
                tools.setdefault(tool, {})["probability"] = name
    return tools


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower())


def _has_word(name: str, words: str) -> bool:
    return any(re.fullmatch(words, word) for word in _words(name))


def _tool_name(name: str) -> str:
    """A column's name without such words as "pred" and "proba" at its ends."""
    kinds = f"(?:{_ANSWER}|{_PROBABILITY}|label|y)"
    return re.sub(rf"(?i)^({kinds}([\W_]+|$))+|([\W_]+{kinds})+$", "", name) or "predicted"


def _are_classes(cells: Cells, name: str, task: Task, y: Array) -> bool:
    """Whether a column holds predicted classes, judging by its name and Cohen's kappa."""
    named = _has_word(name, _ANSWER) or _has_word(name, _TOOL)
    if not named and all(_COMMON.fullmatch(as_typed(label)) for label in task.labels):
        return False
    codes, texts = cells.text(name).factorize()
    answers = match(texts, task.labels)[codes]
    if (answers == UNMATCHED).mean() > _MAX_UNMATCHED_SHARE:
        return False
    shares = [np.bincount(v[v >= 0], minlength=len(task.labels)) / len(y) for v in (answers, y)]
    chance = float(shares[0] @ shares[1])
    kappa = (float((answers == y).mean()) - chance) / max(1 - chance, 1e-9)
    # An exact copy of the target is left as a feature, for the leakage check to report.
    return _has_word(name, "pred|preds|predicted|predictions?|yhat") or (
        (0 if named else _LEAST_KAPPA) < kappa and bool((answers != y).any())
    )


def _are_estimates(cells: Cells, name: str, task: Task, y: Array) -> bool:
    """Whether a column is named like a prediction and has a lower MAE than the median does."""
    if not (_has_word(name, _ANSWER) or _has_word(name, _TOOL)):
        return False
    values = cells.numbers(name).values
    return bool(np.abs(values - y).mean() < np.abs(y - np.median(y)).mean())


def _are_probabilities(cells: Cells, name: str, y: Array, tools: Collection[str]) -> bool:
    """Whether a column is in [0, 1], and is named like a prediction or correlates with `y`."""
    values = cells.numbers(name).values
    if not ((values >= 0) & (values <= 1)).all() or np.ptp(values) == 0:
        return False
    named = (
        _has_word(name, _ANSWER)
        or _has_word(name, _TOOL)
        or _tool_name(name) in ("predicted", *tools)
    )
    return named or abs(float(np.corrcoef(values, y)[0, 1])) > _LEAST_KAPPA


_ARE_ANSWERS = {"labels": _are_classes, "numbers": _are_estimates}
