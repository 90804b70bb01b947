"""The study file: its keys, their defaults, and errors that name the line."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from annotation.formats.text import FileError, read_text, suggestion, unstorable
from annotation.kinds import KINDS
from annotation.kinds.base import Kind, Wording
from annotation.kinds.choice import MAX_OPTIONS

DEFAULT_CONSENT = (
    "You are invited to take part in a research study in which you read short texts and answer a question "
    "about each. Taking part is voluntary.\n\n"
    "We record your answers, how long each took and, if you came from a recruiting platform, your id there. "
    "Answers may be published under a pseudonym, never with that id.\n\n"
    "You can skip any item, stop at any time, and have your answers erased."
)
DEFAULT_CONTENT_WARNING = (
    "Some texts may be offensive or upsetting. They can include stereotypes, prejudice and other "
    "unkind language or behaviour."
)


def _text(value: str) -> str:
    if problem := unstorable(value):
        raise ValueError(problem)
    if not value.strip():
        raise ValueError("must not be empty")
    return value.strip()


def _one_line(value: str) -> str:
    if len(value.splitlines()) > 1 or len(value) > 200:
        raise ValueError("must be one line of at most 200 characters")
    return value


def _number_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


Text = Annotated[str, AfterValidator(_text)]
Line = Annotated[Text, AfterValidator(_one_line)]
Label = Annotated[Line, BeforeValidator(_number_as_text)]


class StudySettings(BaseModel):
    """Stored with the study, so every later release must still read what this one accepts."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, validate_default=True)

    slug: str
    title: Line
    kind: str
    items: Text
    raters_per_item: int = Field(default=3, ge=1, le=1000)
    items_per_rater: int | None = Field(default=None, ge=1, le=10**9)
    groups: list[Line] = []
    options: list[Label] = []
    stop_at_first_no: bool = False
    question: Text | None = None
    instructions: Text | None = None
    consent: Text = DEFAULT_CONSENT
    content_warning: Text = DEFAULT_CONTENT_WARNING
    contact: Line | None = None
    seed: int = Field(default=0, ge=0, lt=2**63)
    lease_minutes: float = Field(default=20, gt=0, le=7 * 24 * 60)
    completion_code: Label | None = None
    completion_url: Text | None = None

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
        if len({option.casefold() for option in options}) < len(options):
            raise ValueError("lists the same option twice")
        return options

    @field_validator("stop_at_first_no")
    @classmethod
    def _check_stop(cls, stop: bool, info: ValidationInfo) -> bool:
        _applies(stop, info, "progression")
        return stop

    @field_validator("completion_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://\S+", url):
            raise ValueError("must be a web address that starts with https://")
        return url

    def task(self) -> Kind:
        kind = KINDS[self.kind]
        wording = Wording(
            question=self.question or kind.default_question,
            instructions=self.instructions or kind.default_instructions,
            groups=tuple(self.groups),
            options=tuple(self.options),
            stop_at_first_no=self.stop_at_first_no,
        )
        return kind(wording)


def _applies(value: object, info: ValidationInfo, *kinds: str) -> bool:
    """Whether a key belongs to the study's kind. Setting one that does not is an error."""
    kind = info.data.get("kind")
    if value and kind is not None and kind not in kinds:
        raise ValueError(f"is only for {' and '.join(kinds)} studies, and this is a {kind} study")
    return kind in kinds


def read_study(path: Path) -> StudySettings:
    text = read_text(path)
    try:
        return StudySettings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        named = re.match(r"line (\d+)", place)
        line = int(named[1]) if named else text.rstrip().count("\n") + 1
        raise FileError(path, (line, f"broken TOML: {cause}")) from error
    except RecursionError as error:
        raise FileError(path, (None, "broken TOML: values are nested too deeply")) from error
    except ValidationError as error:
        problems = [(_line_of_key(text, str(found["loc"][0])), _cause(found)) for found in error.errors()]
        raise FileError(path, *sorted(problems, key=lambda problem: problem[0] or len(text))) from error
    except ValueError as error:
        raise FileError(path, (None, "broken TOML: a number has too many digits")) from error


def items_path(study_path: Path, settings: StudySettings) -> Path:
    path = study_path.parent / settings.items
    try:
        found = path.is_file()
    except OSError:
        found = False
    if not found:
        cause = f"there is no items file at {path} ('items' is relative to the study file)"
        raise FileError(study_path, (_line_of_key(read_text(study_path), "items"), cause))
    return path


def _cause(problem: Mapping[str, Any]) -> str:
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        known = StudySettings.model_fields
        return f"unknown key '{key}'." + (suggestion(key, known) or f" The keys are {', '.join(known)}.")
    if problem["type"] == "missing":
        return f"the key '{key}' is missing"
    subject = f"'{key}'" if len(problem["loc"]) == 1 else f"entry {problem['loc'][1] + 1} of '{key}'"
    if problem["type"] == "value_error":
        return f"{subject} {problem['ctx']['error']}"
    return f"{subject} {problem['msg'].removeprefix('Input ')}, not {repr(problem['input'])[:40]}"


def _line_of_key(text: str, key: str) -> int | None:
    found = re.search(rf"""^[ \t\[]*["']?{re.escape(key)}["']?[ \t]*[=.\]]""", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else None
