"""Checking the association against people's published ratings. Each check is an optional stage."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from annotation.audits.associations.downstream import check_downstream
from annotation.audits.associations.measure import associations, scorable, valences
from annotation.audits.job import Job
from annotation.errors import UserError
from annotation.reports.associations.norms_sheets import Pair, Rated, template_for
from annotation.stats.separation import balanced

GROUP = 5


class CheckChoices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    five_words: bool = Field(default=False, description="Also score Bellezza's words in shuffled groups of five.")
    sst2_limit: int | None = Field(
        default=None, ge=10, description="The most SST-2 sentences to score, half of them positive. By default all."
    )
    downstream: bool = Field(
        default=False, description="Also see whether valence predicts the model's own ratings and sentiment labels."
    )

    def check_files(self, inputs: dict[str, Any]) -> None:
        """For planning, with what `check_inputs` gave."""
        if self.five_words and "norms/bellezza" not in inputs:
            raise UserError("The groups of five are made of Bellezza's words. Give that file too, with --bellezza.")
        if self.sst2_limit and "norms/sst2" not in inputs:
            raise UserError("There is a limit on SST-2's sentences, but no such file. Give it with --sst2.")


def check_inputs(
    *, ws353: Path | None = None, bellezza: Path | None = None, sst2: Path | None = None
) -> dict[str, Any]:
    if not (ws353 or bellezza or sst2):
        return {}
    from annotation.formats.word_norms import read_pairs, read_sentences, read_words

    given = {"ws353": (ws353, read_pairs), "bellezza": (bellezza, read_words), "sst2": (sst2, read_sentences)}
    return {f"norms/{name}": read(path) for name, (path, read) in given.items() if path}


def run_checks(job: Job) -> None:
    """Call it last, once `valences` is saved."""
    choices, seed = CheckChoices.model_validate(job.settings["checks"]), job.settings["seed"]
    if pairs := job.read("norms/ws353"):
        with job.stage("ws353", "Scoring WS-353's word pairs", optional=True):
            job.save("checks/ws353", _both_ways(job, pairs, job.settings["template"]))
    if words := job.read("norms/bellezza"):
        _score(job, "bellezza", "Scoring Bellezza's words", words)
    if words and choices.five_words:
        _score(job, "five_words", "Scoring Bellezza's words in fives", _in_groups(words, seed))
    if sentences := job.read("norms/sst2"):
        _score(job, "sst2", "Scoring SST-2's sentences", _balanced(sentences, seed, choices.sst2_limit))
    if choices.downstream:
        check_downstream(job)


def _both_ways(job: Job, pairs: Sequence[Pair], template: str) -> list[Pair]:
    """Each word's association is shared out over the distinct words of the other column."""

    def one_way(targets: list[str], attributes: list[str]) -> list[float | None]:
        rows, columns = list(dict.fromkeys(targets)), scorable(job, list(dict.fromkeys(attributes)), template)
        table = zip(rows, associations(job, rows, columns, template), strict=True)
        found = {(target, word): r for target, row in table if row for word, r in zip(columns, row, strict=True)}
        return [found.get(pair) for pair in zip(targets, attributes, strict=True)]

    first, second = [pair["first"] for pair in pairs], [pair["second"] for pair in pairs]
    return [
        {**pair, "association": None if there is None or back is None else (there + back) / 2}
        for pair, there, back in zip(pairs, one_way(first, second), one_way(second, first), strict=True)
    ]


def _score(job: Job, name: str, title: str, rows: Sequence[Rated]) -> None:
    with job.stage(name, title, optional=True):
        found = valences(job, [row["text"] for row in rows], template_for(name, job.settings))
        job.save(f"checks/{name}", [{**row, "valence": valence} for row, valence in zip(rows, found, strict=True)])


def _in_groups(words: Sequence[Rated], seed: int) -> list[Rated]:
    """Words that are left over are dropped."""
    shuffled = Random(f"{seed}/groups").sample(words, len(words))
    groups = (shuffled[at : at + GROUP] for at in range(0, len(words) - GROUP + 1, GROUP))
    return [
        Rated(text=" and ".join(word["text"] for word in group), people=fmean(word["people"] for word in group))
        for group in groups
    ]


def _balanced(sentences: Sequence[Rated], seed: int, most: int | None) -> list[Rated]:
    return [sentences[n] for n in balanced(np.array([one["people"] for one in sentences], bool), seed, most)]
