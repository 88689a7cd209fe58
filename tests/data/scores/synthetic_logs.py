"""Synthetic logs, laid out as lm-evaluation-harness 0.4 and Inspect 0.3 write them."""

import json
import struct
import zipfile
import zlib

import pyarrow as pa

DATE = "2026-01-02T03-04-05.678901"


def lm_eval_log(project, scores, task="sums", folder="org__small", date=DATE, stated=None, **keys):
    """`scores` are exact matches: a list, or a list for each filter. `keys` go into every line."""
    filters = scores if isinstance(scores, dict) else {"none": scores}
    lines = [
        {
            "doc_id": at,
            "doc": {"question": f"What is {at} + 1?", "level": at % 2},
            "target": str(at + 1),
            "arguments": {"gen_args_0": {"arg_0": f"Q: What is {at} + 1?", "arg_1": {}}},
            "resps": [[f"It is {at + 1}."]],
            "filtered_resps": [str(at + 1)],
            "filter": name,
            "metrics": ["exact_match"],
            "doc_hash": f"hash{at}",
            "exact_match": score,
            **keys,
        }
        for name, own in filters.items()
        for at, score in enumerate(own)
    ]
    if stated is not None:
        totals = {"exact_match,none": stated, "exact_match_stderr,none": 0.1}
        summary = {"results": {task: totals}, "model_name": folder.replace("__", "/")}
        project.write(f"{folder}/results_{date}.json", json.dumps(summary))
    return project.write(f"{folder}/samples_{task}_{date}.jsonl", "\n".join(map(json.dumps, lines)))


def lm_eval_totals(project, folder, figures, **keys):
    """`figures` are the exact matches of tasks and groups. `keys` go into the file too."""
    results = {
        name: {"exact_match,none": figure, "exact_match_stderr,none": 0.1}
        for name, figure in figures.items()
    }
    summary = {"results": results, "model_name": folder, **keys}
    return project.write(f"{folder}/results_{DATE}.json", json.dumps(summary))


def stating(value, name="match", scorer="match", reducer=None):
    """The results of an Inspect log."""
    metrics = {"accuracy": {"value": value}, "stderr": {"value": 0.1}}
    return {"scores": [{"name": name, "scorer": scorer, "reducer": reducer, "metrics": metrics}]}


def inspect_log(epochs, model="org/small", task="sums", status="success", results=None, **keys):
    """Each epoch has each sample's value, its values by scorer, or None for an error."""
    samples = [
        {
            "id": at,
            "epoch": epoch,
            "input": f"What is {at} + 1?",
            "target": str(at + 1),
            "output": {"completion": f"It is {at + 1}."},
            "scores": {
                name: {"value": own}
                for name, own in (value if isinstance(value, dict) else {"match": value}).items()
                if own is not None
            },
            "error": {"message": "Timeout()"} if value is None else None,
            "working_time": at / 2,
            **keys,
        }
        for epoch, values in enumerate(epochs, 1)
        for at, value in enumerate(values, 1)
    ]
    run = {"run_id": "r", "created": "2026-01-02T03:04:05", "task": task, "model": model}
    return {"version": 2, "status": status, "eval": run, "results": results, "samples": samples}


def save(project, name, log, zstd=False):
    """As JSON or, by the name's end, as an archive."""
    if name.endswith(".json"):
        return project.write(name, json.dumps(log))
    members = {f"samples/{s['id']}_epoch_{s['epoch']}.json": s for s in reversed(log["samples"])}
    first = "_journal/start.json" if log["status"] == "started" else "header.json"
    members[first] = {key: value for key, value in log.items() if key != "samples"}
    contents = {name: json.dumps(member).encode() for name, member in members.items()}
    if zstd:
        return project.write(name, _zstd_archive(contents))
    with zipfile.ZipFile(path := project.write(name, b""), "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in contents.items():
            archive.writestr(member, content)
    return path


def _zstd_archive(contents):
    """Written by hand, since zipfile cannot before Python 3.14. Each member has two frames."""
    body = directory = b""
    for name, content in contents.items():
        packed = b"".join(pa.compress(p, "zstd", asbytes=True) for p in (content[:9], content[9:]))
        sizes = (zlib.crc32(content), len(packed), len(content), len(name), 0)
        fields = struct.pack("<5H3I2H", 63, 0, 93, 0, 33, *sizes)
        place = struct.pack("<3H2I", 0, 0, 0, 0, len(body))
        directory += b"PK\1\2\x3f\0" + fields + place + name.encode()
        body += b"PK\3\4" + fields + name.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(contents), len(contents), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end
