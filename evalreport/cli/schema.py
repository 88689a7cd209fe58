"""The command `evalreport schema`."""

from evalreport.cli.program import app, examples


@app.command(epilog=examples("evalreport schema > evalreport.schema.json"))
def schema() -> None:
    """Print the study language as JSON Schema, for editors.

    Save it beside a study. Editors that use Taplo then complete the study's keys, if its first
    line names the file:

    \b
    #:schema ./evalreport.schema.json
    """
    import json

    from evalreport.commands import schema as command

    print(json.dumps(command.schema(), indent=2))
