"""The manual's pages, as Markdown reads them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
PENGUINS = ROOT / "studies" / "data" / "penguins.csv"


class Block(NamedTuple):
    """A fenced block of code, and the heading that it stands under."""

    language: str
    text: str
    heading: str


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    return page.read_text(encoding="utf-8")


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(read(page))


def inline_tokens(page):
    return [child for token in tokens(page) for child in token.children or ()]


def blocks(page, language=None):
    fenced, heading = [], ""
    for index, token in enumerate(tokens(page)):
        if token.type == "heading_open":
            heading = tokens(page)[index + 1].content
        elif token.type == "fence" and language in (None, token.info):
            fenced.append(Block(token.info, token.content, heading))
    return fenced


def whole_studies():
    """Each TOML block that has both datasets and models, with its page."""
    for page in PAGES:
        for block in blocks(page, "toml"):
            if {"datasets", "models"} <= tomllib.loads(block.text).keys():
                yield page, block


def is_builtin(study):
    return all("builtin" in dataset for dataset in tomllib.loads(study.text)["datasets"].values())


def anchors(page):
    parsed = tokens(page)
    headings = [parsed[i + 1].content for i, t in enumerate(parsed) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link and image, as the file that it leads to and any anchor there."""
    for token in inline_tokens(page):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and "://" not in address:
            path, _, anchor = address.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor
