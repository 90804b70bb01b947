"""Time and memory of backup, restore, archive and unarchive, at two sizes.

.venv/bin/python -m tests.benchmarks.backups --items 1000000 [--postgres]
"""

import argparse
import json
import os
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.product import Product
from tests.support.servers import postgres


def measured(product, *arguments):
    started = time.monotonic()
    command = [product.command, *map(str, arguments)]
    process = subprocess.Popen(command, env=product.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    cpu = usage.ru_utime + usage.ru_stime
    return f"{time.monotonic() - started:.1f} s | {cpu:.1f} s | {usage.ru_maxrss // 1024} MB"


def measure(count, on_postgres):
    with TemporaryDirectory() as name, ExitStack() as servers:
        folder = Path(name)
        first, second = (
            Product(folder / part, **({"DATABASE_URL": servers.enter_context(postgres())} if on_postgres else {}))
            for part in ("first", "second")
        )
        with (folder / "items.jsonl").open("w") as file:  # a child's peak memory starts at this process's
            for _ in range(count):
                file.write(json.dumps({"text": os.urandom(150).hex(" ", 3)}) + "\n")
        first.launch(folder / "items.jsonl", kind="choice", options=["a", "b"], raters_per_item=3)
        second.run("signin")
        for product, *arguments in (
            (first, "backup", folder / "backup"),
            (second, "restore", folder / "backup"),
            (first, "archive", "study", folder / "archive"),
            (second, "unarchive", folder / "archive", "--slug", "again"),
        ):
            print(f"| {count:,} | {arguments[0]} | {measured(product, *arguments)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    print("| Items | Command | Time | CPU | Peak memory |")
    for size in (options.items // 10, options.items):
        measure(size, options.postgres)
