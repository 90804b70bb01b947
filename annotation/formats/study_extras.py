"""Reading the keys that a user adds to a study whose items, kind and question an audit supplies."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, create_model

from annotation.formats.study_settings import StudySettings
from annotation.formats.text import read_text
from annotation.formats.toml_file import read_toml

_OPTIONAL: dict[str, Any] = {name: (one.rebuild_annotation(), None) for name, one in StudySettings.model_fields.items()}
_AnyKeys = create_model("_AnyKeys", __config__=ConfigDict(extra="forbid", strict=True), **_OPTIONAL)


def read_extras(path: Path) -> dict[str, Any]:
    """A study file in which every key is optional. How the keys fit together is checked at launch."""
    read_toml(_AnyKeys, path)
    return tomllib.loads(read_text(path))
