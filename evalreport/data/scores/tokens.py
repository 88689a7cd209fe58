"""Finds the columns that count a model's tokens, and sorts the counts by how they are billed.

Some tools count cached and reasoning tokens inside the input and the output, and others beside
them. A record's total shows which, and where there is none, the columns' names do.
"""

import re
from typing import NamedTuple

import numpy as np

from evalreport.core.errors import Refused
from evalreport.data.scores.source import ScoreSource
from evalreport.metrics.prediction import Array

# The names of OpenAI, Anthropic, Google, Inspect, promptfoo and LangChain, as `_plain` spells them.
_INPUT = re.compile(
    r"(?P<prefix>.*?)((input|prompt)tokens?(count)?|tokensin|(?<=tokenusage)prompt)"
)
_DETAILS = "((prompt|input|completion|output)(tokens?)?details)?"
_KINDS = {
    "output": "(output|completion|candidates)tokens?(count)?|tokensout|completion",
    "total": "total(tokens?(count)?)?",
    "reasoning": f"{_DETAILS}(reasoning|thoughts|thinking)(tokens?(count)?)?",
    "read": f"{_DETAILS}(cached(content|input)?|cacheread(input)?)(tokens?(count)?)?"
    "|inputtokenscacheread",
    "written": f"{_DETAILS}cache(write|creation)(input)?(tokens)?|inputtokenscachewrite",
}
_OF_CACHE = re.compile("cache|details")
_OF_GRADER = re.compile("judge|grader|grading|assertion|scorer|metric|evaluator")


class Usage(NamedTuple):
    """Each record's tokens, in kinds that do not overlap. All are NaN where it has no count."""

    fresh: Array
    read: Array
    written: Array
    output: Array


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def usage_columns(source: ScoreSource, rows: Array) -> dict[str, dict[str, str]]:
    """Each set of columns that counts these records' input and output: {prefix: {kind: column}}."""
    names = {name: _plain(name) for name in source.table.names if "token" in name.lower()}
    # A tool's reader gives the model's own counts under plain names.
    names = {name: plain for name, plain in names.items() if not (source.tool and "." in name)}

    def filled(name: str) -> int:
        """How many of the records count something. One table may mix providers' names."""
        return int((~np.isin(source.text(name, rows), ("", "0"))).sum())

    sets = {}
    for name, plain in names.items():
        match = _INPUT.fullmatch(plain)
        if not match or _OF_CACHE.search(match["prefix"]) or not source.distinct(name, rows):
            continue
        start, columns = match["prefix"], {"input": name}
        for kind, pattern in _KINDS.items():
            alike = [n for n in names if re.fullmatch(f"{start}(?:{pattern})", names[n])]
            if alike:
                columns[kind] = max(alike, key=filled)
        prefix = next(name[:end] for end in range(len(name)) if _plain(name[:end]) == start)
        if "output" in columns and (prefix not in sets or filled(name)):
            sets[prefix] = columns
    return sets


def own_usage(source: ScoreSource, rows: Array, model: str) -> dict[str, dict[str, str]]:
    """The sets of columns that may count the model's own tokens, and not a grader's."""
    sets = usage_columns(source, rows)
    named = {prefix: sets[prefix] for prefix in sets if _plain(prefix) == _plain(model)}
    own = {prefix: sets[prefix] for prefix in sets if not _OF_GRADER.search(_plain(prefix))}
    # promptfoo has the model's counts in the response, and again beside the grader's.
    return named or {p: own[p] for p in own if f"response.{p}" not in own}


def usage_of(source: ScoreSource, rows: Array, columns: dict[str, str]) -> Usage:
    """The records' tokens, from one set of `usage_columns`."""

    def counts(kind: str) -> Array:
        if kind not in columns:
            return np.full(len(rows), np.nan)
        grades = source.grades(columns[kind]).take(rows)
        invalid = grades.odd | (grades.values < 0) | (grades.words != "")
        if invalid.any():
            place = source.table.place(int(rows[invalid.argmax()]))
            raise Refused(f'"{columns[kind]}" in {place} of {source.name} is no count of tokens.')
        return grades.values

    given, output = counts("input"), counts("output")
    reasoning, read, written = (np.nan_to_num(counts(k)) for k in ("reasoning", "read", "written"))
    cache, extra = read + written, counts("total") - given - output
    names = {kind: _plain(column) for kind, column in columns.items()}
    # Anthropic and Inspect count the cache beside the input, and Google its thoughts likewise.
    cache_name = names.get("read") or names.get("written", "")
    by_name = "prompt" not in names["input"] and bool(
        re.search("cache(read|creation)input|inputtokenscache", cache_name)
    )
    is_beside = np.select(
        [(extra == cache + reasoning) | (extra == cache), (extra == 0) | (extra == reasoning)],
        [True, False],
        by_name,
    )
    # A total that someone added up may leave out a cache that is too large to be inside.
    if ((cache > given) & (extra == 0)).any():
        is_beside |= extra == 0
    is_beside |= cache > given
    thoughts = reasoning if "thoughts" in names.get("reasoning", "") else 0
    # Whatever else a total holds is reasoning, which is billed as output.
    hidden = np.where(np.isnan(extra), thoughts, np.maximum(extra - cache * is_beside, 0))
    blank = np.where(given + output + cache > 0, 0, np.nan)
    return Usage(
        given - cache * ~is_beside + blank, read + blank, written + blank, output + hidden + blank
    )
