"""The options of the commands that run a judge."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotation.errors import UserError

if TYPE_CHECKING:
    from annotation.services.judge_limits import Limits
    from judges.prices import Price
    from judges.settings import JudgeSettings


def _asking(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Prompt: a change needs a new --name")


def _money(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Money")


def _load(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Load on the server")


JudgeName = Annotated[str, typer.Argument(metavar="JUDGE", help="The judge's name, as `blindpanel judges` lists it.")]
PromptFile = Annotated[Path | None, _asking("The settings below, in one file. Options override it.", metavar="TOML")]
TemplateFile = Annotated[Path | None, _asking("Your own wording of the prompt.", metavar="FILE")]
RubricFile = Annotated[Path | None, _asking("What to judge by.", metavar="FILE")]
ExamplesFile = Annotated[Path | None, _asking("JSONL or CSV: text, answer and perhaps reasoning.", metavar="FILE")]
Reasoning = Annotated[bool, _asking("Ask for reasoning before the verdict.", "--reasoning")]
Samples = Annotated[int | None, _asking("Calls a question. Their votes give the probabilities.", metavar="N")]
Temperature = Annotated[float | None, _asking("0 to 2. By default 0, or 1 with --samples.", metavar="T")]
MaxTokens = Annotated[int | None, _asking("The longest reply, hidden reasoning included.", metavar="N")]
Int8 = Annotated[bool, _asking("Run the embedded judge faster and less exactly.", "--int8")]
DryRun = Annotated[bool, _money("Estimate calls, tokens and cost, and make no call.", "--dry-run")]
Budget = Annotated[float | None, _money("A hard stop, over the judge's whole life. inf lifts it.", metavar="DOLLARS")]
PricePair = Annotated[str | None, _money("Dollars a million tokens. See `blindpanel prices`.", metavar="IN,OUT")]
Concurrency = Annotated[int | None, _load("The most calls in flight. At first 32.", "N")]
PerMinute = Annotated[float | None, _load("The most calls a minute. inf lifts it.", "N")]
Timeout = Annotated[float | None, _load("How long a call may be silent. At first 120.", "SECONDS")]


def chosen_settings(
    prompt: Path | None, template: Path | None, rubric: Path | None, examples: Path | None, **given: object
) -> "JudgeSettings":
    from judges.prompt_file import checked_prompt, read_examples, read_prompt, read_wording

    values = read_prompt(prompt).stored() if prompt else {}
    values |= {key: read_wording(path) for key, path in {"template": template, "rubric": rubric}.items() if path}
    values |= {"examples": read_examples(examples)} if examples else {}
    values |= {key: value for key, value in given.items() if value is not None and value is not False}
    with as_options():
        return checked_prompt(values)


def chosen_limits(
    price: str | None, budget: float | None, concurrency: int | None, per_minute: float | None, timeout: float | None
) -> "Limits":
    from annotation.formats.toml_file import checked
    from annotation.services.judge_limits import Limits

    given = {"budget": budget, "concurrency": concurrency, "per_minute": per_minute, "timeout": timeout}
    with as_options():
        return checked(Limits, {**given, "price": None if price is None else chosen_price(price)})


def chosen_price(text: str) -> "Price":
    from judges.price_list import Rates

    try:
        first, second = map(float, text.split(","))
        return Rates(input=first, output=second).price
    except ValueError as error:
        wanted = "the dollars for a million input tokens and for a million output tokens, such as 2.50,10"
        raise UserError(f"--price must be {wanted}, not {text[:40]!r}.") from error


@contextmanager
def as_options(**flags: str) -> Iterator[None]:
    """Names a bad setting as it was typed. `flags` has the options that are not named like their settings."""
    from annotation.formats.toml_file import InvalidSettings

    try:
        yield
    except InvalidSettings as error:
        typed = {at[0]: flags.get(str(at[0]), f"--{at[0]}".replace("_", "-")) for at, _ in error.problems}
        named = (cause.replace(f"'{at[0]}'", typed[at[0]], 1) for at, cause in error.problems)
        raise UserError("\n".join(f"{cause}." for cause in named)) from error
