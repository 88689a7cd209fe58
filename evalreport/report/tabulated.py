"""Blocks with tables in place of their figures, for pages too many to draw charts for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from evalreport.report.blocks import Block, Container
from evalreport.report.figures import Figure


def tabulated(blocks: Iterable[Block | None]) -> Iterator[Block]:
    """The blocks, with each figure at any depth replaced by its numbers."""
    for block in blocks:
        if isinstance(block, Figure):
            yield block.table
        elif isinstance(block, Container):
            yield replace(block, content=[*tabulated(block.content)])
        elif block:
            yield block
