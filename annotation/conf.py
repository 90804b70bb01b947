"""Where Blindpanel keeps its files and how it is reached. Read from the environment; no Django."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from platformdirs import user_data_path

from annotation.errors import UserError

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
SHORTEST_KEY, FEWEST_KEY_CHARACTERS = 50, 5  # as Django's deployment check asks
DAY = 24 * 3600


class Hsts(NamedTuple):
    seconds: int
    subdomains: bool = False
    preload: bool = False


def home_path() -> Path:
    return Path(os.environ.get("BLINDPANEL_HOME") or user_data_path("blindpanel")).expanduser().absolute()


def home() -> Path:
    folder = home_path()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot use {folder}: {error.strerror}. Set BLINDPANEL_HOME to a folder.") from error
    return folder


def secret_key() -> str:
    """Servers that share BLINDPANEL_HOME share the one generated there. Others must be given one."""
    if given := os.environ.get("BLINDPANEL_SECRET_KEY", "").strip():
        if len(given) < SHORTEST_KEY or len(set(given)) < FEWEST_KEY_CHARACTERS:
            raise UserError(
                f"BLINDPANEL_SECRET_KEY must be {SHORTEST_KEY} or more random characters. Make one with "
                "`openssl rand -hex 32`, or unset it to have one generated."
            )
        return given
    path = home() / "secret_key"
    try:
        if not path.exists():
            # Linked into place whole, so that two first commands at once end up with the same key.
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(50), file=draft, flush=True)
                os.link(draft.name, path)
        return path.read_text().strip()
    except OSError as error:
        raise UserError(f"Cannot use {path}: {error.strerror}. Check BLINDPANEL_HOME.") from error


def configured_url() -> str:
    """BLINDPANEL_URL without a closing slash, or nothing."""
    url = os.environ.get("BLINDPANEL_URL", "").strip().rstrip("/")
    if url and not is_plain_web_address(url):
        raise UserError(f"BLINDPANEL_URL must look like https://example.org/lab, not {url!r}.")
    return url


def hsts() -> Hsts:
    """It binds every site on the host. Under a prefix there are others, so by default it then lasts only a day."""
    given = os.environ.get("BLINDPANEL_HSTS", "").replace(" ", "").lower()
    if not given:
        return Hsts(DAY if urlsplit(configured_url()).path else 365 * DAY)
    if given == "off":
        return Hsts(0)
    if parts := re.fullmatch(r"max-age=([1-9][0-9]{0,9})(;includesubdomains(;preload)?)?", given):
        return Hsts(int(parts[1]), bool(parts[2]), bool(parts[3]))
    raise UserError(
        "BLINDPANEL_HSTS must be `off`, or look like `max-age=31536000`, which `; includeSubDomains` and then "
        "`; preload` may follow."
    )


def is_plain_web_address(url: str) -> bool:
    """http or https, a host, and perhaps a port and a path: nothing else."""
    try:
        parts = urlsplit(url)
        extras = parts.query or parts.fragment or "@" in parts.netloc or parts.port == 0
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not extras and len(url.split()) == 1


def public_url() -> str:
    """What printed links start with: BLINDPANEL_URL, else the address last served."""
    served = home() / "address"
    return configured_url() or (served.read_text().strip() if served.exists() else DEFAULT_ADDRESS)


def remember_address(address: str) -> None:
    (home() / "address").write_text(address)


def scheduler_mark() -> Path:
    """Touched after each of the scheduler's rounds, for a health check."""
    return home() / "scheduler.alive"


def fixtures() -> Path:
    """Inside the package when installed from a wheel; beside it in a checkout."""
    package = Path(__file__).parent
    return package / "fixtures" if (package / "fixtures").is_dir() else package.parent / "fixtures"
