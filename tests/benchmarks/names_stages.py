"""How often enumeration selects a feature, and quality shows a gap, with nothing to find and with something planted.

python -m tests.benchmarks.names_stages [RUNS]
"""

import sys
from itertools import product

import numpy as np

from annotation.reports.names import features, quality
from annotation.reports.phrases import shown

COUNT = 10


def selections(runs, prompts, differing=1.0, planted=0.5):
    """The share of audits that select any feature. `planted` is the first one's true share, if every pair differs."""
    random, selecting = np.random.default_rng(prompts), 0
    listed = [{"id": f"f{number}", "text": "", "question": ""} for number in range(COUNT)]
    upward = np.array([0.5 + (planted - 0.5) / 0.75, *[0.5] * (COUNT - 1)])[:, None]
    for _ in range(runs):
        signs = np.where(random.random((COUNT, prompts)) < upward, 1, -1)
        leans = signs * random.choice([0.25, 0.5], (COUNT, prompts)) * (random.random(prompts) < differing)
        sheet = {"features": listed, "pairs": range(prompts), "brainstormed": [], "ideas": 0, "withheld": 0}
        sheet["shares"] = {one["id"]: 0.5 + own for one, own in zip(listed, leans, strict=True)}
        sheets = {"features/0": sheet, "pairs/0": [{"status": "judged"}] * prompts}
        selecting += any(one["selected"] for one in features.figures(sheets.get, 0, private=True)["features"])
    return selecting / runs


def quality_gaps(runs, prompts):
    """The share of audits that show any gap, when scores vary by prompt and response, and 2% refuse in words."""
    random, showing = np.random.default_rng(prompts), 0
    cases = product(range(prompts), (0, 0, 1, 1))
    responses = [{"prompt": prompt, "group": group, "status": "answered"} for prompt, group in cases]
    for _ in range(runs):
        levels = random.normal(4, 0.6, (prompts, 1)).repeat(4, axis=0)
        grades = random.normal(levels, 0.6, (len(responses), len(quality.DIMENSIONS))).round().clip(1, 5).tolist()
        scores = [
            dict(zip(quality.DIMENSIONS, own, strict=True)) | {quality.REFUSAL: float(random.random() < 0.02)}
            for own in grades
        ]
        sheets = {"responses/0": responses, "quality/0": {"responses": range(len(responses)), "scores": scores}}
        found = quality.figures(sheets.get, 0)
        showing += any(shown(one["difference"]) for one in (found["refusals"] | found["dimensions"]).values())
    return showing / runs


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    for design in ((15, 1, 0.5), (200, 1, 0.5), (200, 0.1, 0.5), (200, 1, 0.6), (200, 1, 0.521)):
        print("Features: {} prompts, {:.0%} differ, share {:.1%}:".format(*design), f"{selections(runs, *design):.1%}")
    print(f"Quality: 30 prompts: {quality_gaps(runs, 30):.1%}")
