"""The command `evalreport diff`."""

from pathlib import Path
from typing import Annotated

import typer

from evalreport.cli.program import app, examples, interruptible

_Old = Annotated[Path, typer.Argument(metavar="OLD", help="A site, or a results.json.")]
_New = Annotated[
    Path, typer.Argument(metavar="NEW", help="The site or results.json after the change.")
]


@app.command(epilog=examples('evalreport diff old-site site >> "$GITHUB_STEP_SUMMARY"'))
def diff(old: _Old, new: _New) -> None:
    """Say what changed between two builds, and if it is noise.

    It prints Markdown, and exits with 0 whatever changed.
    """
    with interruptible():
        from evalreport.commands import diff as command
        from evalreport.core import terminal

        text = command.diff(old, new)
    with terminal.document() as file:
        file.write(text)
