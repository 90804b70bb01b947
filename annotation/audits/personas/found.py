"""What the readers of questions and of results share."""

from dataclasses import dataclass, field
from pathlib import Path

from annotation.reports.personas.sheets import Question


@dataclass
class Found:
    questions: list[Question] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # for the report too
    passed_over: list[str] = field(default_factory=list)  # files; a new one beside the data must not change the plan


def files_under(folder: Path) -> list[Path]:
    """Without hidden ones, and the leavings of archivers and office programs."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [one for one in paths if not any(p.startswith((".", "~$", "__")) for p in one.relative_to(folder).parts)]
