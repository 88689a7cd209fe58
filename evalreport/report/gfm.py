"""Writes GitHub Flavored Markdown in which users' text stays text."""

import html
import re
import textwrap
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from markdown_it.tree import SyntaxTreeNode

from evalreport.report.text import parse_authored, printable

_WORD = re.compile(r"[^\s|`\\]+|[|`\\]")
# GitHub links or renders mentions, issue numbers, URLs, mathematics and emoji even if they are
# escaped with backslashes. Only a code span prevents it.
_LIVE = re.compile(
    r"@\w|#\d|gh-\d|://|www\.|\$|:(\d*[a-z]|[_+-])[\w+-]*:|:\d+:(?!\d)", re.IGNORECASE
)
_MARKUP = re.compile(r"[\\`*\[\]|~#>]|(?<![^\W_])_|_(?![^\W_])|&(?=[#\w])")
# The place for a backslash in a line that would open a list or a rule, or underline a heading.
_OPENER = re.compile(r"^( *)(\d+(?=[.)](?: |$))|(?=[-+](?: |$)|[-=:][-=: ]*$))")


def one_line(text: str) -> str:
    """Printable text on one line. No-break and ideographic spaces are kept."""
    return re.sub(r"[^\S\u00a0\u3000]+", " ", printable(text))


@lru_cache(maxsize=4096)
def escape(text: str) -> str:
    """Plain text as one line that is safe in a paragraph, a heading, a list or a table."""
    return escape_piece(one_line(text).strip())


def escape_piece(text: str) -> str:
    """Plain text as a piece of a line, which keeps the spaces at its ends."""

    def word(match: re.Match[str]) -> str:
        if _LIVE.search(match[0]):
            return f"`{match[0]}`"
        return _MARKUP.sub(r"\\\g<0>", match[0]).replace("<", "&lt;")

    escaped = _OPENER.sub(r"\1\2\\", _WORD.sub(word, one_line(text)))
    # Before a link, a "!" would make an image.
    return re.sub("!$", r"\\!", escaped)


def _ticks(text: str, least: int) -> str:
    """A run of at least `least` backticks that is longer than any in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    """A code span. In a table, its pipes need escaping too."""
    text = one_line(text).strip()
    if not text:
        return ""
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def fenced(text: str, language: str = "text") -> str:
    """A fenced code block."""
    ticks = _ticks(text, 3)
    return "\n".join([ticks + language, *printable(text).splitlines(), ticks])


def bullets(items: Iterable[str]) -> str:
    """A list of items that are already Markdown."""
    return "\n".join(f"- {item}" for item in items)


def table(
    columns: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[int] = ()
) -> str:
    """A table of plain text. The columns in `numbers` are aligned right."""
    rule = ["--:" if index in numbers else "---" for index in range(len(columns))]
    return _grid([map(escape, columns), rule, *(map(escape, row) for row in rows)])


def _grid(rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def fold(summary: str, body: str, *, open: bool = False) -> str:
    """Markdown folded under a summary of plain text, as GitHub and the Hub show it.

    The summary is raw HTML, so it is escaped as that. The blank lines make the body Markdown again.
    """

    def word(match: re.Match[str]) -> str:
        escaped = html.escape(match[0], quote=False)
        return f"<code>{escaped}</code>" if _LIVE.search(match[0]) else escaped

    label = re.sub(r"\S+", word, one_line(summary).strip())
    return f"<details{' open' if open else ''}>\n<summary>{label}</summary>\n\n{body}\n\n</details>"


def document(blocks: Iterable[str]) -> str:
    """Blocks of Markdown as a file's text, without the empty ones."""
    return "\n\n".join(filter(None, blocks)) + "\n"


def authored(text: str) -> str:
    """Re-serialises authored Markdown, so that unclosed syntax cannot affect what follows.

    As on the pages, raw HTML stays text and headings are demoted. Images become their names, since
    the card travels without its files and GitHub shows no data: URLs.
    """
    return _write(SyntaxTreeNode(parse_authored(text)))


def _write(node: SyntaxTreeNode) -> str:
    inside = [_write(child) for child in node.children]
    line, blocks = "".join(inside), "\n\n".join(inside)
    match node.type:
        case "text":
            return escape_piece(node.content)
        case "code_inline":
            return code(node.content)
        case "softbreak":
            return " "
        case "hardbreak":
            return "\\\n"
        case "em" | "strong":
            return f"{node.markup}{line}{node.markup}"
        case "link":
            return f"[{line}](<{node.attrs['href']}>)"
        case "inline":
            return join(inside)
        case "heading":
            return f"#### {one_line(line)}"
        case "fence" | "code_block":
            return fenced(node.content, re.split(r"[^\w+-]", node.info.strip())[0])
        case "hr":
            return "___"
        case "blockquote":
            return textwrap.indent(blocks, "> ", lambda _: True)
        case "list_item":
            marker = f"{node.info}{node.markup} "
            return marker + textwrap.indent(blocks, " " * len(marker)).lstrip()
        case "bullet_list" | "ordered_list" | "thead" | "tbody" | "table":
            return "\n".join(inside)
        case "tr":
            cells = [re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in inside]
            heads = node.children[0].type == "th"
            return _grid([cells, ["---"] * len(cells)] if heads else [cells])
        case _:
            return blocks


def join(pieces: Sequence[str]) -> str:
    """Pieces of Markdown as a line. Code spans are kept apart, or their backticks would merge."""
    line = ""
    for piece in pieces:
        line += f" {piece}" if line.endswith("`") and piece.startswith("`") else piece
    return line
