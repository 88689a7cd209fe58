"""File helpers: portable names, reading with clear errors, and drafts for atomic writes."""

import contextlib
import os
import re
import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalreport.core.errors import Refused, unknown

DRAFT_NAME = re.compile(r"\.evalreport-draft-[0-9a-f]{32}")
_DEVICE = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE
)


def is_reserved(name: str) -> bool:
    """Whether Windows takes this name for a device, as it does even with a suffix."""
    return _DEVICE.fullmatch(name) is not None


def folded(name: str) -> str:
    """A name as the file systems of macOS and Windows compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def draft_path(folder: Path) -> Path:
    """A new hidden name in a folder, for a file that is still being written."""
    return folder / f".evalreport-draft-{uuid.uuid4().hex}"


@contextlib.contextmanager
def draft(folder: Path, content: Iterable[bytes], *, durable: bool = True) -> Iterator[Path]:
    """Writes a temporary file in a folder. It is deleted unless the block renames it."""
    path = draft_path(folder)
    try:
        with open(path, "xb") as file:
            file.writelines(content)
            if durable:
                # Otherwise a power cut could leave an empty file, which has no stamp or hash.
                file.flush()
                os.fsync(file.fileno())
        yield path
    finally:
        with contextlib.suppress(OSError):
            path.unlink()


def missing_file(path: Path) -> Refused:
    """Returns a `Refused` for a missing file, which suggests the closest name in its folder."""
    neighbours = sorted(file.name for file in path.parent.glob("*"))
    return unknown(f"there is no file {path}.", path.name, neighbours, listed=0)


def read_bytes(path: Path) -> bytes:
    """Returns a file's content. Raises `Refused` if it cannot be read."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise missing_file(path) from None
    except (OSError, ValueError) as error:
        raise Refused(f"{path.name} cannot be read: {error}.", code="unreadable") from None
