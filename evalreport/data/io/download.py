"""Fetches a dataset's file once, and keeps it under its hash."""

import io
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from evalreport.core.errors import Refused, describe_error
from evalreport.data.io.unpacking import Allowance

_SECONDS = 30


class _LimitedFile(io.BufferedWriter):
    """A file that refuses to grow past the limit, since a server may compress what it sends."""

    def __init__(self, path: str) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._allowance = Allowance()

    def write(self, piece: Any, /) -> int:
        self._allowance.spend([len(piece)], "Download it, and give its path in place of url.")
        return super().write(piece)


def download(url: str, sha256: str) -> Path:
    import pooch

    def fetch(address: str, path: str, registry: object) -> None:
        with _LimitedFile(path) as file:
            pooch.HTTPDownloader(timeout=_SECONDS)(address, file, registry)

    pooch.get_logger().setLevel("ERROR")
    name = sha256.lower() + "".join(PurePosixPath(urlsplit(url).path).suffixes[-2:])
    folder = pooch.os_cache("evalreport")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", name, folder, downloader=fetch))
    except (OSError, ValueError) as error:
        if "does not match the known hash" in str(error):
            found = str(error).partition("but got ")[2][:64]
            raise Refused(
                f"the file at url has the hash {found}. If that is the file you mean, set sha256 "
                "to it.",
                "sha256",
            ) from None
        raise Refused(f"cannot be downloaded: {describe_error(error)}", code="unreadable") from None
