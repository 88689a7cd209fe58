"""A starter study for files of scores, checked before it is handed over."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from evalreport.commands.init.graded.plan import Keys, Plan, plan_of
from evalreport.commands.init.graded.survey import survey
from evalreport.commands.init.names import safe_names
from evalreport.commands.init.starter import Started, check_new, read_options, with_option, written
from evalreport.commands.init.text import CARD, SCHEMA_HINT
from evalreport.core.errors import InputError, Refused
from evalreport.core.toml import comment, key, toml
from evalreport.results.wording import joined

_COMMENTS = {
    "id": "Names each item.",
    "sample": "An item's samples are averaged, and count as one item.",
    "run": "Independent training runs.",
}


def init(
    paths: Sequence[Path],
    scores: Sequence[str],
    item: str | None,
    output: Path | None,
    read: Mapping[str, object],
) -> Started:
    study, text, remarks = draft(paths, scores, item, output, read)
    return Started(study, written(study, text, str(paths[0]) if len(paths) == 1 else ""), remarks)


def draft(
    paths: Sequence[Path],
    scores: Sequence[str],
    item: str | None,
    output: Path | None,
    read: Mapping[str, object],
) -> tuple[Path, str, list[str]]:
    """The study's path, its text and its guesses. What is in doubt is left for the build to ask."""
    origin = str(paths[0]) if len(paths) == 1 else ""
    entries, refused, passed_over = survey(paths, scores, item, read_options(read, origin))
    if refused:
        raise InputError(map(with_option, refused))
    titles = list(dict.fromkeys(entry.dataset or "" for entry in entries))
    name = titles[0] if len(titles) == 1 else paths[0].name.partition(".")[0] if origin else ""
    study = output or Path(f"{safe_names([name], 'scores')[name]}.toml")
    check_new(study)
    try:
        plan = plan_of(entries, scores, study.parent, read)
    except Refused as refusal:
        raise InputError([with_option(refusal.problem(origin, ""))]) from None
    plan.remarks += [f"Passed over a log: {problem.message}" for problem in passed_over]
    text = "\n\n".join("\n".join(lines) for lines in _tables(plan, titles)) + "\n"
    return study, text, plan.remarks


def _tables(plan: Plan, titles: Sequence[str]) -> Iterator[list[str]]:
    title = f"Models on {joined(titles, 'datasets')}"
    yield [SCHEMA_HINT, f"title = {toml(title)}"]
    for remark in plan.remarks:
        yield [comment(line) for line in textwrap.wrap(remark, 98)]
    for name, keys in plan.datasets.items():
        yield [f"[datasets.{key(name)}]", *_lines(keys)]
    yield [
        "[evaluation]",
        "# The first metric ranks the models. Choose it before you look at results.",
        f"metrics = {toml([*plan.metrics])}",
        f"# baseline = {toml({'model': next(iter(plan.models))})}  # The one to beat, if any.",
    ]
    # Each has a table of its own, so that an answer to a question is a line to add.
    for name, keys in plan.metrics.items():
        yield [f"[metrics.{key(name)}]", *_lines(keys)]
    for name, keys in plan.models.items():
        own = {field: value for field, value in keys.items() if field != "scores"}
        header = [f"[models.{key(name)}]", *_lines(own)] if own else []
        yield [*header, f"[models.{key(name)}.scores]", *_lines(cast(Keys, keys["scores"]))]
    yield [CARD]


def _lines(keys: Keys) -> Iterator[str]:
    for name, value in keys.items():
        why = f"  # {_COMMENTS[name]}" if name in _COMMENTS else ""
        yield f"{key(name)} = {toml(value)}{why}"
