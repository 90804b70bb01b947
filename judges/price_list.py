"""The user's own list of prices."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from annotation import conf
from annotation.formats.toml_file import read_toml
from judges.prices import Price

HEADER = """\
# What models cost, in US dollars for a million tokens. Estimates, spend and budgets rest on these figures.
# None comes with Blindpanel, as a stale price would let a run pass its budget: copy them from your provider.
#
# Add a table like this for each model, without the # signs:
#
# [[price]]
# model = "openai/NAME"               # as you give it to `blindpanel judge`
# input = 1.50
# output = 6.00                       # hidden reasoning is billed as output
# server = "https://example.org/v1"   # optional: the price holds at this server only
"""
MAX_PRICE = 1_000_000
PerMillion = Annotated[float, Field(ge=0, le=MAX_PRICE, allow_inf_nan=False, strict=True)]


class Rates(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: PerMillion
    output: PerMillion

    @property
    def price(self) -> Price:
        return Price(self.input, self.output)


class Listed(Rates):
    model: str
    server: str = ""

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: str) -> str:
        if not model.startswith(("openai/", "anthropic/")):
            raise ValueError("must start with openai/ or anthropic/. Models that run on this machine are free")
        return model

    @field_validator("server")
    @classmethod
    def _check_server(cls, server: str, info: ValidationInfo) -> str:
        if server and not conf.is_plain_web_address(server):
            raise ValueError("must look like https://example.org/v1, with no key or password in it")
        # As for --base-url, where an anthropic/ server is the same with or without its /v1.
        return server.rstrip("/").removesuffix("/v1" if info.data.get("model", "").startswith("anthropic/") else "")


class PriceList(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    price: list[Listed] = []

    @field_validator("price")
    @classmethod
    def _check_repeats(cls, entries: list[Listed]) -> list[Listed]:
        seen = set()
        for entry in entries:
            if (entry.model, entry.server) in seen:
                raise ValueError(f"lists {entry.model!r} twice for the same server. Keep one")
            seen.add((entry.model, entry.server))
        return entries

    def of(self, model: str, server: str) -> Price | None:
        """A price for this server goes before one for any."""
        by_server = {entry.server: entry.price for entry in self.price if entry.model == model}
        return by_server.get(server.rstrip("/")) or by_server.get("")


def price_list_path() -> Path:
    return conf.home() / "prices.toml"


def create_price_list() -> None:
    with suppress(OSError), price_list_path().open("x", encoding="utf-8") as file:  # there already, or read-only
        file.write(HEADER)


def read_price_list() -> PriceList:
    path = price_list_path()
    return read_toml(PriceList, path) if path.exists() else PriceList()
