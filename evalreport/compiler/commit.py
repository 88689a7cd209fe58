"""Asks git which commit a study comes from, and which recorded build it follows."""

import os
import re
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

from evalreport.results.builds import StoredBuild

_SECONDS_TO_WAIT = 30
# In a log with patches: a commit's hash, or the id in a line that it added.
_ADDED = re.compile(r'(?m)^([0-9a-f]{40,})$|^\+.*?"id": ?"(\w+)"')
_PATCHES = "--patch", "--unified=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv"


def commit_label(folder: Path, reads: Collection[Path], writes: Collection[Path]) -> str | None:
    """The short hash of a folder's commit, or None if git knows of none.

    It ends in "-dirty" if a tracked file differs from the commit, or one that the study `reads` is
    neither tracked nor ignored. Other changes in the folders that the build `writes` do not count.
    """
    try:
        top, commit = _git(folder, "rev-parse", "--show-toplevel", "--short", "HEAD").splitlines()
        status = _git(folder, "status", "--porcelain", "-z", "--no-renames", "-uall")
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    root, inputs = Path(top).resolve(), {file.resolve() for file in reads}
    outputs = [place.resolve() for place in writes]

    def is_written(file: Path) -> bool:
        # A history beside the study, as with `--history .`, does not excuse the whole project.
        if any(file.parent == place and _is_history_file(file) for place in outputs):
            return True
        return any(
            file.is_relative_to(place) and not folder.resolve().is_relative_to(place)
            for place in outputs
        )

    for entry in filter(None, status.split("\0")):
        file, is_tracked = root / entry[3:], not entry.startswith("??")
        if file in inputs or (is_tracked and not is_written(file)):
            return f"{commit}-dirty"
    return commit


def first_parents(folder: Path) -> list[str]:
    """A folder's commit and its first parents, latest first, as far as git knows of any."""
    try:
        return _git(folder, "rev-list", "--first-parent", "HEAD", "--").split()
    except (OSError, subprocess.SubprocessError):
        return []


def followed(
    builds: Sequence[StoredBuild], commits: Sequence[str], folder: Path, file: Path
) -> StoredBuild:
    """The last of a `file`'s builds on this line of `commits`, or the last of all if none is."""
    age: dict[str | None, int] = {commit: place for place, commit in enumerate(commits)}
    added = _adding_commits(folder, file) if commits else {}
    # A build of uncommitted work has the commit that it began from, which two branches may share.
    merged = {key for key, commit in added.items() if commit not in age}
    own = [build for build in builds if build.id not in merged] or builds
    last = min(reversed(own), key=lambda build: age.get(build.commit, len(age)))
    # The line goes on through builds whose commit was amended or squashed, or is unknown.
    for build in own:
        is_rewritten = build.id in added and build.commit not in age
        if build.parent == last.id and (is_rewritten or not build.commit):
            last = build
    return last


def _adding_commits(folder: Path, file: Path) -> dict[str, str]:
    """By a build's id, the latest commit that added its line, other than a merge."""
    options = "--full-history", "--no-merges", "--format=%H", *_PATCHES
    try:
        log = _git(folder, "--literal-pathspecs", "log", *options, "--", str(file.resolve()))
    except (OSError, ValueError, subprocess.SubprocessError):
        return {}
    added, commit = dict[str, str](), ""
    for heading, key in _ADDED.findall(log):
        commit = heading or commit
        if key:
            added.setdefault(key, commit)
    return added


def _is_history_file(file: Path) -> bool:
    return file.suffix == ".jsonl" or file.name == ".gitattributes"


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(
        ["git", "--no-optional-locks", *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS_TO_WAIT,
        check=True,
    )
    return os.fsdecode(done.stdout)
