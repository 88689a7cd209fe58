"""Reads MLflow's tables of results. A file is one run of one model.

`mlflow.models.evaluate` logs eval_results_table.json. `mlflow.genai.evaluate` writes no file, but
returns a `result_df`, which is read as pandas saves it.
"""

import ast
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalreport.data.io.json_records import ScoresRead
from evalreport.data.io.sources import read_file
from evalreport.data.scores.cases import (
    ITEM,
    REPEAT,
    Record,
    as_words,
    item_id,
    log_of_cases,
    tool_named,
)
from evalreport.data.scores.source import (
    ANSWER,
    DATE,
    ERROR,
    FILE,
    FILTER,
    MODEL,
    STATUS,
    TASK,
    Log,
)
from evalreport.tasks.labels import as_text

TOOL = tool_named("MLflow")

TABLE_NAME = "eval_results_table.json"
_SCORE = re.compile(r"(?P<name>.+?)(/v\d+)?/(score|value)")
_QUESTIONS = ("inputs", "input", "question", "questions", "query", "prompt", "messages")
_ANSWERS = ("outputs", "output", "predictions", "prediction", "response")
_TAKEN = (ITEM, REPEAT, ANSWER, DATE, ERROR, FILE, FILTER, MODEL, STATUS, TASK)
_BULKY = ("trace", "spans", "assessments", "tags", "trace_metadata")


def begins_log(name: str, head: bytes) -> bool:
    """Whether a file with this name and these first bytes is a table of MLflow's results."""
    if name.lower().endswith(".csv"):
        header = head.partition(b"\n")[0]
        return b"trace_id" in header and b"/value" in header and b"request" in header
    is_split = re.match(rb'\s*\{\s*"columns"\s*:\s*\[[^\]]*/score"', head)
    is_traced = re.match(rb'[\s\[]*\{\s*"trace_id"\s*:', head) and re.search(rb'/value"\s*:', head)
    return bool(name.endswith(TABLE_NAME) or is_split or is_traced)


def read_log(file: Path) -> Log:
    table = read_file(file, "trace_id", ScoresRead())
    names, rows = table.names, table.frame.astype(object).to_dict("records")
    is_traced = "trace_id" in names and any(name.partition(".")[0] == "request" for name in names)
    records = [*map(_of_trace, rows)] if is_traced else _of_table(names, rows)
    matches = [*filter(None, map(_SCORE.fullmatch, names))]
    short = [match["name"] for match in matches]
    scores = {
        match["name"] if short.count(match["name"]) == 1 else match[0]: match[0]
        for match in matches
        # An expectation has a column like a scorer's.
        if not match["name"].startswith("expected_")
    }
    return log_of_cases(records, scores, {})


def _of_table(names: list[str], rows: list[Record]) -> list[Record]:
    """The records of eval_results_table.json: inputs, target, answer, and then the metrics."""
    given = [
        name for name in names if "/" not in name and not name.endswith(("latency", "token_count"))
    ]
    answer = next((name for name in _ANSWERS if name in given), given[-1] if given else "")
    inputs = given[: given.index(answer)] if answer else []
    asked = next((name for name in _QUESTIONS if name in inputs), next(iter(inputs), ""))
    questions = [as_words(row.get(asked)) for row in rows]
    # Other columns, such as retrieved text, may differ by model, so they count only if needed.
    others = [] if len(set(questions)) == len(rows) else inputs
    return [
        {
            **_own_columns(row),
            # Without inputs, only its position tells a row apart.
            ITEM: item_id(question if inputs else str(number), *(row[name] for name in others)),
            "question": question,
            ANSWER: as_words(row.get(answer)),
            "total_time": row.get("latency"),
        }
        for number, (row, question) in enumerate(zip(rows, questions, strict=True), 1)
    ]


def _of_trace(row: Record) -> Record:
    """The record of one row of `result_df`."""
    request, metadata = _field(row, "request"), _field(row, "trace_metadata")
    metadata = metadata if isinstance(metadata, dict) else {}
    if isinstance(request, dict) and len(request) == 1:
        (request,) = request.values()
    usage, cost = (_parsed(metadata.get(f"mlflow.trace.{key}")) for key in ("tokenUsage", "cost"))
    errors = (as_text(cell) for name, cell in row.items() if name.endswith("/error_message"))
    has_failed = as_text(row.get("state")).endswith("ERROR")
    duration = as_text(row.get("execution_duration"))
    return {
        **_own_columns(row),
        ITEM: item_id(as_words(request)),
        "question": as_words(request),
        ANSWER: as_words(_field(row, "response")),
        ERROR: next(filter(None, errors), "The model raised an error." if has_failed else None),
        **(usage if isinstance(usage, dict) else {}),
        "total_cost": cost.get("total_cost") if isinstance(cost, dict) else None,
        "total_time": float(duration) / 1000 if duration.isdecimal() and not has_failed else None,
    }


def _own_columns(row: Record) -> Record:
    """A row's columns. Those with a name that every log's records use get the prefix "data."."""
    return {
        f"data.{name}" if name in _TAKEN else name: cell
        for name, cell in row.items()
        if name.partition(".")[0] not in _BULKY
    }


def _field(row: Record, name: str) -> Any:
    """An object that the table holds as text, or has split into columns."""
    fields = {
        key.removeprefix(f"{name}."): cell
        for key, cell in row.items()
        if key.startswith(f"{name}.") and as_text(cell)
    }
    return fields or _parsed(row.get(name) if as_text(row.get(name)) else None)


def _parsed(cell: Any) -> Any:
    """The object that a cell spells, in JSON or as Python prints it. Other cells stay."""
    if isinstance(cell, str) and cell.startswith("{"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return parse(cell)
    return cell
