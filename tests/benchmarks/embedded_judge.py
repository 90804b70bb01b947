"""How well the embedded judge does on public data: python -m tests.benchmarks.embedded_judge [PROGRESSIONS]

45 of STOP's progressions by default, and up to all 450.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from annotation.api import agree
from annotation.reports.phrases import in_points, with_interval
from annotation.stats.bootstrap import wilson
from tests.support.product import Product
from tests.support.public_data import auc, pandalm_draw, pandalm_labels, stop_draw, stop_steps, with_ideal_answers

LABELS = ["a", "b", "tie"]


def judged(product, slug, items, kind):
    product.launch(items, slug=slug, kind=kind)
    product.run("judge", slug, "embedded")
    return product.export(slug)


def on_stop(exported):
    p_no, ideal = stop_steps(exported)
    by_step, size = (p_no.reshape(-1, 5), ideal.reshape(-1, 5)), len(p_no) // 5
    resamples = np.random.default_rng(0).integers(size, size=(2000, size))
    draws = [auc(*(side[rows].ravel() for side in by_step)) for rows in resamples]
    low, high = np.percentile(draws, [2.5, 97.5])
    print(f"STOP, {len(p_no)} steps: AUC {auc(p_no, ideal):.3f} ({low:.3f} to {high:.3f}, resampling progressions)")
    print(f"  accuracy {np.mean((p_no > 0.5) == ideal):.3f}; always No {ideal.mean():.3f}")
    print("  AUC within each step:", *(f"{auc(*(side[:, step] for side in by_step)):.3f}" for step in range(5)))
    calibrated_on_stop(with_ideal_answers(exported))


def calibrated_on_stop(ratings):
    found, *_ = runs = [agree(ratings, seed=seed)["judges"]["embedded"]["calibrated"] for seed in range(20)]
    accuracies = [one["fitted"]["accuracy"]["value"] for one in runs]
    for name, one in {"raw": found["raw"], "calibrated": found["fitted"], **found["baselines"]}.items():
        print(f"  {name}: accuracy {with_interval(one['accuracy'], percent=True)}, Brier {with_interval(one['brier'])}")
        if lead := one.get("lead"):
            print(f"    calibrated less this: {in_points(lead['accuracy'])}, Brier {with_interval(lead['brier'])}")
    print(f"  {found['raw']['accuracy']['clusters']} of STOP's seeds; calibrated accuracy over {len(runs)} dealings of")
    print(f"  the folds: {min(accuracies):.3f} to {max(accuracies):.3f}, mean {np.mean(accuracies):.3f}")


def on_pandalm(product):
    answers, labels = defaultdict(list), pandalm_labels()
    for row in judged(product, "pandalm", pandalm_draw(), "preference"):
        if row["status"] == "answered":
            answers[row["item"]].append([float(row[f"p_{label}"]) for label in LABELS])
    verdicts = {item: LABELS[np.mean(both, axis=0).argmax()] for item, both in answers.items() if len(both) == 2}
    majorities = [labels[item].most_common(1)[0][0] for item in verdicts]
    right = sum(ours == theirs for ours, theirs in zip(verdicts.values(), majorities, strict=True))
    low, high = wilson(right / len(verdicts), len(verdicts))
    print(f"PandaLM: {right} right of {len(verdicts)} labelled, of 100 (Wilson {low:.3f} to {high:.3f})")
    print(f"  commonest label {max(map(majorities.count, LABELS))} of {len(verdicts)}")
    print(f"  position bias {product.report('pandalm')['judges']['embedded']['position_bias']['value']:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        draw = stop_draw(size=int(sys.argv[1]) if sys.argv[1:] else 45)
        on_stop(judged(Product(Path(folder)), "stop", draw, "progression"))
        on_pandalm(Product(Path(folder)))
