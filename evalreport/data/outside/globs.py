"""Checks that a glob of predictions matches no file of another dataset or model."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.io.paths import files_at, is_glob, would_match
from evalreport.results.wording import quoted

_WILDCARD = re.compile(r"[*?\[\]]")


def check_own_files(folder: Path, path: str, others: Iterable[str]) -> None:
    """Refuses a glob such as vit_* that takes the files of one of the `others`, as vit_large_*."""
    if not _WILDCARD.search(path) or not is_glob(folder / path):
        return
    files, (head, *_, tail) = files_at(folder / path), _WILDCARD.split(path)
    for other in others:
        if len(other) <= len(path) or not (other.startswith(head) and other.endswith(tail)):
            continue
        if taken := next((file for file in files if would_match(folder / other, file)), None):
            raise Refused(
                f"{quoted(path)} also matches {taken.name}, which is for {quoted(other)}. Narrow "
                "it, as by [0-9]* in place of *, or give each its own folder.",
                "path",
            )


def ask_if_by_dataset(folder: Path, path: str, datasets: Sequence[str]) -> None:
    """Raises a question if a glob's files are named after several of the datasets."""
    if len(datasets) < 2 or not is_glob(folder / path):
        return
    names = "|".join(map(re.escape, sorted(datasets, key=len, reverse=True)))
    word = re.compile(rf"(?<![^\W_])({names})(?![^\W_])")
    # What comes before the glob's first wildcard is the same for every file.
    fixed = _WILDCARD.split(path)[0]
    start = fixed[: fixed.rfind("/") + 1]
    files = [
        Path(os.path.relpath(file, folder / start)).as_posix() for file in files_at(folder / path)
    ]
    if len({found[0] for found in map(word.search, files) if found}) < 2:
        return
    patterns = {word.sub("{dataset}", file) for file in files if word.search(file)}
    if len(patterns) > 1:
        patterns = {re.sub(r"\d+", "[0-9]*", pattern) for pattern in patterns}
    cause = f"the files that {quoted(path)} matches are named after different datasets."
    if len(patterns) > 1:
        raise Refused(f"{cause} Write {{dataset}} where the name stands.", "path")
    pattern = start + patterns.pop()
    raise question(cause, Answer("each dataset has its own", "predictions.path", pattern))
