"""Reads the test runs that DeepEval saves as JSON. A file is one run of one model."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from evalreport.core.errors import Refused
from evalreport.data.io.packing import unpacked
from evalreport.data.scores.cases import (
    ITEM,
    Record,
    as_words,
    is_number,
    item_id,
    log_of_cases,
    tool_named,
)
from evalreport.data.scores.source import ANSWER, ERROR, MODEL, Log

TOOL = tool_named("DeepEval")

# Older versions name a file by the time alone.
DATED = re.compile(r"\d{8}_\d{6}$")
_KINDS = ("testCases", "conversationalTestCases")
# runDuration and evaluationCost are left out: they are the grader's, and not the model's.
_COSTS = {
    "total_cost": "tokenCost",
    "total_time": "completionTime",
    "input_tokens": "inputTokenCount",
    "output_tokens": "outputTokenCount",
}


def begins_log(name: str, head: bytes) -> bool:
    """Whether a file with this name and these first bytes is a test run."""
    keys = (
        rb"^(\xef\xbb\xbf)?\s*\{",
        rb'"testCases"\s*:\s*\[',
        rb'"(actualOutput|metricsData)"\s*:',
    )
    return all(re.search(key, head) for key in keys)


def read_log(file: Path) -> Log:
    with unpacked(file) as (_, content):
        document = json.load(content)
    run = document.get("testRunData", document) if isinstance(document, dict) else {}
    if not any(kind in run for kind in _KINDS):
        raise Refused('there is no "testCases", as every test run of DeepEval has.')
    cases = [case for kind in _KINDS for case in run.get(kind) or []]
    settings = run.get("hyperparameters") or {}
    model = next((value for key, value in settings.items() if key.lower() == "model"), None)
    shared: Record = {MODEL: as_words(model or run.get("model")) or None}
    records = [_record(case) | shared for case in cases]
    named = dict.fromkeys(name for record in records for name in record["scores"])
    scores = {name: f"scores.{name}.value" for name in named} | {"success": "success"}
    return log_of_cases(records, scores, _directions(records) | {"success": True})


def _record(case: Record) -> Record:
    turns = case.get("turns") or []
    opening = turns[0].get("content") or turns[0].get("input") if turns else None
    question = as_words(case.get("input") or case.get("scenario") or opening or case.get("name"))
    target = case.get("expectedOutput") or case.get("expectedOutcome")
    scores: Record = {}
    for metric in case.get("metricsData") or case.get("metricsMetadata") or []:
        name = metric.get("name") or metric.get("metric")
        while name in scores:
            name += " again"
        fields = {key: metric.get(key) for key in ("success", "threshold", "reason", "error")}
        graded = {"success": None} if metric.get("error") else {"value": metric.get("score")}
        scores[name] = {"value": None} | fields | graded
    error = next((score["error"] for score in scores.values() if score["error"]), None)
    return {
        ITEM: item_id(question, target, case.get("context") or None),
        "name": case.get("name"),
        "metadata": case.get("metadata") or case.get("additionalMetadata"),
        "question": question,
        "target": target,
        "context": as_words(case.get("context")),
        ANSWER: case.get("actualOutput"),
        # DeepEval fails a test whose grader raised an error, which says nothing of the answer.
        "success": None if error else case.get("success"),
        "scores": scores,
        ERROR: error,
        **{name: case.get(key) for name, key in _COSTS.items()},
    }


def _directions(records: Sequence[Record]) -> dict[str, bool]:
    """Whether higher is better, by metric: as the side of the threshold on which scores pass."""
    sides = defaultdict(set)
    for record in records:
        for name, score in record["scores"].items():
            value, threshold, passed = score["value"], score["threshold"], score["success"]
            if (
                is_number(value)
                and is_number(threshold)
                and value != threshold
                and passed is not None
            ):
                sides[name].add(passed == (value > threshold))
    return {name: side.pop() for name, side in sides.items() if len(side) == 1}
