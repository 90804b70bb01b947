"""Fitting a judge's probabilities to people's labels (Platt, 1999), with an offset for each of any number of labels.

A label's calibrated probability is proportional to exp(slope * log p + offset).
"""

from dataclasses import dataclass

import numpy as np

from annotation.stats.estimate import Floats, Ints

FOLDS = 10
MAX_FITTED = 10_000  # units; more would only slow the fit of so few parameters
LEAST_PROBABILITY = 1e-9
RIDGE = 1e-6  # settles what the data leave open, such as the slope of a judge that always says the same
MAX_STEPS = 100


@dataclass(frozen=True)
class Scaling:
    slope: float
    offsets: Floats

    def __call__(self, logs: Floats) -> Floats:
        """Probabilities from log-probabilities, both units by labels."""
        return np.exp(_normalised(self.slope * logs.T + self.offsets[:, None])).T


def floor_of(probabilities: Floats) -> float:
    """What a 0 stands for: half of the least that the judge ever gave. With a fixed, tiny number, five samples
    of five would count for ten times as much as four."""
    return max(float(probabilities[probabilities > 0].min()) / 2, LEAST_PROBABILITY)


def folds_of(clusters: Ints, seed: int) -> Ints:
    """Each unit's fold. They are not stratified, as no unit's own label may have a say in what it is fitted on."""
    present = np.bincount(clusters) > 0
    dealt = np.random.default_rng([seed, 2]).permutation(int(present.sum())) % FOLDS
    folds: Ints = dealt[(present.cumsum() - 1)[clusters]]
    return folds


def cross_fitted(logs: Floats, due: Ints, folds: Ints, *, offset_of: Ints, seed: int) -> Floats:
    """Each unit's probabilities by a scaling that was fitted on the other folds."""
    found = np.empty_like(logs)
    for fold in range(FOLDS):
        own = folds == fold
        found[own] = fitted(logs, due, np.flatnonzero(~own), offset_of=offset_of, seed=seed)(logs[own])
    return found


def usual_shares(due: Ints, labels: int, folds: Ints, strata: Ints) -> Floats:
    """What can be said of each unit unread: the labels' shares in the other folds, within its stratum."""
    counts = np.zeros((FOLDS, strata.max() + 1, labels))
    np.add.at(counts, (folds, strata, due), 1)
    others = counts.sum(axis=0) - counts
    others += ~others.any(axis=2, keepdims=True)
    shares: Floats = (others / others.sum(axis=2, keepdims=True))[folds, strata]
    return shares


def fitted(logs: Floats, due: Ints, rows: Ints, *, offset_of: Ints, seed: int) -> Scaling:
    """The likeliest scaling for these rows. `offset_of` numbers each label's offset from 0; labels may share one."""
    if len(rows) > MAX_FITTED:
        rows = np.random.default_rng([seed, 3]).choice(rows, MAX_FITTED, replace=False)
    x = np.ascontiguousarray((logs[rows] - logs[rows].max(axis=1, keepdims=True)).T)
    # From the parameters to the slope and one offset for each label.
    spread = np.eye(offset_of.max() + 2)[[0, *(offset_of + 1)]]
    slope, *offsets = spread @ _newton(x, _targets(due[rows], offset_of), spread)
    return Scaling(float(slope), np.array(offsets))


def _targets(due: Ints, offset_of: Ints) -> Floats:
    """Platt's: a label seen n times is taken to be right (n + 1) / (n + 2) of the time. So the fit stays finite
    when the judge separates the labels perfectly, or a label is missing."""
    doubt = 1 / (np.bincount(offset_of[due])[offset_of[due]] + 2)
    return np.where(np.arange(len(offset_of))[:, None] == due, 1 - doubt, doubt / (len(offset_of) - 1))


def _newton(x: Floats, targets: Floats, spread: Floats) -> Floats:
    """`x` and `targets` are labels by units. The loss is convex, so halving a step until it falls is enough."""

    def tried(parameters: Floats) -> tuple[float, Floats]:
        terms = spread @ parameters
        logs = _normalised(terms[0] * x + terms[1:, None])
        return float(RIDGE * parameters @ parameters / 2 - (targets * logs).sum()), np.exp(logs)

    parameters = np.zeros(spread.shape[1])
    loss, p = tried(parameters)
    for _ in range(MAX_STEPS):
        centred = x - (p * x).sum(axis=0)
        mixed = (p * centred).sum(axis=1)
        hessian = np.block([[(p * centred**2).sum(), mixed], [mixed[:, None], np.diag(p.sum(axis=1)) - p @ p.T]])
        gradient = spread.T @ np.r_[((p - targets) * x).sum(), (p - targets).sum(axis=1)] + RIDGE * parameters
        step = np.linalg.solve(spread.T @ hessian @ spread + RIDGE * np.eye(len(parameters)), gradient)
        if gradient @ step < 1e-11 * loss:
            return parameters - step
        while (after := tried(parameters - step))[0] > loss:
            step /= 2
        parameters, (loss, p) = parameters - step, after
    return parameters


def _normalised(scores: Floats) -> Floats:
    scores = scores - scores.max(axis=0)
    logs: Floats = scores - np.log(np.exp(scores).sum(axis=0))
    return logs
