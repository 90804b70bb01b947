#!/usr/bin/env python
"""Runs compose.yaml's services as plain processes on this machine, until Ctrl-C or SIGTERM.

PostgreSQL, Redis, two web servers, two Celery workers, the scheduler and Caddy all listen on loopback alone. The
certificate comes from an authority made in FOLDER, which nothing on this machine is told to trust.
"""

import argparse
import ctypes
import fcntl
import os
import pwd
import re
import secrets
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"
SECONDS_TO_START, SECONDS_TO_RESTART = 180, 3
SECONDS_TO_STOP = 630  # a worker first stores the replies in flight, and a call may last ten minutes
AUTHORITY = "caddy/pki/authorities/local/root.crt"
LOCAL_ONLY = (
    "local_certs",
    "auto_https disable_redirects",  # which would take port 80
    f"default_bind {LOOPBACK}",
)
PR_SET_PDEATHSIG = 1
leaving, hurrying = threading.Event(), threading.Event()


class Refused(Exception):
    pass


@dataclass
class Service:
    name: str
    command: list[Any]
    folder: Path
    env: dict[str, str]
    ready: Callable[[], object] = lambda: True
    stop_signal: int = signal.SIGTERM
    options: dict[str, Any] = field(default_factory=dict)
    process: subprocess.Popen[bytes] | None = None
    ended_at: float | None = None

    @property
    def log(self) -> Path:
        return self.folder / "logs" / f"{self.name}.log"

    @property
    def pid_file(self) -> Path:
        return self.folder / "logs" / f"{self.name}.pid"

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        options: dict[str, Any] = {"cwd": self.folder, **self.options}
        with self.log.open("ab") as log:
            # In a session of its own, so that Ctrl-C reaches only this script, which stops each in its turn.
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=self._end_with_this_script,
                **options,
            )
        self.ended_at = None
        self.pid_file.write_text(f"{self.process.pid}\n")

    def _end_with_this_script(self) -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(self.stop_signal))

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while self.running and time.monotonic() < deadline:
            with suppress(OSError, HTTPException):
                if self.ready():
                    return
            if leaving.wait(0.2):
                raise KeyboardInterrupt
        last_words = "\n".join(self.log.read_text(errors="replace").splitlines()[-10:])
        raise Refused(f"{self.name} did not start. The end of {self.log}:\n{last_words}")

    def revive(self) -> None:
        if self.running:
            return
        if self.ended_at is None:
            say(f"{self.name} has stopped, and will be started again. See {self.log}")
            self.kill()
            self.ended_at = time.monotonic()
        elif time.monotonic() > self.ended_at + SECONDS_TO_RESTART:
            self.start()

    def kill(self) -> None:
        """With any children that it has left."""
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None
        self.pid_file.unlink(missing_ok=True)


def stop(services: list[Service]) -> None:
    for service in services:
        if service.process:
            service.process.send_signal(service.stop_signal)
    deadline = time.monotonic() + SECONDS_TO_STOP
    while any(service.running for service in services) and time.monotonic() < deadline and not hurrying.is_set():
        time.sleep(0.1)
    for service in services:
        if service.process and service.running:  # a moment even so, as a killed PostgreSQL must recover
            with suppress(subprocess.TimeoutExpired):
                service.process.wait(2)
        service.kill()


def say(text: str) -> None:
    with suppress(OSError):  # the terminal has closed, and the services must still be stopped
        print(text, file=sys.stderr, flush=True)


def program(name: str, advice: str, *folders: Path) -> Path:
    if found := shutil.which(name, path=os.pathsep.join([*map(str, folders), *os.get_exec_path()])):
        return Path(found).absolute()
    raise Refused(f"Cannot find {name}. {advice}")


def free_ports(count: int, *, first: int) -> list[int]:
    with ExitStack() as held:
        try:
            probes = [held.enter_context(socket.create_server((LOOPBACK, port))) for port in [first] + [0] * count]
        except OSError as error:
            raise Refused(f"Cannot listen on port {first}: {os.strerror(error.errno or 0)}. Choose another.") from error
        return [probe.getsockname()[1] for probe in probes]


def kept_secret(path: Path) -> str:
    if not path.exists():
        path.write_text(secrets.token_hex(24))
    return path.read_text()


def answers(connection: HTTPConnection, path: str) -> bool:
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    finally:
        connection.close()


def postgres(folder: Path, port: int, password: str) -> Service:
    versions = sorted(Path("/usr/lib/postgresql").glob("[0-9]*/bin"), key=lambda path: -float(path.parent.name))
    programs = program("initdb", "Install the package postgresql.", *versions).resolve().parent
    place, env = folder / "postgres", {"PATH": os.defpath, "LC_ALL": "C"}
    place.mkdir(exist_ok=True)
    options: dict[str, Any] = {"cwd": place}
    owner = -1, -1
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        account = pwd.getpwnam("postgres" if any(one.pw_name == "postgres" for one in pwd.getpwall()) else "nobody")
        owner = account.pw_uid, account.pw_gid
        os.chown(place, *owner)
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        if subprocess.run(["test", "-w", place], env=env, **options).returncode:
            raise Refused(f"PostgreSQL runs as {account.pw_name}, who cannot reach {folder}. Choose one under /srv.")
    data = place / "data"
    if not data.exists():
        draft, password_file = place / "draft", place / "password"
        shutil.rmtree(draft, ignore_errors=True)
        password_file.write_text(password)
        os.chown(password_file, *owner)
        settings = ["--username=blindpanel", f"--pwfile={password_file}", "--auth=scram-sha-256", "--encoding=UTF8"]
        made = subprocess.run(
            [programs / "initdb", *settings, draft], env=env, capture_output=True, text=True, **options
        )
        password_file.unlink()
        if made.returncode:
            raise Refused(f"PostgreSQL could not make its files in {place}:\n{made.stderr}")
        draft.rename(data)

    def ready() -> bool:
        asking = ["-q", "-h", LOOPBACK, "-p", str(port), "-U", "blindpanel", "-d", "postgres"]
        return subprocess.run([programs / "pg_isready", *asking]).returncode == 0

    command = [programs / "postgres", "-D", data, "-h", LOOPBACK, "-p", port, "-k", "", "-N", 200]
    return Service("postgres", command, folder, env, ready, signal.SIGINT, options)


