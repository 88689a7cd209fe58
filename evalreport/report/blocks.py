"""The blocks that sections are made of. Tables and figures are in figures.py."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from evalreport.results.models import Step

Medium = Literal["html", "markdown"]


class Block:
    """A part of a section. One whose `content` is empty is left out.

    Each kind has a macro of its name in templates/partials/blocks.html, and a case in markdown.py.
    """

    media: ClassVar[tuple[Medium, ...]] = ("html", "markdown")


# None stands for a table or figure that the results have no data for.
Blocks = Iterable[Block | None]


@dataclass(frozen=True)
class Styled:
    text: str
    style: Literal["strong", "quiet", "code", "samp"]


@dataclass(frozen=True)
class Link:
    """A link to a model's card or, with no `model`, to a dataset's results or an `anchor`.

    With the key of a `section` it leads to that part of them, which must be on the same page.
    """

    text: str
    dataset: str
    model: str = ""
    colour: str = ""
    anchor: str = ""
    section: str = ""


# Plain text, or pieces that run together. It is never read as markup.
Text = str | Sequence[str | Styled | Link]


@dataclass(frozen=True)
class Paragraph(Block):
    content: Text
    style: Literal[
        "", "conclusion", "support", "key", "lead", "small", "figure-title", "next-step"
    ] = ""


@dataclass(frozen=True)
class Subheading(Block):
    content: str


@dataclass(frozen=True)
class Bullets(Block):
    content: Sequence[Text]
    style: Literal["", "checks", "references", "reservations"] = ""


@dataclass(frozen=True)
class Authored(Block):
    """Markdown that the study's author wrote."""

    content: str | None
    style: Literal["", "about"] = ""


@dataclass(frozen=True)
class Preformatted(Block):
    """Source code or an error, with its lines and spaces kept."""

    content: str | None
    language: str = "text"
    style: Literal["", "error"] = ""


@dataclass(frozen=True)
class Fact(Block):
    name: Text
    content: Text | Authored | None


@dataclass(frozen=True)
class Facts(Block):
    """A list of `Fact`s, laid out vertically, or horizontally if `across`."""

    content: Sequence[Block | None]
    across: bool = False
    style: Literal["", "glance"] = ""


@dataclass(frozen=True)
class Callout(Block):
    """A finding, a gate or a failure, in a coloured box."""

    label: str
    content: Text
    style: Literal["warning", "note", "passed", "failure"]


@dataclass(frozen=True)
class Callouts(Block):
    content: Sequence[Block | None]
    style: Literal["", "brief"] = ""


@dataclass(frozen=True)
class FlowStep:
    """A pipeline's step. `tuned` has each searched parameter's value in the refit, if any."""

    step: Step
    kind: str
    # The study's name for the step, if that says more than its class does.
    alias: str
    tuned: dict[str, str]


@dataclass(frozen=True)
class Flow(Block):
    """A pipeline's diagram, starting from its number of `features`. Horizontal if `across`."""

    content: Sequence[FlowStep]
    features: int
    across: bool


@dataclass(frozen=True)
class Grid(Block):
    """Figures and boxes, two to a line."""

    content: Sequence[Block | None]


@dataclass(frozen=True)
class Box(Block):
    """Blocks that stay together. The styles `half` and `full` set its width in a `Grid`."""

    style: Literal["half", "full", "folded", "sliced", "summary"]
    content: Sequence[Block | None]


@dataclass(frozen=True)
class Details(Block):
    """Collapsible blocks under a summary. The single-file report shows any `stand_in` instead."""

    summary: str
    content: Sequence[Block | None]
    open: bool = False
    stand_in: str = ""


@dataclass(frozen=True)
class Only(Block):
    """Blocks for one medium, such as a table that stands for a figure in Markdown."""

    medium: Medium
    content: Sequence[Block | None]


Container = Facts | Callouts | Grid | Box | Details | Only


def visible(blocks: Blocks, medium: Medium) -> Iterator[Block]:
    """The blocks to render in a medium. Empty ones are dropped, at any depth."""
    for block in blocks:
        if isinstance(block, Only):
            if block.medium == medium:
                yield from visible(block.content, medium)
        elif isinstance(block, Container):
            content = list(visible(block.content, medium))
            if content:
                yield replace(block, content=content)
        elif block and medium in block.media and getattr(block, "content", True):
            yield block


def leaves(blocks: Blocks) -> Iterator[Block]:
    """The blocks that hold no others, at any depth."""
    for block in blocks:
        if isinstance(block, Container):
            yield from leaves(block.content)
        elif block:
            yield block
