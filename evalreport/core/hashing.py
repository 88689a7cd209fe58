"""The hashes of everything that is fingerprinted: data, rows, pipelines, code and files."""

import hashlib
import io
import json
import os
import pickle
from pathlib import Path
from typing import Any


def digest(*parts: Any) -> str:
    """Hashes arrays, bytes and JSON-like values. Each part is prefixed by its length."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, bytes):
            kind, body = "bytes", part
        elif hasattr(part, "tobytes"):
            kind, body = f"{part.dtype.str}{part.shape}", part.tobytes()
        else:
            kind, body = "json", json.dumps(part, default=repr).encode()
        hasher.update(f"{kind}:{len(body)}:".encode())
        hasher.update(body)
    return hasher.hexdigest()[:32]


def hash_cells(*tables: object) -> str:
    """A hash of frames or series: of their values, types, labels and index."""
    pickler = pickle.Pickler(file := io.BytesIO())
    # Without the memo, which shows whether two equal cells are one object.
    pickler.fast = True
    pickler.dump(tables)
    return hashlib.sha256(file.getbuffer()).hexdigest()


def sha256(content: bytes | Path) -> str:
    """The SHA-256 of some bytes or of a regular file, as `sha256sum` prints it."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    # Opening a pipe could block for ever.
    if not os.path.isfile(content):
        raise FileNotFoundError(content)
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
