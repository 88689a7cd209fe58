"""The stamp that ends every file of a site: a hash of the file's path and content.

A file that was copied, renamed or edited no longer matches its stamp, so is never overwritten.
"""

import contextlib
import hashlib
import os
import re
import stat
from pathlib import Path, PurePosixPath

_COMMENT = (b"<!-- evalreport stamp: ", b" -->\n")
# What stands before and after the hash, by the kind of file.
_FORMS = {
    ".html": _COMMENT,
    ".md": _COMMENT,
    ".js": (b"// evalreport stamp: ", b"\n"),
    ".json": (b',"stamp":"', b'"}\n'),
}
_DIGITS = 32
_TAIL = 100
# A user may have added a long note below the stamp.
_EDITED_TAIL = 100_000


def stamped(path: str, text: str) -> bytes:
    """Returns `text` with its stamp for `path` appended. JSON must be a non-empty object."""
    suffix = PurePosixPath(path).suffix
    before, after = _FORMS[suffix]
    body = text.encode().rstrip()
    start = (body.removesuffix(b"}") if suffix == ".json" else body + b"\n") + before
    return start + _hash(path, start) + after


def is_ours(root: Path, path: str) -> bool:
    """Whether a file's stamp matches its path and content."""
    if (form := _FORMS.get(PurePosixPath(path).suffix)) is None:
        return False
    ending = rb"%b([0-9a-f]{%d})%b\s*\Z" % (form[0], _DIGITS, re.escape(form[1].rstrip()))
    try:
        status = os.lstat(root / path)
        if not stat.S_ISREG(status.st_mode):
            return False
        with open(root / path, "rb") as file:
            offset = file.seek(max(0, status.st_size - _TAIL))
            stamp = re.search(ending, file.read())
            if stamp is None:
                return False
            file.seek(0)
            return _hash(path, file.read(offset + stamp.start(1))) == stamp[1]
    except OSError:
        return False


def was_stamped(file: Path) -> bool:
    """Whether a file began as one of ours, even if it has been edited since."""
    with contextlib.suppress(OSError):
        if file.suffix in _FORMS and file.is_file():
            with open(file, "rb") as opened:
                opened.seek(max(0, file.stat().st_size - _EDITED_TAIL))
                return _FORMS[file.suffix][0] in opened.read()
    return False


def _hash(path: str, content: bytes) -> bytes:
    digest = hashlib.sha256(os.fsencode(path) + b"\0")
    # Git may check text out with CRLF.
    digest.update(content.replace(b"\r", b""))
    return digest.hexdigest()[:_DIGITS].encode()
