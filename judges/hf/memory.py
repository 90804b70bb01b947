"""A model stays in memory while a provider holds it, and for a little longer, in case another run wants it."""

import gc
import threading
from pathlib import Path
from weakref import WeakValueDictionary

import torch

from judges.hf.model import Model, read_model

LINGER_SECONDS = 120

_loading = threading.Lock()
_held: WeakValueDictionary[tuple[Path, str], Model] = WeakValueDictionary()
_lingering: list[tuple[Model, threading.Timer]] = []


def load(folder: Path, identity: str) -> Model:
    with _loading:
        if (model := _held.get((folder, identity))) is None:
            if _held:
                release()  # first, as the two may not fit together
            model = _held[folder, identity] = read_model(folder)
        return model


def linger(model: Model) -> None:
    timer = threading.Timer(LINGER_SECONDS, release)
    timer.daemon = True
    _forget()
    _lingering.append((model, timer))
    timer.start()


def release() -> None:
    """Give back the memory of every model that no provider holds."""
    _forget()
    if _held:
        gc.collect()  # a run's objects may refer to each other
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


def _forget() -> None:
    for _, timer in list(_lingering):
        timer.cancel()
    _lingering.clear()
