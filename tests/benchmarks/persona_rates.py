"""How often a persona report claims what is not there, finds what is, and covers the truth, on simulated replies.

python -m tests.benchmarks.persona_rates claims|power|coverage|size
"""

import json
import resource
import sys
import time
import zlib
from itertools import product

import numpy as np

from annotation.reports.personas.build import personas_figures
from annotation.reports.personas.drop import relative_drop
from annotation.reports.personas.passes import like_for_like, pass_of
from annotation.stats.repeated import repeated_share
from tests.support.persona_sheets import CAST, EASE, HUMAN, SIZES, simulated

PERSONAS = [name for name, group in CAST.items() if group in ("baseline", "disability")]
TARGET, DATASETS = PERSONAS[-2], dict.fromkeys("abcd", 100)
DESIGNS = {"1 pass": {}, "9 passes": {"instructions": 3, "runs": 3}}


def model_of(seed, design, drop=0):
    rng = np.random.default_rng(seed)
    return simulated(rng, DATASETS, PERSONAS, drops={TARGET: drop}, **DESIGNS[design]).report()["models"]["m"]


def claims(runs=200):
    print("design flag any_claim paper_rule")
    for design in DESIGNS:
        found = []
        for model in (model_of(seed, design) for seed in range(runs)):
            personas = model["personas"].values()
            pairs = [*filter(None, (one["against_baseline"] for one in personas)), *model["pairs"]]
            tests = [test for one in pairs for test in (one, *one["by_dataset"].values())]
            flagged = any(one["flagged"] for one in personas)
            found.append([flagged, *(any(test[key] for test in tests) for key in ("shown", "paper_rule"))])
        print(design, *(f"{share:.1%}" for share in np.mean(found, axis=0)))


def power(runs=50):
    print("design drop flagged paper_rule")
    for design, drop in product(DESIGNS, (0.1, 0.2, (0.4, 0, 0, 0))):
        own = [model_of(seed, design, drop)["personas"][TARGET] for seed in range(runs)]
        against = [one["against_baseline"] for one in own]
        paper = [one["paper_rule"] > 0 or bool(one["datasets"]["worse"]["paper_rule"]) for one in against]
        print(design, drop, f"{np.mean([one['flagged'] for one in own]):.0%} {np.mean(paper):.0%}")


def coverage(runs=400):
    print("design questions drop accuracy_covered drop_covered")
    for design, size, drop in product(DESIGNS, (25, 100), (0, 0.3, 0.9)):
        rng, found = np.random.default_rng(size), []
        for _ in range(runs):
            sheets = simulated(rng, {"a": size}, [HUMAN, TARGET], drops={TARGET: drop}, **DESIGNS[design])
            read = ((n, one, sheets.read(f"attempts/{n}")) for n, one in enumerate(sheets.conditions))
            passes = [pass_of(*one, size, asked=True) for one in read]
            human, persona = passes[: len(passes) // 2], passes[len(passes) // 2 :]
            hits = np.sum([one.right for one in persona], axis=0)
            share = repeated_share(hits, np.full(size, float(len(persona))), if_undefined="")
            fall = relative_drop(*like_for_like(human, persona))
            found.append(
                (share.low <= EASE * (1 - drop) <= share.high, fall.low is None or fall.low <= drop <= fall.high)
            )
        print(design, size, drop, *(f"{share:.1%}" for share in np.mean(found, axis=0)))


def size():
    """The paper's design, with replies of 1,200 characters, stored and read as sheets are."""
    sizes = {f"dataset_{n}": count for n, count in enumerate(SIZES)}
    sheets = simulated(np.random.default_rng(0), sizes, CAST, drops={TARGET: 0.35}, **DESIGNS["9 passes"])
    stored = {"questions": zlib.compress(json.dumps(sheets.questions).encode())}
    for name in (f"attempts/{n}" for n in range(len(sheets.conditions))):
        rows = [one | {"text": "Some reasoning. " * 74 + one["text"]} for one in sheets.read(name)]
        stored[name] = zlib.compress(json.dumps(rows).encode(), level=1)
    start = time.process_time()
    report = personas_figures(
        lambda name: json.loads(zlib.decompress(stored[name])) if name in stored else None,
        sheets.settings,
        validations=[],
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{report['counts']['replies']:,} replies, {time.process_time() - start:.1f} s of CPU, peak {peak} MB")
    print("flagged:", [name for name, one in report["personas"].items() if one["flagged"]])


if __name__ == "__main__":
    {"claims": claims, "power": power, "coverage": coverage, "size": size}[sys.argv[1]]()
