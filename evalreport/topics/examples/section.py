"""Examples: a model's worst rows, and the rows on which two models differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import Block, Blocks, Details, Paragraph, Styled
from evalreport.report.figures import Cell, Table, TableColumn, folded, for_export, titled
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.examples import ExampleAnswer, Examples, Flips, ModelExamples
from evalreport.results.rounding import number
from evalreport.results.wording import count, percent
from evalreport.topics.examples.answers import Speller, has_answer, in_words

# Longer cells are set as paragraphs.
_SHORT = 24
# Only this many gated pairs stand outside the fold.
_MOST_GATED = 3
_WARNING = "This report publishes rows of the data."


def of_model(view: DatasetView, model: str) -> Blocks:
    examples = view.dataset.examples
    if examples is None or model not in examples.models:
        return
    model_examples = examples.models[model]
    if not model_examples.worst:
        text = f"It makes no mistake on {_tested(view, examples)}, so none is shown."
        void = view.dataset.models[model].void
        yield Paragraph("Its score is void, and no row is shown." if void else text, "lead")
        return
    speller = Speller.of(model_examples.grading, (answer.mark for answer in model_examples.worst))
    columns = _row_columns(examples, model_examples.worst, speller)
    if any(map(has_answer, model_examples.worst)):
        columns.append(_answers("Answer", model_examples.worst, speller))
    if not model_examples.grading.words:
        grades = [speller.grade(answer.mark) for answer in model_examples.worst]
        columns.append(TableColumn(model_examples.grading.title, grades))
    title = model_examples.grading.confidence
    if title:
        sure = [number(answer.confidence, 3) for answer in model_examples.worst]
        columns.append(TableColumn(title, sure))
    table = _table(view, examples, columns)
    table = replace(table, notes=[*_order(examples, model_examples), *table.notes])
    yield Paragraph(_selection_text(view, examples, model_examples), "lead")
    shown = folded(model_examples.grading.worst, [table])
    yield from _with_notice(examples, [shown])


def of_dataset(view: DatasetView) -> Blocks:
    examples = view.dataset.examples
    if examples is None or not examples.models:
        return
    # With no gate, the section opens with the best two models. Graded items have told of those.
    sound = [pair for pair in examples.pairs if not _has_void(view, pair)]
    foremost = [pair for pair in sound if pair.gated][:_MOST_GATED]
    foremost = foremost or ([] if view.dataset.items else sound[:1])
    text = " ".join(_answer(view, examples, pair) for pair in foremost)
    yield Paragraph(text or f"Each card has its model's worst {examples.unit}s.", "lead")
    rest: list[Block | None] = [
        _pair(view, examples, pair) for pair in examples.pairs if pair not in foremost
    ]
    summary = count(len(rest), "more pair") if foremost else f"{count(len(rest), 'pair')} of models"
    if examples.pairs_left_out:
        left_out = count(examples.pairs_left_out, "declared pair")
        rest.append(Paragraph(f"Left out for length: {left_out}.", "small"))
    shown = [_pair(view, examples, pair, told=True) for pair in foremost]
    yield from _with_notice(examples, [*shown, Details(summary, rest)])


def _has_void(view: DatasetView, pair: Flips) -> bool:
    return any(view.dataset.models[model].void for model in (pair.a, pair.b))


def _tested(view: DatasetView, examples: Examples) -> str:
    repeat = " in the first repeat" if view.dataset.split.repeats > 1 else ""
    by_judge = any(model.grading.by_judge for model in examples.models.values())
    tested = "(by the judge)" if by_judge else f"tested{repeat}"
    return f"the {count(examples.tested, examples.unit)} {tested}"


def _with_notice(examples: Examples, blocks: Blocks) -> Blocks:
    """The blocks, after the notice that they publish rows of the data."""
    text = ""
    if examples.tracked:
        tracked = count(len(examples.tracked), examples.unit)
        text = f" results.json has the ids and outcomes of {tracked}."
    yield Paragraph([Styled(_WARNING, "strong"), text], "small")
    yield from for_export(blocks, lead=_WARNING + text)


def _selection_text(view: DatasetView, examples: Examples, model_examples: ModelExamples) -> str:
    """How many rows there were to choose from, and how many are shown."""
    words, shown = model_examples.grading.words, len(model_examples.worst)
    if not words:
        worst = "the worst is" if shown == 1 else f"the worst {shown:,} are"
        return f"Of {_tested(view, examples)}, {worst} shown."
    imperfect = model_examples.imperfect
    # With weights, a share of the rows would differ from the score.
    share = "" if view.dataset.weights else f" ({percent(imperfect / examples.tested)})"
    text = f"Of {_tested(view, examples)}, {imperfect:,}{share} "
    text += f"{'is' if imperfect == 1 else 'are'} {words[1]}"
    if shown < imperfect:
        text += f", and {shown:,} of those {'is' if shown == 1 else 'are'} shown"
    return f"{text}."


def _order(examples: Examples, model_examples: ModelExamples) -> Iterator[str]:
    """Sentences on which of a model's rows come first."""
    grading, worst, has_rivals = (
        model_examples.grading,
        model_examples.worst,
        len(examples.models) > 1,
    )
    if model_examples.unmatched:
        yield f"Answers that match no class come first: it has {model_examples.unmatched:,}."
    rest = "Then come" if model_examples.unmatched else "First come"
    if not grading.words:
        if has_rivals and len({answer.mark for answer in worst}) < len(worst):
            yield "Among equals, those on which the other models do best come first."
    elif len(worst) > 1 and not all(answer.unmatched for answer in worst):
        if grading.confidence:
            yield f"{rest} those with the highest {grading.confidence.lower()} for the answer."
        elif has_rivals:
            yield f"{rest} those on which the other models do best."


