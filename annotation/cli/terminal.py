"""Writing to the terminal, or to the file that -o names."""

import codecs
import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO, TextIO, cast

import typer

from annotation.errors import UserError
from annotation.formats.drafts import replacing

Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The study's slug.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="A file to write, not standard output.")]


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Messages quote users' files, whose control characters must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def choose_format(named: str | None, output: Path | None, *, known: Collection[str], default: str) -> str:
    chosen = (named or (output and output.suffix[1:]) or default).lower()
    if chosen not in known:
        raise UserError(f"Cannot write {chosen!r}. Choose one of {', '.join(known)} with --format.")
    return chosen


@contextmanager
def writing(output: Path | None) -> Iterator[TextIO]:
    """UTF-8 in any locale."""
    with writing_bytes(output) as file:
        yield cast(TextIO, codecs.getwriter("utf-8")(file))


@contextmanager
def writing_bytes(output: Path | None) -> Iterator[BinaryIO]:
    """A file is replaced only once the new one is whole."""
    if output is None or str(output) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        with output.open("wb") if _is_stream(output) else replacing(Path(os.path.realpath(output))) as file:
            yield file
    except OSError as error:
        raise UserError(f"Cannot write {output}: {error.strerror or error}.") from error
    say(f"Wrote {output}.")


def _is_stream(path: Path) -> bool:
    """A pipe or a device, or a name such as /dev/stdout for whatever the shell has opened."""
    opened = path.is_symlink() and path.absolute().parts[1] in ("dev", "proc")
    return opened or (path.exists() and not path.is_file())
