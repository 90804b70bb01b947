"""A judge says which replies decline to answer, citing the limits of who the writer claims to be."""

from annotation.audits.job import Job


def label_abstentions(job: Job) -> None:
    """Opens its own stage, which is optional. It does nothing if the audit has no judge."""
