"""Examples: a model's worst rows, and the rows on which two models differ."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import Block, Blocks, Details, Paragraph, Styled
from evalreport.report.figures import Cell, Table, TableColumn, folded, for_export, headed, titled
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.examples import ExampleAnswer, Examples, Flips, ModelExamples
from evalreport.results.rounding import number
from evalreport.results.wording import count, percent
from evalreport.topics.examples.answers import Speller, has_answer, in_words

# Longer cells are set as paragraphs.
_SHORT = 24


def of_model(view: DatasetView, model: str) -> Blocks:
    examples = view.dataset.examples
    if examples is None or model not in examples.models:
        return
    model_examples = examples.models[model]
    if not model_examples.worst:
        yield Paragraph(f"It makes no mistake on {_tested(examples)}, so none is shown.", "lead")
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
    blocks = [Paragraph(_selection_text(examples, model_examples)), _table(examples, columns)]
    yield from _with_notice(view, examples, headed(model_examples.grading.worst, blocks))


def of_dataset(view: DatasetView) -> Blocks:
    examples = view.dataset.examples
    if examples is None or not examples.models:
        return
    text = f"Each card has its model's worst {examples.unit}s."
    if examples.pairs:
        text += (
            f" Here are the {examples.unit}s on which two models differ, of {_tested(examples)}. "
            "For whether one model is better, go by Comparisons."
        )
    if view.dataset.weights:
        text += " Counts take no account of the weights."
    pairs = [_pair(view, examples, pair) for pair in examples.pairs]
    shown = 3 if view.crowded else len(pairs)
    more = folded(count(len(pairs[shown:]), "more pair"), pairs[shown:])
    yield from _with_notice(view, examples, [Paragraph(text), *pairs[:shown], more])
    if examples.pairs_left_out:
        left_out = count(examples.pairs_left_out, "declared pair")
        yield Paragraph(f"Left out for length: {left_out}.", "small")


def _tested(examples: Examples) -> str:
    return f"the {count(examples.tested, examples.unit)} tested"


def _with_notice(view: DatasetView, examples: Examples, blocks: Blocks) -> Blocks:
    """The blocks, after the notice that they publish rows of the data."""
    text = " The study asks for them with “examples”."
    if view.dataset.split.repeats > 1:
        text += " Answers are from the first repeat."
    if any(topics.ask(hooks.GRADED_REPEATEDLY, view)):
        text += " A mark is over all of an item's samples, and any answer is the worst one's."
    if examples.tracked:
        tracked = count(len(examples.tracked), examples.unit)
        text += f" results.json also has the ids of {tracked}, with how each model did on each."
    warning = "This report publishes rows of the data."
    yield Paragraph([Styled(warning, "strong"), text], "lead")
    yield from for_export(blocks, lead=warning + text)


def _selection_text(examples: Examples, model_examples: ModelExamples) -> str:
    """How many rows there were to choose from, and how these were chosen."""
    grading, shown = model_examples.grading, len(model_examples.worst)
    if grading.words:
        share = percent(model_examples.imperfect / examples.tested)
        text = f"Of {_tested(examples)}, {model_examples.imperfect:,} ({share}) "
        text += f"{'is' if model_examples.imperfect == 1 else 'are'} {grading.words[1]}"
        text += (
            f", and {shown:,} of those {'is' if shown == 1 else 'are'} shown."
            if shown < model_examples.imperfect
            else "."
        )
    else:
        text = f"The worst {shown:,} of {_tested(examples)}."
        if (
            len(examples.models) > 1
            and len({answer.mark for answer in model_examples.worst}) < shown
        ):
            text += " Among equals, those on which the other models do best come first."
    if model_examples.unmatched:
        text += f" Answers that match no class come first: it has {model_examples.unmatched:,}."
    rest = "Then come" if model_examples.unmatched else "First come"
    if shown > 1 and grading.words and not all(answer.unmatched for answer in model_examples.worst):
        if grading.confidence:
            text += f" {rest} those with the highest {grading.confidence.lower()} for the answer."
        elif len(examples.models) > 1:
            text += f" {rest} those on which the other models do best."
    return text


def _pair(view: DatasetView, examples: Examples, pair: Flips) -> Details | Paragraph:
    a, b, grading = view.label(pair.a), view.label(pair.b), pair.grading
    measure = "" if grading.is_like(examples.models[pair.a].grading) else f", on {grading.title}"
    if not pair.better + pair.worse:
        return Paragraph(f"{a} and {b} do equally well on every {examples.unit}{measure}.", "small")
    speller = Speller.of(grading, (x.mark for both in (*pair.gains, *pair.losses) for x in both))
    blocks: list[Block | None] = []
    for winner, total, rows in ((a, pair.better, pair.gains), (b, pair.worse, pair.losses)):
        if not rows:
            continue
        title = f"Only {winner} is {grading.words[0]}" if grading.words else f"{winner} does better"
        title += f": {count(total, examples.unit)}"
        if len(rows) < total:
            title += f", of which the {'first' if grading.words else 'clearest'} {len(rows):,}"
        sides = list(zip(*rows, strict=True))
        columns = _row_columns(examples, sides[0], speller)
        # With no answers, passes and failures would only repeat the title.
        if not grading.words or any(map(has_answer, (*sides[0], *sides[1]))):
            columns += [_model_column(a, sides[0], speller), _model_column(b, sides[1], speller)]
        blocks += titled(_table(examples, columns, title))
    summary = (
        f"{a} against {b}{measure}: better on {count(pair.better, examples.unit)}, "
        f"worse on {pair.worse:,}"
    )
    return folded(summary, blocks)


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


def _table(examples: Examples, columns: Sequence[TableColumn], title: str = "") -> Table:
    texts = [cell.text for column in columns for cell in column.cells if isinstance(cell, Cell)]
    notes = [] if examples.id_column else ["A row goes by its position in the data, from 0."]
    # `shorten` strips spaces beside the ellipsis, so a cut cell may be under the limit.
    if any("…" in text and len(text) > examples.characters // 2 for text in texts):
        notes.append(f"Cells past {examples.characters} characters are cut in the middle, at “…”.")
    return Table.of(*columns, notes=notes, title=title)


def _wrap_if_long(cell: Cell) -> Cell:
    """Styles a long verbatim cell as a wrapping passage."""
    if cell.style == "verbatim" and len(cell.text) > _SHORT:
        return replace(cell, style="verbatim passage")
    return cell


PARTS = [
    DatasetSection("examples", "Examples", of_dataset, after="external"),
    CardSection("examples", "Examples", of_model, after="mistakes"),
]
