"""Hands a large dataset to workers through a file that they all map, as joblib's own pools do."""

import tempfile
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from evalreport.core.files import draft


@dataclass(frozen=True)
class _Mapped:
    """It arrives in another process as the value in its file, whose arrays are read-only."""

    path: Path

    def __reduce__(self) -> tuple[object, ...]:
        import joblib

        return joblib.load, (self.path, "r")


class MappedFiles(ExitStack):
    """Temporary files, which last until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self._files: dict[str, _Mapped] = {}
        self._lock = threading.Lock()

    def stand_in(self, key: str, value: object) -> object:
        """What to send in a value's place: the value itself, where there is no room for a file."""
        import joblib

        with self._lock:
            if key not in self._files:
                try:
                    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
                    path = Path(self.enter_context(folder), key)
                    with draft(path.parent, (), durable=False) as whole:
                        joblib.dump(value, whole)
                        self._files[key] = _Mapped(whole.replace(path))
                except OSError:
                    return value
            return self._files[key]
