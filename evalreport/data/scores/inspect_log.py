"""Reads the logs of Inspect, as .eval archives or as JSON. A record is one epoch of one sample."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.io.packing import unpacked
from evalreport.data.io.unpacking import Allowance, member_sizes, open_member
from evalreport.data.scores.source import (
    DATE,
    ERROR,
    INVALID,
    MODEL,
    REPLAYED,
    STATUS,
    TASK,
    Log,
    Stated,
    Tool,
)
from evalreport.results.wording import count

TOOL = Tool(
    "Inspect", "record", "scorer", id="id", sample="epoch", hash="input_hash", hash_is_ours=True
)

_KEPT = ("id", "metadata", "total_time", "working_time", "model_usage")
_USAGE = (
    *("input_tokens", "output_tokens", "total_tokens", "reasoning_tokens", "total_cost"),
    *("input_tokens_cache_read", "input_tokens_cache_write"),
)
_UNFINISHED = {"started": "has not finished", "cancelled": "was cancelled", "error": "failed"}
_MEANS = ("accuracy", "mean")
# With a single epoch, these reducers all give the same result.
_AVERAGES = ("mean", "median", "mode", "max")
_HEADER, _START = "header.json", "_journal/start.json"
_SAVE_SCORES = "Save its samples' ids and scores as a CSV file, and name that."


class _Call(NamedTuple):
    """One call of a model. A replayed one was answered from Inspect's own cache."""

    model: str | None
    usage: dict[str, Any]
    by_grader: bool
    is_replayed: bool


def begins_log(name: str, head: bytes) -> bool:
    """Whether a file with this name and these first bytes is a JSON log of Inspect."""
    keys = (rb'"eval"\s*:\s*\{', rb'"(run_id|task_id|eval_id)"\s*:', rb"^(\xef\xbb\xbf)?\s*\{")
    return name.lower().endswith(".json") and all(re.search(key, head) for key in keys)


def read_log(file: Path) -> Log:
    parts = _parts_of_archive(file) if _is_archive(file) else _parts_of_json(file)
    header = next(parts)
    run = header.get("eval")
    if not isinstance(run, dict):
        raise Refused('there is no "eval", as every log of Inspect has.')
    status = header.get("status", "started")
    shared = {
        MODEL: run.get("model"),
        TASK: run.get("task"),
        STATUS: status,
        DATE: run.get("created"),
        "task_args": run.get("task_args") or None,
    }
    # Sort the samples, since an archive stores them in the order in which they finished.
    records = sorted((_record(sample, run.get("model")) | shared for sample in parts), key=_order)
    fault = _fault(status, len(records))
    if fault:
        return Log(dict(enumerate(records or [shared], 1)), {}, fault=fault)
    scores = dict(pair for record in records for pair in _score_columns(record["scores"]))
    # Drop the bare column of a multi-valued scorer: it only has NaN for unscored samples.
    scores = {n: c for n, c in scores.items() if not any(o.startswith(f"{n}.") for o in scores)}
    results = header.get("results") or {}
    named = [entry["reducer"] for entry in results.get("scores") or [] if entry.get("reducer")]
    reducers = named or (run.get("config") or {}).get("epochs_reducer") or ["mean"]
    stated = [*_stated(results, "mean" if named else reducers[0])]
    if len({record["epoch"] for record in records}) == 1:
        reducers = ["mean" if name in _AVERAGES else name for name in reducers]
        stated = [s._replace(reducer="mean") if s.reducer in _AVERAGES else s for s in stated]
    notes, reducers = [*_notes(results, records)], list(dict.fromkeys(reducers))
    return Log(dict(enumerate(records, 1)), scores, stated, notes, reducers=reducers)


def _is_archive(file: Path) -> bool:
    return file.suffix.lower() == ".eval" or (file.suffix != ".zip" and zipfile.is_zipfile(file))


def _parts_of_json(file: Path) -> Iterator[Any]:
    """A JSON log's header, and then its samples."""
    with unpacked(file) as (_, content):
        document = json.load(content)
    yield document if isinstance(document, dict) else {}
    yield from document.get("samples") or []


def _fault(status: str, records: int) -> str | None:
    """Why a log cannot be scored, or None."""
    if status != "success":
        return (
            f"is the log of a run that {_UNFINISHED.get(status, 'did not succeed')}, so the items "
            "that it holds are no fair sample. Finish it with `inspect eval-retry`."
        )
    return None if records else "holds no samples. Run Inspect without --no-log-samples."


def _order(record: dict[str, Any]) -> tuple[str, int]:
    name = record["id"]
    return name if isinstance(name, str) else str(name).zfill(20), record["epoch"]


def _record(sample: dict[str, Any], model: str | None) -> dict[str, Any]:
    """One epoch of one sample, as a flat record."""
    attachments = sample.get("attachments") or {}
    output = sample.get("output") or {}
    replies = [choice.get("message") for choice in output.get("choices") or []]
    question = _text(sample.get("input"), attachments)
    target = sample.get("target")
    # The first version of the format has one score, without a name.
    scores = sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else {})
    calls = [*_calls(sample.get("events") or [])]
    used = _usage(sample, calls, model)
    return {
        **{key: sample.get(key) for key in _KEPT},
        "epoch": sample.get("epoch", 1),
        "question": question,
        "target": ", ".join(map(str, target)) if isinstance(target, list) else target,
        "answer": _text(output.get("completion") or replies[:1], attachments),
        "scores": {
            name: {key: score.get(key) for key in ("value", "answer", "explanation", "metadata")}
            for name, score in scores.items()
        },
        **{
            key: sum(amounts)
            for key in _USAGE
            if (amounts := [usage[key] for usage in used if usage.get(key) is not None])
        },
        REPLAYED: any(call.is_replayed and not call.by_grader for call in calls),
        ERROR: (sample.get("error") or {}).get("message"),
        "limit": (sample.get("limit") or {}).get("type"),
        INVALID: bool(sample.get("invalidation")),
        # Tells apart samples with the same question but different choices, files or metadata.
        "context_hash": digest(json.dumps(_context(sample), sort_keys=True)),
        # An integer id may be Inspect's own numbering, so the question is hashed to verify it.
        "input_hash": digest(question) if isinstance(sample.get("id"), int) else None,
    }


