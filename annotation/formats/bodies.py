"""The body of an HTTP request, held to the length that it declares."""

from collections.abc import Mapping
from typing import IO, Any

from annotation.errors import UserError


class CutShort(UserError):
    pass


def declared_length(environ: Mapping[str, Any]) -> int:
    """As Django reads it, so that no spelling of a large number gets past a limit. 0 for none."""
    try:
        return max(int(environ.get("CONTENT_LENGTH") or 0), 0)
    except ValueError:
        return 0


class WholeBody:
    """A stream that raises where the connection ended early."""

    def __init__(self, stream: IO[bytes], length: int) -> None:
        self._stream, self._left = stream, length
        self.close = stream.close

    def read(self, size: int | None = -1, /) -> bytes:
        wanted = self._wanted(size)
        data = self._stream.read(wanted)
        return self._counted(data, whole=len(data) == wanted)

    def readline(self, size: int | None = -1, /) -> bytes:
        wanted = self._wanted(size)
        line = self._stream.readline(wanted)
        return self._counted(line, whole=len(line) == wanted or line.endswith(b"\n"))

    def _wanted(self, size: int | None) -> int:
        return self._left if size is None or size < 0 else min(size, self._left)

    def _counted(self, data: bytes, *, whole: bool) -> bytes:
        if not whole:
            raise CutShort("The body is shorter than its Content-Length, so nothing was done. Send it again.")
        self._left -= len(data)
        return data
