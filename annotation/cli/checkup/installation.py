"""The settings, the home folder and its disk."""

import os
import shutil
import stat
from collections.abc import Iterator
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.core.handlers.base import BaseHandler

from annotation import conf
from annotation.cli.checkup.findings import Finding, failure, ok, warning
from annotation.web.observing import metrics_token

GIB = 2**30
LEAST_FREE, LITTLE_FREE = GIB // 10, 2 * GIB
FOR_WANT_OF_HTTPS = {"security.W004", "security.W008", "security.W012", "security.W016"}
SHORTEST_TOKEN = 16


def address() -> Iterator[Finding]:
    url = conf.configured_url()
    advice = "Before raters come from elsewhere, put a TLS proxy in front and set BLINDPANEL_URL=https://HOST."
    if url.startswith("https:"):
        yield ok("address", f"{url}, with HTTPS and secure cookies.")
    elif not url:
        yield warning("address", "BLINDPANEL_URL is unset, so links name the address last served.", advice)
    elif _is_loopback(urlsplit(url).hostname or ""):
        yield warning("address", f"{url} works on this machine alone.", advice)
    else:
        yield warning("address", f"{url} has no HTTPS, so passwords, cookies and answers travel in the clear.", advice)
    if 0 < len(metrics_token()) < SHORTEST_TOKEN:
        advice = "Make one with `openssl rand -hex 32`."
        yield warning("metrics", "BLINDPANEL_METRICS_TOKEN is short enough to guess.", advice)


def django_checks() -> Iterator[Finding]:
    BaseHandler().load_middleware()  # which reads settings of its own, as a server does at its start
    said = [one for one in checks.run_checks(include_deployment_checks=True) if not one.is_silenced()]
    explained = set() if settings.SESSION_COOKIE_SECURE else FOR_WANT_OF_HTTPS
    problems = [one for one in said if one.id not in explained and one.level >= checks.WARNING]
    for one in problems:
        advice = one.hint or "`manage.py check --deploy` says the same."
        yield (failure if one.is_serious() else warning)("django", f"{one.id}: {one.msg}", advice)
    if not problems:
        yield ok("django", f"Its deployment checks pass{', but for those that need HTTPS' if explained else ''}.")


def home() -> Iterator[Finding]:
    folder: Path = settings.HOME
    nearest = nearest_existing(folder)
    if not nearest.is_dir() or not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        advice = "Run as the user who owns it, or set BLINDPANEL_HOME to a folder."
        yield failure("home", f"{nearest} is not a folder that this user can write to.", advice)
        return
    if nearest != folder:
        yield warning("home", f"{folder} does not exist.", "The first command makes it. Else check BLINDPANEL_HOME.")
        return
    if _is_open_to_others(folder):
        yield warning("home", f"Other users can look into {folder}.", f"Run `chmod 700 {folder}`.")
    else:
        yield ok("home", f"{folder}, closed to other users.")
    yield _secret_key(folder / "secret_key")


def disk() -> Iterator[Finding]:
    """That of the home, and that of a SQLite file kept elsewhere."""
    database = settings.DATABASES["default"]
    places = [settings.HOME, *([Path(database["NAME"]).parent] if "sqlite" in database["ENGINE"] else [])]
    for place in {path.stat().st_dev: path for path in map(nearest_existing, reversed(places))}.values():
        free = shutil.disk_usage(place).free
        found, advice = f"{free / GIB:.2f} GiB free at {place}.", "Free some space: a full disk takes no answers."
        judged = failure if free < LEAST_FREE else warning
        yield ok("disk", found) if free >= LITTLE_FREE else judged("disk", found, advice)


def nearest_existing(path: Path) -> Path:
    return next(one for one in (path.absolute(), *path.absolute().parents) if os.path.exists(one))  # noqa: PTH110


def _secret_key(path: Path) -> Finding:
    if os.environ.get("BLINDPANEL_SECRET_KEY", "").strip():
        return ok("secret key", "Given by BLINDPANEL_SECRET_KEY.")
    if not path.exists():
        advice = "The next command makes one. If this database was used elsewhere, first copy that home's key here."
        return warning("secret key", f"{path} does not exist.", advice)
    if not os.access(path, os.R_OK):
        return failure("secret key", f"This user cannot read {path}.", "Run as the user who owns it.")
    if (length := len(path.read_bytes().strip())) < conf.SHORTEST_KEY:
        judged = warning if length else failure
        return judged("secret key", f"{path} holds only {length} characters.", "Restore it from a backup.")
    if _is_open_to_others(path):
        judged = failure if _is_open_to_others(path.parent) else warning
        return judged("secret key", f"The mode of {path} lets other users at it.", f"Run `chmod 600 {path}`.")
    return ok("secret key", "Closed to other users.")


def _is_open_to_others(path: Path) -> bool:
    return bool(path.stat().st_mode & stat.S_IRWXO)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
