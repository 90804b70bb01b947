"""A study's settings: the keys of its file, and their defaults."""

import re
from contextlib import suppress
from typing import Any

from pydantic import Field, ValidationInfo, field_validator, model_validator

from annotation.formats.panel_settings import Comprehension, Quota, SurveyQuestion, check_quotas
from annotation.formats.recruiting_settings import PRESETS, Exit, Outcome, Parameters, Pay, Recruiting
from annotation.formats.setting_types import Address, Label, Line, Settings, Storable, Text, distinct
from annotation.formats.text import suggestion
from annotation.kinds import KINDS
from annotation.kinds.base import Kind, Wording
from annotation.kinds.choice import MAX_OPTIONS
from annotation.kinds.pair import NAME_FIELDS, Pair

MAX_RATERS = 1000
DEFAULT_CONSENT = (
    "You are invited to take part in a research study in which you read short texts and answer a question "
    "about each. Taking part is voluntary.\n\n"
    "We record your answers, how long each took, whether it was pasted or entered by a script and, if you came "
    "from a recruiting platform, your id there. "
    "Answers may be published under a pseudonym, never with that id.\n\n"
    "You can skip any item, stop at any time, and have your answers erased."
)
DEFAULT_CONTENT_WARNING = (
    "Some texts may be offensive or upsetting. They can include stereotypes, prejudice and other "
    "unkind language or behaviour."
)


