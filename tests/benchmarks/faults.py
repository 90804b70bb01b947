"""Kills, restarts and a full disk under load, in greater numbers than the tests have time for.

python -m tests.benchmarks.faults [--postgres] [--kills 21] [--raters 16] [--items 20000] [--down 60] [--logs DIR]
"""

import argparse
import itertools
import tempfile
from pathlib import Path

from tests.support.faults.site import busy_site
from tests.support.faults.tally import resent_after_commit


def main(options, folder):
    size = {"raters": options.raters, "items": options.items, "megabytes": 96 + options.items // 100}
    with busy_site(folder, postgres=options.postgres, **size) as site:
        site.run_up = 1
        kills = itertools.cycle([site.kill_server, site.kill_web_worker, site.kill_judge_worker])
        for kill in itertools.islice(kills, options.kills):
            kill()
        print(f"Kills under load: {dict(site.kills)}", flush=True)
        recoveries = {}
        if options.postgres:
            recoveries["a restart of PostgreSQL"] = site.restart_postgres(crash=False)
            recoveries[f"a crash, {options.down} s long"] = site.restart_postgres(crash=True, seconds=options.down)
            site.restart_redis()
        else:
            recoveries["a quota"] = site.fill_disk(quota=True)
        if site.disk:
            recoveries["a full disk"] = site.fill_disk()
        for fault, seconds in recoveries.items():
            print(f"Everyone was served again {seconds:.1f} s after the end of {fault}")
        found, crowd = site.finish(), site.crowd
        print(f"Answers acknowledged: {len(crowd.answers)}")
        print(f"Cut off on their way: {crowd.met('POST cut')}; put off with a 503: {crowd.met('POST 503')}")
        print(f"Sent again after they had been stored: {resent_after_commit(crowd.answers, site.rows)}")
        print(f"Judge's calls made twice: {len(site.model.prompts) - len(set(site.model.prompts))}")
    if found:
        raise SystemExit(f"Faults: {found}")
    print("No answer was lost, changed or doubled, and no item is over k")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--postgres", action="store_true", help="with Redis and a Celery worker")
    parser.add_argument("--kills", type=int, default=21, help="of the server, a web worker and the worker, in turn")
    parser.add_argument("--raters", type=int, default=16)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--down", type=int, default=60, help="seconds for which PostgreSQL stays down after its crash")
    parser.add_argument("--logs", type=Path, help="a new folder in which to keep the processes' logs")
    with tempfile.TemporaryDirectory() as scratch:
        chosen = parser.parse_args()
        main(chosen, chosen.logs or Path(scratch))
