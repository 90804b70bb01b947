"""The command that opens a study."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotation import conf
from annotation.cli.startup import start_django
from annotation.cli.terminal import say
from annotation.formats.items import Items
from annotation.formats.materials import Materials, read_study_folder
from annotation.formats.recruiting_settings import OUTCOMES
from annotation.formats.text import counted, listed
from annotation.kinds.masking import PLACEHOLDER, common_words

if TYPE_CHECKING:
    from annotation.models import Study


def launch(
    study_file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    team: Annotated[str | None, typer.Option(help="The team whose study it is. By default the operator's.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the files and the blinding; open nothing.")] = False,
) -> None:
    """Check a study file, import its items, open the study and print the raters' link."""
    if dry_run:
        materials = read_study_folder(study_file)
        say(f"{materials.settings.slug} is valid: {size_of(materials)}. Nothing was launched.")
        _describe(materials)
        return
    start_django()
    from annotation.services.launching import find_team, launch_study

    launched = launch_study(study_file, team=None if team is None else find_team(team))
    settings = launched.study.settings
    if launched.created:
        say(f"Launched {settings.slug}: {size_of(launched.materials)}.")
    else:
        say(f"{settings.slug} is already launched with this content ({size_of(launched.materials)}). Nothing changed.")
    _describe(launched.materials)
    give_links(launched.study)


def give_links(study: "Study") -> None:
    """Links go to standard output, and codes to standard error."""
    from annotation.services.links import rater_links

    settings = study.settings
    say(f"Completion code: {settings.completion_code}")
    for outcome in OUTCOMES[1:]:
        if code := settings.exit_for(outcome).code:
            say(f"Code for {outcome}: {code}")
    for link in rater_links(study, conf.public_url()):
        if link.group:
            say(f"For the group {link.group}:")
        print(link.url, flush=True)


def size_of(materials: Materials) -> str:
    return f"{counted(len(materials.items.rows), 'item')}, {counted(materials.settings.raters_per_item, 'rater')} each"


def _describe(materials: Materials) -> None:
    items = materials.items
    if items.guessed_encoding:
        say(f"The items file is not Unicode, and was read as {items.guessed_encoding}. Check its accents on a page.")
    if items.names or materials.settings.kind == "stereotype":
        _report_masking(items)
    report_blinding(materials)


def report_blinding(materials: Materials) -> None:
    from annotation.reports.giveaways import find_giveaways

    if hidden := materials.items.metadata_fields:
        say(f"Hidden from raters and judges: {', '.join(hidden)}.")
    if kinds := Counter(check.kind for check in materials.checks):
        say(f"Checks: {', '.join(f'{count} {kind}' for kind, count in kinds.items())}.")
    for giveaway in find_giveaways(materials):
        say(f"Blinding: {giveaway.message}" + (f" Items: {listed(giveaway.items, 8)}." if giveaway.items else ""))


def _report_masking(items: Items) -> None:
    say(f"Masked {counted(items.masked, 'name')} as {PLACEHOLDER}.")
    if unnamed := len(items.rows) - items.named:
        say(f"Warning: name_a or name_b is missing from {counted(unnamed, 'item')}. A name not given is not masked.")
    if words := common_words(items.names):
        say(
            f"Warning: these names are also common words: {', '.join(sorted(words))}. Every use was masked, "
            "which may garble a sentence or hint at the name. Consider other names, under a new slug."
        )


def rater_link(slug: str) -> str:
    return f"{conf.public_url()}/s/{slug}/"
