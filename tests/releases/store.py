"""Stores this release's database, backup and archives, for every later release to open.

    .venv/bin/python -m tests.releases.store

It adds the folder tests/releases/VERSION, and never touches one that is there.
"""

import gzip
import json
import os
import shutil
import sqlite3
import sys
from contextlib import chdir, closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

SECRET_KEY = "made-up-key-of-the-stored-release-which-guards-nothing-at-all"
OUTSIDE = ("BLINDPANEL_", "DATABASE_", "REDIS_", "OPENAI_", "ANTHROPIC_", "PROLIFIC_")


def main():
    target = Path(__file__).parent / version("blindpanel")
    if target.exists():
        sys.exit(f"{target} is already stored, and a released one must never change. Raise the version first.")
    with TemporaryDirectory() as folder, chdir(folder):
        for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
            del os.environ[name]
        home = Path(folder, "home")
        home.mkdir()
        (home / "secret_key").write_text(SECRET_KEY)
        os.environ["BLINDPANEL_HOME"] = str(home)
        from annotation.cli.startup import start_django

        start_django()
        from tests.releases.contents import fill

        out = Path("out")
        out.mkdir()
        _write(out, home, fill(home))
        for path in out.iterdir():
            data = path.read_bytes()
            assert folder.encode() not in (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data), path
        shutil.copytree(out, target, copy_function=shutil.copyfile)
    print(target)


def _write(out, home, facts):
    from annotation.audits.reporting import audit_report
    from annotation.models import Audit, Study
    from annotation.services.reporting import study_report
    from tests.support.copies import archived, backed_up, export_of, figures

    backed_up(out / "installation.backup")
    with closing(sqlite3.connect(home / "blindpanel.sqlite3")) as live:
        live.execute("VACUUM INTO 'copy.sqlite3'")
    (out / "blindpanel.sqlite3.gz").write_bytes(gzip.compress(Path("copy.sqlite3").read_bytes(), mtime=0))
    reports = {}
    for study in Study.objects.order_by("pk"):
        archived(study, out / f"{study.slug}.archive")
        (out / f"{study.slug}.csv").write_bytes(export_of(study).encode())
        reports[study.slug] = figures(study_report(study))
    success = {name: one["success"]["value"] for name, one in audit_report(Audit.objects.get())["models"].items()}
    expected = {"secret_key": SECRET_KEY, **facts, "audit_success": success, "reports": reports}
    (out / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
