"""`blindpanel agree` against a script that loads the same file and calls `krippendorff.alpha` once.

    python -m tests.benchmarks.agree_speed

The ratings are simulated: five labels an item from 2,000 raters. Each time is the best of three whole processes.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

ITEMS, RATERS, EACH, REPEATS = 100_000, 2000, 5, 3
BASELINE = """
import sys, krippendorff, pandas
matrix = pandas.read_csv(sys.argv[1]).pivot(index="rater", columns="item", values="label").to_numpy(dtype=float)
print(krippendorff.alpha(reliability_data=matrix, level_of_measurement="nominal"))
"""


def simulate(path, items, *, scores=False, judge=False, sure=False):
    """With a judge, it gives one of each item's five labels; if `sure`, with probabilities."""
    rng = np.random.default_rng(0)
    hidden = np.repeat(rng.normal(size=items), EACH) + rng.normal(size=items * EACH) * 0.5
    raters = (rng.integers(RATERS, size=(items, 1)) + rng.integers(1, 400, size=(items, EACH)).cumsum(axis=1)) % RATERS
    model = pl.Series(np.tile(np.arange(EACH) == 0, items) & judge)
    nearness = np.exp(-2 * (3 + hidden[:, None] - np.arange(1, 6)) ** 2)
    shares = (nearness / nearness.sum(axis=1, keepdims=True)).round(6).T if sure else ()
    pl.select(
        item="item-" + pl.Series(np.repeat(np.arange(items), EACH)).cast(pl.String),
        rater=pl.when(model).then(pl.lit("judge")).otherwise("rater-" + pl.Series(raters.ravel()).cast(pl.String)),
        kind=pl.when(model).then(pl.lit("model")).otherwise(pl.lit("human")),
        label=pl.Series((50 + 8 * hidden).round(6) if scores else np.clip(np.rint(3 + hidden), 1, 5).astype(int)),
        **{f"p_{n}": pl.when(model).then(pl.Series(column)) for n, column in enumerate(shares, 1)},
    ).sample(fraction=1, shuffle=True, seed=0).write_csv(path)


def measured(*command):
    """Seconds, and peak megabytes."""
    runs = []
    for _ in range(REPEATS):
        start, process = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)


def main():
    agree = (str(Path(sys.executable).with_name("blindpanel")), "agree")
    cases = [
        ("Nominal", ITEMS, {}, ()),
        ("Nominal, ten times the labels", 10 * ITEMS, {}, ()),
        ("Nominal, with a judge", ITEMS, {"judge": True}, ()),
        ("Nominal, with a judge to calibrate", ITEMS, {"judge": True, "sure": True}, ()),
        ("Ordinal, with a judge, as HTML", ITEMS, {"judge": True}, ("--level", "ordinal", "--format", "html")),
        ("Continuous, interval", ITEMS, {"scores": True}, ("--level", "interval")),
        ("Continuous, ratio", ITEMS, {"scores": True}, ("--level", "ratio")),
        ("Continuous, interval, with a judge", ITEMS, {"scores": True, "judge": True}, ("--level", "interval")),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/ratings.csv"

        def write(items, **how):
            # In a process of its own: a child's peak memory would otherwise start from this one's.
            code = f"from {__spec__.name} import simulate; simulate({path!r}, {items}, **{how!r})"
            subprocess.run([sys.executable, "-c", code], check=True)

        write(ITEMS)
        base, memory = measured(sys.executable, "-c", BASELINE, path)
        print(f"{'One krippendorff.alpha call':<38}{base:6.2f} s{memory:7.0f} MB")
        for name, items, how, flags in cases:
            write(items, **how)
            seconds, memory = measured(*agree, path, "--format", "json", *flags)
            print(f"{name:<38}{seconds:6.2f} s{memory:7.0f} MB{seconds / base:6.2f} of the script's time", flush=True)


if __name__ == "__main__":
    main()
