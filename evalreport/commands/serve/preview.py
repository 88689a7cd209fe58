"""Serves a site on loopback, adding to each page a notice of whether its numbers are current."""

import contextlib
import html
import mimetypes
import os
import re
import socketserver
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote

from evalreport.commands.serve.events import BuildStep
from evalreport.commands.serve.notice import State, notice_for
from evalreport.core.errors import InputError, Problem

# Any other Host header is rejected, to prevent DNS rebinding.
_HOST = re.compile(r"(localhost|127\.0\.0\.1)(:\d+)?", re.IGNORECASE)
_NOTICE = "/.notice"
# A page asks for its notice five times a second, and once a second from a hidden tab.
_SECONDS_OPEN = 3.0
_MOST_OPEN = 3
_BLANK = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>evalreport</title>'
    '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
    '<meta name="color-scheme" content="light dark">'
    '<body style="display:grid;grid-template-rows:1fr;min-height:100vh;margin:0">'
    '<main style="font-family:system-ui;margin:2rem;overflow-wrap:anywhere">%s</main></body></html>'
)


class Preview(socketserver.ThreadingTCPServer):
    """The HTTP server of the site at `root`. Its pages show its `state`."""

    daemon_threads = True
    # On Windows, this would share a port that is in use.
    allow_reuse_address = os.name != "nt"

    def __init__(self, root: Path, port: int) -> None:
        self.root, self.state = root, State(BuildStep("Starting"))
        self._asked: dict[str, float] = {}
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            message = f"port {port} cannot be used: {error.strerror}. Choose another with --port."
            raise InputError([Problem("", "", message)]) from None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/"

    def open_pages(self) -> list[str]:
        """The paths of the pages that have just asked for their notice, the latest first.

        The latest always counts, since a tab that has long been hidden asks only once a minute.
        """
        asked, since = self._asked.copy(), time.monotonic() - _SECONDS_OPEN
        latest = sorted(asked, key=asked.__getitem__, reverse=True)[:_MOST_OPEN]
        return latest[:1] + [path for path in latest[1:] if asked[path] > since]

    def note_open(self, path: str) -> str | None:
        """Notes that the page at a URL path is open, and returns its path in the site."""
        with contextlib.suppress(OSError, ValueError):
            file = self.find(path)
            place = self.place_of(file / "index.html" if file.is_dir() else file)
            if file.exists():
                self._asked[place] = time.monotonic()
            return place
        return None

    def place_of(self, file: Path) -> str:
        """The path in the site of a file that `find` gave."""
        return file.relative_to(os.path.realpath(self.root)).as_posix()

    def find(self, path: str) -> Path:
        """The file for a URL path. Raises `FileNotFoundError` if hidden or outside the site."""
        root = Path(os.path.realpath(self.root))
        file = Path(os.path.realpath(root / path.lstrip("/")))
        if file.is_relative_to(root):
            parts = (*Path(path).parts, *file.relative_to(root).parts)
            if not any(part.startswith(".") for part in parts):
                return file
        raise FileNotFoundError(path)


class _Handler(BaseHTTPRequestHandler):
    server: Preview

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing, since the terminal shows the builds."""

    def do_GET(self) -> None:
        # Read before the file, so that an old page never carries a new version.
        state, (address, _, query) = self.server.state, self.path.partition("?")
        path = unquote(address)
        if not _HOST.fullmatch(self.headers.get("Host", "")):
            return self.send_error(HTTPStatus.FORBIDDEN, explain=f"Open {self.server.url}")
        if path == _NOTICE:
            asking = parse_qs(query).get("place")
            place = self.server.note_open(asking[0]) if asking else None
            return self._send(HTTPStatus.OK, "application/json", notice_for(state, place).to_json())
        try:
            file = self.server.find(path + "index.html" * path.endswith("/"))
            if file.is_dir():
                location = f"/{quote(path.strip('/'))}/"
                return self._send(HTTPStatus.FOUND, "text/plain", b"", Location=location)
            body = file.read_bytes()
        except (OSError, ValueError):
            return self._missing(state)
        kind = "text/plain" if file.suffix == ".md" else mimetypes.guess_type(file.name)[0]
        place = self.server.place_of(file)
        # A download, such as of report.html, has no destination and must be the file itself.
        destination = self.headers.get("Sec-Fetch-Dest")
        if kind == "text/html" and destination != "empty":
            if state.ahead and place in state.ahead.pages:
                body = state.ahead.pages[place].encode()
            return self._page(HTTPStatus.OK, body, state, place)
        is_text = file.suffix in (".md", ".json")
        if is_text and destination == "document" and notice_for(state, place).old:
            text = html.escape(body.decode(errors="replace"))
            page = _BLANK % f'<pre style="white-space:pre-wrap">{text}</pre>'
            return self._page(HTTPStatus.OK, page.encode(), state, place)
        self._send(HTTPStatus.OK, kind or "application/octet-stream", body)

    do_HEAD = do_GET

    def _missing(self, state: State) -> None:
        status, text = HTTPStatus.NOT_FOUND, "No such page."
        if state.step:
            status = HTTPStatus.SERVICE_UNAVAILABLE
            text = "This page is not built. It will reload when the build ends."
        elif not state.published:
            text = "This page is not built. It will reload when the error is mended."
        link = ' <a href="/">All studies</a>' if self.path != "/" else ""
        self._page(status, (_BLANK % f"<p>{text}{link}</p>").encode(), state, None)

    def _page(self, status: HTTPStatus, body: bytes, state: State, place: str | None) -> None:
        address = f"{_NOTICE}?place={quote(place or '', errors='replace')}"
        self._send(status, "text/html", notice_for(state, place).added_to(body, address))

    def _send(self, status: HTTPStatus, kind: str, body: bytes, **headers: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind + "; charset=utf-8" * kind.startswith("text/"))
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
