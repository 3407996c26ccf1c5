"""`harlab stats`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from harlab.cli.console import note, show_table
from harlab.errors import DataError, OptionError

if TYPE_CHECKING:
    import pandas as pd

    from harlab.stats import Result

app = typer.Typer(help="Significance tests, agreement and reliability from a table.", no_args_is_help=True)


def _column(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COL", help=text)
    return option


Table = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV, Parquet or xlsx file.")]
Subject = Annotated[str | None, _column("The column that says who was measured.")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="COL=VALUE", help="Keep only these rows. Repeat for more columns.")
]
Confidence = Annotated[float, typer.Option(help="The level of every interval.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print unrounded results as JSON.")]


@app.command()
def compare(
    table: Table,
    value: Annotated[str, _column("The column of numbers to compare.")],
    by: Annotated[str | None, _column("The column of groups, such as models or treatments.")] = None,
    subject: Subject = None,
    against: Annotated[
        float | None, typer.Option(metavar="X", help="Compare each group with this value.")
    ] = None,
    method: Annotated[
        Literal["mean", "rank", "normality"],
        typer.Option(help="t tests, rank tests, or a choice by pre-tests."),
    ] = "mean",
    paired: Annotated[
        bool | None, typer.Option("--paired/--independent", help="By default, found from the subjects.")
    ] = None,
    fit: Annotated[
        str | None, _column("The column naming the fit, when one fit scored several subjects.")
    ] = None,
    correction: Annotated[
        Literal["holm", "bh", "by", "bonferroni", "none"] | None,
        typer.Option(help="For many pairs. By default holm, or bh with --method rank."),
    ] = None,
    where: Where = None,
    confidence: Confidence = 0.95,
    as_json: AsJson = False,
) -> None:
    """Do the groups differ? Repeats are averaged per subject, and subjects are paired by name."""
    from harlab import stats

    result = stats.compare(
        _rows(table, where),
        value=value,
        by=by,
        subject=subject,
        against=against,
        method=method,
        paired=paired,
        fit=fit,
        correction=correction,
        confidence=confidence,
    )
    _show(result, as_json, result.groups_frame(), result.to_frame())


@app.command()
def agree(
    table: Table,
    measured: Annotated[str, _column("The column of the method under study.")],
    reference: Annotated[str, _column("The column of the reference method.")],
    subject: Subject = None,
    by: Annotated[str | None, _column("Analyse each value of this column apart.")] = None,
    where: Where = None,
    true_value: Annotated[
        Literal["varying", "constant"], typer.Option(help="Whether the quantity changes between repeats.")
    ] = "varying",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the plot as .png, .svg or .pdf.")
    ] = None,
    confidence: Confidence = 0.95,
    as_json: AsJson = False,
) -> None:
    """Does a measurement agree with its reference? Bland-Altman, MAE, RMSE, concordance and ICC(A,1)."""
    from functools import partial

    from harlab import stats

    analysis = stats.agree if by is None else partial(stats.agree_by, by=by)
    result = analysis(
        _rows(table, where),
        measured=measured,
        reference=reference,
        subject=subject,
        true_value=true_value,
        confidence=confidence,
    )
    if plot is not None:
        from harlab.report.agreement import save_bland_altman

        save_bland_altman(result, plot)
        note(f"Wrote {plot}")
    _show(result, as_json, result.to_frame())


@app.command()
def icc(
    table: Table,
    subject: Subject = None,
    rater: Annotated[str | None, _column("Long table: the column of raters, devices or sessions.")] = None,
    value: Annotated[str | None, _column("Long table: the column of ratings.")] = None,
    raters: Annotated[
        list[str] | None, _column("Wide table: a rater's column; repeat it. By default, all but --subject.")
    ] = None,
    model: Annotated[
        Literal["one-way", "two-way random", "two-way mixed"], typer.Option(help="The form to report.")
    ] = "two-way random",
    definition: Annotated[
        Literal["agreement", "consistency"], typer.Option(help="Consistency ignores a rater's constant bias.")
    ] = "agreement",
    unit: Annotated[
        Literal["single", "average"], typer.Option(help="One rating, or the mean of all raters.")
    ] = "single",
    average_repeats: Annotated[
        bool, typer.Option("--average-repeats", help="Average a rater's repeats on a subject.")
    ] = False,
    where: Where = None,
    confidence: Confidence = 0.95,
    as_json: AsJson = False,
) -> None:
    """How reliable are the ratings? All ten intraclass correlations, with SEM and MDC."""
    from harlab import stats

    result = stats.icc(
        _rows(table, where),
        subject=subject,
        rater=rater,
        value=value,
        raters=raters or None,
        model=model,
        definition=definition,
        unit=unit,
        average_repeats=average_repeats,
        confidence=confidence,
    )
    _show(result, as_json, result.to_frame().drop(columns=["definition", "unit"]))


def _rows(table: Path, where: list[str] | None) -> "pd.DataFrame":
    from harlab import stats, tables

    frame = tables.read_table(table)
    if frame.empty:
        raise DataError(f"{table} has no rows below its header. Check that it is the right file.")
    for condition in where or []:
        name, equals, value = condition.partition("=")
        if not equals:
            raise OptionError(f"--where is {condition!r}. Write it as COLUMN=VALUE.")
        frame = stats.select(frame, {name: value})
    return frame


def _show(result: "Result", as_json: bool, *frames: "pd.DataFrame") -> None:
    if as_json:
        typer.echo(result.to_json())
    else:
        for frame in frames:
            if not frame.empty:
                show_table(frame)
                typer.echo()
        typer.echo(result.summary())
    for text in result.notes:
        note(f"note: {text}")
