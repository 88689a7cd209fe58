"""Names a build after the git commit that its study comes from."""

import os
import subprocess
from collections.abc import Collection
from pathlib import Path

_SECONDS_TO_WAIT = 30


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
