"""Whether launching, importing and exporting stream: the real command's time and memory at two sizes.

python -m tests.benchmarks.import_export [--sizes SMALL LARGE] [--postgres] [--only STEP... | --all] [--keep FOLDER]

It reads /proc, so it needs Linux.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

import requests

from tests.support import servers
from tests.support.product import Product
from tests.support.studies import write_study

RATERS, EACH = 2000, 5  # who made the imported ratings, and how many of them rated an item
MOST_TIME, MOST_MEMORY = 1.2, 2  # times the rows' own ratio; and as it is
EXPORTS = ("csv", "jsonl", "parquet", "xlsx")
USUAL = ("launch", "pages", "export-items", "import", "export-csv", "export-parquet")
OTHERS = ("check-csv", "launch-csv", "add", "import-again", "export-jsonl", "export-xlsx", "download", "rated-pages")
PAGES = [
    *(
        "/",
        "/studies/study/",
        "/studies/study/progress/",
        "/studies/study/items/?page={last}",
        "/studies/study/raters/",
    ),
    *(f"/api/v1/studies/{rest}" for rest in ("", "study/", "study/items/", "study/raters/", "study/ratings/")),
]
# A child's peak starts from its parent's, so a small process of its own starts the command.
METER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


@dataclass
class Cost:
    wall: float
    cpu: float  # without PostgreSQL's own
    megabytes: float


def items(count, first=1):
    for n in range(first, first + count):
        reply = f"Here is an answer to request {n}, of about the length of a short sentence or two, and no more."
        yield {
            "id": f"{n * 2654435761 % 2**32:08x}",  # distinct, and in no order
            "prompt": f"Please write a few words on the subject number {n}.",
            "response_a": reply,
            "response_b": reply.replace("Here is", "This is"),
            "topic": ("travel", "food", "work")[n % 3],
        }


def write_items(path, rows):
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            writer = csv.DictWriter(file, next(items(1)))
            writer.writeheader()
            writer.writerows(rows)
    return path


def write_ratings(path, count):
    rng = random.Random(0)
    with path.open("w") as file:
        print("item,rater,label", file=file)
        for item in items(count // EACH):
            file.writelines(f"{item['id']},w{rater},{rng.choice('ab')}\n" for rater in rng.sample(range(RATERS), EACH))
    return path


def command(product, *arguments):
    started = time.monotonic()
    call = [sys.executable, "-S", "-c", METER, product.command, *arguments]
    done = subprocess.run(call, env=product.env, cwd=product.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return Cost(time.monotonic() - started, *map(float, done.stdout.split()))


def used_by(server):
    """CPU seconds so far of all its processes, and the highest peak among them."""
    seconds, peak = 0, 0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            fields = (folder / "stat").read_text().rpartition(")")[2].split()
            if int(fields[3]) == server.pid:  # its session
                seconds += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
                peak = max(peak, int((folder / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024)
    return seconds, peak


def served(product, *calls):
    """The cost of each request to one fresh server, whose peak therefore never falls."""
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {product.run('token').stdout.strip()}"
    with product.serving() as server:
        session.get(f"{server.address}/signin/{product.run('signin').stdout.strip().split('/signin/')[1]}")
        for method, path, options in calls:
            before, started = used_by(server)[0], time.monotonic()
            with session.request(method, server.address + path, stream=True, allow_redirects=False, **options) as reply:
                assert reply.status_code in (200, 201), (path, reply.text)
                sum(map(len, reply.iter_content(1 << 20)))
            wall, (cpu, peak) = time.monotonic() - started, used_by(server)
            yield Cost(wall, cpu - before, peak)


def pages(product, size):
    paths = [path.format(last=size // 50) for path in PAGES]
    costs = list(served(product, *(("GET", path, {}) for path in paths * 3)))[-len(paths) :]  # once code is loaded
    for path, cost in zip(paths, costs, strict=True):
        print(f"    {path}: {cost.wall * 1000:,.0f} ms, {cost.cpu * 1000:,.0f} ms of CPU", flush=True)
    return max(costs, key=lambda cost: cost.wall)


def add(product, size):
    """A twentieth as many again: on SQLite, one change adds at most 200,000 seats."""
    with write_items(product.folder / "more.jsonl", items(size // 20, first=size + 1)).open("rb") as file:
        [cost] = served(product, ("POST", "/api/v1/studies/study/items/", {"files": {"items": file}}))
    return cost


def download(product):
    [cost] = served(product, ("GET", "/api/v1/studies/study/ratings.csv", {}))
    return cost


def beside_a_rater(product, work):
    """Prints how long a person waited at most, who answers an item five times a second while `work` runs."""
    call = [sys.executable, "-m", "tests.benchmarks.import_export", "--rater"]
    with subprocess.Popen(call, env=product.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rater:
        assert rater.stdout.readline()
        cost = work()
        print(f"    a rater's longest wait: {float(rater.communicate()[0]):.2f} s", flush=True)
    return cost


def rate_until_input_ends():
    from annotation.cli.startup import start_django

    start_django()
    from annotation.services import answering, launching, people, turns

    rater, longest = people.consent(launching.find_study("live"), people.Visitor(secret=str(os.getpid())), "people"), 0
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(sys.stdin.read)
        print("ready", flush=True)
        while not ended.done():
            started = time.monotonic()
            answering.record_answer(rater, answering.Answer(turns.next_turn(rater).token, 1, "1"))
            longest = max(longest, time.monotonic() - started)
            time.sleep(0.2)
    print(longest)


def launch(product, size, extension, *flags, slug="study"):
    source = write_items(product.folder / f"items.{extension}", items(size))
    work = partial(command, product, "launch", write_study(product.folder, source, slug=slug), *flags)
    return work() if flags else beside_a_rater(product, work)


def import_ratings(product, size):
    source = write_ratings(product.folder / "earlier.csv", size)
    return beside_a_rater(product, partial(command, product, "import", "study", source))


def steps(product, size):
    """In the order in which they can run."""
    export = partial(command, product, "export", "study", "-o")
    return {
        "launch": partial(launch, product, size, "jsonl"),
        "check-csv": partial(launch, product, size, "csv", "--dry-run", slug="other"),
        "launch-csv": partial(launch, product, size, "csv", slug="other"),
        "pages": partial(pages, product, size),
        "export-items": partial(export, "exported.jsonl", "--items"),
        "add": partial(add, product, size),
        "import": partial(import_ratings, product, size),
        "import-again": partial(import_ratings, product, size),
        **{f"export-{extension}": partial(export, f"ratings.{extension}") for extension in EXPORTS},
        "download": partial(download, product),
        "rated-pages": partial(pages, product, size),
    }


def measure(size, wanted, postgres, keep):
    with tempfile.TemporaryDirectory() as folder, servers.postgres(durable=True) if postgres else nullcontext() as url:
        product = Product(
            keep.absolute() / str(size) if keep else Path(folder), **({"DATABASE_URL": url} if url else {})
        )
        product.launch(list(items(10_000)), slug="live", items_per_rater=10_000)
        for name, step in steps(product, size).items():
            if name in wanted:
                cost = step()
                print(
                    f"{size:,} {name}: {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB", flush=True
                )
                yield name, cost


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs=2, default=(100_000, 1_000_000), metavar=("SMALL", "LARGE"))
    parser.add_argument("--postgres", action="store_true")
    every = (*USUAL, *OTHERS)
    parser.add_argument("--only", nargs="+", choices=every, default=USUAL, help="Those that they need run too.")
    parser.add_argument("--all", dest="only", action="store_const", const=every, help=f"Also {', '.join(OTHERS)}.")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="An empty one, to keep files and SQLite studies in."
    )
    parser.add_argument("--rater", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.rater:
        return rate_until_input_ends()
    wanted = set(options.only)
    if wanted & {"import-again", "download", "rated-pages", *(f"export-{extension}" for extension in EXPORTS)}:
        wanted.add("import")
    if wanted - {"check-csv", "launch-csv"}:
        wanted.add("launch")
    small, large = (dict(measure(size, wanted, options.postgres, options.keep)) for size in options.sizes)
    most_time = MOST_TIME * options.sizes[1] / options.sizes[0]
    print(f"\n{'Ratio':16}{'time':>7}{'CPU':>7}{'memory':>8}   at most {most_time:g} and {MOST_MEMORY}")
    for name, base in small.items():
        wall, cpu, memory = (
            ours / max(theirs, 0.01) for ours, theirs in zip(astuple(large[name]), astuple(base), strict=True)
        )
        print(f"{name:16}{wall:7.1f}{cpu:7.1f}{memory:8.2f}   {'OVER' * (wall > most_time or memory > MOST_MEMORY)}")


if __name__ == "__main__":
    main()
