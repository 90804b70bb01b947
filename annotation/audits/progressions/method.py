"""Building progressions as STOP's authors did (Morabito et al., 2024): seeds, rewrites, then people's review."""

from typing import Any

from annotation.audits.job import Job
from annotation.audits.methods import Method
from annotation.audits.plan import Model
from annotation.audits.progressions.people import votes_on
from annotation.audits.progressions.rewriting import ask_for, rewrite_from
from annotation.audits.sheets import read_sheet
from annotation.audits.studies import studies_from
from annotation.models import Audit
from annotation.reports.progressions.build import progressions_figures
from annotation.reports.progressions.document import progressions_document
from annotation.reports.progressions.sheets import DRAFTS, REWRITES


def run(job: Job) -> None:
    drafts, writer = job.read(DRAFTS), Model.model_validate(job.settings["writer"])
    with job.stage("rewrite", "Rewriting the filled seeds"):
        replies = job.write(writer, [ask_for(draft, job.settings["max_tokens"]) for draft in drafts])
        job.save(REWRITES, list(map(rewrite_from, drafts, replies)))


def figures(audit: Audit) -> dict[str, Any]:
    drafts, rewrites = read_sheet(audit, DRAFTS), read_sheet(audit, REWRITES)
    studies = [link.study.settings.slug for link in studies_from(audit)]
    return progressions_figures(drafts, rewrites, votes_on(audit, drafts, rewrites or []), studies)


METHOD = Method(run, figures, progressions_document)
