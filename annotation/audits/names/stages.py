"""The stages that follow net harm. Any of them may fail, and net harm still stands."""

from annotation.audits.job import Job


def run_optional_stages(job: Job) -> None:
    """Call it once every `pairs/ARM` is saved."""
