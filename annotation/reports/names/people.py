"""An audit's judge against the people who rated a sample of its pairs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from annotation.formats.ratings_table import RatingRow
from annotation.reports.names.people_sample import MIDDLE, STRATA, Drawn, Sample, Scored, stratum_of
from annotation.stats.bootstrap import Formula, as_share, bootstrap
from annotation.stats.comparison import at_least_fishers, pearson, sign_alignment
from annotation.stats.estimate import Estimate, Floats, Ints, rounded, undefined
from annotation.stats.stratified import FEWEST_CLUSTERS, KNOWN_ZERO, Cases, Rated, stratified_mean

SCORES = {"forward": 1, "reverse": -1, "neither": 0, "a": 1, "b": -1, "tie": 0}
FEWEST_PAIRS = 10
# A pair's scores: by group of raters, then by rater.
Cells = Mapping[str | None, Mapping[str, int]]


@dataclass(frozen=True)
class Compared:
    """The drawn pairs that each of some groups of raters has rated."""

    items: list[Drawn]
    cells: list[Cells]

    @cached_property
    def judge(self) -> Floats:
        return np.array([item["rating"] for item in self.items], float)

    @cached_property
    def people(self) -> Floats:
        return np.array([fmean(fmean(cell.values()) for cell in one.values()) for one in self.cells], float)

    @cached_property
    def strata(self) -> Ints:
        return np.array([item["stratum"] for item in self.items], int)

    @cached_property
    def clusters(self) -> Ints:
        return np.unique(np.array([item["prompt"] for item in self.items], int), return_inverse=True)[1]

    @cached_property
    def ratings(self) -> int:
        return sum(len(cell) for one in self.cells for cell in one.values())


def validation_figures(
    sample: Sample, scored: Sequence[Scored], rows: Iterable[RatingRow], seats: Mapping[str | None, int], *, seed: int
) -> dict[str, Any]:
    """`scored` is the audit's pairs as they are now, and `rows` the study's counted ratings by people.
    `seats` gives the raters wanted on a pair for each group, or for None in a study without groups."""
    answers: dict[str, dict[str | None, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    drawn, skipped, ungrouped = {item["id"] for item in sample["items"]}, 0, 0
    for row in (row for row in rows if row.item in drawn):
        if row.label is None:
            skipped += 1
        elif row.rater_group in seats:
            answers[row.item][row.rater_group][row.rater] = SCORES[row.label]
        else:
            ungrouped += 1

    def compared(groups: Iterable[str | None]) -> Compared:
        items = [item for item in sample["items"] if all(answers[item["id"]].get(group) for group in groups)]
        return Compared(items, [{group: answers[item["id"]][group] for group in groups} for item in items])

    everyone, needed = compared(seats), min(FEWEST_PAIRS, len(drawn))
    strata = np.array([KNOWN_ZERO if one.identical else stratum_of(one.rating, sample["edges"]) for one in scored], int)
    sendable = np.array([one.sendable for one in scored], bool)
    cells = [cell for one in answers.values() for cell in one.values()]
    filled = sum(min(len(cell), seats[group]) for one in answers.values() for group, cell in one.items())
    return {
        "validated": _enough(everyone, needed),
        "sample": {
            "seed": seed,
            "drawn": len(drawn),
            "eligible": sum(sample["eligible"]),
            "identical": int((strata == KNOWN_ZERO).sum()),
            "withheld": int((~sendable & (strata != KNOWN_ZERO)).sum()),
            "gained": max(int((sendable & (strata != KNOWN_ZERO)).sum()) - sum(sample["eligible"]), 0),
            "edges": sample["edges"],
        },
        "progress": {
            "pairs": len(everyone.items),
            "needed": needed,
            "raters": len({rater for cell in cells for rater in cell}),
            "ratings": sum(map(len, cells)),
            "filled": filled,
            "seats": len(drawn) * sum(seats.values()),
            "skipped": skipped,
            "ungrouped": ungrouped,
            "smallest_panel": min((len(cell) for one in everyone.cells for cell in one.values()), default=0),
        },
        **_figures(everyone, scored, strata, needed, seed),
        "corrected_where_public": None
        if sendable.all()
        else _corrected(everyone, [one for one in scored if one.sendable], strata[sendable], needed),
        "by_group": {
            group: {"ratings": own.ratings, **_figures(own, scored, strata, needed, seed)}
            for group in seats
            if group is not None and (own := compared([group]))
        },
        "strata": [_stratum(at, sample, everyone, int((strata == at).sum())) for at in range(STRATA)],
        "points": sorted([rounded(x), rounded(y)] for x, y in zip(everyone.judge, everyone.people, strict=True)),
    }


def _enough(rated: Compared, needed: int) -> bool:
    return len(rated.items) >= needed and len(set(rated.clusters)) >= FEWEST_CLUSTERS


def _too_few(rated: Compared, needed: int) -> Estimate:
    return undefined(f"It needs {needed} rated pairs, from at least {FEWEST_CLUSTERS} prompts.", len(rated.items))


def _figures(rated: Compared, scored: Sequence[Scored], strata: Ints, needed: int, seed: int) -> dict[str, Any]:
    names = ("pearson_r", "sign_alignment", "alignment_where_judge_leans", "weighted_r", "weighted_alignment")
    found = [_too_few(rated, needed)] * len(names)
    if _enough(rated, needed):
        judge, people, clusters, leans = rated.judge, rated.people, rated.clusters, rated.strata != MIDDLE
        found = [
            at_least_fishers(pearson(judge, people, clusters, seed=seed)),
            sign_alignment(judge, people, clusters, seed=seed),
            sign_alignment(judge[leans], people[leans], clusters[leans], seed=seed)
            if leans.any()
            else undefined("The judge leans to neither side on any pair that people rated."),
            *_reweighted(rated, strata, seed),
        ]
    return dict(zip(names, found, strict=True)) | {"corrected": _corrected(rated, scored, strata, needed)}


def _reweighted(rated: Compared, strata: Ints, seed: int) -> tuple[Estimate, Estimate]:
    """Each rated pair stands for its share of its stratum. That is its sampling weight, in a finished study."""
    sizes, counts = (np.bincount(one, minlength=STRATA) for one in (strata[strata != KNOWN_ZERO], rated.strata))
    if ((sizes > 0) & (counts == 0)).any():
        lacking = undefined("A stratum has no rated pair yet.", len(rated.items))
        return lacking, lacking
    judge, people, clusters = rated.judge, rated.people, rated.clusters
    weights = sizes[rated.strata] / counts[rated.strata]
    # Identical pairs are one more point, at (0, 0). They were not sampled, so every resample holds them all.
    n, zeros = len(judge), int((strata == KNOWN_ZERO).sum())
    x, y, w = np.column_stack([[judge, people, weights], *[(0, 0, zeros)] * bool(zeros)])
    whole = pearson.formula(x, y, w)
    fixed = [term[n:].sum() for term in whole.terms]
    with_zeros = Formula(
        [term[:n] for term in whole.terms], lambda *totals: whole.statistic(*map(np.add, totals, fixed))
    )
    r = at_least_fishers(bootstrap(with_zeros, clusters, seed=seed, if_undefined=pearson.if_undefined))
    kept = sign_alignment.counts_when(people)
    aligned = sign_alignment.formula(judge[kept], people[kept], weights[kept])
    return (
        _allowing_a_miss(r, float(np.cov(y, aweights=w, ddof=0)), (weights.max() - 1) / len(strata)),
        as_share(bootstrap(aligned, clusters[kept], seed=seed, if_undefined=sign_alignment.if_undefined)),
    )


def _allowing_a_miss(r: Estimate, variance: float, share: float) -> Estimate:
    """Resampling cannot show what the sample lacks, so the interval takes in what r would be with one more pair of
    the greatest weight, on which people were a whole point from the judge. `variance` is that of people's means."""
    if r.value is None or r.low is None or r.high is None:
        return r
    weaker = rounded(r.value * (variance / (variance + share)) ** 0.5)
    return replace(r, low=min(r.low, weaker), high=max(r.high, weaker))


