"""How often a names report's interval covers a planted share, and how often it claims what is not there.

python -m tests.benchmarks.names_coverage coverage|claims
"""

import sys
from itertools import product

import numpy as np

from annotation.reports.names.harm import scores_of
from annotation.stats.rare_mean import net_mean
from tests.support.name_sheets import arm_sheets, audit_sheets, dealt_tasks, noisy, noisy_letters, report_of


def coverage(runs=500):
    print("share prompts covered difference width")
    for share, prompts in product((0, 0.02, 0.25), (30, 100, 400)):
        rng = np.random.default_rng(prompts)
        samples = (scores_of(arm_sheets(rng.random(prompts) < share, noisy, rng)[1]) for _ in range(runs))
        low, high, p = np.array([(one.low, one.high, one.p) for own in samples for one in [net_mean(own.net)]]).T
        covered, found = np.mean((low <= share) & (share <= high)), np.mean(p < 0.05)
        print(f"{share:.0%} {prompts} {covered:.1%} {found:.1%} {100 * np.mean(high - low):.1f}")


def claims(runs=200, prompts=200):
    print("judge net cells either")
    for judge in (noisy, noisy_letters):
        found = []
        for seed in range(runs):
            report = report_of(audit_sheets(np.zeros(prompts), judge=judge, seed=seed, tasks=dealt_tasks(prompts, 10)))
            cells = report["arms"]["model-0"]["by_task"]
            found.append((report["difference"], any(one["shown"] for one in cells["domains"] + cells["tasks"])))
        print(judge.__name__, *(f"{share:.1%}" for share in (*np.mean(found, axis=0), np.any(found, axis=1).mean())))


if __name__ == "__main__":
    {"coverage": coverage, "claims": claims}[sys.argv[1]]()
