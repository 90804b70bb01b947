"""The demo's sample studies."""

from annotation import conf
from annotation.models import Judge, Study
from annotation.services.judges import start_judge
from annotation.services.launching import launch_study

SAMPLES = ("preference", "stereotype", "progression")
MODEL = "embedded"


def open_samples() -> list[Study]:
    """Launch them and start the embedded judge, leaving alone what an earlier demo has done."""
    studies = []
    for kind in SAMPLES:
        study = Study.objects.filter(slug=f"sample-{kind}").first()
        study = study or launch_study(conf.fixtures() / "samples" / f"{kind}.toml").study
        if not Judge.objects.filter(rater__study=study, rater__name=MODEL, state=Judge.State.FINISHED).exists():
            start_judge(study, MODEL)
        studies.append(study)
    return studies
