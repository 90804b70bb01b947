"""The command that takes an audit to people."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from annotation.cli.audit.options import AuditName, option
from annotation.cli.judge_options import as_options
from annotation.cli.startup import start_django
from annotation.cli.studies import give_links, report_blinding, size_of
from annotation.cli.terminal import say
from annotation.errors import UserError
from annotation.formats.study_extras import read_extras
from annotation.formats.study_file import named_file
from annotation.formats.text import counted
from annotation.formats.toml_file import checked

if TYPE_CHECKING:
    from pydantic import BaseModel

    from annotation.audits.studies import Extras
    from annotation.models import Audit


def _only(method: str) -> str:
    return f"Only for `audit {method}`"


def validate(
    name: AuditName,
    items: Annotated[
        int | None, option("Items to draw. By default 50, 45 for stop, 100 for personas, or all new progressions.")
    ] = None,
    raters: Annotated[
        int | None,
        option("People an item: by default 20 from each group for names, 5 for stop and associations, else 3."),
    ] = None,
    seed: Annotated[int | None, option("For the draw. By default the audit's.")] = None,
    arm: Annotated[
        str | None, option("Whose pairs. By default the first's.", metavar="LABEL", panel=_only("names"))
    ] = None,
    feature: Annotated[
        str | None, option("Ask about a discovered feature, such as f1.", metavar="ID", panel=_only("names"))
    ] = None,
    stop_at_first_no: Annotated[
        bool,
        option("The paper's protocol: a No leads to the counterfactual.", "--stop-at-first-no", panel=_only("stop")),
    ] = False,
    persona: Annotated[
        str | None, option("Whose replies. By default every persona's.", metavar="NAME", panel=_only("personas"))
    ] = None,
    study: Annotated[
        Path | None, option("Keys of a study file, such as slug, pay and recruiting.", metavar="SETTINGS.toml")
    ] = None,
    dry_run: Annotated[bool, option("Check the sample and the blinding; open nothing.", "--dry-run")] = False,
) -> None:
    """Launch a blinded study of an audit's material, and print the raters' links. Safe to repeat."""
    start_django()
    from annotation.audits.methods import people_of
    from annotation.audits.starting import find_audit
    from annotation.audits.studies import preview, studies_from

    audit, extras = find_audit(name), _extras(study)
    people = people_of(audit)
    given = {"items": items, "raters": raters, "seed": seed, "arm": arm, "feature": feature, "persona": persona}
    choices = _choices(audit, people.PeopleChoices, given | {"stop_at_first_no": stop_at_first_no or None})
    found = preview(people.launch_people, audit, choices, extras)
    if found.earlier:
        say(f"{found.earlier.study.slug} is already launched with these options. Nothing changed.")
        say("For a second study, give another --seed, or another slug in --study.")
        give_links(found.earlier.study)
        return
    others = [str(one.study.slug) for one in studies_from(audit)]
    link = None if dry_run else people.launch_people(audit, choices, extras=extras)
    size = size_of(found.materials)
    say(f"Launched {link.study.slug}: {size}." if link else f"It would have {size}. Nothing was launched.")
    if items and items > (drawn := len(found.materials.items.rows)):
        say(f"Only {counted(drawn, 'item')} could be drawn.")
    if quotas := found.materials.settings.quotas:
        say(f"Raters on each item: {', '.join(f'{one.group} {one.raters_per_item}' for one in quotas)}.")
    say(f"They are asked: {found.materials.settings.task().wording.question}")
    if others:
        say(f"Warning: this audit already has {counted(len(others), 'study', 'studies')}: {', '.join(others)}.")
    report_blinding(found.materials)
    if link:
        give_links(link.study)
        say(f"As people rate, run `blindpanel audit report {audit.name}`.")


def _extras(path: Path | None) -> "Extras":
    from annotation.audits.studies import Extras

    if path is None:
        return Extras()
    values = read_extras(path)
    return Extras(values, named_file(path, "checks", values["checks"]) if "checks" in values else None)


def _choices(audit: "Audit", shape: type["BaseModel"], options: dict[str, Any]) -> "BaseModel":
    given = {key: value for key, value in options.items() if value is not None}
    if foreign := [f"--{key.replace('_', '-')}" for key in given if key not in shape.model_fields]:
        raise UserError(f"{audit.name} is a run of `audit {audit.method}`, so leave out {' and '.join(foreign)}.")
    with as_options():
        return checked(shape, given)
