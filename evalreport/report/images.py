"""Embeds image files in pages as `data:` URLs."""

import base64
import contextlib
import os
import re
from pathlib import Path, PureWindowsPath
from urllib.parse import quote, unquote
from xml.etree import ElementTree

from evalreport.core import limits
from evalreport.core.errors import Refused

# One letter before a colon is a Windows drive.
_WHOLE = re.compile(r"(?!file:)[a-z][a-z\d+.-]+:", re.IGNORECASE)
_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftypavi[fs]",
    "x-icon": rb"\0\0\x01\0",
}


def is_whole(address: str) -> bool:
    """Whether an address is an absolute URL, with a scheme other than `file:`."""
    return bool(_WHOLE.match(address))


def is_file(address: str) -> bool:
    """Whether an address names a file, and not the web or a place on its own page."""
    return not is_whole(address) and not address.startswith(("//", "#"))


def path_of(address: str) -> str:
    """The file's path in an address, without its query or fragment."""
    return unquote(re.split("[?#]", address)[0]).replace("\\", "/")


def embed(address: str, start: Path, folder: Path, owner: str) -> str:
    """The `data:` URL of the image at `address`, a path relative to the folder `start`.

    The file must be inside `folder`, which errors name by its `owner`, such as "the study's".
    """
    path = path_of(address)
    named = f'the image "{path}"'
    if not path or "\0" in path:
        raise Refused("an image has no file name.")
    if PureWindowsPath(path).anchor or path.lower().startswith("file:"):
        raise Refused(f"{named} has an absolute path. Put it in {owner} folder, and name it so.")
    file = Path(os.path.realpath(start / path))
    if not file.is_relative_to(os.path.realpath(folder)):
        raise Refused(f"{named} leads outside {owner} folder. Copy it into that folder.")
    if not os.path.isfile(file):
        raise Refused(f"{named} is no file in {start}.", code="unreadable")
    try:
        advice = "Scale it down, or link to it on the web."
        what = named.replace("{", "{{").replace("}", "}}") + " has {} bytes"
        limits.check(file.stat().st_size, limits.IMAGE_BYTES, what, advice)
        content = file.read_bytes()
    except OSError as error:
        raise Refused(f"{named} cannot be read: {error.strerror}.", code="unreadable") from None
    kind = _media_type(content)
    if kind is None:
        raise Refused(
            f"{named} is not PNG, JPEG, GIF, WebP, AVIF, ICO, or SVG with its xmlns. "
            "Save it as one of these."
        )
    _, separator, view = address.partition("#")
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}{separator}{quote(view)}"


def size_of(embedded: str) -> int:
    """The size in bytes of the file in a `data:` address."""
    return len(embedded.partition(",")[2].partition("#")[0].rstrip("=")) * 3 // 4


def _media_type(content: bytes) -> str | None:
    """The image type, detected from the content, since a file's extension cannot be trusted."""
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return kind
    with contextlib.suppress(ElementTree.ParseError, ValueError, LookupError):
        if ElementTree.fromstring(content).tag == "{http://www.w3.org/2000/svg}svg":
            return "svg+xml"
    return None
