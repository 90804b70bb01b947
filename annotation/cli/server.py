"""Commands that keep running: the web server, the worker and the demo."""

import socket
from typing import Annotated

import typer

from annotation import conf
from annotation.cli.accounts import sign_in_link
from annotation.cli.startup import start_django
from annotation.cli.studies import rater_link
from annotation.cli.terminal import say
from annotation.errors import UserError

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = DEFAULT_PORT,
    processes: Annotated[
        int | None, typer.Option(min=1, max=64, help="For raters. By default one a core, from 2 to 4.")
    ] = None,
) -> None:
    """Serve the raters' and researchers' pages. Without REDIS_URL, also run the embedded worker."""
    start_django()
    from django.conf import settings

    from annotation.cli.web_process import run_web_server

    listener = _listen(host, port)
    print(f"Serving at {conf.public_url()}/", flush=True)
    say("For the researcher's pages, get a link with `blindpanel signin`. Ctrl-C stops the server.")
    run_web_server(listener, with_worker=not settings.REDIS_URL, processes=processes)


def worker() -> None:
    """Run judges in the background: a Celery worker with REDIS_URL, else the embedded worker."""
    start_django()
    from annotation.cli.worker_process import run_worker

    run_worker()


def demo(
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="By default 8000, or any free one.")] = None,
) -> None:
    """Load three sample studies, set the embedded judge on them, serve, and print the links."""
    start_django()
    from annotation.cli.web_process import run_web_server
    from annotation.services.samples import open_samples

    try:
        listener = _listen(LOOPBACK, DEFAULT_PORT if port is None else port)
    except UserError:
        if port is not None:
            raise
        listener = _listen(LOOPBACK, 0)
    studies = open_samples()
    print("\nRate a sample study:")
    for study in studies:
        print(f"  {study.settings.kind:<12} {rater_link(study.settings.slug)}")
    print(f"\nWatch progress and read the reports (this link signs you in once):\n  {sign_in_link()}\n", flush=True)
    say("The embedded judge is starting on the same items. Ctrl-C stops the demo.")
    run_web_server(listener, with_worker=True)


def _listen(host: str, port: int) -> socket.socket:
    """Bound before any link is printed, so that each one works from the moment it appears."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise UserError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port.") from error
    reachable = LOOPBACK if host in ("0.0.0.0", "") else f"[{host}]" if ":" in host else host
    conf.remember_address(f"http://{reachable}:{listener.getsockname()[1]}")
    return listener
