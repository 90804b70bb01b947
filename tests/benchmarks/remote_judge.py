"""How near a remote judge comes to the ideal rate, against a server on loopback that takes 200 ms a reply.

python -m tests.benchmarks.remote_judge [PAIRS] [--postgres]
"""

import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from tests.support import servers
from tests.support.fake_openai import FakeOpenAI, billed, completion
from tests.support.product import Product
from tests.support.studies import pairs

SECONDS, IN_FLIGHT = 0.2, 32
TOP = {"A": 0.7, "B": 0.2, **{f"other{n}": 0.005 for n in range(18)}}  # twenty, as a real server sends


def main(count, database):
    spans, reply = [], billed(completion("A", top=TOP), 400, 1)

    def slowly(prompt):
        started = time.monotonic()
        time.sleep(SECONDS)
        spans.append((started, time.monotonic()))
        return reply

    items = [{**item, "response_a": item["response_a"] + " More words." * 100} for item in pairs(count)]
    with tempfile.TemporaryDirectory() as folder, database as url, FakeOpenAI() as server:
        product = Product(Path(folder), **({"DATABASE_URL": url} if url else {}))
        product.launch(items)
        server.reply, started = slowly, time.monotonic()
        product.run("judge", "study", "openai/m", "--base-url", server.url, "--price", "1,1", "--budget", 1000)
        whole = time.monotonic() - started
        assert len(spans) == len(product.export()) == 2 * count
    rate, ideal = len(spans) / (spans[-1][1] - spans[0][0]), IN_FLIGHT / SECONDS
    print(f"From first call to last reply: {rate:.1f} calls a second, {rate / ideal:.1%} of the ideal {ideal:.0f}.")
    print(f"With the command's start and end: {len(spans) / whole:.1f}, {len(spans) / whole / ideal:.1%}.")


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    main(numbers[0] if numbers else 2000, servers.postgres() if "--postgres" in sys.argv else nullcontext())
