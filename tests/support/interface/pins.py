"""Each line of a file in tests/releases/interface is a promise to users, so lines are only ever added.

`X needs Y` is the reverse, a demand on them: it may be dropped, but an X that is already pinned may not gain one.
"""

from tests.support.needs import ROOT

FOLDER = ROOT / "tests/releases/interface"
PIN = ".venv/bin/pytest tests/database/test_interface.py --pin"
NEEDS = " needs "


def faults(path, current, *, pin=False):
    """What is wrong with the current lines, or "". With `pin`, harmless additions are written to the file."""
    current = set(current)
    pinned = set(path.read_text(encoding="utf-8").splitlines()) if path.exists() else set()
    gone = {line for line in pinned - current if NEEDS not in line}
    demands = {line for line in current - pinned if NEEDS in line and line.partition(NEEDS)[0] in pinned}
    added = current - pinned - demands
    if pin and added:
        path.write_text("".join(f"{line}\n" for line in sorted(pinned | added)), encoding="utf-8")
    found = {
        "These were released, and users' scripts rely on them. Bring them back:": gone,
        "Scripts written for an earlier release do not give these. Make them optional:": demands,
        f"These are new. If they are meant to stay for good, run `{PIN}`:": () if pin else added,
    }
    return "\n".join("\n  ".join([what, *sorted(lines)]) for what, lines in found.items() if lines)
