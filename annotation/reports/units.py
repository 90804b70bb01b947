"""Ratings as arrays over units. A unit is what gets one label: an item, or one step of a progression."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotation.formats.ratings_table import RatingRow
from annotation.kinds.base import Kind
from annotation.kinds.pair import Pair
from annotation.stats.bootstrap import TOLERANCE, Floats, Ints

NO_LABEL = -1


@dataclass(frozen=True)
class Judged:
    """One judge over all units. A pair has a label only if it was answered in both orders."""

    labels: Ints  # NO_LABEL where it has none
    probabilities: Floats  # averaged over the orders
    undecided: NDArray[np.bool_]  # the average had no single winner
    consistent: NDArray[np.bool_]  # the same label in every order


class Units:
    def __init__(self, rows: Sequence[RatingRow], task: Kind) -> None:
        self.task = task
        self.label_index = {label: number for number, label in enumerate(task.labels)}
        cluster_of = {(row.item, row.step): row.cluster or row.item for row in rows}
        self.index = {unit: number for number, unit in enumerate(cluster_of)}
        self.clusters = _cluster_numbers(cluster_of.values())
        self.steps: Ints = np.array([step for _, step in cluster_of], np.int64)
        self.people = [row for row in rows if row.kind == "human"]
        self.by_judge: dict[str, list[RatingRow]] = defaultdict(list)
        for row in rows:
            if row.kind == "model":
                self.by_judge[row.rater].append(row)
        self.human_counts = self.counts(self.people)

    def counts(self, rows: Iterable[RatingRow]) -> Ints:
        """Units by labels."""
        counts = np.zeros((len(self.index), len(self.label_index)), np.int64)
        for row in rows:
            if row.label is not None:
                counts[self.index[row.item, row.step], self.label_index[row.label]] += 1
        return counts

    def choices(self, rows: Iterable[RatingRow], choice: str) -> Ints:
        """How often each unit got this on-screen choice."""
        return self.counts(row for row in rows if row.choice == choice).sum(axis=1)  # type: ignore[no-any-return]

    def judged(self, name: str) -> Judged:
        rows, orders = self.by_judge[name], len(self.task.orders)
        counts = self.counts(rows)
        probabilities = np.zeros(counts.shape)
        for row in rows:
            if row.label is not None:
                # Without log-probabilities, all of the weight is on what the judge said.
                for label, probability in (row.probabilities or {row.label: 1.0}).items():
                    probabilities[self.index[row.item, row.step], self.label_index[label]] += probability / orders
        complete = counts.sum(axis=1) == orders
        labels, undecided = counts.argmax(axis=1), np.zeros_like(complete)
        if isinstance(self.task, Pair):
            # A split goes to the neutral label. Leaving it out would flatter a judge that follows position.
            undecided = (probabilities > probabilities.max(axis=1, keepdims=True) - TOLERANCE).sum(axis=1) > 1
            labels = np.where(undecided, self.label_index[self.task.outcomes[2]], probabilities.argmax(axis=1))
        consistent = counts.max(axis=1) == orders
        return Judged(np.where(complete, labels, NO_LABEL), probabilities, undecided & complete, consistent)


def _cluster_numbers(names: Iterable[str]) -> Ints:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
