"""Where a model's files are: in a folder of the user's, or on the Hugging Face hub."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from annotation.conf import home
from annotation.errors import UserError
from judges.provider import JudgeUnavailable

HUB_NAME = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w.-]*))?", re.ASCII)
SMALL_FILES = ["*.json", "*.jinja", "*.model", "*.spm", "*.txt"]
TOKENIZER = ["tokenizer.*", "vocab.*", "*.model", "*.spm"]
SETTINGS = ["*config.json", "chat_template.*", "*_tokens*.json", "merges.txt", *TOKENIZER]
WEIGHTS = "model*.safetensors"
SAMPLES, SAMPLE_BYTES = 1024, 1024  # read from each file of weights, to tell one training run from another
NO_WEIGHTS = "has no model.safetensors. Other formats are not loaded, as some can run code. Convert it, or use another."


@dataclass(frozen=True)
class Folder:
    path: Path

    def identity(self) -> str:
        """Changes with the files, so that a model trained anew is not answered from the old one's replies."""
        digest = hashlib.sha256()
        try:
            for pattern in [*SETTINGS, WEIGHTS]:
                for file in sorted(self.path.glob(pattern)):
                    digest.update(_sample(file) if pattern == WEIGHTS else file.read_bytes())
        except OSError as error:
            raise JudgeUnavailable(f"The model in {self.path} cannot be read: {error.strerror}.") from error
        return f"folder@{digest.hexdigest()}"

    def at_hand(self) -> bool:
        return True

    def fetch(self) -> Path:
        if not any(self.path.glob("config.json")):
            raise JudgeUnavailable(f"{self.path} is no model's folder: it has no config.json. Give its full path.")
        if not any(self.path.glob(WEIGHTS)):
            raise JudgeUnavailable(f"{self.path} {NO_WEIGHTS}")
        return self.path


@dataclass(frozen=True)
class OnHub:
    repository: str
    revision: str

    def identity(self) -> str:
        return f"{self.repository}@{self.revision}"

    def at_hand(self) -> bool:
        return self._cached() is not None

    def fetch(self) -> Path:
        """Always the commit that was first used, as stored replies are its. Other programs move a cached branch."""
        folder = self._cached() or self._download()
        if self._commit() != folder.name:
            self._pin().parent.mkdir(exist_ok=True)
            self._pin().write_text(folder.name, encoding="ascii")
        return folder

    def _pin(self) -> Path:
        return home() / "model-commits" / self.identity().replace("/", "--")

    def _commit(self) -> str:
        return (self._pin().exists() and self._pin().read_text(encoding="ascii")) or self.revision

    def _cached(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(self.repository, "config.json", revision=self._commit())
        if not isinstance(config, str):
            return None
        folder = Path(config).parent  # another program may have fetched only some of its files
        return folder if _has_weights(folder) and any(any(folder.glob(name)) for name in TOKENIZER) else None

    def _download(self) -> Path:
        from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download

        commit = self._commit()
        try:
            # One request without retries, so that being offline is reported at once.
            get_hf_file_metadata(hf_hub_url(self.repository, "config.json", revision=commit))
            # Weights last: then a download that broke off before the chat template never looks whole.
            for wanted in (SMALL_FILES, [WEIGHTS]):
                folder = snapshot_download(
                    self.repository, revision=commit, allow_patterns=wanted, ignore_patterns=["*/*"]
                )
                commit = Path(str(folder)).name
        except Exception as error:  # the hub's client lets its HTTP library's errors through, besides its own
            raise JudgeUnavailable(self._advice(error)) from error
        if not _has_weights(Path(str(folder))):
            raise JudgeUnavailable(f"{self.repository} {NO_WEIGHTS}")
        return Path(str(folder))

    def _advice(self, error: Exception) -> str:
        from huggingface_hub import constants, errors

        name, sign_in = self.repository, "set HF_TOKEN or run `hf auth login`"
        if isinstance(error, errors.GatedRepoError):
            return f"{name} is gated. Accept its terms at https://huggingface.co/{name}, then {sign_in}."
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            return (
                f"The Hugging Face hub has no transformers model {self.identity()} for you. Check the name. "
                f"For a private one, {sign_in}. For a folder, write hf/./FOLDER."
            )
        return (
            f"{name} could not be downloaded ({type(error).__name__}). Check the connection and the free disk space, "
            f"and start the judge again, or copy its folder from another machine into {constants.HF_HUB_CACHE}."
        )


def source_named(name: str) -> Folder | OnHub:
    """The name alone decides, as a worker may run in another folder than the command that started the judge."""
    if name == "." or name.startswith(("/", "./", "../", "~/")):
        return Folder(Path(name).expanduser().absolute())
    named = HUB_NAME.fullmatch(name)
    if not named or re.search(r"--|\.\.|[.-](?:$|[/@])|\.git(?:$|@)|[^/@]{97}", name):
        raise UserError(f"{name!r} is no name on the Hugging Face hub. Write hf/OWNER/MODEL, or hf/./FOLDER.")
    if any(Path(name).glob("config.json")):
        raise UserError(f"{name!r} could be the folder here or a model on the hub. For the folder, write hf/./{name}.")
    return OnHub(named[1], named[2] or "main")


def _has_weights(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    return all((folder / shard).exists() for shard in set(shards))


def _sample(path: Path) -> bytes:
    size, parts = path.stat().st_size, []
    with path.open("rb") as file:
        for start in range(0, size, max(size // SAMPLES, SAMPLE_BYTES)):
            file.seek(start)
            parts.append(file.read(SAMPLE_BYTES))
    return b"".join(parts)
