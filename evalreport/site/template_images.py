"""Embeds the images that a user's templates name, and finds their links that will be dead."""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import accumulate
from pathlib import Path

from markupsafe import Markup

from evalreport.core import limits
from evalreport.core.errors import InputError, Problem, Refused
from evalreport.report.images import embed, is_file, path_of, size_of

_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
# Stands for Jinja code while a template's source is read as HTML.
_COMPUTED = "\ufffc"
_CSS_COMMENT_OR_URL = re.compile(
    r"""/\*.*?\*/|\burl\(\s*("[^"]*"|'[^']*'|[^\s)]*)\s*\)""", re.IGNORECASE | re.DOTALL
)
# In a srcset, an address may be followed by its width or density.
_SRCSET_CANDIDATE = re.compile(r"([^\s,]\S*[^\s,])(,|[^,]*)")
_NOT_IMAGES = (".css", ".woff", ".woff2", ".ttf", ".otf", ".eot")


@dataclass(frozen=True)
class Reference:
    """An address in HTML or CSS, with the line on which its tag or its `url()` starts."""

    address: str
    is_image: bool
    line: int


class TemplateImages:
    """Embeds images from a templates folder. Addresses are relative to that folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_address: dict[str, str] = {}

    def embedded(self, block: str) -> Markup:
        """A rendered HTML block, with its images embedded as `data:` URLs."""
        try:
            return Markup(_Rewriter(str(block), self._embed).rewritten())
        except Refused as refusal:
            raise InputError([refusal.problem(self._folder)]) from None

    def review(self, sources: Mapping[Path, str]) -> list[str]:
        """Checks each literal address in these templates, and returns warnings of dead links."""
        problems: list[Problem] = []
        warnings, total = [], 0
        for file, source in sources.items():
            for reference in _literal_references(file, source):
                try:
                    image = self._embed(reference)
                except Refused as refusal:
                    problems.append(refusal.problem(file, f"line {reference.line}"))
                    continue
                if image:
                    total += size_of(image)
                elif reference.address and is_file(reference.address):
                    warnings.append(
                        f'{file}: line {reference.line}: the link "{reference.address}" will be '
                        "dead in report.html, which is read without the files around it. Give a "
                        "full https:// address, use {{ home }}, or {% include %} the file."
                    )
        try:
            limits.check(total, limits.IMAGE_BYTES_IN_ALL, "shows {} bytes of images")
        except Refused as refusal:
            problems.append(refusal.problem(self._folder))
        if problems:
            raise InputError(problems)
        return list(dict.fromkeys(warnings))

    def _embed(self, reference: Reference) -> str | None:
        address = reference.address
        if not (reference.is_image and address and is_file(address)):
            return None
        if address not in self._by_address:
            self._by_address[address] = embed(address, self._folder, self._folder, "the templates'")
        return self._by_address[address]


def _literal_references(file: Path, source: str) -> list[Reference]:
    """The addresses in a template's source that no Jinja code computes."""
    markup = _JINJA.sub(lambda code: _COMPUTED + "\n" * code[0].count("\n"), source)
    if file.suffix in (".css", ".js"):
        tag = "style" if file.suffix == ".css" else "script"
        markup = f"<{tag}>{markup}</{tag}>"
    references: list[Reference] = []
    _Rewriter(markup, references.append).rewritten()
    return [reference for reference in references if _COMPUTED not in reference.address]


class _Rewriter(HTMLParser):
    """Rewrites the URLs in HTML and its CSS with `change`, which returns None to keep one.

    Only tags with a changed URL are serialised again. All other markup is kept as it was.
    """

    def __init__(self, markup: str, change: Callable[[Reference], str | None]) -> None:
        super().__init__()
        self._markup, self._change = markup, change
        self._line_starts = [0, *accumulate(len(line) + 1 for line in markup.split("\n"))]
        self._pieces: list[str] = []
        self._copied_up_to = 0
        self._in_style = False

    def rewritten(self) -> str:
        self.feed(self._markup)
        self.close()
        return "".join(self._pieces) + self._markup[self._copied_up_to :]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_style = tag.strip(_COMPUTED) == "style"
        self._rewrite_tag(tag, attrs, ">")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._rewrite_tag(tag, attrs, "/>")

    def handle_endtag(self, tag: str) -> None:
        self._in_style = False

    def handle_data(self, data: str) -> None:
        if self._in_style:
            self._replace(data, self._css(data))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # Browsers read `<![...>` as a comment, where older Pythons raise an error.
        return self.parse_bogus_comment(i)

    def _rewrite_tag(self, tag: str, attrs: list[tuple[str, str | None]], end: str) -> None:
        is_icon = tag == "link" and "icon" in (dict(attrs).get("rel") or "").lower()
        is_image = is_icon or tag.strip(_COMPUTED) in ("img", "image")
        changed = [(name, text and self._attribute(name, text, is_image)) for name, text in attrs]
        if changed != attrs:
            spelt = (
                f" {name}" if text is None else f' {name}="{html.escape(text)}"'
                for name, text in changed
            )
            self._replace(self.get_starttag_text() or "", f"<{tag}{''.join(spelt)}{end}")

    def _attribute(self, name: str, text: str, is_image: bool) -> str:
        def changed(address: str, is_image: bool) -> str:
            return self._change(Reference(address.strip(), is_image, self.getpos()[0])) or address

        match name.strip(_COMPUTED):
            case "style":
                return self._css(text)
            case "srcset":
                return _SRCSET_CANDIDATE.sub(lambda parts: changed(parts[1], True) + parts[2], text)
            case "src" | "href" | "xlink:href":
                return changed(text, is_image)
        return text

    def _css(self, css: str) -> str:
        def url(match: re.Match[str]) -> str:
            address = match[1] or ""
            if address.startswith(("'", '"')):
                address = address[1:-1]
            if not address:
                return match[0]
            is_image = not path_of(address).lower().endswith(_NOT_IMAGES)
            line = self.getpos()[0] + css.count("\n", 0, match.start())
            new = self._change(Reference(address, is_image, line))
            return f"url({new})" if new else match[0]

        return _CSS_COMMENT_OR_URL.sub(url, css)

    def _replace(self, old: str, new: str) -> None:
        """Replaces `old`, the markup at the parser's position, with `new`."""
        line, column = self.getpos()
        start = self._line_starts[line - 1] + column
        self._pieces += [self._markup[self._copied_up_to : start], new]
        self._copied_up_to = start + len(old)
