"""Running out of room, in two ways."""

import errno
import os
import resource
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def small_disk(megabytes):
    """Gives a folder that is a file system of its own, or None for a user who may not mount one."""
    with tempfile.TemporaryDirectory(prefix="blindpanel-disk-") as folder:
        try:
            mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
            mounted = subprocess.run(mount, capture_output=True).returncode == 0
        except FileNotFoundError:
            mounted = False
        try:
            yield Path(folder) if mounted else None
        finally:
            if mounted:
                subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    """Gives a function that takes whatever room has come free since."""
    assert os.path.ismount(disk), "only a small disk may be filled"
    with (disk / "ballast").open("wb", buffering=0) as ballast:

        def fill():
            try:
                while True:
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

        fill()
        yield fill
    (disk / "ballast").unlink()


@contextmanager
def over_quota(processes):
    """These may write to no file, not even to their log."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    for process in processes:
        resource.prlimit(process, resource.RLIMIT_FSIZE, (0, before[1]))
    yield lambda: None
    for process in processes:
        with suppress(ProcessLookupError):
            resource.prlimit(process, resource.RLIMIT_FSIZE, before)