def redis(folder: Path, port: int, password: str) -> Service:
    """It saves nothing, as a message is only a wake-up call."""
    settings = folder / "redis.conf"
    settings.write_text(f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n')

    def ready() -> bool:
        socket.create_connection((LOOPBACK, port), timeout=5).close()
        return True

    return Service("redis", [program("redis-server", "Install the package redis-server."), settings], folder, {}, ready)


def proxy(folder: Path, port: int, prefix: str, web_ports: list[int]) -> Service:
    env = {
        "PATH": os.pathsep.join([str(program("caddy", "Install the package caddy.").parent), os.defpath]),
        **dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder)),
        "BLINDPANEL_URL": f"https://{LOOPBACK}:{port}{prefix}",
        "BLINDPANEL_SERVERS": " ".join(f"{LOOPBACK}:{web_port}" for web_port in web_ports),
        "BLINDPANEL_CADDY_OPTIONS": "\n".join(LOCAL_ONLY),
    }

    def ready() -> bool:
        trusting = ssl.create_default_context(cafile=folder / AUTHORITY)
        return answers(HTTPSConnection(LOOPBACK, port, timeout=30, context=trusting), f"{prefix}/healthz")

    return Service("proxy", ["sh", Path(__file__).resolve().parent / "proxy" / "start"], folder, env, ready)


def plan(folder: Path, port: int, prefix: str) -> tuple[list[list[Service]], dict[str, str]]:
    """The services, in stages of which each needs those before it; and Blindpanel's settings."""
    blindpanel = program("blindpanel", "Run this script with Blindpanel's Python.", Path(sys.executable).parent)
    port, postgres_port, redis_port, *web_ports = free_ports(4, first=port)
    database_password, redis_password = kept_secret(folder / "postgres.password"), secrets.token_hex(24)
    settings = {
        "BLINDPANEL_HOME": str(folder / "home"),
        "BLINDPANEL_URL": f"https://{LOOPBACK}:{port}{prefix}",
        "DATABASE_URL": f"postgresql://blindpanel:{database_password}@{LOOPBACK}:{postgres_port}/postgres",
        "REDIS_URL": f"redis://:{redis_password}@{LOOPBACK}:{redis_port}/0",
    }
    env = {"BLINDPANEL_LOG_FORMAT": "json", **os.environ, **settings}

    def web(number: int, web_port: int) -> Service:
        def ready() -> bool:
            return answers(HTTPConnection(LOOPBACK, web_port, timeout=30), "/healthz")

        return Service(f"web-{number}", [blindpanel, "serve", "--port", web_port], folder, env, ready)

    stages = [
        [postgres(folder, postgres_port, database_password), redis(folder, redis_port, redis_password)],
        [
            *(web(number, web_port) for number, web_port in enumerate(web_ports, 1)),
            *(Service(f"worker-{number}", [blindpanel, "worker"], folder, env) for number in (1, 2)),
            Service("scheduler", [blindpanel, "scheduler"], folder, env),
        ],
        [proxy(folder, port, prefix, web_ports)],
    ]
    return stages, settings


def run(folder: Path, port: int, prefix: str) -> None:
    os.umask(0o066)  # PostgreSQL's account may pass through the folder, and read nothing
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "stack.lock").exists() and any(folder.iterdir()):
        raise Refused(f"{folder} holds other files. Name a new folder, or one that this script has used.")
    os.umask(0o077)
    with (folder / "stack.lock").open("w") as lock, ExitStack() as stopping:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused(f"This script is running in {folder} already.") from None
        (folder / "logs").mkdir(exist_ok=True)
        stages, settings = plan(folder, port, prefix)
        for stage in stages:
            say(f"Starting {', '.join(service.name for service in stage)}")
            stopping.callback(stop, stage)
            for service in stage:
                service.start()
            for service in stage:
                service.wait_until_ready()
        env_file = folder / "env"
        env_file.write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()))
        stopping.callback(env_file.unlink, missing_ok=True)
        print(f"Serving at {settings['BLINDPANEL_URL']}/", flush=True)
        say(f"The certificate's authority is {folder / AUTHORITY}")
        say(f"For a link to the console: . {shlex.quote(str(env_file))} && blindpanel signin")
        while not leaving.wait(0.2):
            for service in (service for stage in stages for service in stage):
                service.revive()
        say("Stopping, once the workers have stored the replies in flight. A second Ctrl-C abandons them.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="for the database and logs, which are kept")
    parser.add_argument("--port", type=int, default=8443, help="for HTTPS: 8443 by default, and 0 takes any free one")
    parser.add_argument("--prefix", default="", help="a path to serve under, such as /lab")
    given = parser.parse_args()
    prefix = f"/{given.prefix.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        parser.error("--prefix must be a plain path, such as /lab")
    if not 0 <= given.port <= 65535:
        parser.error("--port must be from 0 to 65535")
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda *_: (hurrying if leaving.is_set() else leaving).set())
    try:
        run(given.folder.resolve(), given.port, prefix)
    except KeyboardInterrupt:  # asked to stop before all had started
        pass
    except (Refused, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
