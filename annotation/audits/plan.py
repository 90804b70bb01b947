"""All that decides an audit's results. The same plan is the same audit, which is how a command resumes one."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict

from annotation.errors import UserError
from annotation.services.judge_choice import default_server, is_free
from judges.provider import TIMEOUT_SECONDS, Generator, Provider, Setup
from judges.registry import provider_for
from judges.settings import JudgeSettings


class Model(BaseModel):
    """A target or a judge."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    base_url: str = ""
    settings: JudgeSettings = JudgeSettings()  # for rating screens. Free text is asked for as its Chat says

    def provider(self, quirks: Sequence[str] = (), timeout: float = TIMEOUT_SECONDS) -> Provider:
        return provider_for(self.name, self.base_url, Setup(self.settings, frozenset(quirks), timeout))

    @property
    def can_write(self) -> bool:
        return isinstance(self.provider(), Generator)

    def as_writer(self) -> "Model":
        if not self.can_write:
            raise UserError(f"{self.name} only chooses between options, and cannot write. Use a model such as hf/NAME.")
        return Model(name=self.name, base_url=self.base_url)


def chosen_model(
    name: str, own_url: str = "", shared_url: str = "", settings: JudgeSettings = JudgeSettings()
) -> Model:
    """The shared address serves each remote model that has none of its own."""
    base_url = own_url.strip() or ("" if is_free(name) else shared_url.strip() or default_server(name))
    model = Model(name=name, base_url=base_url.rstrip("/"), settings=settings)
    model.provider()  # which refuses an unknown model, or a bad address
    return model


@dataclass(frozen=True)
class Plan:
    method: str  # a key of methods.METHODS
    settings: Mapping[str, Any]  # plain JSON, with every default filled in
    inputs: Mapping[str, Any]  # its first sheets, by name
    models: Sequence[Model] = ()  # every one that it may call
    private: bool = False

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.method, _given(self.settings), self.inputs, self.private])


def _given(value: Any) -> Any:
    """Without keys that are null, false or empty, so that a release can add a setting that is off by default."""
    if isinstance(value, Mapping):
        return {key: _given(one) for key, one in value.items() if not (one is False or one in (None, "", [], {}))}
    return [_given(one) for one in value] if isinstance(value, list) else value


def digest(value: Any) -> str:
    """Of plain JSON, or dataclasses of it."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=vars).encode()).hexdigest()
