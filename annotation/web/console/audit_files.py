"""Files chosen in an audit's forms, kept for an hour so that a form that comes back need not ask for them again.

The form carries a file's name and checksum. Where it is kept is made from those and the user, so a request
names no path, and finds nobody else's file.
"""

import hashlib
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from annotation import conf
from annotation.audits.plan import digest
from annotation.audits.request_words import without_commands
from annotation.errors import UserError
from annotation.formats.drafts import replacing
from annotation.formats.uploads import Upload, received
from annotation.web.console.pages import SignedIn

KEPT_SECONDS = 3600
MOST_FOR_A_USER = 4
GONE = "The file that you chose is no longer kept. Choose it again: nothing will be started twice."


class ChosenFiles:
    def __init__(self, request: SignedIn, private: Collection[str] = ()) -> None:
        """The files of the fields in `private` are used once, and not kept."""
        self.request, self.private = request, private
        self.kept: dict[str, dict[str, str]] = {}  # by field, for console/audit_file.html
        for path in _folder().iterdir():
            if _age(path) > KEPT_SECONDS:
                path.unlink(missing_ok=True)

    def take(self, *fields: str) -> dict[str, Upload]:
        """Those that were given. A file chosen just now goes before the one that was kept."""
        return {field: upload for field in fields if (upload := self._one(field))}

    def _one(self, field: str) -> Upload | None:
        if field in self.request.FILES:
            file: Any = self.request.FILES[field]
            file.seek(0)  # a refused action reads it once more, for its page
            with without_commands():
                upload = received(file)
            mark = f"{hashlib.sha256(upload.data).hexdigest()}:{upload.name}"
        elif mark := self.request.POST.get(f"{field}_kept", ""):
            try:
                upload = Upload(mark.partition(":")[2], self._path(mark).read_bytes())
            except OSError as error:
                raise UserError(GONE) from error
        else:
            return None
        if field in self.private:
            for earlier in (mark, self.request.POST.get(f"{field}_kept", "")):
                self._path(earlier).unlink(missing_ok=True)
        else:
            self._keep(self._path(mark), upload.data)
            self.kept[field] = {"mark": mark, "name": upload.name}
        return upload

    def _path(self, mark: str) -> Path:
        return _folder() / f"{self.request.user.pk}-{digest(mark)}"

    def _keep(self, path: Path, data: bytes) -> None:
        with suppress(OSError):  # on a full disk, the user is asked for it again
            with replacing(path) as draft:
                draft.write(data)
            for older in sorted(_folder().glob(f"{self.request.user.pk}-*"), key=_age)[MOST_FOR_A_USER:]:
                older.unlink(missing_ok=True)


def _folder() -> Path:
    folder = conf.home() / "uploads"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:  # another request has just removed it
        return 0
