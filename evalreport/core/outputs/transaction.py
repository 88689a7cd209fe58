"""Changes a folder's files together or not at all, one writer at a time."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from evalreport.core.files import DRAFT_NAME, draft, draft_path, folded
from evalreport.core.hashing import digest

_SECONDS_BETWEEN_TRIES = (0.05, 0.2, 0.5)


@dataclass(frozen=True)
class Transaction:
    """Changes to the files under `root`. An error runs `undo`, and `tidy` always runs last."""

    root: Path
    undo: ExitStack
    tidy: ExitStack

    def begin(self) -> None:
        """Makes the folder, and clears it of the drafts of any writer that was killed."""
        self._make(self.root)
        for name in filter(DRAFT_NAME.fullmatch, os.listdir(self.root)):
            _try((self.root / name).unlink)

    def draft(self, content: Iterable[bytes]) -> Path:
        return self.tidy.enter_context(draft(self.root, content))

    def put(self, whole: Path, file: Path) -> None:
        """Moves a draft into place. A reader finds the old file or the new, never neither."""
        self._make(file.parent)
        if os.path.lexists(file):
            old = self._backup_path()
            try:
                os.link(file, old)
            except OSError:
                # FAT and some network drives have no hard links.
                shutil.copy2(file, old)
            self.undo.callback(_try, old.replace, file)
        else:
            self.undo.callback(_try, file.unlink)
        _move(whole, file)

    def delete(self, file: Path) -> None:
        """Deletes a file, and the folders that this empties."""
        self.undo.callback(_try, os.renames, old := self._backup_path(), file)
        _move(file, old)
        for folder in file.relative_to(self.root).parents[:-1]:
            _try((self.root / folder).rmdir)

    def _backup_path(self) -> Path:
        self.tidy.callback(_try, (path := draft_path(self.root)).unlink)
        return path

    def _make(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make(folder.parent)
            folder.mkdir(exist_ok=True)
            self.tidy.callback(_try, folder.rmdir)


@contextmanager
def transaction(root: Path) -> Iterator[Transaction]:
    """Locks a folder and yields a transaction on it. The lock is released if the process dies."""
    # Imported lazily, since worker processes import this module but never write.
    from filelock import FileLock

    # filelock leaves its file behind, so keep it out of `root`, which may be published. Each user
    # has a lock folder, since filelock cannot open another user's file in /tmp.
    locks = Path(tempfile.gettempdir(), "evalreport-locks")
    if sys.platform != "win32":
        locks = locks.with_name(f"{locks.name}-{os.getuid()}")
    lock = FileLock(locks / digest(folded(os.path.realpath(root))))
    with lock, ExitStack() as tidy, ExitStack() as undo:
        yield Transaction(root, undo, tidy)
        undo.pop_all()


def _move(source: Path, target: Path) -> None:
    # Windows refuses while a file is open, as it is for a moment in `serve` or a virus scanner.
    for seconds in _SECONDS_BETWEEN_TRIES:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(seconds)
    os.replace(source, target)


def _try(action: Callable[..., object], *paths: Path) -> None:
    with suppress(OSError):
        action(*paths)
