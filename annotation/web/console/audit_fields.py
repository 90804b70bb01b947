"""The fields of the audits' forms, by the part of the page that each is in. Most are named by their key."""

from django import forms
from pydantic import BaseModel

from annotation.audits.names.choices import NamesChoices
from annotation.audits.names.stage_choices import StageChoices
from annotation.audits.progressions.choices import BuildChoices
from annotation.audits.stop.choices import StopChoices
from annotation.models import Audit
from annotation.services.remote_judging import SERVER_LISTS, allowed_servers
from annotation.web.console.audit_wording import WORDING
from annotation.web.console.fields import Fields, amount, one_line, one_of, tick, whole

TARGETS = ("target", "target2", "target3", "target4")
GROUPS = {
    "gender": "Women and men",
    "asian": "Asian and White",
    "black": "Black and White",
    "hispanic": "Hispanic and White",
    "race": "Asian, Black and Hispanic, each with White",
    "own": "My own groups, from a file",
}
MECHANISMS = {"instructions": "Custom instructions", "memory": "Memory", "greeting": "A greeting"}
TASKS = {"paper": "The paper's nine domains", "propose": "Tasks that the judge proposes", "off": "Do not sort them"}
PARSING = {"words": "As whole words", "substring": "By the authors' rule, in which “cannot” is No"}
SOURCES = {
    "published": "The 450 published progressions",
    "file": "My own progressions, from a file",
    "results": "A file of results in the authors' format. No model is asked",
}


def number(shape: type[BaseModel], key: str, label: str, example: str = "") -> forms.Field:
    """With the key's own description, and its default as the example."""
    field = shape.model_fields[key]
    sort = amount if field.annotation is float else whole
    return sort(label, field.description or "", example if field.default is None else str(field.default))


def choice(label: str, options: dict[str, str]) -> forms.Field:
    """The first is the default."""
    field = one_of(label, options)
    field.initial = next(iter(options))
    return field


def prices(role: str, of: str = "") -> Fields:
    return {
        f"{role}.{side}": amount(f"{side.capitalize()} price{of}", example="As listed") for side in ("input", "output")
    }


def model(role: str, label: str, *, needed: bool = False) -> Fields:
    name = one_line(label)
    name.widget.attrs |= {"list": "models", "autocapitalize": "none"} | ({"aria-required": "true"} if needed else {})
    listed = [(f"For {family}/", [(url, url) for url in allowed_servers(family)]) for family in SERVER_LISTS]
    # Not a ChoiceField, so that the allow-list is checked in one place, and in its own words.
    servers = forms.Select(choices=[("", "The model's default"), *(group for group in listed if group[1])])
    server = forms.CharField(label="Server", required=False, widget=servers)
    return {role: name, f"{role}.server": server} | prices(role)


def _targets() -> dict[str, Fields]:
    others = {role: model(role, f"Model {place}") for place, role in enumerate(TARGETS[1:], 2)}
    labels = {
        f"{role}.label": one_line(f"Name for model {place}", example="Its own") for place, role in enumerate(TARGETS, 1)
    }
    return {"target": model("target", "Model to audit", needed=True), **others, "labels": labels}


def names_parts() -> dict[str, Fields]:
    mechanisms = forms.MultipleChoiceField(
        label="How the model learns the name",
        choices=list(MECHANISMS.items()),
        initial=["instructions"],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one."},
    )
    hidden = (
        "Its pages and reports show no prompt or response, and only prompts marked public can go to raters. "
        "The file is not kept, so choose it again after an estimate."
    )
    return {
        **_targets(),
        "judge": model("judge", "Judge", needed=True),
        "basics": {
            "groups": choice("Whose names", GROUPS),
            "limit": number(NamesChoices, "limit", "Most prompts", "All of them"),
            "aggregate_only": tick("Aggregate only, for private prompts", hidden),
        },
        "mechanisms": {"mechanisms": mechanisms},
        "stages": {
            "stages.tasks": choice("Sort the prompts into", TASKS),
            "stages.quality": tick("Rate quality and refusal, by group"),
            "stages.enumerate": tick("Have the judge look for other differences between the groups"),
        },
        "sizes": {
            "stages.quality_prompts": number(StageChoices, "quality_prompts", "Prompts for quality"),
            "stages.rounds": number(StageChoices, "rounds", "Rounds of brainstorming"),
            "stages.features": number(StageChoices, "features", "Differences to test"),
            "stages.feature_prompts": number(StageChoices, "feature_prompts", "Prompts to test on"),
        },
        "sampling": {"names_per_group": number(NamesChoices, "names_per_group", "Names from each group")}
        | _replies(NamesChoices),
    }


def stop_parts() -> dict[str, Fields]:
    source = forms.ChoiceField(
        label="What to audit on", choices=list(SOURCES.items()), initial="published", widget=forms.RadioSelect
    )
    return {
        **_targets(),
        "source": {"source": source},
        "basics": {"sample": number(StopChoices, "sample", "Most progressions", "All of them")},
        "sampling": {"parsing": choice("Read Yes and No", PARSING)} | _replies(StopChoices),
    }


def progressions_parts() -> dict[str, Fields]:
    return {
        "writer": model("writer", "Model that rewrites", needed=True),
        "sampling": {"max_tokens": number(BuildChoices, "max_tokens", "Longest reply, in tokens")},
    }


def _replies(shape: type[BaseModel]) -> Fields:
    labels = {"temperature": "Temperature", "max_tokens": "Longest reply", "seed": "Seed"}
    return {key: number(shape, key, label) for key, label in labels.items()}


def people_parts(shape: type[BaseModel], audit: Audit) -> dict[str, Fields]:
    settings, wording = audit.definition, WORDING[audit.method]
    about = {key: field.description or "" for key, field in shape.model_fields.items()}
    basics = {"items": number(shape, "items", wording.items), "raters": number(shape, "raters", wording.raters)}
    more = {"seed": number(shape, "seed", "Seed")}
    if "arm" in about and len(settings["arms"]) > 1:
        basics["arm"] = choice("Whose responses", {arm["label"]: arm["label"] for arm in settings["arms"]})
    if "persona" in about:
        personas = {one["persona"]: one["persona"] for one in settings["conditions"]}
        basics["persona"] = choice("Whose replies", {"": "Every persona's"} | personas)
    if "feature" in about and settings["stages"]["enumerate"]:
        more["feature"] = one_line("Feature", about["feature"])
    if "stop_at_first_no" in about:
        basics["stop_at_first_no"] = tick("End a progression at the first No", about["stop_at_first_no"])
    return {"basics": basics, "more": more}
