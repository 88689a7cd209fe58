"""Reads what `promptfoo eval --output` writes: JSON, JSON Lines or CSV.

A record is one test under one prompt and provider, and each such pair is a model.
"""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalreport.core.errors import Refused
from evalreport.data.io.json_records import parsed_lines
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
from evalreport.data.scores.source import ANSWER, DATE, ERROR, MODEL, REPLAYED, Log
from evalreport.results.wording import count

TOOL = tool_named("promptfoo")

_RAN_INTO_ERROR = 2
_LONGEST_LABEL = 40
_KEPT = ("testIdx", "promptIdx", "provider", "vars", "latencyMs")
_HEADING = re.compile(r"(?s)\[(.+?)\] (.*)")
_VERDICT = re.compile(r"(?s)\[(PASS|FAIL|ERROR)\]\s*(?:\((-?[\d.]+)((?:, [^\n]*?)?)\))?\s*(.*)")
_OWN_COLUMNS = rb'[,;\t]"?Status"?[,;\t]"?Score"?[,;\t]"?Named Scores'
_DOCUMENT = (
    rb'(\xef\xbb\xbf)?\s*\{\s*("evalId"\s*:[^{\[]*"results"\s*:\s*\{'
    rb'|("results"\s*:\s*\{\s*)?"version"\s*:\s*[23]\s*,\s*"timestamp")'
)


class _Variant(NamedTuple):
    """A prompt under a provider. `position` tells apart two that have the same names."""

    provider: str
    prompt: str
    position: object


def begins_log(name: str, head: bytes) -> bool:
    """Whether a file with this name and these first bytes is promptfoo's."""
    if _is_csv(name):
        if re.search(_OWN_COLUMNS, head):
            return True
        # With a variable named id, the older layout is a plain table that needs no keys.
        has_id = re.search(rb'(?i)(^|[,;\t])"?id"?[,;\t]', head.partition(b"\n")[0])
        return not has_id and bool(re.search(rb'[,;\t]"?\[(PASS|FAIL|ERROR)\] \(', head))
    first = head.lstrip().partition(b"\n")[0]
    keys = (b'"promptIdx"', b'"testIdx"', b'"provider"', b'"success"')
    return bool(re.match(_DOCUMENT, head)) or all(key in first for key in keys)


def is_table(name: str, head: bytes) -> bool:
    """Whether one of promptfoo's files can also be read as a plain table."""
    return not (re.search(_OWN_COLUMNS, head) if _is_csv(name) else re.match(_DOCUMENT, head))


def _is_csv(name: str) -> bool:
    return name.lower().endswith(".csv")


def read_log(file: Path) -> Log:
    with unpacked(file) as (name, content):
        text = content.read().decode("utf-8-sig")
    results, date = (_of_csv(text), None) if _is_csv(name) else _of_json(text)
    if not all(isinstance(result, dict) and "success" in result for result in results):
        raise Refused('a result has no "success", as every one of promptfoo has.')
    # Results are written as they finish.
    results.sort(key=lambda result: (result.get("testIdx") or 0, result.get("promptIdx") or 0))
    models = _model_names([*dict.fromkeys(map(_variant_of, results))])
    records: list[Record] = [
        _record(result) | {MODEL: models[_variant_of(result)], DATE: date} for result in results
    ]
    named = dict.fromkeys(name for record in records for name in record["namedScores"])
    scores = {name: f"namedScores.{name}" for name in named} | {"success": "success"}
    if any(record["score"] is not None for record in records):
        scores["score"] = "score"
    notes, replayed = [], sum(record[REPLAYED] for record in records)
    if replayed:
        notes.append(
            f"promptfoo took {count(replayed, 'answer')} from its cache, which keeps no true time. "
            "Run it with --no-cache to compare costs."
        )
    return log_of_cases(records, scores, {"success": True, "score": True}, notes)