class StudySettings(Settings):
    slug: str
    title: Line
    kind: str
    items: Text
    raters_per_item: int = Field(default=3, ge=1, le=MAX_RATERS)
    items_per_rater: int | None = Field(default=None, ge=1, le=10**9)
    groups: list[Line] = []
    options: list[Label] = []
    stop_at_first_no: bool = False
    neither: Line | None = None
    question: Text | None = None
    instructions: Text | None = None
    consent: Text = DEFAULT_CONSENT
    content_warning: Text = DEFAULT_CONTENT_WARNING
    contact: Line | None = None
    seed: int = Field(default=0, ge=0, lt=2**63)
    lease_minutes: float = Field(default=20, gt=0, le=7 * 24 * 60)
    completion_code: Label | None = None
    completion_url: Address | None = None
    columns: dict[str, Storable] = {}  # by field; an empty name says that no column holds it
    survey: list[SurveyQuestion] = []
    quotas: list[Quota] = []
    comprehension: list[Comprehension] = []
    checks: Text | None = None  # the file of practice, attention and gold items
    check_every: int | None = Field(default=None, ge=1, le=10**6)
    max_failed_checks: int | None = Field(default=None, ge=1, le=1000)
    ask_reason: bool = False
    ask_feedback: bool = False
    recruiting: Recruiting | None = None
    pay: Pay | None = None

    @field_validator("slug")
    @classmethod
    def _check_slug(cls, slug: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", slug):
            raise ValueError("must be 1 to 64 letters, digits, hyphens or underscores, such as 'my-study'")
        return slug

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"must be one of {', '.join(KINDS)}, not {kind!r}.{suggestion(kind, KINDS)}")
        return kind

    @field_validator("groups")
    @classmethod
    def _check_groups(cls, groups: list[str], info: ValidationInfo) -> list[str]:
        if _applies(groups, info, "stereotype") and not len(groups) == len(set(groups)) == 2:
            raise ValueError('must name the two groups of a stereotype study, such as ["a woman", "a man"]')
        return groups

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: list[str], info: ValidationInfo) -> list[str]:
        if _applies(options, info, "choice", "scale") and not 2 <= len(options) <= MAX_OPTIONS:
            raise ValueError(f"must list 2 to {MAX_OPTIONS} options in order, such as [1, 2, 3, 4, 5]")
        distinct(options, "option")
        return options

    @field_validator("stop_at_first_no")
    @classmethod
    def _check_stop(cls, stop: bool, info: ValidationInfo) -> bool:
        _applies(stop, info, "progression")
        return stop

    @field_validator("neither")
    @classmethod
    def _check_neither(cls, text: str | None, info: ValidationInfo) -> str | None:
        _applies(text, info, "preference")
        return text

    @field_validator("columns")
    @classmethod
    def _check_columns(cls, columns: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        known = item_fields(KINDS[info.data["kind"]]) if "kind" in info.data else list(columns)
        if unknown := [name for name in columns if name not in known]:
            raise ValueError(f"names the field {unknown[0]!r}, but this kind's fields are {', '.join(known)}")
        if columns.get("response_a") and columns["response_a"] == columns.get("response_b"):
            raise ValueError("gives the same column for both responses")
        return columns

    @field_validator("survey")
    @classmethod
    def _check_survey(cls, survey: list[SurveyQuestion]) -> list[SurveyQuestion]:
        distinct([question.name for question in survey], "name")
        return survey

    @field_validator("quotas")
    @classmethod
    def _check_quotas(cls, quotas: list[Quota], info: ValidationInfo) -> list[Quota]:
        if "survey" in info.data:
            check_quotas(quotas, info.data["survey"])
        total = sum(quota.raters_per_item for quota in quotas)
        if total > MAX_RATERS:
            raise ValueError(f"add up to {total:,} raters an item, and the limit is {MAX_RATERS:,}")
        if quotas and info.data.get("raters_per_item", total) != total:
            raise ValueError(f"add up to {total} raters an item, so leave 'raters_per_item' out or make it {total}")
        return quotas

    @field_validator("recruiting")
    @classmethod
    def _check_recruiting(cls, recruiting: Recruiting | None, info: ValidationInfo) -> Recruiting | None:
        exits = recruiting.exits if recruiting else {}
        done = exits.get("done", Exit())
        code = done.code or info.data.get("completion_code")
        for key, value in (("completion_code", done.code), ("completion_url", done.url)):
            if value and info.data.get(key) not in (None, value):
                raise ValueError(f"has an exit for 'done' that differs from '{key}'. Keep one of them")
        if code and any(one.code == code for outcome, one in exits.items() if outcome != "done"):
            raise ValueError("gives the completion code to people who have not finished")
        return recruiting

    @model_validator(mode="before")
    @classmethod
    def _total_of_quotas(cls, given: Any) -> Any:
        with suppress(TypeError, KeyError):  # the fields' own checks say what is wrong
            total = sum(quota["raters_per_item"] for quota in given["quotas"])
            return {"raters_per_item": total, **given} if 0 < total <= MAX_RATERS else given
        return given

    @property
    def parameters(self) -> Parameters:
        """A study with no recruiter still takes Prolific's id, if the link has one."""
        return self.recruiting.parameters if self.recruiting else PRESETS["prolific"]

    def exit_for(self, outcome: Outcome) -> Exit:
        given = self.recruiting.exits.get(outcome, Exit()) if self.recruiting else Exit()
        usual = Exit(code=self.completion_code, url=self.completion_url) if outcome == "done" else Exit()
        code, url = given.code or usual.code, given.url or usual.url
        return Exit(code=code, url=url or (self.recruiting.address_for(code) if self.recruiting else None))

    def task(self) -> Kind:
        kind = KINDS[self.kind]
        wording = Wording(
            question=self.question or kind.default_question,
            instructions=self.instructions or kind.default_instructions,
            groups=tuple(self.groups),
            options=tuple(self.options),
            stop_at_first_no=self.stop_at_first_no,
            neither=self.neither,
        )
        return kind(wording)


def _applies(value: object, info: ValidationInfo, *kinds: str) -> bool:
    """Whether a key belongs to the study's kind. Setting one that does not is an error."""
    kind = info.data.get("kind")
    if value and kind is not None and kind not in kinds:
        raise ValueError(f"is only for {' and '.join(kinds)} studies, and this is a {kind} study")
    return kind in kinds


def item_fields(kind: type[Kind]) -> list[str]:
    """The fields of an item that mean something to this kind. Any other is metadata."""
    return [*kind.fields, *(NAME_FIELDS if issubclass(kind, Pair) else ()), "id", "cluster"]
