"""Writes blocks as Markdown, for a model card in a repository or on the Hugging Face Hub."""

from collections.abc import Sequence

from evalreport.report import blocks, gfm
from evalreport.report.figures import Cell, Table
from evalreport.report.text import parameters


def _blocks(content: blocks.Blocks, between: str = "\n\n") -> str:
    return between.join(map(render_block, filter(None, content))).rstrip()


def render_block(block: blocks.Block) -> str:
    match block:
        case blocks.Paragraph(text, "figure-title"):
            return f"**{_text(text)}**"
        case blocks.Paragraph(text):
            return _text(text)
        case blocks.Subheading(title):
            return f"### {gfm.escape(title)}"
        case blocks.Bullets(items):
            return gfm.bullets(map(_text, items))
        case blocks.Authored(source):
            return gfm.authored(source or "")
        case blocks.Preformatted(source, language):
            return gfm.fenced(source or "", language)
        case blocks.Parameters(params):
            return gfm.code(parameters(params))
        case blocks.Fact(name, value) | blocks.Callout(name, value):
            if isinstance(value, blocks.Authored):
                # Authored text can have several paragraphs, so it gets a heading and not a list
                # item.
                return f"### {_text(name)}\n\n{render_block(value)}\n"
            shown = (
                render_block(value) if isinstance(value, blocks.Parameters) else _text(value or "")
            )
            return f"- **{_text(name)}:** {shown}"
        case blocks.Facts() | blocks.Callouts():
            return _blocks(block.content, "\n")
        case blocks.Grid() | blocks.Box():
            return _blocks(block.content)
        case blocks.Details(summary, content):
            return f"**{gfm.escape(summary)}**\n\n{_blocks(content)}"
        case Table():
            start, tail = block.unfolded()
            return render_table(start) + (f"\n\n{render_block(tail)}" if tail else "")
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
