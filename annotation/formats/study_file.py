"""Reading a study's settings, from a file or a form."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotation.formats.study_settings import StudySettings
from annotation.formats.text import FileError, read_text
from annotation.formats.toml_file import checked, line_of, read_toml


def checked_settings(given: Mapping[str, Any]) -> StudySettings:
    return checked(StudySettings, given)


def read_study(path: Path) -> StudySettings:
    return read_toml(StudySettings, path)


def named_file(study_path: Path, key: str, name: str) -> Path:
    """The file that the key `items` or `checks` names."""
    path = study_path.parent / name
    try:
        found = path.is_file()
    except OSError:
        found = False
    if not found:
        cause = f"there is no {key} file at {path} ('{key}' is relative to the study file)"
        raise FileError(study_path, (line_of(read_text(study_path), (key,)), cause))
    return path