def _usage(sample: dict[str, Any], calls: list[_Call], model: str | None) -> list[dict[str, Any]]:
    """The token usage of answering a sample, without that of any grader model."""
    totals = list((sample.get("model_usage") or {}).items())
    made = [call for call in calls if not call.is_replayed]
    if any(call.by_grader for call in made):
        totals = [(call.model, call.usage) for call in made if not call.by_grader]
    of_model = [usage for name, usage in totals if name == model]
    return of_model or [usage for _, usage in totals]


def _calls(events: list[dict[str, Any]]) -> Iterator[_Call]:
    # Older versions enclose a scorer between two steps, and newer ones in a span.
    scoring_spans, in_step = set(), False
    for event in events:
        kind, is_scorer = event.get("event"), event.get("type") in ("scorer", "scorers")
        if kind == "step" and is_scorer:
            in_step = event.get("action") == "begin"
        elif kind == "span_begin" and (is_scorer or event.get("parent_id") in scoring_spans):
            scoring_spans.add(event.get("id"))
        elif kind == "model":
            by_grader = in_step or event.get("span_id") in scoring_spans
            usage = (event.get("output") or {}).get("usage") or {}
            by_grader = by_grader or event.get("role") == "grader"
            yield _Call(event.get("model"), usage, by_grader, event.get("cache") == "read")


def _context(sample: dict[str, Any]) -> list[Any]:
    """What a sample gives the model beside the words of its input."""
    messages = sample["input"] if isinstance(sample.get("input"), list) else []
    contents = [message.get("content") for message in messages if isinstance(message, dict)]
    parts = [content for content in contents if isinstance(content, list)]
    return [parts, *(sample.get(key) for key in ("choices", "files", "setup", "metadata"))]


def _text(content: Any, attached: dict[str, str]) -> str:
    """The words in a text, a message, or a list of either, without the system's instructions."""
    if isinstance(content, list):
        return "\n".join(filter(None, (_text(part, attached) for part in content)))
    if isinstance(content, dict):
        inner = content.get("content") or content.get("text")
        return "" if content.get("role") == "system" else _text(inner, attached)
    if isinstance(content, str) and content.startswith("attachment://"):
        return attached.get(content.removeprefix("attachment://"), content)
    return content if isinstance(content, str) else ""


def _score_columns(scores: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The name and the column of each score. A scorer with several values has one for each."""
    for name, score in scores.items():
        if isinstance(score["value"], dict):
            yield from ((f"{name}.{k}", f"scores.{name}.value.{k}") for k in score["value"])
        else:
            yield name, f"scores.{name}.value"


def _stated(results: dict[str, Any], unnamed: str) -> Iterator[Stated]:
    """The summary scores that the log reports. `unnamed` is the default reducer."""
    for entry in results.get("scores") or []:
        name, scorer, reducer = entry.get("name"), entry.get("scorer"), entry.get("reducer")
        metrics = {key: metric.get("value") for key, metric in (entry.get("metrics") or {}).items()}
        figures = [key for key in metrics if not re.search("std|var|^ci", key)]
        for key in [key for key in figures if key.rpartition("/")[2] in _MEANS] or figures:
            if isinstance(metrics[key], int | float):
                score = name if scorer in (name, None) else f"{scorer}.{name}"
                yield Stated(score, key, metrics[key], reducer=reducer or unnamed)


def _notes(results: dict[str, Any], records: list[dict[str, Any]]) -> Iterator[str]:
    total = results.get("total_samples") or 0
    if total > len(records):
        yield f"The log holds only {len(records):,} of the run's {total:,} records."
    errors = sum(bool(record[ERROR] and record["scores"]) for record in records)
    if errors:
        yield f"Inspect scored {count(errors, 'record')} in spite of an error."
    stopped = sum(bool(record["limit"]) for record in records)
    if stopped:
        yield f"A limit, such as on tokens or time, cut {count(stopped, 'record')} short."
    invalid = sum(record[INVALID] for record in records)
    if invalid:
        yield f"The log marks {count(invalid, 'record')} as invalid, and so without a score."


def _parts_of_archive(path: Path) -> Iterator[Any]:
    """The header of an .eval zip archive, then its samples one by one, as transcripts are large."""
    with zipfile.ZipFile(path) as archive:
        # A sample that was tried again is written again under its name, and the last one counts.
        entries = {entry.filename: entry for entry in archive.infolist()}
        Allowance().spend(member_sizes(archive, entries.values()), _SAVE_SCORES)
        if _HEADER in entries:
            yield _member(archive, entries[_HEADER])
        elif _START in entries:
            yield {**_member(archive, entries[_START]), "status": "started"}
        else:
            raise Refused(f"the archive has no {_HEADER}, as every log of Inspect has.")
        for name, entry in entries.items():
            if name.startswith("samples/") and name.endswith(".json"):
                yield _member(archive, entry)


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    with open_member(archive, entry) as member:
        content = member.read()
    if zlib.crc32(content) != entry.CRC:
        raise Refused(f"{entry.filename} is damaged.", code="unreadable")
    return json.loads(content)
