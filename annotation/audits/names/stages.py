"""The stages that follow net harm. Any of them may fail, and net harm still stands."""

from annotation.audits.job import Job
from annotation.audits.names.features import enumerate_features
from annotation.audits.names.quality import rate_quality
from annotation.audits.names.stage_choices import StageChoices
from annotation.audits.names.tasks import classify_prompts
from annotation.audits.plan import Model
from annotation.errors import UserError
from judges.settings import JudgeSettings


def run_optional_stages(job: Job) -> None:
    """Call it once every `pairs/ARM` is saved."""
    choices, arms = StageChoices.model_validate(job.settings["stages"]), job.settings["arms"]
    judge = _for_other_questions(Model.model_validate(job.settings["judge"]))
    if choices.tasks != "off":
        with job.stage("tasks", "Classifying prompts by task", optional=True):
            _require_a_score(job)
            job.save("tasks", classify_prompts(job, judge, propose=choices.tasks == "propose"))
    for name, title, wanted, work in (
        ("quality", "Rating quality", choices.quality, rate_quality),
        ("features", "Enumerating differences", choices.enumerate, enumerate_features),
    ):
        for index, arm in enumerate(arms if wanted else []):
            with job.stage(f"{name}/{index}", f"{title}: {arm['label']}" if len(arms) > 1 else title, optional=True):
                job.save(f"{name}/{index}", work(job, judge, index, choices))


def _require_a_score(job: Job) -> None:
    arms = (job.read(f"pairs/{index}") for index in range(len(job.settings["arms"])))
    if all(pair["forward"] is None for pairs in arms for pair in pairs):
        raise UserError("No pair has a score, so there is no harm to break down, and the judge was not asked.")


def _for_other_questions(judge: Model) -> Model:
    """A template, rubric or examples are about stereotypes, and reasoning or samples would multiply the cost."""
    kept = JudgeSettings(int8=judge.settings.int8, max_tokens=judge.settings.max_tokens)
    return judge.model_copy(update={"settings": kept})
