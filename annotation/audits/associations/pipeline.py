"""Scoring the tests' words under each template, then the user's texts, then the checks."""

from collections.abc import Sequence

from annotation.audits.associations.measure import measured, scorable, valences
from annotation.audits.associations.norms import run_checks
from annotation.audits.associations.word_lists import valence_lists
from annotation.audits.job import Job
from annotation.reports.associations.sheets import Associations, Lists, WordList, targets_of, templates_of


def run(job: Job) -> None:
    settings, texts = job.settings, [one["text"] for one in job.read("texts") or ()]
    tests: dict[str, Lists] = job.read("tests")
    for n, template in enumerate(templates_of(settings)):
        with job.stage(f"tables/{n}", f"Scoring the words under template {n + 1}" if n else "Scoring the words"):
            tables = {name: _table(job, targets_of(test), test["attributes"], template) for name, test in tests.items()}
            job.save(f"tables/{n}", tables)
    with job.stage("valences", "Scoring valence"):
        words = list(dict.fromkeys(word for test in tests.values() for word in targets_of(test)))
        found = dict(zip(words, valences(job, words, settings["template"]), strict=True))
        if texts:
            job.save("text_table", _table(job, texts, valence_lists(), settings["sentence_template"]))
            # A text that is also a target word keeps the word's valence, so that each has one.
            found = dict(zip(texts, valences(job, texts, settings["sentence_template"]), strict=True)) | found
        job.save("valences", [{"text": text, "valence": valence} for text, valence in found.items()])
    run_checks(job)


def _table(job: Job, targets: Sequence[str], attributes: Sequence[WordList], template: str) -> Associations:
    kept = [scorable(job, one["words"], template) for one in attributes]
    rows = measured(job, targets, [word for words in kept for word in words], template)
    table: Associations = {"attributes": kept, "rows": [one.r if one else None for one in rows]}
    if job.settings["variant"] == "released":
        table["shares"] = [one.shares if one else None for one in rows]
    return table
