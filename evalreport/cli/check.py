"""The command `evalreport check`."""

from evalreport.cli import program
from evalreport.cli.interrupts import interruptible
from evalreport.cli.program import app, examples


@app.command(epilog=examples("evalreport check studies/"))
def check(paths: program.Studies) -> None:
    """Validate studies and their data, without fitting.

    It prints how the data was read, the findings about it and the number of fits. It does import a
    study's modules and call its loaders.
    """
    with interruptible():
        from evalreport.cli import terminal
        from evalreport.commands import check as command
        from evalreport.execution.plan import count_fits
        from evalreport.results.wording import count

        checked = command.check(paths)
    fits = sum(count_fits(experiment) for study in checked for experiment, *_ in study.experiments)
    terminal.say(*(line for study in checked for line in terminal.checked(study)))
    terminal.say(f"No problem stops a build. {count(fits, 'fit')} in all.")
