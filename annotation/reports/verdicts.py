"""Whether a judge can stand in for the people, in words."""

from collections.abc import Iterator
from statistics import fmean

from annotation.formats.text import counted
from annotation.reports.phrases import Answer, Data, direction, in_points, number, quoted, value_of, with_interval
from annotation.reports.reliability import TENTATIVE, alphas_by_question, by_question, is_inflated
from annotation.reports.study_facts import beyond_chance, calibrated, consensus_of, is_ordered, overlap, unit_of

FAR_BEHIND = 0.2  # in kappa or rank correlation


def on_standing_in(report: Data) -> list[Answer]:
    verdicts = [*_the_test(report), *(_stand_in(report, name) for name in report["judges"]), *_best_judge(report)]
    return verdicts or [Answer("", "No judge has rated this study.")]


def _the_test(report: Data) -> Iterator[Answer]:
    if any(judge["alt_test"]["tested"] for judge in report["judges"].values()):
        yield Answer(
            "",
            "The alt-test leaves out each person in turn, and asks whether the judge represents the others as well, "
            f"given an allowance of ε = {report['settings']['epsilon']:g} for being cheaper. To pass, it must do so "
            "for half of them.",
        )


def _stand_in(report: Data, name: str) -> Answer:
    judge, unit = report["judges"][name], unit_of(report)
    if not overlap(judge):
        labelled = counted(judge["labelled"], unit)
        return Answer(f"{name}: not known.", f"It labelled {labelled}, with none yet to compare with people.")
    verdict, result = _alt_test_verdict(report, name)
    return Answer(
        f"{name}: {verdict}.", " ".join([result, *_closeness(report, judge, unit), *_once_calibrated(judge, unit)])
    )


def _alt_test_verdict(report: Data, name: str) -> tuple[str, str]:
    judge = report["judges"][name]
    test, gap = judge["alt_test"], judge["leave_one_out"]["mae" if is_ordered(report) else "accuracy"]["gap"]
    if test["passed"] is None:
        return "not tested", test["reason"]
    result = (
        f"It {'passes' if test['passed'] else 'fails'} the alt-test, succeeding against {test['beaten']:,} "
        f"of the {counted(test['tested'], 'person', 'people')} tested."
    )
    if not test["passed"]:
        return "no" if direction(gap) == (1 if is_ordered(report) else -1) else "not shown", result
    if not (clustered := test.get("over_clusters", test))["passed"]:
        return "doubtful", f"{result} With related items counted together it is {clustered['beaten']:,}, which fails."
    if doubt := _doubt(report, name):
        return "doubtful", f"{result} But {doubt}."
    alpha = fmean(alphas_by_question(report)) if is_inflated(report) else report["humans"]["alpha"]["value"] or 0
    return "yes" if alpha >= TENTATIVE else "yes, but people's weak agreement is a low bar", result


def _doubt(report: Data, name: str) -> str | None:
    """Where one label dominates, or questions differ in their usual answer, a judge can pass without reading."""
    judge = report["judges"][name]
    if not _beats_chance(report, judge):
        return "it is not shown to beat chance"
    within = [_beats_chance(report, one["judges"][name]) for one in by_question(report).values()]
    if is_inflated(report) and fmean(within) < 0.5:
        return "within most questions it is not shown to beat chance"
    left_out = beyond_chance(report, judge["leave_one_out"])
    if direction(left_out["gap"]) < 0 and left_out["gap"]["value"] < -FAR_BEHIND:
        figure = "rank correlation" if is_ordered(report) else "kappa, which discounts easy matches,"
        return f"its {figure} is {value_of(left_out['judge'])} where a person's is {value_of(left_out['people'])}"
    return None


def _beats_chance(report: Data, judge: Data) -> bool:
    estimate = beyond_chance(report, judge)
    return estimate["value"] is not None and (estimate["value"] if estimate["low"] is None else estimate["low"]) > 0


def _closeness(report: Data, judge: Data, unit: str) -> Iterator[str]:
    accuracy, kappa, left_out = judge["accuracy"], judge["kappa"], judge["leave_one_out"]
    if is_ordered(report):
        yield f"On average the judge is {with_interval(judge['mae'])} scale points from people's mean."
        if (error := left_out["mae"])["gap"]["value"] is not None:
            person, model = (value_of(error[who]) for who in ("people", "judge"))
            yield f"A left-out person is {person} from the rest, and the judge {model}."
        return
    if accuracy["value"] is None:
        return
    baseline = judge["commonest_label_accuracy"]["value"]
    yield (
        f"The judge matched {consensus_of(report)} on {with_interval(accuracy, percent=True)} of "
        f"{counted(accuracy['n'], unit)}; always giving the commonest label would match "
        f"{number(baseline, percent=True)}."
    )
    if baseline == 1:
        yield f"With only one label among them, these {unit}s cannot show whether it beats chance."
    elif not _beats_chance(report, judge):
        yield f"Kappa is {with_interval(kappa)}, which does not show it beating chance."
    if (hits := left_out["accuracy"])["gap"]["value"] is not None:
        person, model = (number(hits[who]["value"], percent=True) for who in ("people", "judge"))
        yield f"Where the rest are not tied, a left-out person matches them on {person} and the judge on {model}."


def _once_calibrated(judge: Data, unit: str) -> Iterator[str]:
    """Only where it is shown to help, and beside the best rule that reads nothing."""
    if not (found := calibrated(judge)) or direction(found["change"]["accuracy"]) < 1:
        return
    rule = max(found["baselines"].values(), key=lambda one: one["hindsight"]["accuracy"]["value"])
    accuracy, unread = found["fitted"]["accuracy"], value_of(rule["hindsight"]["accuracy"], percent=True)
    beats = direction(rule["hindsight"]["lead"]) > 0 > direction(rule["lead"]["brier"])
    lead = "which beats" if beats else "which is not shown to beat"
    where = ""
    if accuracy["n"] < judge["compared"]:
        raw = value_of(found["raw"]["accuracy"], percent=True)
        where = f" on the {accuracy['n']:,} that have its probabilities ({raw} raw)"
    yield (
        f"Calibrated on other {unit}s, its accuracy{where} is {with_interval(accuracy, percent=True)}, "
        f"{lead} the {unread} that can be had without reading."
    )
    if found["scaling"]["slope"] < 0:
        yield "That fit turns the judge round: the likelier it finds a label, the less the fit does."


def _best_judge(report: Data) -> Iterator[Answer]:
    key = "mae" if is_ordered(report) else "accuracy"
    if not report["differences"] or (gap := report["differences"][0][key])["value"] is None:
        return
    first, second = map(quoted, report["differences"][0]["judges"])
    size = (
        f"mean distance is {with_interval(gap)}"
        if key == "mae"
        else f"accuracy is {in_points(gap, 'percentage points')}"
    )
    ahead = direction(gap) * (-1 if key == "mae" else 1)
    if not ahead and gap["low"] is None:
        return
    verdict = {1: f"{first} is nearer to people than {second}", -1: f"{second} is nearer to people than {first}"}
    lead = verdict.get(ahead, f"{first} and {second} cannot be told apart")
    among = "Of the best two, " * (len(report["judges"]) > 2)
    yield Answer("", f"{among}{lead}: on the {unit_of(report)}s that both labelled, the difference in {size}.")
