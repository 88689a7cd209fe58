"""Writes the output files of every command.

Writing is locked and atomic, and never overwrites a file that a user changed or that the command
reads. Files that evalreport wrote are recognised by a stamp, or by a manifest. Appending loses
nothing, so it needs neither.
"""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path, PurePosixPath

from evalreport.core.errors import OutputError
from evalreport.core.files import folded, is_reserved
from evalreport.core.hashing import sha256
from evalreport.core.outputs.manifest import PREFIX, Entries, Manifest, read_entries
from evalreport.core.outputs.stamps import is_ours
from evalreport.core.outputs.transaction import Transaction, transaction

Content = bytes | Iterator[bytes]
# Our deepest files are STUDY/DATASET/MODEL.html, so nothing deeper is ever looked at.
_DEPTH = 3
_MOST_NAMED = 10


class Outputs:
    """A locked output folder. Paths are relative to it, and links are never followed."""

    def __init__(self, change: Transaction, reads: Iterable[Path], manifest: Manifest | None):
        self.root, self._change, self._manifest = change.root, change, manifest
        self._reads = {*map(_identity, reads)} - {None}
        self._listed: dict[str, dict[str, bool]] = {}
        self._spellings: dict[str, list[str]] = {}
        if manifest and manifest.name:
            manifest.entries = read_entries(self.root / manifest.name)

    def entries(self, folder: str = "") -> dict[str, bool]:
        """The paths directly in a folder, and whether each is itself a real folder."""
        if folder not in self._listed:
            paths = {}
            with suppress(FileNotFoundError), os.scandir(self.root / folder) as listing:
                for entry in listing:
                    path = f"{folder}/{entry.name}".lstrip("/")
                    paths[path] = entry.is_dir(follow_symlinks=False)
                    self._spellings.setdefault(folded(path), []).append(path)
            self._listed[folder] = paths
        return self._listed[folder]

    def files(self, folder: str) -> Iterator[str]:
        """The files and links under a folder, down to `_DEPTH` levels."""
        with suppress(PermissionError):
            for path, is_folder in self.entries(folder).items():
                if not is_folder:
                    yield path
                elif path.count("/") + 1 < _DEPTH:
                    yield from self.files(path)

    def owns(self, path: str) -> bool:
        """Whether we wrote this file at this place, and nobody has edited it."""
        return (
            self._manifest.lists(self.root / path) if self._manifest else is_ours(self.root, path)
        )

    def holds(self, path: str, content: Content) -> bool:
        """Whether the file exists in this exact letter case and has this content, ignoring CRLF."""
        places, file = _path_and_parents(path), self.root / path
        with suppress(OSError):
            if (
                isinstance(content, bytes)
                and file.is_file()
                and file.stat().st_size <= 2 * len(content)
                and all(place in self.entries(place.rpartition("/")[0]) for place in places)
            ):
                existing = file.read_bytes()
                return content in (existing, existing.replace(b"\r\n", b"\n"))
        return False

    def check(self, paths: Iterable[str], unchanged: Collection[str] = ()) -> None:
        """Raises `OutputError` unless all these files can be written."""
        obstacles = {self._obstacle(path, path in unchanged): None for path in paths}
        reasons = [reason for reason in obstacles if reason]
        if reasons:
            if len(reasons) > _MOST_NAMED:
                reasons[_MOST_NAMED:] = [f"And {len(reasons) - _MOST_NAMED:,} more."]
            raise _refusal(" ".join(reasons), "Move what is in the way, or write elsewhere.")

    def write(self, files: Mapping[str, Content], stale: Iterable[str] = ()) -> list[str]:
        """Writes `files`, and deletes the `stale` ones that are ours. Returns the deleted paths."""
        changed = {path: new for path, new in files.items() if not self.holds(path, new)}
        self.check(files, unchanged=files.keys() - changed.keys())
        deleted = [path for path in stale if self.owns(path) and not self._is_read(path)]
        change, manifest = self._change, self._manifest
        change.begin()
        drafts = {
            path: change.draft([content] if isinstance(content, bytes) else content)
            for path, content in changed.items()
        }
        if manifest:
            written = {
                path: {sha256(new if isinstance(new, bytes) else drafts[path]): manifest.origin}
                for path, new in files.items()
            }
            old, staying = manifest.entries, self.entries().keys() - set(deleted)
            # List both old and new hashes while writing, so that a killed command can run again.
            self._save(manifest, old | {path: old.get(path, {}) | written[path] for path in files})
        # On a case-insensitive disk, delete a name that differs only in case before writing.
        places = {place for path in changed for place in _path_and_parents(path)}
        taken = {*map(folded, places)}
        respelt = [p for p in deleted if taken & {*map(folded, {*_path_and_parents(p)} - places)}]
        for path in respelt:
            change.delete(self.root / path)
        for path, whole in drafts.items():
            change.put(whole, self.root / path)
        for path in (path for path in deleted if path not in respelt):
            change.delete(self.root / path)
        if manifest:
            self._save(manifest, {name: old[name] for name in old.keys() & staying} | written)
        return deleted

    def check_append(self, paths: Collection[str]) -> None:
        """Raises `OutputError` unless `append` can add to these files, whoever wrote them."""
        self.check(paths, unchanged=paths)
        for place in (self.root, *(self.root / path for path in paths)):
            if place.exists() and not os.access(place, os.W_OK):
                raise _refusal(f"{place} is not writable.", "Allow it, or write elsewhere.")
            if place.exists() and not (place.is_dir() or place.is_file()):
                raise _refusal(f"{place} is a pipe or a device.", "Write elsewhere.")

    def append(self, lines: Mapping[str, Callable[[bytes], bytes]]) -> list[str]:
        """Adds to each file the line, if any, that its function makes from the file's content.

        A file keeps every byte that it had, and its line ending. Returns the paths that grew.
        """
        self.check_append(lines)
        self._change.begin()
        grown = []
        for path, make_line in lines.items():
            file = self.root / path
            content = file.read_bytes() if file.exists() else b""
            line, end = make_line(content), b"\r\n" if b"\r\n" in content else b"\n"
            if line:
                gap = end if content and not content.endswith(b"\n") else b""
                whole = self._change.draft([content, gap, line, end])
                with suppress(OSError):
                    shutil.copymode(file, whole)
                self._change.put(whole, file)
                grown.append(path)
        return grown

    def _save(self, manifest: Manifest, entries: Entries) -> None:
        is_new, manifest.entries = entries != manifest.entries, entries
        if manifest.name and is_new:
            self._change.put(self._change.draft([manifest.text()]), self.root / manifest.name)

    def _is_read(self, path: str) -> bool:
        return _identity(self.root / path) in self._reads

    def _obstacle(self, path: str, unchanged: bool) -> str | None:
        """Why a file cannot be written at this path, or None if it can."""
        _check_names(path.split("/"), self.root / path)
        if self._is_read(path):
            raise _refusal(f"{self.root / path} is an input of this command.", "Write elsewhere.")
        folder = ""
        for here in reversed(_path_and_parents(path)):
            shown, entries = self.root / here, self.entries(folder)
            if here not in entries:
                for other in entries.keys() & self._spellings.get(folded(here), ()):
                    if not self._owns_all(other, entries[other]):
                        return f'{self.root / other} differs only by case from "{shown.name}".'
                break
            if here != path and entries[here]:
                folder = here
            elif shown.is_symlink():
                return f"{shown} is a link, which evalreport does not write through."
            elif here != path:
                return f"{shown} is a file, where a folder must go."
            elif entries[here]:
                return f"{shown} is a folder, where a file must go."
            elif unchanged:
                return None
            elif not self.owns(here):
                writer = self._manifest.writer if self._manifest else "evalreport"
                return f"{shown} exists, and was not written there by {writer}, or has been edited."
        nearest = _nearest_existing(self.root / folder)
        return None if os.access(nearest, os.W_OK | os.X_OK) else f"{nearest} is not writable."

    def _owns_all(self, path: str, is_folder: bool) -> bool:
        """Whether we wrote this file, or every file under this folder."""
        if not is_folder:
            return self.owns(path)
        inside = self.entries(path) if path.count("/") + 1 < _DEPTH else {}
        return bool(inside) and all(self._owns_all(*entry) for entry in inside.items())


