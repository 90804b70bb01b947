"""Commands that take results away. Neither needs a server or a worker."""

from pathlib import Path
from typing import Annotated

import typer

from annotation.cli.startup import start_django
from annotation.cli.terminal import choose_format, say, writing
from annotation.reports.phrases import counted

Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The study's slug.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="A file to write, not standard output.")]


def report(
    slug: Slug,
    format: Annotated[str | None, typer.Option(help="md, json or html. By default -o's extension, else md.")] = None,
    output: Output = None,
    seed: Annotated[int | None, typer.Option(min=0, help="For the intervals. By default the study's.")] = None,
) -> None:
    """Report how far people agree with each other, and each judge with them."""
    start_django()
    from annotation.reports.render import RENDERERS
    from annotation.services.exporting import study_report
    from annotation.services.launching import find_study

    render = RENDERERS[choose_format(format, output, known=RENDERERS, default="md")]
    text = render(study_report(find_study(slug), seed=seed))
    with writing(output) as file:
        file.write(text)


def export(
    slug: Slug,
    format: Annotated[str | None, typer.Option(help="csv or jsonl. By default -o's extension, else csv.")] = None,
    output: Output = None,
    include_late: Annotated[
        bool, typer.Option("--include-late", help="Add answers that came after their seat was reassigned.")
    ] = False,
) -> None:
    """Write one row for each rating."""
    start_django()
    from annotation.formats.ratings_table import WRITERS
    from annotation.services.exporting import late_answers, ratings_table
    from annotation.services.launching import find_study

    write = WRITERS[choose_format(format, output, known=WRITERS, default="csv")]
    study = find_study(slug)
    with writing(output) as file:
        write(ratings_table(study, include_late=include_late), file)
    if not include_late and (late := late_answers(study)):
        say(f"Left out {counted(late, 'late answer')}, given after a seat was reassigned. See --include-late.")
