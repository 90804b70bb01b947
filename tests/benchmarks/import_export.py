"""Time `import` and `export`, and how long a rater waits meanwhile.

python -m tests.benchmarks.import_export [RATINGS] [--postgres]
"""

import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from subprocess import Popen

from tests.support import servers
from tests.support.product import Product
from tests.support.studies import pairs

RATERS, EACH = 2000, 5


def timed(product, *arguments):
    started = time.monotonic()
    _, status, usage = os.wait4(Popen([product.command, *arguments], env=product.env, cwd=product.folder).pid, 0)
    assert status == 0
    print(f"{' '.join(arguments)}: {time.monotonic() - started:.1f} s, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


def longest_wait(product, work):
    """Of people who arrive one after another, consent and answer an item while `work` runs."""
    os.environ.update(product.env)
    from annotation.cli.startup import start_django

    start_django()
    from annotation.services import answering, database, launching, people, turns

    study, waits = launching.find_study("study"), []

    def waiting(function, *arguments, **options):
        time.sleep(0.1)
        started = time.monotonic()
        result = function(*arguments, **options)
        waits.append((time.monotonic() - started, function.__name__))
        return result

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not running.done():
            rater = waiting(people.consent, study, people.Visitor(secret=str(len(waits))), "people")
            turn = waiting(turns.next_turn, rater)
            waiting(answering.record_answer, rater, answering.Answer(turn.token, 1, "1"))
        running.result()
    database.close_connections()
    print("longest wait: {:.1f} s, in {}".format(*max(waits)), flush=True)


def main(ratings, postgres):
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder, servers.postgres() if postgres else nullcontext() as url:
        product = Product(Path(folder), **({"DATABASE_URL": url} if url else {}))
        product.launch(pairs(ratings // EACH, topic="travel"))
        with Path(folder, "earlier.csv").open("w") as file:
            print("item,rater,label", file=file)
            for item in range(1, ratings // EACH + 1):
                file.writelines(f"{item},w{rater},{rng.choice('ab')}\n" for rater in rng.sample(range(RATERS), EACH))
        longest_wait(product, lambda: timed(product, "import", "study", "earlier.csv"))
        timed(product, "import", "study", "earlier.csv")
        for extension in ("csv", "parquet", "xlsx"):
            timed(product, "export", "study", "-o", f"ratings.{extension}")


if __name__ == "__main__":
    main(next((int(word) for word in sys.argv[1:] if word.isdigit()), 100_000), "--postgres" in sys.argv)
