"""`evalreport schema`."""

from evalreport.cli.program import app, examples


@app.command(
    epilog=examples("evalreport schema > evalreport.schema.json")
    + "\n\n\b\nThen make this a study's first line, for an editor that uses Taplo:"
    "\n  #:schema ./evalreport.schema.json"
)
def schema() -> None:
    """Print the study language as JSON Schema, for editors."""
    import json

    from evalreport.commands import schema as command

    print(json.dumps(command.schema(), indent=2))
