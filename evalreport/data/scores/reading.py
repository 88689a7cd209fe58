"""Reads one model's graded records, from a table or from a tool's logs."""

from collections.abc import Sequence
from pathlib import Path

from evalreport.data.scores.opening import open_source
from evalreport.data.scores.provenance import log_notes
from evalreport.data.scores.records import Records
from evalreport.data.scores.selection import check_logs, chosen_rows, keys_of, listing
from evalreport.data.scores.source import Source
from evalreport.data.scores.values import find_scores, settle
from evalreport.errors import Refused
from evalreport.metrics.prediction import Array
from evalreport.study.schema.scores import ScoresSpec


def read_records(
    spec: ScoresSpec,
    path: Path,
    *,
    id: str | None,
    columns: Sequence[str],
    sample: str | None,
    run: str | None,
) -> Records:
    """The records that `spec` chooses at `path`. Its own id, sample and run win over those given.

    With no `columns`, the one score that the source has is read as "score".
    """
    named = spec.id or id
    source = open_source(path, spec.format, named or "id", spec.read)
    rows = chosen_rows(source, spec.where)
    # The dataset's sample may be meant for other models' tables: a log knows its own samples.
    if source.tool and sample and not source.table.has(sample):
        sample = None
    sample, run = (
        source.table.find(name) if name else None
        for name in (spec.sample or sample, spec.run or run)
    )
    if source.tool:
        check_logs(source, rows, [name for name in (sample, run) if name])
    keys = keys_of(source, rows, _id_column(source, named), sample, run)
    scores = find_scores(source, rows, columns, spec.column)
    values, kept, notes, unscored = settle(spec, source, rows, keys.ids, scores)
    if source.tool:
        notes = [*log_notes(source, source.tool, rows, [*scores.values()]), *notes]
    return Records(
        ids=keys.ids[kept],
        samples=None if keys.samples is None else keys.samples[kept],
        runs=None if keys.runs is None else keys.runs[kept],
        values={key: numbers[kept] for key, numbers in values.items()},
        hashes=_hashes(source, rows[kept], id_is_named=named is not None),
        file=source.name,
        notes=notes,
        unscored=unscored,
        table=source.table.take(rows[kept]),
    )


def _id_column(source: Source, named: str | None) -> str:
    if source.tool and (named is None or (named == "id" and not source.table.has(named))):
        return source.tool.id
    if named is None and not source.table.has("id"):
        raise Refused(
            f'{source.name} has no column "id". Name the one that tells the items apart with the '
            f'dataset\'s id = "NAME". It has {listing(source.table.names)}.',
            code="unknown-name",
            suggestion="id",
        )
    return source.table.find(named or "id")


def _hashes(source: Source, rows: Array, *, id_is_named: bool) -> Array | None:
    tool = source.tool
    if not tool or not tool.hash or tool.hash not in source.table.names:
        return None
    hashes = source.text(tool.hash, rows)
    return None if (hashes == "").any() or (tool.hash_is_ours and id_is_named) else hashes
