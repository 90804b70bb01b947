"""The report's first lines: the questions that a reader brings, answered in plain words."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.between_groups import on_closest, on_groups
from annotation.reports.exclusions import on_exclusions
from annotation.reports.faults import faults
from annotation.reports.held_out import as_held_out, verdicts_on_judges
from annotation.reports.phrases import Answer, Data, in_lines, joined, quoted, with_interval
from annotation.reports.position import has_orders, on_blinding
from annotation.reports.reliability import on_agreement
from annotation.reports.simulated import NOT_REAL, in_voice, is_simulated
from annotation.reports.study_facts import is_paired, overlap, unit_of


def answers(report: Data) -> dict[str, list[Answer]]:
    scored = as_held_out(report)
    judges, several = scored["judges"], len(report["judges"]) > 1
    found = {
        "Is this real?": [NOT_REAL] * is_simulated(report),
        "Do the people agree?": [on_agreement(report)],
        f"Can {'a' if several else 'the'} judge stand in for them?": verdicts_on_judges(report),
        "Where do the judges fail?" if several else "Where does it fail?": [
            Answer(f"{name}:" * several, " ".join(faults(scored, name))) for name, one in judges.items() if overlap(one)
        ],
        "What would people say of all the items?": [
            Answer("", line) for name in judges for line in _combined(scored, name)
        ],
        "Do the groups differ?": list(on_groups(report)),
        f"Whom {'do the judges' if several else 'does the judge'} agree with most?": list(on_closest(report)),
        "Did the side on screen matter?": [on_blinding(report)] if has_orders(report) else [],
        "Do the exclusions matter?": list(on_exclusions(report)),
        "How sure are we?": [Answer("", _certainty(report))] if report["bootstrap"]["clusters"] else [],
    }
    return {
        in_voice(report, question): [Answer(*(in_voice(report, part) for part in line)) for line in lines]
        for question, lines in found.items()
        if lines
    }


def summary(report: Data) -> list[str]:
    return in_lines(answers(report))


def _combined(report: Data, name: str) -> Iterator[str]:
    ppi, unit = report["judges"][name]["ppi"], unit_of(report)
    if not ppi["estimates"]:
        if ppi["N"] and ppi["n"]:
            yield f"No estimate is given from {quoted(name)}. {ppi['reason']}"
        return
    first = ppi["estimates"][-1 if report["study"]["kind"] == "stereotype" else 0]
    percent = first["label"] is not None
    claim = f"the {'net' if is_paired(report) else 'mean'} rating would be"
    if percent:
        claim = f"{quoted(first['label'])} would {'win' if is_paired(report) else 'be the label of'}"
    saved = f"about {counted(first['labels_saved'], 'human label')}" if first["labels_saved"] else "no human labels"
    where = " outside the tuning part's clusters" * ("tuning" in report)
    yield (
        f"Over all {counted(ppi['n'] + ppi['N'], unit)} that {quoted(name)} labelled{where}, {claim} "
        f"{with_interval(first['estimate'], percent=percent)}, provided that the {ppi['n']:,} that people rated "
        f"were drawn at random{' with the given weights' if ppi['weight'] else ''}. People's labels alone give "
        f"{with_interval(first['human_only'], percent=percent)}, so the judge saved {saved}."
    )


def _certainty(report: Data) -> str:
    clusters, study, settings = report["bootstrap"]["clusters"], report["study"], report["settings"]
    basis = counted(clusters, "independent item")
    if clusters < report["bootstrap"]["items"]:
        basis = f"{counted(clusters, 'cluster')} of related items"
    if 0 < (rated := report["bootstrap"]["rated_clusters"]) < clusters:
        basis += f", of which people rated {rated:,}"
    defaults = ["labels are taken as nominal"] * ("level" in settings["defaults"] and study["slug"] is None)
    defaults += [f"ε is {settings['epsilon']:g}"] * ("epsilon" in settings["defaults"] and bool(report["judges"]))
    tested = ["people's position effect"] * (
        "blinding" in report and report["blinding"]["position"]["humans"]["raters"] > 1
    )
    tested += ["comparisons between groups"] * bool(report.get("groups", {}).get("differences"))
    both = f" Those for {joined(tested)} cover both." * bool(tested)
    return (
        f"Ranges in brackets are 95% intervals, from resampling {basis}. They cover new items for these raters, "
        f"not new raters.{both}" + f" By default, {' and '.join(defaults)}." * bool(defaults)
    )
