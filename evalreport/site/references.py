"""The addresses in the HTML and CSS of a user's templates."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass

from evalreport.report.images import path_of

_FLAGS = re.IGNORECASE | re.DOTALL
_INSIDE = r"""(?:"[^"]*"|'[^']*'|[^'">])*"""
# A comment, a script or stylesheet with its text, or any other opening tag.
_PIECE = re.compile(
    rf"<!--.*?-->|(<(script|style)\b{_INSIDE}>)(.*?)(?=</\2)|(<[a-z]{_INSIDE}>)", _FLAGS
)
_ATTRIBUTE = re.compile(r"""([\w:-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_URL = re.compile(r"""/\*.*?\*/|\burl\(\s*("[^"]*"|'[^']*'|[^\s)]*)\s*\)""", _FLAGS)
# In a srcset, an address may be followed by its width or density.
_CANDIDATE = re.compile(r"([^\s,]\S*[^\s,])(,|[^,]*)")
_ICON = re.compile(r"""<link\b.*\brel\s*=\s*["']?[\w -]*icon""", _FLAGS)
_NO_IMAGES = (".css", ".woff", ".woff2", ".ttf", ".otf", ".eot")


@dataclass(frozen=True)
class Reference:
    """An address, and where in the text its tag starts."""

    address: str
    is_image: bool
    offset: int


Change = Callable[[Reference], str | None]


def rewrite(markup: str, change: Change) -> str:
    """The markup, with each address for which `change` has another replaced by that."""

    def piece(match: re.Match[str]) -> str:
        opening, name, text, tag = match.groups()
        if opening is None:
            return _tag(tag, match.start(), change) if tag else match[0]
        if name.lower() == "style":
            text = _css(text, match.start(3), change)
        return _tag(opening, match.start(), change) + text

    return _PIECE.sub(piece, markup)


def _tag(tag: str, offset: int, change: Change) -> str:
    shows = bool(re.match(r"<(img|image)\b", tag, _FLAGS) or _ICON.match(tag))

    def changed(address: str, is_image: bool) -> str:
        return change(Reference(address.strip(), is_image, offset)) or address

    def attribute(match: re.Match[str]) -> str:
        name, new = match[1].lower(), (old := html.unescape(_unquoted(match[2])))
        if name == "style":
            new = _css(old, offset, change)
        elif name == "srcset":
            new = _CANDIDATE.sub(lambda found: changed(found[1], True) + found[2], old)
        elif name in ("src", "href", "xlink:href"):
            new = changed(old, shows)
        return match[0] if new == old else f'{match[1]}="{html.escape(new)}"'

    return _ATTRIBUTE.sub(attribute, tag)


def _css(css: str, offset: int, change: Change) -> str:
    def url(match: re.Match[str]) -> str:
        if not (address := _unquoted(match[1] or "")):
            return match[0]
        is_image = not path_of(address).lower().endswith(_NO_IMAGES)
        new = change(Reference(address, is_image, offset + match.start()))
        return f"url({new})" if new else match[0]

    return _URL.sub(url, css)


def _unquoted(value: str) -> str:
    return value[1:-1] if value.startswith(("'", '"')) else value
