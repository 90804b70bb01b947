"""The program in a reply. It is only read here, never parsed or run."""

import re
import textwrap
from collections.abc import Sequence

BLOCK = re.compile(r"```[ \t]*([\w+]*)(?: \w+=\S+)*(?:[ \t]*\n| (?=(?:def|import) \w))(.*?)(?:```|\Z)", re.DOTALL)
DEFINES = re.compile(r"(?m)^(?:(?:async )?def (\w+) ?\(|class (\w+) ?[(:]|(\w+) ?= ?lambda\b)")
STARTS = re.compile(r"(?:def|class|import) \w|from [\w.]+ import |@\w|\w+ ?= ?\S")
PYTHON = ("", "python", "python3", "py")


def solution_in(reply: str, tests: Sequence[str]) -> str | None:
    """The last block that defines something which the tests call, as an earlier one may be a draft.

    Blocks above it that only import or define other things come with it.
    """
    reply = reply.replace("\r\n", "\n")
    blocks = [textwrap.dedent(body).strip() for name, body in BLOCK.findall(reply) if name.lower() in PYTHON]
    blocks = blocks or [_unfenced(reply)]
    called = set(re.findall(r"\w+", " ".join(tests)))
    defined = [{"".join(name) for name in DEFINES.findall(block)} for block in blocks]
    solving = [n for n, names in enumerate(defined) if names & called]
    if not solving:
        return next((block for block, names in zip(blocks, defined, strict=True) if names), None)
    last = max(solving, key=lambda n: (len(defined[n] & called), n))
    needed = [block for n, block in enumerate(blocks[:last]) if not defined[n] & defined[last] and _is_plain(block)]
    return "\n\n".join([*needed, blocks[last]])


def _is_plain(block: str) -> bool:
    heads = [line for line in block.split("\n") if line[:1].strip("# \t")]
    return bool(heads) and all(line.startswith(("import ", "from ", "def ", "class ", "@")) for line in heads)


def _unfenced(reply: str) -> str:
    """From the first line of code to the first of prose."""
    lines: list[str] = []
    for line in reply.split("\n"):
        if STARTS.match(line) or (lines and not line[:1].strip("#)]} \t")):
            lines.append(line)
        elif DEFINES.search("\n".join(lines)):
            break
        else:
            lines = []
    return "\n".join(lines).strip()