def _measure(examples: Examples, pair: Flips) -> str:
    """What a pair is compared on, if that is not the primary metric's grade."""
    is_usual = pair.grading.is_like(examples.models[pair.a].grading)
    return "" if is_usual else f", on {pair.grading.title}"


def _answer(view: DatasetView, examples: Examples, pair: Flips) -> str:
    """A pair's counts in a sentence."""
    a, b = view.label(pair.a), view.label(pair.b)
    b = f"{b}, its rival in a gate," if pair.gated else b
    on = f"On {pair.grading.title}, " if _measure(examples, pair) else ""
    if not pair.better + pair.worse:
        return f"{on}{a} does the same as {b} on {_tested(view, examples)}."
    return (
        f"{on}{a} does better than {b} on {pair.better:,} of {_tested(view, examples)}, and worse "
        f"on {pair.worse:,}."
    )


def _pair(
    view: DatasetView, examples: Examples, pair: Flips, *, told: bool = False
) -> Details | Paragraph | None:
    """A pair's rows, folded under its counts unless a sentence has `told` those."""
    a, b, grading = view.label(pair.a), view.label(pair.b), pair.grading
    measure = _measure(examples, pair)
    if not pair.better + pair.worse:
        text = f"{a} and {b} do the same on every {examples.unit}{measure}."
        return None if told else Paragraph(text, "small")
    speller = Speller.of(grading, (x.mark for both in (*pair.gains, *pair.losses) for x in both))
    blocks: list[Block | None] = []
    for model, total, rows in (
        (pair.a, pair.better, pair.gains),
        (pair.b, pair.worse, pair.losses),
    ):
        if not rows:
            continue
        winner = view.label(model)
        title = f"Only {winner} is {grading.words[0]}" if grading.words else f"{winner} does better"
        title += f": {count(total, examples.unit)}"
        if len(rows) < total:
            title += f", of which the {'first' if grading.words else 'clearest'} {len(rows):,}"
        sides = list(zip(*rows, strict=True))
        columns = _row_columns(examples, sides[0], speller)
        # With no answers, passes and failures would only repeat the title.
        if not grading.words or any(map(has_answer, (*sides[0], *sides[1]))):
            columns += [_model_column(a, sides[0], speller), _model_column(b, sides[1], speller)]
        blocks += titled(replace(_table(view, examples, columns, title), key=f"{model}-better"))
    pairing = f"{a} against {b}{measure}"
    counts = f": better on {count(pair.better, examples.unit)}, worse on {pair.worse:,}"
    details = folded(pairing + counts, blocks, key=f"{pair.a}-against-{pair.b}{measure}")
    return replace(details, summary=pairing) if told or _has_void(view, pair) else details


