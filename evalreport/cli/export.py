"""The command `evalreport export`."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from evalreport.cli import program
from evalreport.cli.program import app, examples, interruptible
from evalreport.core.cache import DEFAULT_FOLDER
from evalreport.core.errors import FAILED, InputError, Problem

_Splits = Annotated[
    bool,
    typer.Option(
        "--splits", help="Each split's rows, as CSV: `dataset`, `split`, `id` and `role`."
    ),
]
_Predictions = Annotated[
    bool,
    typer.Option(
        "--predictions",
        help="Each test row, as CSV: `dataset`, `model`, `split`, `id`, `actual`, `prediction`, "
        "any `probability_LABEL` and `score_LABEL`, and `answer`, an outside model's own text.",
    ),
]
_Scores = Annotated[
    bool,
    typer.Option(
        "--scores",
        help="Each score, unrounded, as CSV: `dataset`, `model`, `metric`, `part`, `value`, `low`, "
        "`high` and `void`.",
    ),
]
_Dataset = Annotated[
    str | None, typer.Option("--dataset", metavar="NAME", help="Only this dataset.")
]
_Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="Only this model. Default for --predictions: all but the baseline.",
    ),
]
_Figures = Annotated[
    Path | None, typer.Option("--figures", metavar="DIR", help="A paper's charts, with captions.")
]
_Tables = Annotated[
    Path | None,
    typer.Option(
        "--tables",
        metavar="DIR",
        help="A paper's tables, methods and claim.",
    ),
]
_Exhibits = Annotated[
    list[str] | None,
    typer.Option(
        "--exhibit",
        metavar="NAME",
        help="This figure or table, in place of the usual few. `*` matches any text. Repeatable.",
    ),
]
_All = Annotated[bool, typer.Option("--all", help="Every figure and table.")]
_List = Annotated[
    bool, typer.Option("--list", help="Print the name of each figure and table, and write none.")
]
_History = Annotated[
    Path | None,
    typer.Option("--history", metavar="DIR", help="A history to draw, which is not added to."),
]
_Formats = Annotated[
    list[str] | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="Figures: svg (default), pdf or png. Tables: tex (default), md or csv. Repeatable.",
    ),
]
# Each option's formats, its default first.
_FORMATS = {"--figures": ("svg", "pdf", "png"), "--tables": ("tex", "md", "csv")}


@app.command(
    epilog=examples(
        "evalreport export churn.toml --splits -o splits.csv",
        "evalreport export churn.toml --predictions --model forest > forest.csv",
        "evalreport export churn.toml --figures paper --tables paper --format pdf",
        "evalreport export churn.toml --list",
        "evalreport export churn.toml --figures paper --exhibit churn_curves-roc",
    )
)
def export(
    study: program.Study,
    splits: _Splits = False,
    predictions: _Predictions = False,
    scores: _Scores = False,
    figures: _Figures = None,
    tables: _Tables = None,
    names: _Exhibits = None,
    everything: _All = False,
    listing: _List = False,
    formats: _Formats = None,
    history: _History = None,
    output: program.Table = None,
    dataset: _Dataset = None,
    model: _Model = None,
    jobs: program.Jobs = None,
    cache: program.CacheFolder = Path(DEFAULT_FOLDER),
    no_cache: program.NoCache = False,
    quiet: program.Quiet = False,
) -> None:
    """Write a study's splits, predictions, scores, figures or tables.

    In CSV, splits count from 0, and a final test set is `final`. Weights add the column `weight`.
    `prediction` is empty for an answer that is no class, and for graded items is the primary grade.
    Text that a spreadsheet would run as a formula gets a leading `'`, which evalreport ignores on
    reading.

    A failed model gives exit status 1, and gates are ignored. Figures and tables that an earlier
    export left in the folder are brought up to date. Without `--dataset`, `--model` or `--exhibit`,
    unedited ones that the study no longer has are deleted.
    """
    folders = {key: path for key, path in zip(_FORMATS, (figures, tables), strict=True) if path}
    if splits + predictions + scores + listing + bool(folders) != 1:
        text = (
            "export needs one of --splits, --predictions, --scores, --list, or --figures or "
            "--tables."
        )
        raise InputError([Problem("", "", text)])
    if (names or everything) and not folders:
        flag = "--exhibit" if names else "--all"
        raise InputError([Problem("", flag, "is for --figures and --tables.")])
    if history and not (folders or listing):
        raise InputError([Problem("", "--history", "is for --figures, --tables and --list.")])
    if names and everything:
        raise InputError([Problem("", "--all", "cannot be used with --exhibit.")])
    if splits and model is not None:
        raise InputError([Problem("", "--model", "is for --predictions. Models share the splits.")])
    if (folders or listing) and output is not None:
        raise InputError([Problem("", "--output", "is for --splits, --predictions and --scores.")])
    chosen, kept = _formats(formats or [], folders), None if no_cache else cache
    with interruptible():
        from evalreport.compiler import displays
        from evalreport.core import terminal
        from evalreport.report import summary

        progress = displays.watch(quiet=quiet)
        if listing:
            from evalreport.commands.paper import Request, list_exhibits

            results, lines = list_exhibits(
                study, Request(dataset, model, history=history), jobs, kept, progress
            )
            terminal.say(*lines)
            failures = list(summary.failures(results))
        elif folders:
            from evalreport.commands.paper import Destination, Request, export_paper
            from evalreport.results.wording import count

            targets = {key: Destination(folder, chosen[key]) for key, folder in folders.items()}
            results, files = export_paper(
                study,
                targets.get("--figures"),
                targets.get("--tables"),
                Request(dataset, model, names or (), everything, history),
                jobs,
                kept,
                progress,
            )
            written = Counter(file.parent for file in files)
            if not quiet:
                terminal.say(
                    *(f"Wrote {count(n, 'file')} to {folder}" for folder, n in written.items())
                )
                if not names and not everything:
                    terminal.say("--list names every figure and table, and --all writes them.")
            failures = list(summary.failures(results))
        else:
            from evalreport.commands import export as command

            if splits:
                table = command.export_splits(study, dataset, output)
            else:
                make = command.export_scores if scores else command.export_predictions
                table = make(study, dataset, model, jobs, kept, progress, output)
            if output is not None:
                table.save(output)
            else:
                with terminal.document() as file:
                    file.writelines(table.lines())
            failures = list(map(summary.failure, table.failures, table.failures.values()))
    terminal.say(*(f"warning: {text}" for text in progress.warnings), *failures, error=True)
    if failures:
        raise typer.Exit(FAILED)


def _formats(given: list[str], asked: Collection[str]) -> dict[str, list[str]]:
    """The formats for each of --figures and --tables that is asked for."""
    for name in given:
        owner = next((key for key, known in _FORMATS.items() if name in known), None)
        if owner is None:
            takes = "; ".join(f"{key} takes {', '.join(known)}" for key, known in _FORMATS.items())
            raise InputError([Problem("", "--format", f'there is no format "{name}": {takes}.')])
        if owner not in asked:
            raise InputError([Problem("", "--format", f"{name} is for {owner} DIR.")])
    return {
        key: [name for name in _FORMATS[key] if name in given] or [_FORMATS[key][0]]
        for key in asked
    }
