"""The command `evalreport schema`."""

from evalreport.cli.program import app, examples


@app.command(epilog=examples("evalreport schema > evalreport.schema.json"))
def schema() -> None:
    """Print the study language as JSON Schema, for editors.

    Save it as `evalreport.schema.json`, and make `#:schema ./evalreport.schema.json` a study's
    first line. Editors that use Taplo then complete its keys.
    """
    import json

    from evalreport.commands import schema as command

    print(json.dumps(command.schema(), indent=2))