@contextmanager
def outputs_in(
    root: Path, reads: Iterable[Path] = (), manifest: Manifest | None = None
) -> Iterator[Outputs]:
    """Locks a folder, which need not exist. An error in the block undoes what it has written."""
    try:
        # Check only the folders that the user named, not the working folder or its parents.
        given = [p for p in (root, *root.parents) if not Path.cwd().is_relative_to(p)]
        _check_names((place.name for place in given), root)
        if not (nearest := _nearest_existing(root)).is_dir():
            raise _refusal(f"{nearest} is not a folder.", "Write elsewhere.")
        with transaction(root) as change:
            yield Outputs(change, reads, manifest)
    except OSError as error:
        raise _refusal(f"{root} could not be changed: {error}.") from None


def check_file(path: Path, command: str, reads: Iterable[Path]) -> None:
    """Raises `OutputError` if `write_file` could not write to this path."""
    with _outputs_for_file(path, command, reads) as outputs:
        outputs.check([path.name])


def write_file(path: Path, command: str, reads: Iterable[Path], content: Content) -> None:
    """Writes one file, which only the same `command`, such as "fit", may replace."""
    with _outputs_for_file(path, command, reads) as outputs:
        outputs.write({path.name: content})


def _outputs_for_file(
    path: Path, command: str, reads: Iterable[Path]
) -> AbstractContextManager[Outputs]:
    if os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise _refusal(f"{path} is a folder, a link or a device.", "Name a file.")
    if not os.path.isdir(path.parent):
        raise _refusal(f"there is no folder {path.parent}.", "Make it, or write elsewhere.")
    # One manifest per file, since users may share a folder. A name has 255 bytes at most.
    name = f"{PREFIX}{command.rpartition('--')[2]}-{path.name[:50]}"
    # An empty file, as mktemp leaves, holds nothing to lose.
    return outputs_in(path.parent, reads, Manifest(name, f"evalreport {command}", takes_empty=True))


def _refusal(reason: str, advice: str = "") -> OutputError:
    return OutputError(f"Nothing was written: {reason} {advice}".rstrip())


def _check_names(names: Iterable[str], path: Path) -> None:
    for name in filter(is_reserved, names):
        raise _refusal(f'Windows reserves the name "{name}", in {path}.', "Choose another.")


def _nearest_existing(path: Path) -> Path:
    """The path if it exists, or else the deepest of its folders that does."""
    return next(filter(os.path.lexists, (path, *path.absolute().parents)), path)


def _path_and_parents(path: str) -> list[str]:
    """A path, followed by its parent folders."""
    return [path, *map(str, PurePosixPath(path).parents[:-1])]


def _identity(path: Path) -> object:
    """A file's device and inode, which all links to it share. None if it is absent."""
    with suppress(OSError, ValueError):
        status = path.stat()
        # Some drives on Windows do not number their files.
        return status.st_dev, status.st_ino or os.path.realpath(path)
    return None
