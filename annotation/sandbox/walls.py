"""The command that starts a bare Python with nothing of this machine in reach but its libraries."""

import os
import shutil
import sys
from pathlib import Path

from annotation.errors import UserError

FOLDER = "/tmp"  # in the sandbox: a new one, held in memory
SYSTEM_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64")  # not all of /usr, where projects are often put
DEVICES = ("/dev/null", "/dev/urandom")
NOBODY = "65534"


class NoSandbox(UserError):
    """It says nothing about the code, which must not be scored."""


def sandboxed_python(folder_bytes: int) -> list[str]:
    if sys.platform != "linux":
        raise NoSandbox("The sandbox needs bubblewrap, which runs only on Linux.")
    bwrap, python = _program("bwrap", "bubblewrap"), _interpreter()
    libraries = [*map(Path, SYSTEM_LIBRARIES), *(Path(sys.base_prefix, one).resolve() for one in ("lib", "lib64"))]
    libraries = [folder for folder in dict.fromkeys(libraries) if folder.is_dir()]
    view = _read_only(*libraries, python, Path("/etc/ld.so.cache"))
    packages = sorted(str(one) for folder in libraries for one in folder.glob("python*/*-packages") if one.is_dir())
    command = [
        *(bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"),
        *("--hostname", "sandbox", "--size", str(folder_bytes), "--tmpfs", FOLDER, *view),
        *(word for folder in packages for word in ("--tmpfs", folder, "--remount-ro", folder)),
        *(word for device in DEVICES for word in ("--dev-bind", device, device)),
        *("--remount-ro", "/", "--chdir", FOLDER, "--clearenv"),
        *("--setenv", "PYTHONHASHSEED", "0"),  # or a solution that returns list(set(...)) would pass by chance
        *(str(python), "-S", "-P", "-B", "-X", "utf8"),
    ]
    return [*_as_nobody(bwrap, view), *command] if os.getuid() == 0 else command


def _as_nobody(bwrap: str, view: list[str]) -> list[str]:
    """Limits on processes do not bind root, even in a user namespace, so root starts the sandbox as another user.
    That user could not reach an interpreter under /root, so an outer bubblewrap first lays it out."""
    setpriv = _program("setpriv", "util-linux")
    return [
        *(bwrap, "--unshare-pid", "--die-with-parent", "--dir", "/tmp", *view, *_read_only(Path(bwrap), Path(setpriv))),
        *("--proc", "/proc", "--dev", "/dev"),
        *("--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"),
        *(setpriv, "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", "--inh-caps", "-all"),
    ]


def _read_only(*paths: Path) -> list[str]:
    return [
        str(word) for path in paths for word in ("--perms", "0755", "--dir", path.parent, "--ro-bind-try", path, path)
    ]


def _interpreter() -> Path:
    """The one that a virtual environment was made from, as the environment itself may be in the project."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _program(name: str, package: str) -> str:
    if not (found := shutil.which(name)):
        raise NoSandbox(f"The sandbox needs `{name}`, which is not on the PATH. Install the package {package}.")
    return found
