"""Finds the records in any JSON document, by a dotted path or by searching it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalreport.core.errors import Answer, Refused, question
from evalreport.results.wording import count, quoted
from evalreport.tasks.labels import fold

Record = dict[str, Any]
EVERY_KEY = "*"
_DEEPEST, _MOST_KEYS_SEARCHED, _MOST_ANSWERS = 6, 12, 12
_NAMES = ("name", "metric", "metric_name", "scorer", "key")
_VALUES = ("score", "value", "mean")


def records_at(document: Any, path: str, wanted: str) -> list[Record]:
    """The records at a dotted path. `wanted` is a column that they are expected to have.

    A path goes through every element of an array unless it gives a number, and through every
    value of an object at `*`.
    """
    records = _follow(document, path.split(".") if path else [], wanted)
    if not records:
        places = _places(document, wanted)
        advice = f" Records lie at {', '.join(map(quoted, places))}." if places else ""
        raise Refused(f"there are no records at {quoted(path)}.{advice}", "records")
    return records


def found_records(document: Any, wanted: str, usual: list[Any] | None) -> list[Any] | None:
    """A document's only records, or None if it has none. Asks if it has several sets of them.

    The `usual` rows are taken, unless they lack the `wanted` column and other records have it.
    """
    if usual is not None and _has(usual, wanted):
        return usual
    places = {path: records_at(document, path, wanted) for path in _places(document, wanted)}
    if usual is not None and not any(_has(records, wanted) for records in places.values()):
        return usual
    if usual is None and len(places) < 2:
        return next(iter(places.values()), None)
    order = sorted(places, key=lambda path: (not _has(places[path], wanted), -len(places[path])))
    answers = (
        Answer(f"they are {_described(places[path])}", "records", path)
        for path in order[:_MOST_ANSWERS]
    )
    raise question("the records may lie in several places of the document.", *answers)


def _described(records: list[Record]) -> str:
    names = [*records[0]]
    shown = ", ".join(map(quoted, names[:4])) + (" and more" if len(names) > 4 else "")
    return f"the {count(len(records), 'record')} with {shown}"


def _has(records: list[Any], column: str) -> bool:
    names = {fold(column), fold(column.partition(".")[0])}
    keys = {key for record in records if isinstance(record, dict) for key in record}
    if names & {*map(fold, keys)}:
        return True
    scored = (with_named_scores(record) for record in records[:1] if isinstance(record, dict))
    return any(fold(column) in map(fold, record) for record in scored)


def _follow(node: Any, steps: list[str], wanted: str) -> list[Record]:
    if not steps:
        return _records_in(node, wanted) or _of_scalars(node)
    if isinstance(node, list):
        if steps[0].isdecimal():
            index = int(steps[0])
            return _follow(node[index], steps[1:], wanted) if index < len(node) else []
        rest = steps[1:] if steps[0] == EVERY_KEY else steps
        return [record for parent in node for record in _inside(parent, {}, rest, wanted)]
    if not isinstance(node, dict):
        return []
    # A key may itself hold dots, as a model's name does.
    for length in range(len(steps), 0, -1):
        key = ".".join(steps[:length])
        if key in node:
            return _follow(node[key], steps[length:], wanted)
    if steps[0] == EVERY_KEY:
        parts = (_inside(value, {"key": key}, steps[1:], wanted) for key, value in node.items())
        return [record for part in parts for record in part]
    return []


def _inside(parent: Any, labels: Record, steps: list[str], wanted: str) -> list[Record]:
    """The records inside one of many parents, with the parent's labels, such as its model."""
    records = _follow(parent, steps, wanted)
    if steps and isinstance(parent, dict):
        # The parent's other numbers may be totals, which must not pass for a record's scores.
        labels = labels | {
            key: value
            for key, value in parent.items()
            if isinstance(value, str) or fold(key).endswith(("id", "idx", "seed"))
        }
    taken = {key for record in records for key in record}
    labels = {f"parent.{key}" if key in taken else key: value for key, value in labels.items()}
    return [labels | record for record in records]


def _records_in(node: Any, wanted: str) -> list[Record]:
    """The records that a value is, in any of the usual forms, or [] if it is none of them."""
    if isinstance(node, list):
        return node if all(isinstance(record, dict) for record in node) else []
    if not isinstance(node, dict) or not node:
        return []
    split = split_rows(node)
    if split is not None:
        return split
    values = [*node.values()]
    if all(isinstance(value, dict) for value in values):
        if _are_columns(node, wanted):
            keys = dict.fromkeys(key for column in values for key in column)
            node = {key: {name: cells.get(key) for name, cells in node.items()} for key in keys}
        name = "key" if any("id" in record for record in node.values()) else "id"
        return [{name: key} | record for key, record in node.items()]
    if not all(isinstance(value, list) and value for value in values):
        return []
    if all(isinstance(record, dict) for value in values for record in value):
        return [
            {"key": key, "sample": number} | record
            for key, samples in node.items()
            for number, record in enumerate(samples, 1)
        ]
    if len({*map(len, values)}) == 1:
        return [dict(zip(node, row, strict=True)) for row in zip(*values, strict=True)]
    return []


