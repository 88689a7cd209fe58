"""Small image files, blank charts, and the docs' example of a template."""

import base64
import re
import struct
import zlib
from pathlib import Path

from evalreport.compiler.render import Renderer
from tests.report.drawers import undrawn

SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><circle r="9"/></svg>'


def png(width=3, size=0):
    """A grey image, padded to `size` bytes."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    head = b"IHDR" + struct.pack(">IIBBBBB", width, 20, 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\x80" * width) * 20)
    return (b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (head, pixels, b"IEND")))).ljust(size, b"\0")


def address(content, kind="png"):
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def blank_charts(monkeypatch):
    """Builds in this process then draw no chart and bundle no script, which take seconds."""
    monkeypatch.setattr(Renderer, "_draw_anew", lambda _, charts: undrawn(charts).items())
    monkeypatch.setattr(Renderer, "assets", lambda _: {})


def documented_template():
    page = (Path(__file__).parents[2] / "docs/guides/publishing.md").read_text(encoding="utf-8")
    return re.search(r"```jinja\n(.*?)```", page, re.DOTALL)[1]
