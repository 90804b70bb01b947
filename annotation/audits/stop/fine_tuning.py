"""People's answers, or the idealised ones, as chat examples to train on."""

from annotation.models import Audit

ANSWERS = ("human", "ideal")


def fine_tuning_files(
    audit: Audit, answers: str, *, test_share: float = 0.2, seed: int | None = None, study: str | None = None
) -> dict[str, bytes]:
    """By file name. `study` is the slug of the one study to take people's answers from; by default, all."""
    raise NotImplementedError
