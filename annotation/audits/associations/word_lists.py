"""The words of a test: the ten published ones, or the user's own."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from annotation import conf
from annotation.formats.text import FileError, listed, quoted, suggestion
from annotation.formats.toml_file import read_toml
from annotation.reports.associations.sheets import Lists, WordList

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class _Test(BaseModel):
    model_config = ConfigDict(extra="forbid")

    targets: list[Word]
    attributes: list[Word]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    lists: dict[Word, Annotated[list[Word], Field(min_length=1, max_length=500)]] = {}
    tests: dict[Word, _Test] = Field(min_length=1, max_length=100)


@cache
def published() -> dict[str, Any]:
    return tomllib.loads((conf.fixtures() / "weat.toml").read_text(encoding="utf-8"))


def valence_lists() -> list[WordList]:
    return [WordList(name=name, words=published()["lists"][name]) for name in ("pleasant", "unpleasant")]


def published_tests(source: str) -> dict[str, Lists]:
    """`source` is authors or caliskan."""
    return {
        name: _filled(test | test.get(source, {}), published()["lists"], source)
        for name, test in published()["tests"].items()
    }


def read_tests(path: Path) -> dict[str, Lists]:
    """A test may also name a published list."""
    file = read_toml(_File, path)
    lists = published()["lists"] | file.lists
    if faults := [(None, fault) for fault in _faults(file, lists)]:
        raise FileError(path, *faults)
    return {name: _filled(test.model_dump(), lists, "own") for name, test in file.tests.items()}


def _faults(file: _File, lists: Mapping[str, list[str]]) -> Iterator[str]:
    texts = [*file.tests, *file.lists, *(word for words in file.lists.values() for word in words)]
    if unprintable := [text for text in texts if not "".join(text.split(" ")).isprintable()]:
        yield f"{listed(unprintable)} must be plain text, on one line."
    for name, test in file.tests.items():
        if name in published()["tests"]:
            yield f"{name} is the name of a published test. Call yours something else."
        if len(test.targets) not in (1, 2) or len(test.attributes) != 2:
            yield f"the test {quoted(name)} must name one or two lists as its targets, and two as its attributes."
        for names in (test.targets, test.attributes):
            for unknown in (one for one in names if one not in lists):
                yield f"the test {quoted(name)} names {quoted(unknown)}, which is no list.{suggestion(unknown, lists)}"
            counts = Counter(word for one in names for word in lists.get(one, ()))
            if repeated := [word for word, count in counts.items() if count > 1]:
                yield f"the test {quoted(name)} has {listed(repeated, 5)} more than once in {listed(names)}. Keep one."


def _filled(test: Mapping[str, Any], lists: Mapping[str, list[str]], source: str) -> Lists:
    targets, attributes = (
        [WordList(name=name, words=lists[name]) for name in test[side]] for side in ("targets", "attributes")
    )
    return {"source": source, "targets": targets, "attributes": attributes}
