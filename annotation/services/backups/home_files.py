"""The files in BLINDPANEL_HOME that a backup holds. The rest can be made or fetched again."""

import os
import re
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from annotation.formats.snapshot_file import Damaged, Piece, Writer
from annotation.formats.text import quoted
from annotation.services.backups.private_file import sync_folder

KEY = "secret_key"
PRICES = "prices.toml"
FOLDERS = ("uploads", "model-commits")
MAX_FILES = 10_000
# No other name is written on restoring, so none can lead out of the folder.
NAME = re.compile(
    rf"{KEY}|{re.escape(PRICES)}|({'|'.join(FOLDERS)})/[^./\\\x00-\x1f\ud800-\udfff][^/\\\x00-\x1f\ud800-\udfff]*"
)


def write_files(writer: Writer) -> None:
    home = Path(settings.HOME)
    writer.file(KEY, f"{settings.SECRET_KEY}\n".encode())
    for path in [home / PRICES, *sorted(path for folder in FOLDERS for path in home.glob(f"{folder}/*"))]:
        if NAME.fullmatch(name := path.relative_to(home).as_posix()) and path.is_file():
            with suppress(FileNotFoundError):  # an upload's hour has just ended
                writer.file(name, path.read_bytes())


class Staged:
    """A backup's files, held in a scratch folder until its rows are safely in."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.folder = source, folder
        self.paths: dict[str, Path] = {}

    def add(self, piece: Piece) -> None:
        if not NAME.fullmatch(piece.name) or len(piece.name.encode()) > 255:
            raise Damaged(self.source, f"the file {quoted(piece.name)} does not belong in it")
        path = self.paths.setdefault(piece.name, self.folder / f"file-{len(self.paths)}")
        if len(self.paths) > MAX_FILES:
            raise Damaged(self.source, f"it holds more than the limit of {MAX_FILES:,} files")
        path.touch(mode=0o600)
        with path.open("ab") as file:
            file.write(piece.data)
            file.flush()
            os.fsync(file.fileno())

    def prepare(self) -> str:
        """All that can fail, while the rows can still be taken back. Gives the secret key."""
        key = self.paths[KEY].read_bytes().decode(errors="replace").strip() if KEY in self.paths else ""
        if not key or "\ufffd" in key:
            raise Damaged(self.source, "it holds no secret key")
        for name in self.paths:
            Path(settings.HOME, name).parent.mkdir(mode=0o700, exist_ok=True)
        return key

    def put_in_place(self) -> None:
        for name, path in self.paths.items():
            path.replace(Path(settings.HOME, name))
        sync_folder(Path(settings.HOME))