def _row_columns(
    examples: Examples, answers: Sequence[ExampleAnswer], speller: Speller
) -> list[TableColumn]:
    """The columns that identify the rows: id, the study's chosen columns, and the true value."""
    rows = [examples.rows[answer.row] for answer in answers]
    columns = [TableColumn(examples.id_column or "Row", [row.id for row in rows])]
    for i, name in enumerate(examples.columns):
        cells = [_wrap_if_long(Cell(row.cells[i], style="verbatim")) for row in rows]
        columns.append(TableColumn(name, cells, prose=True))
    truths = [row.truth for row in rows]
    if any(truth is not None for truth in truths):
        columns.append(TableColumn("Actual", [*map(speller.value, truths)], in_words(truths)))
    return columns


def _answers(head: str, answers: Sequence[ExampleAnswer], speller: Speller) -> TableColumn:
    return TableColumn(
        head,
        [_wrap_if_long(speller.answer(a)) for a in answers],
        in_words(a.prediction for a in answers),
    )


def _model_column(model: str, answers: Sequence[ExampleAnswer], speller: Speller) -> TableColumn:
    """One model's column in a pair's table: its answers, with any numeric grade, or just grades."""
    grades, grading = [speller.grade(answer.mark) for answer in answers], speller.grading
    if not any(map(has_answer, answers)):
        return TableColumn(model, grades, bool(grading.words))
    column = _answers(model, answers, speller)
    if grading.words:
        return column
    cells = [
        replace(_wrap_if_long(speller.answer(answer)), detail=f"{grading.title}: {grade}")
        for answer, grade in zip(answers, grades, strict=True)
    ]
    return replace(column, cells=cells)


def _table(
    view: DatasetView, examples: Examples, columns: Sequence[TableColumn], title: str = ""
) -> Table:
    texts = [cell.text for column in columns for cell in column.cells if isinstance(cell, Cell)]
    notes = [] if examples.id_column else ["A row goes by its position in the data, from 0."]
    # `shorten` strips spaces beside the ellipsis, so a cut cell may be under the limit.
    if any("…" in text and len(text) > examples.characters // 2 for text in texts):
        notes.append(f"Cells past {examples.characters} characters are cut in the middle, at “…”.")
    if any(topics.ask(hooks.GRADED_REPEATEDLY, view)):
        notes.append("A mark is over all of an item's samples, and any answer is the worst one's.")
    if any(model.grading.by_judge for model in examples.models.values()):
        notes.append("Marks and counts are by the judge, and not corrected.")
    if any(model.runs for model in view.dataset.models.values()):
        notes.append("With several runs, a mark is their mean, and the answer is the worst run's.")
    if view.dataset.weights:
        notes.append("Counts take no account of the weights.")
    if view.dataset.cohorts:
        notes.append("No row is from a final or external test set.")
    return Table.of(*columns, notes=notes, title=title)


def _wrap_if_long(cell: Cell) -> Cell:
    """Styles a long verbatim cell as a wrapping passage."""
    if cell.style == "verbatim" and len(cell.text) > _SHORT:
        return replace(cell, style="verbatim passage")
    return cell


PARTS = [
    DatasetSection(
        "examples",
        "Examples",
        of_dataset,
        after="external",
        question="What lies behind the scores?",
    ),
    CardSection(
        "examples", "Examples", of_model, after="mistakes", question="What does it get wrong?"
    ),
]