def split_rows(node: Record) -> list[Record] | None:
    """The rows of pandas' split form, which MLflow's tables have, or None for another form."""
    names, rows = node.get("columns"), node.get("data")
    if not (isinstance(names, list) and isinstance(rows, list)):
        return None
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return None
    if len({*map(str, names)}) < len(names):
        raise Refused("two of the columns have the same name. Rename one.")
    records = [dict(zip(map(str, names), row, strict=True)) for row in rows]
    index = node.get("index")
    if isinstance(index, list) and len(index) == len(rows) and index != [*range(len(rows))]:
        return [{"index": key} | record for key, record in zip(index, records, strict=True)]
    return records


def _of_scalars(node: Any) -> list[Record]:
    """An object that gives each id its score."""
    if not isinstance(node, dict) or any(isinstance(v, dict | list) for v in node.values()):
        return []
    return [{"id": key, "score": value} for key, value in node.items()]


def _are_columns(node: dict[str, Record], wanted: str) -> bool:
    """Whether an object of objects holds columns, as pandas writes them, and not records by id."""
    first = next(iter(node.values()))
    if wanted in node or wanted in first:
        return wanted in node
    if any(value.keys() != first.keys() for value in node.values()):
        return False

    def is_of_one_kind(cells: Iterator[Any]) -> bool:
        return len({isinstance(cell, str) for cell in cells if cell is not None}) < 2

    as_columns = all(is_of_one_kind(iter(column.values())) for column in node.values())
    as_records = all(is_of_one_kind(r[key] for r in node.values()) for key in first)
    if as_columns != as_records:
        return as_columns
    return all(key.isdecimal() for key in first) or len(first) > len(node)


def _places(node: Any, wanted: str, depth: int = 0) -> list[str]:
    """The paths of the records in a value. Records inside records need the `wanted` column."""
    if depth > _DEEPEST or not isinstance(node, dict | list):
        return []
    records = _records_in(node, wanted)
    if isinstance(node, list):
        children = records[0] if records else {}
    else:
        children = {} if records and len(node) > _MOST_KEYS_SEARCHED else node
    inner = [
        f"{key}.{place}" if place else key
        for key, child in children.items()
        for place in _places(child, wanted, depth + 1)
    ]
    if not records:
        return inner
    if isinstance(node, list) and _has(records, wanted):
        return [""]
    having = [path for path in inner if _has(_follow(children, path.split("."), wanted), wanted)]
    if having or isinstance(node, list):
        return having or [""]
    # Objects that hold arrays of records may be a document's sections, and no records themselves.
    arrays = [path for path in inner if _is_array(node, path.split("."))]
    has_own = _has(records, wanted) and not any(path.endswith(f".{wanted}") for path in arrays)
    are_alike = len(node) > 1 and len({frozenset(record) for record in records}) == 1
    return arrays if arrays and not has_own and not are_alike else [""]


def _is_array(node: Any, steps: list[str]) -> bool:
    for step in steps:
        node = node.get(step) if isinstance(node, dict) else None
    return isinstance(node, list)


def with_named_scores(record: Record) -> Record:
    """A record with a column for each entry of its lists of named scores.

    {"stats": [{"name": "f1", "value": 1}]} gains "f1", and "stats.f1.value" for each field.
    """
    added: Record = {}
    for key, entries in record.items():
        if not _are_named_scores(entries):
            continue
        short = Counter(_name_of(entry, in_full=False) for entry in entries)
        names = [_name_of(e, in_full=short[_name_of(e, in_full=False)] > 1) for e in entries]
        uses = Counter(names)
        for name, entry in zip(names, entries, strict=True):
            # Of two scores under one name, neither may pass for the only one.
            if uses[name] == 1:
                value = next((entry[field] for field in _VALUES if field in entry), None)
                added[name] = None if name in added else value
                fields = (field for field in entry if field not in _NAMES)
                added |= {f"{key}.{name}.{field}": entry[field] for field in fields}
    return record | {name: value for name, value in added.items() if name not in record}


def _are_named_scores(entries: Any) -> bool:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return False
    are_named = all(entry.keys() & _NAMES for entry in entries)
    return are_named and any(entry.keys() & _VALUES for entry in entries)


def _name_of(entry: Record, *, in_full: bool) -> str:
    """An entry's name. HELM's is an object, whose other fields tell apart those of one name."""
    name = next(entry[field] for field in _NAMES if field in entry)
    if not isinstance(name, dict):
        return str(name)
    return ",".join(map(str, name.values())) if in_full else str(name.get("name"))
