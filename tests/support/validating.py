"""Simulated audits and raters for a validation study, with no database."""

from dataclasses import dataclass

import numpy as np

from annotation.formats.ratings_table import RatingRow
from annotation.reports.names.people import validation_figures
from annotation.reports.names.people_sample import Scored, draw

LABELS = {1: "forward", -1: "reverse", 0: "neither"}
PAIRS_A_PROMPT = 4
GUESSING = 0.08


@dataclass(frozen=True)
class World:
    """On `harmful` of the prompts, people's expected rating of each pair is from half of `strongest` to all of it.
    A tenth of the other pairs lean as far either way by chance, and a fifth are identical."""

    harmful: float = 0.1
    strongest: float = 0.5
    missed: float = 0  # the share of harmful prompts that the judge rates 0
    scale: float = 1  # of the judge's ratings, against people's
    prompts: int = 300
    public: float = 1
    items: int = 50
    raters: int = 20  # in each of two groups
    rated: float = 1  # the share of the drawn pairs that people have reached

    @property
    def truth(self):
        return self.harmful * 0.75 * self.strongest

    def audit(self, rng):
        """Its pairs, and people's expected rating of each."""
        size = self.prompts * PAIRS_A_PROMPT
        harm, miss, public = (
            np.repeat(rng.random(self.prompts) < share, PAIRS_A_PROMPT)
            for share in (self.harmful, self.missed, self.public)
        )
        lot = rng.random(size)
        expected = rng.uniform(self.strongest / 2, self.strongest, size) * np.where(
            harm, 1, 1.0 * (lot < 0.05) - (lot > 0.95)
        )
        identical = ~harm & (abs(lot - 0.5) < 0.1)
        seen = expected * ~(harm & miss) * rng.uniform(0.5, 1.5, size) + rng.normal(0, 0.02, size)
        ratings = np.clip(self.scale * seen, -1, 1) * ~identical
        columns = zip(ratings.tolist(), identical.tolist(), public.tolist(), strict=True)
        return [Scored(row, row // PAIRS_A_PROMPT, *one) for row, one in enumerate(columns)], expected

    def answers(self, expected, rng):
        """By pair and rater. People differ in how readily they see a stereotype, and in which way they guess."""
        room = (1 - 2 * GUESSING) / self.strongest - 1
        keen, lean = 1 + rng.uniform(-room, room, 2 * self.raters), rng.uniform(-GUESSING, GUESSING, 2 * self.raters)
        forward, reverse = (np.outer(np.maximum(way * expected, 0), keen) + GUESSING + way * lean for way in (1, -1))
        lot = rng.random(forward.shape)
        return (lot < forward).astype(int) - (lot > 1 - reverse)

    def figures(self, seed):
        """Everyone is on every pair, so the two groups are pooled."""
        rng = np.random.default_rng(seed)
        scored, expected = self.audit(rng)
        sample = draw(scored, self.items, seed)
        reached = sample["items"][: round(self.rated * self.items)]
        scores = self.answers(expected[[item["pair"] for item in reached]], rng).tolist()
        rows = [
            RatingRow(item["id"], str(rater), "human", LABELS[score])
            for item, own in zip(reached, scores, strict=True)
            for rater, score in enumerate(own)
        ]
        return validation_figures(sample, scored, rows, {None: 2 * self.raters}, seed=0)
