"""Simulated raters on the real pages, over loopback. A cycle is one answer and the next page. See docs/speed.md.

python -m tests.benchmarks.load rate [--postgres] [--potato COMMAND]
python -m tests.benchmarks.load crowd [--postgres]
python -m tests.benchmarks.load size [--postgres]
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.load import others
from tests.benchmarks.load.crowds import in_turns, paced, spread
from tests.benchmarks.load.ours import RATERS_PER_ITEM, blindpanel, write_items
from tests.benchmarks.load.researcher import console_open, judge_running
from tests.support import servers

ITEMS = 10_000


def database(stack, postgres):
    return {"DATABASE_URL": stack.enter_context(servers.postgres(durable=True))} if postgres else {}


def compare(ours, rivals, options):
    makers = {name: served.rater for name, served in ours.items()} | rivals
    crowds = {name: [make(number) for number in range(1, (options.raters or 16) + 1)] for name, make in makers.items()}
    tallies = in_turns(crowds, rounds=options.rounds, seconds=options.seconds or 5)
    whole = True
    for name, tally in tallies.items():
        print(f"{name:<18} {tally}")
        whole &= name not in ours or ours[name].check(tally)
    return tallies, whole


def rate(stack, folder, options):
    """Raters answer without pause, here and on bare Django and Potato."""
    items = write_items(folder, options.items or ITEMS, options.texts)
    ours = {"SQLite": stack.enter_context(blindpanel(folder / "sqlite", items))}
    if options.postgres:
        ours["PostgreSQL"] = stack.enter_context(blindpanel(folder / "postgres", items, **database(stack, True)))
    rivals = {"bare Django": stack.enter_context(others.bare_django(folder, items))}
    if options.potato:
        rivals["Potato"] = stack.enter_context(others.potato(options.potato, folder, items, RATERS_PER_ITEM))
    else:
        print("Potato is left out: it is not on PATH, and --potato does not name it.")
    tallies, whole = compare(ours, rivals, options)
    for name in ours:
        print(f"{name}: " + ", ".join(f"{tallies[name].rate / tallies[one].rate:.2f} times {one}" for one in rivals))
    return whole


def size(stack, folder, options):
    """The same, on a small study and on a large one."""
    ours = {}
    for count in (ITEMS, options.items or 1_000_000):
        served = blindpanel(
            folder / str(count), write_items(folder, count, options.texts), **database(stack, options.postgres)
        )
        ours[f"{count:,} items"] = stack.enter_context(served)
    tallies, whole = compare(ours, {}, options)
    small, large = tallies.values()
    print(f"A cycle on the large study takes {small.rate / large.rate:.2f} times as long.")
    return whole


def crowd(stack, folder, options):
    """Raters arrive within a minute and answer every 5 seconds, while a judge runs and the console is open."""
    items = write_items(folder, options.items or ITEMS, options.texts)
    served = stack.enter_context(blindpanel(folder / "study", items, **database(stack, options.postgres)))
    raters = [served.rater(number) for number in range(1, (options.raters or 500) + 1)]
    with judge_running(served) as judged, console_open(served) as watched:
        tally = paced(raters, within=60, every=5, seconds=options.seconds or 180)
        print(f"Meanwhile: {judged()}; {watched()}.")
    print(f"{len(tally.arrivals)} arrivals, from the link to the first item: {spread(tally.arrivals)}\n{tally}")
    return served.check(tally)


def main():
    measures = {measure.__name__: measure for measure in (rate, crowd, size)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--potato", default=shutil.which("potato"), help="its command, in an environment of its own")
    parser.add_argument("--items", type=int)
    parser.add_argument("--texts", type=Path, help="JSONL pairs whose words the items take")
    parser.add_argument("--raters", type=int)
    parser.add_argument("--seconds", type=float, help="of each turn, or of the crowd's stay")
    parser.add_argument("--rounds", type=int, default=6)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        whole = measures[options.measure](stack, Path(folder), options)
    sys.exit(0 if whole else "Blindpanel gave an error, or did not store exactly the answers that it acknowledged.")


main()