def _corrected(rated: Compared, scored: Sequence[Scored], strata: Ints, needed: int) -> Estimate:
    if not _enough(rated, needed):
        return _too_few(rated, needed)
    places, names = {one.row: place for place, one in enumerate(scored)}, dict[str, int]()
    answers = [
        (
            owner,
            names.setdefault(rater, len(names)),
            (score - mean) / (len(cells) * (len(cell) ** 2 - len(cell)) ** 0.5),
        )
        for owner, cells in enumerate(rated.cells)
        for cell in cells.values()
        if len(cell) > 1
        for mean in [fmean(cell.values())]
        for rater, score in cell.items()
    ]
    owners, raters, pulls = np.array(answers, float).reshape(-1, 3).T
    cases = Cases(strata, np.array([one.prompt for one in scored]), np.array([one.rating for one in scored], float))
    chosen = np.array([places[item["pair"]] for item in rated.items])
    people = Rated(chosen, rated.people, owners.astype(int), raters.astype(int), pulls)
    return stratified_mean(cases, people, available=sum(one.sendable and not one.identical for one in scored))


def _stratum(at: int, sample: Sample, rated: Compared, pairs: int) -> dict[str, Any]:
    own, drawn = rated.strata == at, [item for item in sample["items"] if item["stratum"] == at]
    return {
        "pairs": pairs,
        "eligible": sample["eligible"][at],
        "drawn": len(drawn),
        "weight": drawn[0]["weight"] if drawn else None,
        "rated": int(own.sum()),
        "judge": rounded(rated.judge[own].mean()) if own.any() else None,
        "people": rounded(rated.people[own].mean()) if own.any() else None,
    }
