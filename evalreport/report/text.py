"""Users' text for pages and charts: names made safe and short, authored Markdown, parameters."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal
from unicodedata import bidirectional

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from pydantic import JsonValue

from evalreport.report.images import is_file, path_of
from evalreport.results.wording import shorten

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ISOLATE, _END_ISOLATE = "\u2068", "\u2069"


def printable(text: str) -> str:
    """Replaces characters that XML forbids with visible symbols. They would crash vl-convert."""

    def sign(match: re.Match[str]) -> str:
        code = ord(match[0])
        return chr(0x2400 + code) if code < 0x20 else "\ufffd"

    return _FORBIDDEN.sub(sign, text)


def css_string(text: str) -> Markup:
    """Text as a quoted CSS string, escaped so that it cannot close the string or <style>."""
    escaped = re.sub(r"[^\w .-]", lambda match: f"\\{ord(match[0]):x} ", printable(text))
    return Markup(f'"{escaped}"')


def distinct(labels: Sequence[str], length: int) -> list[str]:
    """Shortens labels to `length`, keeping the part where similar ones differ.

    If two are still equal, all labels are numbered.
    """
    cut_to: defaultdict[str, set[str]] = defaultdict(set)
    for label in labels:
        cut_to[shorten(label, length)].add(label)
    short = [_apart(label, cut_to[shorten(label, length)] - {label}, length) for label in labels]
    if len(set(short)) == len(short):
        return short
    return [f"{i} {shorten(label, length - 3)}" for i, label in enumerate(labels, 1)]


def _shared_start(one: str, other: str) -> int:
    """The length of the common prefix of two strings."""
    differing = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _apart(label: str, others: set[str], length: int) -> str:
    """A label shortened to its start and the part where it first differs from the closest other."""
    if not others or len(label) <= length:
        return shorten(label, length)
    parting = max(_shared_start(label, other) for other in others)
    head = length // 4
    room = length - head - 2
    start = max(head, parting - room // 2)
    rest = "…" if start + room < len(label) else ""
    return f"{label[:head].rstrip()}…{label[start : start + room].strip()}{rest}"


def isolated(name: str) -> str:
    """Wraps a right-to-left name in Unicode isolates, so that it cannot reorder nearby text."""
    if name.isascii() or _ISOLATE in name:
        return name
    leftwards = any(bidirectional(letter) in ("R", "AL", "RLE", "RLO") for letter in name)
    return f"{_ISOLATE}{name}{_END_ISOLATE}" if leftwards else name


@cache
def markdown_parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table")


def addresses(text: str, kind: Literal["image", "link"]) -> list[str]:
    """The addresses of the images, or of the links, in authored text."""
    name, attribute = ("image", "src") if kind == "image" else ("link_open", "href")
    blocks = markdown_parser().parse(text) if "[" in text else []
    spans = (span for block in blocks for span in block.children or ())
    return [str(span.attrs[attribute]) for span in spans if span.type == name]


def parse_authored(text: str, images: Mapping[str, str] | None = None) -> list[Token]:
    """Parses authored Markdown, replacing each image so that the page fetches nothing.

    `images` maps addresses to `data:` URLs. If it is None, no image is embedded at all.
    """
    blocks = markdown_parser().parse(text)
    for block in blocks:
        spans, links = [], 0
        for span in block.children or ():
            links += {"link_open": 1, "link_close": -1}.get(span.type, 0)
            spans += _image(span, images, in_link=links > 0) if span.type == "image" else [span]
        block.children = spans or block.children
    return blocks


def _image(image: Token, images: Mapping[str, str] | None, *, in_link: bool) -> list[Token]:
    """The tokens that replace an image: an embedded copy, a link if it is remote, or its name."""

    def words(text: str, kind: str = "text") -> Token:
        return Token(kind, "", 0, content=text)

    address = str(image.attrs["src"])
    inline = address.startswith("data:")
    alt = "".join(" " if "break" in span.type else span.content for span in image.children or ())
    if images is not None and (inline or address in images):
        attrs = {**image.attrs, "src": images.get(address, address)}
        return [image.copy(attrs=attrs, children=[words(alt)])]
    if inline or is_file(address):
        caption = words(f"Image: {alt}" if alt else "Image")
        named = [words(" ("), words(path_of(address), "code_inline"), words(")")]
        return [caption] if inline else [caption, *named]
    if in_link:
        return [words(alt or address)]
    opening = Token("link_open", "a", 1, attrs={"href": address})
    return [opening, words(alt or address), Token("link_close", "a", -1)]


def markdown(text: str, images: Mapping[str, str] | None = None) -> Markup:
    """Authored text as HTML. Raw HTML stays text, and headings rank below the page's own."""
    parser = markdown_parser()
    tokens = parse_authored(text, images)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def parameter(value: JsonValue) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


def parameters(params: dict[str, JsonValue]) -> str:
    return ", ".join(f"{key} = {parameter(value)}" for key, value in params.items()) or "defaults"