def _of_json(text: str) -> tuple[list[Any], str | None]:
    """The results, and the time of the run."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [*parsed_lines(io.StringIO(text)).values()], None
    date = None
    while isinstance(document, dict) and "results" in document:
        date, document = document.get("timestamp", date), document["results"]
    return document if isinstance(document, list) else [document], date


def _variant_of(result: Record) -> _Variant:
    provider, prompt = result.get("provider") or "", result.get("prompt") or ""
    if isinstance(provider, dict):
        provider = provider.get("label") or provider.get("id") or ""
    if isinstance(prompt, dict):
        prompt = prompt.get("label") or prompt.get("display") or ""
    return _Variant(provider, prompt, result.get("promptIdx"))


def _model_names(variants: Sequence[_Variant]) -> dict[_Variant, str]:
    """A distinct name for each: its provider's, and its prompt's if there are several."""
    labels = [*dict.fromkeys(variant.prompt for variant in variants)]
    prompts = {}
    for number, label in enumerate(labels, 1):
        # The label of a prompt from a file is the file's path, and then its text.
        short = re.sub(r"(?s)^(\S+\.\w+): .*", r"\1", label)
        fits = 0 < len(short) <= _LONGEST_LABEL and not re.search(r"\n|\{\{", short)
        prompts[label] = short if fits else f"prompt {number}"
    names, uses = {}, Counter[str]()
    for variant in variants:
        prompt = prompts[variant.prompt] if len(labels) > 1 else ""
        name = variant.provider or prompt or "model"
        name += f" ({prompt})" if variant.provider and prompt else ""
        uses[name] += 1
        names[variant] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names


def _record(result: Record) -> Record:
    test, response = result.get("testCase") or {}, result.get("response") or {}
    given = test.get("vars") or result.get("vars") or {}
    # promptfoo adds variables of its own, which differ between repeats.
    given = {k: v for k, v in given.items() if not k.startswith("_") and k != "sessionId"}
    words = [
        f"{k}: {as_words(v)}" if len(given) > 1 else as_words(v) for k, v in sorted(given.items())
    ]
    question = "\n".join(words) or test.get("description") or ""
    checks = [[check.get("type"), check.get("value")] for check in test.get("assert") or []]
    position = None if question else result.get("testIdx")
    error = _error(result)
    is_error = error is not None
    grades = {key: None if is_error else result.get(key) for key in ("success", "score")}
    return {
        ITEM: item_id(question, test.get("description") or None, checks or position),
        **{key: result[key] for key in _KEPT if key in result},
        "description": test.get("description"),
        "metadata": test.get("metadata") or None,
        "question": question,
        ANSWER: as_words(response.get("output")),
        **grades,
        "namedScores": {} if is_error else result.get("namedScores") or {},
        "reason": (result.get("gradingResult") or {}).get("reason"),
        ERROR: error,
        **_costs(result, response, is_error=is_error),
    }


def _error(result: Record) -> str | None:
    """The error of the provider or of a grader, which promptfoo counts as a failure."""
    grading = result.get("gradingResult") or {}
    for part in (grading, *(grading.get("componentResults") or [])):
        if not result["success"] and ((part or {}).get("metadata") or {}).get("graderError"):
            return as_words(part.get("reason")) or "A grader failed."
    # "error" also holds the reason of a failed assertion. Older versions have no failureReason.
    if "failureReason" in result:
        is_error = result["failureReason"] == _RAN_INTO_ERROR
    else:
        is_error = bool(result.get("error") and not grading)
    return (as_words(result.get("error")) or "The file does not say why.") if is_error else None


def _costs(result: Record, response: Record, *, is_error: bool) -> Record:
    """What the answer cost. The result's own tokenUsage is not read, as it has the grader's too."""
    usage = response.get("tokenUsage") or {}
    details = usage.get("completionDetails") or {}
    is_replayed = bool(response.get("cached"))
    cost, latency = response.get("cost", result.get("cost")), result.get("latencyMs")
    is_timed = is_number(latency) and not (is_replayed or is_error)
    # A count or a cost that promptfoo does not know may be written as 0.
    is_counted = bool(usage.get("prompt") or usage.get("completion"))
    tokens = {
        "input_tokens": usage.get("prompt"),
        "output_tokens": usage.get("completion"),
        "reasoning_tokens": details.get("reasoning"),
        "cached_tokens": details.get("cacheReadInputTokens")
        or (None if is_replayed else usage.get("cached")),
        "cache_write_tokens": details.get("cacheCreationInputTokens"),
    }
    return {
        **(tokens if is_counted else {}),
        "total_tokens": usage.get("total") or None,
        "total_cost": cost or None,
        "total_time": result["latencyMs"] / 1000 if is_timed else None,
        REPLAYED: is_replayed,
    }


def _of_csv(text: str) -> list[Record]:
    """A table with a row for each test and columns for each model, as the results of its JSON."""
    csv.field_size_limit(2**30)
    separator = max(
        ",;\t", key=lambda mark: len(next(csv.reader(io.StringIO(text), delimiter=mark), []))
    )
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    header, *tests = (row for row in rows if any(map(str.strip, row)))
    tests = [row + [""] * (len(header) - len(row)) for row in tests]
    starts = [
        index - 1
        for index in range(1, len(header))
        if header[index : index + 2] == ["Status", "Score"]
    ]
    starts = starts or [
        index for index in range(len(header)) if any(_VERDICT.match(row[index]) for row in tests)
    ]
    if not starts:
        raise Refused("no column holds promptfoo's verdicts.")
    return [
        result | {"testIdx": number}
        for number, row in enumerate(tests)
        for result in _results_of_row(header, row, starts)
    ]


def _results_of_row(header: list[str], row: list[str], starts: list[int]) -> Iterator[Record]:
    given = dict(zip(header[: starts[0]], row, strict=False))
    test = {"description": given.pop("Description", None), "vars": given}
    for index, (start, end) in enumerate(zip(starts, [*starts[1:], len(header)], strict=True)):
        cells = dict(zip(header[start + 1 : end], row[start + 1 : end], strict=True))
        verdict = _VERDICT.match(row[start])
        if "Status" in cells:
            status, score, output = cells["Status"].upper(), cells["Score"], row[start]
            named = json.loads(cells.get("Named Scores") or "{}")
        elif verdict:
            status, score, listed, output = verdict.groups()
            named = dict(re.findall(r", (.+?): (-?[\d.]+)", listed or ""))
        else:
            continue
        heading = _HEADING.fullmatch(header[start])
        provider, prompt = heading.groups() if heading else ("", header[start])
        if status:
            yield {
                "promptIdx": index,
                "provider": {"id": provider},
                "prompt": prompt,
                "vars": given,
                "testCase": test,
                "response": {"output": output},
                "success": status == "PASS",
                "score": score or None,
                "namedScores": named,
                "gradingResult": {"reason": cells.get("Grader Reason")},
                "failureReason": _RAN_INTO_ERROR if status == "ERROR" else None,
            }
