"""Commands for improving a judge: a tuning split, how variants do on it, and panels of judges."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from annotation.cli.startup import start_django
from annotation.cli.terminal import Slug, aligned, printable, say
from annotation.errors import UserError
from annotation.formats.text import counted, listed
from annotation.reports.phrases import listed_statuses

if TYPE_CHECKING:
    from annotation.models import Study
    from annotation.services.tuning import Disagreement

SHOWN = 5


def split(
    slug: Slug,
    tuning: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Of the rated clusters, for tuning. 0.5 by default.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="For the draw. By default the study's.")] = None,
) -> None:
    """Divide the items that people rated into a tuning and a held-out part. It is done once, for good."""
    study = _study(slug)
    from annotation.services.splitting import TUNING_SHARE, drawn_parts, split_study

    if tuning is None and seed is None and (earlier := drawn_parts(study)):
        print(f"Already split: {earlier}.")
        return
    print(f"Split: {split_study(study, share=TUNING_SHARE if tuning is None else tuning, seed=seed)}.")
    say(f"Try a prompt with `blindpanel judge {slug} MODEL --tuning --name NAME --prompt FILE`.")


def tuning(
    slug: Slug,
    judge: Annotated[str | None, typer.Argument(metavar="[JUDGE]", help="Whose disagreements to show.")] = None,
    examples: Annotated[int, typer.Option(metavar="N", min=0, help="Disagreements to show.")] = SHOWN,
) -> None:
    """Compare every judge on the tuning items, and show where one of them disagrees with people."""
    show_tuning(_study(slug), judge, most=examples)


def panel(
    slug: Slug,
    judges: Annotated[list[str], typer.Argument(metavar="JUDGE JUDGE...", help="The names of two judges or more.")],
    name: Annotated[str, typer.Option(help="The panel's name in reports.")] = "panel",
) -> None:
    """Combine several judges as one rater. It makes no call, and keeps up with its members."""
    study = _study(slug)
    from annotation.services.judge_panels import form_panel
    from annotation.services.progress import judge_progress

    formed = form_panel(study, judges, name=name)
    now = judge_progress(formed.pk)
    print(f"{name} has rated {now.done:,} of {now.total:,} seats: {listed_statuses(now.statuses)}.")
    if now.note:
        say(now.note)
    if formed.tuning_only:
        show_tuning(study, name, most=0)


def show_tuning(study: "Study", judge_name: str | None, *, most: int = SHOWN) -> None:
    from annotation.models import Judge
    from annotation.services.tuning import disagreements, in_full, tuning_summary

    variants = tuning_summary(study)
    if judge_name is not None and judge_name not in (names := [one.name for one in variants]):
        raise UserError(f"This study has no judge {judge_name!r}." + f" It has {listed(names)}." * bool(names))
    if not variants:
        say(f"No judge has been tried yet. Try one with `blindpanel judge {study.slug} MODEL --tuning`.")
        return
    print("On the tuning items, with 95% intervals:")
    print(aligned([["Judge", *variants[0].cells], *([one.name, *one.cells.values()] for one in variants)]))
    if judge_name is None or not most:
        return
    judge = Judge.objects.get(rater__study=study, rater__name=judge_name)
    cases = disagreements(study, judge)
    rest = f" These are the widest {most:,}; `blindpanel tuning` shows more with --examples." * (len(cases) > most)
    print(f"\n{judge_name} has {counted(len(cases), 'disagreement')} with people.{rest}")
    for case in in_full(study, judge, cases[:most]):
        print("\n" + printable(_described(case)))


def _study(slug: str) -> "Study":
    start_django()
    from annotation.services.launching import find_study

    return find_study(slug)


def _described(case: "Disagreement") -> str:
    def indented(heading: str, text: str) -> str:
        return f"  {heading}\n" + textwrap.indent(text.replace("\r\n", "\n").expandtabs(4), "  | ", lambda line: True)

    lines = [f"{case.heading}. {case.verdicts}"]
    lines += [indented(passage.heading, passage.text) for passage in case.screen.passages]
    lines += [indented(answer.heading, answer.reply).rstrip() for answer in case.answers]
    return "\n".join(lines)
