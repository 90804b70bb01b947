"""A longer fuzz run on the tests' targets, guided by coverage if atheris is installed.

python -m tests.benchmarks.fuzz [--seconds 8] [--seed 1] [--keep FOLDER] [TARGET...]

Each target gets a process of its own, capped in memory, and so many seconds of CPU. An input that raises anything
but a UserError, takes too long or ends the process is a find: it is kept in FOLDER, and the exit status is 1.
"""

import argparse
import io
import os
import resource
import sys
import tempfile
import time
import traceback
from contextlib import nullcontext, redirect_stderr
from pathlib import Path
from random import Random

from tests.support.fuzzing.mutating import TooSlow, attempt, spoilt, stretched

try:
    import atheris
except ImportError:
    atheris = None

MEMORY = 3 << 30
LONG_SHARE = 0.3  # of the time, which goes on long inputs
SECONDS_AN_INPUT = 3


def load_targets(folder):
    os.environ |= {"BLINDPANEL_HOME": str(folder), "DJANGO_SETTINGS_MODULE": "annotation.settings"}
    os.environ |= {"BLINDPANEL_RATE_LIMITS": "off", "POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for name in ("DATABASE_URL", "REDIS_URL", "BLINDPANEL_URL"):
        os.environ.pop(name, None)
    import django
    from django.core.management import call_command
    from django.db import connection

    instrumented = atheris.instrument_imports(include=["annotation", "judges"]) if atheris else nullcontext()
    with redirect_stderr(io.StringIO()), instrumented:  # it names every module
        django.setup()
        import annotation.web.urls  # noqa: F401
        from tests.support.fuzzing.files import file_targets
        from tests.support.fuzzing.pages import page_targets
        from tests.support.fuzzing.texts import text_targets

    call_command("migrate", verbosity=0)
    targets = file_targets(folder) | text_targets() | page_targets(folder)
    connection.close()
    return targets


def fuzz(name, target, options, latest):
    """Ends the process, as libFuzzer never returns."""
    random, places, tried = Random(options.seed), set(), 0

    def one(data):
        nonlocal tried
        tried += 1
        latest.write_bytes(data)
        try:
            attempt(target, data, SECONDS_AN_INPUT)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if {"annotation", "judges"} & set(Path(frame.filename).parts)] or frames
            if (place := f"{ours[-1].filename}:{ours[-1].lineno}") not in places:
                places.add(place)
                print(f"{name}: {error!r:.200} at {place}, kept as {keep(name, data, options)}", flush=True)
            if isinstance(error, TooSlow):
                return
        if time.process_time() > options.seconds:
            print(f"{name}: {tried:,} inputs, {len(places)} finds", flush=True)
            os._exit(bool(places))

    while time.process_time() < options.seconds * LONG_SHARE:
        one(stretched(random.choice(target.samples), random))
    while not atheris:
        one(spoilt(random.choice(target.samples), random))

    def mutate(data, most, seed):
        random = Random(seed)
        return atheris.Mutate(data, most) if random.random() < 0.3 else spoilt(data, random)[:most]

    corpus = Path(tempfile.mkdtemp(dir=latest.parent))
    for number, sample in enumerate(target.samples):
        (corpus / str(number)).write_bytes(sample)
    flags = [f"-seed={options.seed}", "-max_len=8192", "-verbosity=0", f"-artifact_prefix={corpus}/", str(corpus)]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    atheris.Setup([sys.argv[0], "-rss_limit_mb=0", *flags], one, custom_mutator=mutate)
    atheris.Fuzz()


def keep(name, data, options):
    options.keep.mkdir(parents=True, exist_ok=True)
    path = options.keep / f"{name.replace(' ', '-')}-{len(list(options.keep.iterdir()))}"
    path.write_bytes(data)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, default=Path(tempfile.gettempdir(), "blindpanel-finds"))
    options, failed = parser.parse_args(), False
    print("Guided by coverage." if atheris else "atheris is not installed, so the inputs are only random.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        targets, latest = load_targets(Path(folder)), Path(folder, "latest")
        if unknown := set(options.targets) - set(targets):
            parser.error(f"no target {min(unknown)!r}. They are: {', '.join(targets)}")
        for name in options.targets or targets:
            if not (child := os.fork()):
                try:
                    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
                    resource.setrlimit(resource.RLIMIT_CPU, (int(options.seconds) + 30,) * 2)
                    fuzz(name, targets[name], options, latest)
                finally:
                    os._exit(2)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status not in (0, 1):
                print(f"{name}: the process ended with {status}, kept as {keep(name, latest.read_bytes(), options)}")
            failed |= bool(status)
            sys.stdout.flush()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
