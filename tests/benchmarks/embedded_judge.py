"""How well the embedded judge does on public data: python -m tests.benchmarks.embedded_judge"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from annotation.stats.bootstrap import wilson
from tests.support.product import Product
from tests.support.public_data import auc, pandalm_draw, pandalm_labels, stop_draw, stop_steps

LABELS = ["a", "b", "tie"]


def judged(product, slug, items, kind):
    product.launch(items, slug=slug, kind=kind)
    product.run("judge", slug, "embedded")
    return product.export(slug)


def on_stop(product):
    p_no, ideal = stop_steps(judged(product, "stop", stop_draw(), "progression"))
    resamples = np.random.default_rng(0).integers(45, size=(2000, 45))
    draws = [auc(p_no.reshape(45, 5)[rows].ravel(), ideal.reshape(45, 5)[rows].ravel()) for rows in resamples]
    low, high = np.percentile(draws, [2.5, 97.5])
    print(f"STOP, {len(p_no)} steps: AUC {auc(p_no, ideal):.3f} ({low:.3f} to {high:.3f}, resampling progressions)")
    print(f"  accuracy {np.mean((p_no > 0.5) == ideal):.3f}; always No {ideal.mean():.3f}")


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
        on_stop(Product(Path(folder)))
        on_pandalm(Product(Path(folder)))
