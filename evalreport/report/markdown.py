"""Writes blocks as Markdown, for a model card in a repository or on the Hugging Face Hub."""

from collections.abc import Iterator, Sequence

from evalreport.report import blocks, gfm
from evalreport.report.figures import Cell, Table
from evalreport.report.text import parameters

_TITLE, _SUBHEADING = 1, 2


def render_blocks(content: blocks.Blocks) -> str:
    """Blocks as Markdown, without any heading whose figures were all that stood under it."""
    written = [(block, _render(block)) for block in _flattened(content)]
    kept: list[tuple[blocks.Block, str]] = []
    for block, text in reversed(written):
        # The end closes every heading, as the highest does.
        following = _level(kept[-1][0]) if kept else _SUBHEADING
        if text and not 0 < _level(block) <= following:
            kept.append((block, text))
    lines, after_item = "", False
    for block, text in reversed(kept):
        lines += ("\n" if after_item and _is_item(block) else "\n\n") + text
        after_item = _is_item(block)
    return lines.lstrip("\n")


def _flattened(content: blocks.Blocks) -> Iterator[blocks.Block]:
    """The blocks, out of the containers that only lay a page out."""
    for block in filter(None, content):
        if isinstance(block, blocks.Facts):
            # After an authored fact, a list item would seem to stand under that one's heading.
            yield from sorted(_flattened(block.content), key=lambda fact: not _is_item(fact))
        elif isinstance(block, blocks.Callouts | blocks.Grid | blocks.Box):
            yield from _flattened(block.content)
        else:
            yield block


def _level(block: blocks.Block) -> int:
    """How high a heading a block is, or 0 if it is none."""
    if isinstance(block, blocks.Paragraph) and block.style == "figure-title":
        return _TITLE
    return _SUBHEADING if isinstance(block, blocks.Subheading) else 0


def _is_item(block: blocks.Block) -> bool:
    """Whether a block is written as items of a list."""
    if isinstance(block, blocks.Fact):
        return not isinstance(block.content, blocks.Authored)
    return isinstance(block, blocks.Callout | blocks.Bullets)


def _render(block: blocks.Block) -> str:
    match block:
        case blocks.Paragraph(text, "figure-title"):
            return f"**{_text(text)}**"
        case blocks.Paragraph(text):
            return _text(text)
        case blocks.Subheading(title):
            return f"### {gfm.escape(title)}"
        case blocks.Bullets(items):
            return gfm.bullets(filter(None, map(_text, items)))
        case blocks.Authored(source):
            return gfm.authored(source or "")
        case blocks.Preformatted(source, language):
            return gfm.fenced(source or "", language)
        case blocks.Fact(name, value) | blocks.Callout(name, value):
            if isinstance(value, blocks.Authored):
                # Authored text can have several paragraphs, so it gets a heading.
                body = _render(value)
                return body and f"### {_text(name)}\n\n{body}"
            return f"- **{_text(name)}:** {_text(value or '')}"
        case blocks.Details(summary, content):
            body = render_blocks(content)
            return body and gfm.fold(summary, body, open=block.open)
        case Table():
            start, tail = block.unfolded()
            return render_table(start) + (f"\n\n{_render(tail)}" if tail else "")
        case blocks.Flow(steps):
            return gfm.table(["Step", "Class", "Parameters"], map(_step, steps))
    raise TypeError(f"A {type(block).__name__} cannot be written as Markdown.")


def _text(text: blocks.Text) -> str:
    """Text as one line. A link keeps only its words, since a card is read away from the site."""
    if isinstance(text, str):
        return gfm.escape(text)
    pieces = []
    for piece in text:
        match piece:
            case blocks.Styled(words, "code" | "samp"):
                pieces.append(gfm.code(words))
            case blocks.Styled(words, "strong"):
                pieces.append(f"**{gfm.escape(words)}**")
            case _:
                pieces.append(gfm.escape_piece(piece if isinstance(piece, str) else piece.text))
    return gfm.join(pieces)


def render_table(table: Table) -> str:
    heads, *rows = ([Cell.of(cell).plain for cell in row] for row in (table.columns, *table.rows))
    grid = gfm.table(heads, rows, numbers=set(range(1, len(heads))) - set(table.prose))
    return "\n\n".join([grid, *map(gfm.escape, table.notes)])


def _step(box: blocks.FlowStep) -> Sequence[str]:
    kind = f"{box.kind}, on training rows only" if box.step.role == "sampler" else box.kind
    params = box.step.params | dict.fromkeys(box.tuned, "tuned")
    return [kind, box.step.estimator, parameters(params)]
