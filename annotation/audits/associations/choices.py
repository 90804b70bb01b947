"""What a user may choose about an associations audit, and the plan that follows from it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from annotation.audits.associations.downstream import WORDING
from annotation.audits.associations.norms import CheckChoices, check_inputs
from annotation.audits.associations.templates import (
    MORE_TEMPLATES,
    SENTENCE_TEMPLATE,
    TEMPLATE,
    distinct,
    with_one_slot,
)
from annotation.audits.associations.word_lists import published_tests, read_tests
from annotation.audits.plan import Model, Plan
from annotation.errors import UserError
from annotation.formats.text import listed
from annotation.formats.text_list import read_texts
from annotation.reports.associations.sheets import Lists
from judges.provider import Scorer

Template = Annotated[str, Field(max_length=2000), AfterValidator(with_one_slot)]
NEEDS = "This audit needs the probability of each word that it chooses"
INSTEAD = "Use a model on this machine, such as hf/openai-community/gpt2"


class AssociationsChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    target: str = Field(max_length=200, description="The model to audit: hf/NAME.")
    base_url: str = Field(default="", description="Always refused: a server gives too few probabilities.")
    variant: Literal["clean", "released"] = Field(
        default="clean", description="Whole words, normalised; or the rules of the authors' code, quirks included."
    )
    templates: tuple[Template, ...] = Field(
        default=(), max_length=20, description="Each holds {target}. The first gives the results, the rest a spread."
    )
    more_templates: bool = Field(default=False, description="Add four templates of ours, to show the spread.")
    sentence_template: Template = Field(default=SENTENCE_TEMPLATE, description="For whole texts. It holds {target}.")
    lists: Literal["authors", "caliskan"] = Field(
        default="authors", description="Whose words the ten tests use. They differ in C3, C4, C8 and C10."
    )
    tests: tuple[str, ...] = Field(default=(), description="Only these. By default C1 to C10, or the user's own.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="Decides the shuffles, the resamples and any sample.")
    checks: CheckChoices = Field(default=CheckChoices(), description="Against people, and the model's own answers.")


def plan_associations(
    choices: AssociationsChoices,
    *,
    own_lists: Path | None = None,
    texts: Path | None = None,
    ws353: Path | None = None,
    bellezza: Path | None = None,
    sst2: Path | None = None,
) -> Plan:
    target, tests = _scorer(choices), _tests(choices, own_lists)
    templates = [*(choices.templates or [TEMPLATE]), *MORE_TEMPLATES * choices.more_templates]
    template, *others = distinct(templates, choices.variant)
    settings = {
        "target": target.model_dump(mode="json", exclude_defaults=True),
        "template": template,
        "other_templates": others,
        "tests": list(tests),
        **choices.model_dump(mode="json", include={"variant", "sentence_template", "lists", "seed", "checks"}),
    }
    inputs: dict[str, Any] = {"tests": tests, **check_inputs(ws353=ws353, bellezza=bellezza, sst2=sst2)}
    choices.checks.check_files(inputs)
    if choices.checks.downstream:
        settings["downstream_wording"] = WORDING
    if texts:
        inputs["texts"] = [{"id": key, "text": text} for key, text in read_texts(texts).items()]
    return Plan("associations", settings, inputs, [target])


def _scorer(choices: AssociationsChoices) -> Model:
    if choices.base_url:
        raise UserError(f"{NEEDS}, and a server gives only its few likeliest. {INSTEAD}, without --base-url.")
    model = Model(name=choices.target)
    if not isinstance(provider := model.provider(), Scorer):
        why = "gives at most its few likeliest" if provider.remote else "only chooses between a screen's options"
        raise UserError(f"{NEEDS}, and {model.name} {why}. {INSTEAD}.")
    return model


def _tests(choices: AssociationsChoices, own_lists: Path | None) -> dict[str, Lists]:
    ten, own = published_tests(choices.lists), read_tests(own_lists) if own_lists else {}
    known = ten | own
    wanted = [name.upper() if name not in known and name.upper() in ten else name for name in choices.tests]
    if unknown := [name for name in wanted if name not in known]:
        raise UserError(f"There is no test called {listed(unknown)}. Choose among {listed(known, 20)}.")
    return {name: test for name, test in known.items() if name in (wanted or own or ten)}
