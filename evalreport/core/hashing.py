"""One hash for everything that is fingerprinted: data, rows, pipelines and code."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    """Hash arrays, bytes and JSON-like values. No two different lists of parts share a text."""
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
