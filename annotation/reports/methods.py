"""A methods paragraph and its references, written from the figures that the report really holds."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from annotation.formats.ratings_table import NUMBER
from annotation.formats.text import counted
from annotation.reports.held_out import split_in_methods
from annotation.reports.phrases import Data, joined, quoted
from annotation.reports.procedure import comparisons, recruitment
from annotation.reports.setups import in_methods
from annotation.reports.simulated import NO_RESULTS, in_voice, is_simulated
from annotation.reports.study_facts import calibrated, consensus_of, is_ordered, is_paired, overlap, unit_of
from annotation.stats.alt_test import MIN_ITEMS
from annotation.stats.bootstrap import MAX_GROUPS

# By the words that cite each.
REFERENCES = {
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Duchi, J. C., and Zrnic, T. (2023). PPI++: Efficient "
    "prediction-powered inference. arXiv:2311.01453.",
    "Benjamini and Yekutieli, 2001": "Benjamini, Y., and Yekutieli, D. (2001). The control of the false discovery "
    "rate in multiple testing under dependency. Annals of Statistics, 29(4), 1165–1188.",
    "Calderon et al., 2025": "Calderon, N., Reichart, R., and Dror, R. (2025). The alternative annotator test for "
    "LLM-as-a-judge: How to statistically justify replacing human annotators with LLMs. ACL 2025. arXiv:2501.10970.",
    "Cameron et al., 2011": "Cameron, A. C., Gelbach, J. B., and Miller, D. L. (2011). Robust inference with multiway "
    "clustering. Journal of Business and Economic Statistics, 29(2), 238–249.",
    "Cohen, 1960": "Cohen, J. (1960). A coefficient of agreement for nominal scales. Educational and Psychological "
    "Measurement, 20(1), 37–46.",
    "Cohen, 1968": "Cohen, J. (1968). Weighted kappa: Nominal scale agreement with provision for scaled disagreement "
    "or partial credit. Psychological Bulletin, 70(4), 213–220.",
    "Dawid and Skene, 1979": "Dawid, A. P., and Skene, A. M. (1979). Maximum likelihood estimation of observer "
    "error-rates using the EM algorithm. Applied Statistics, 28(1), 20–28.",
    "Field and Welsh, 2007": "Field, C. A., and Welsh, A. H. (2007). Bootstrapping clustered data. Journal of the "
    "Royal Statistical Society, Series B, 69(3), 369–390.",
    "Fleiss, 1971": "Fleiss, J. L. (1971). Measuring nominal scale agreement among many raters. Psychological "
    "Bulletin, 76(5), 378–382.",
    "Gwet, 2008": "Gwet, K. L. (2008). Computing inter-rater reliability and its variance in the presence of high "
    "agreement. British Journal of Mathematical and Statistical Psychology, 61(1), 29–48.",
    "Gwet, 2014": "Gwet, K. L. (2014). Handbook of Inter-Rater Reliability (4th ed.). Advanced Analytics.",
    "Hesterberg, 2015": "Hesterberg, T. C. (2015). What teachers should know about the bootstrap: Resampling in the "
    "undergraduate statistics curriculum. The American Statistician, 69(4), 371–386.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics, 6(2), 65–70.",
    "Krippendorff, 2004": "Krippendorff, K. (2004). Content Analysis: An Introduction to Its Methodology (2nd ed.). "
    "Sage.",
    "Platt, 1999": "Platt, J. C. (1999). Probabilistic outputs for support vector machines and comparisons to "
    "regularized likelihood methods. In Advances in Large Margin Classifiers, 61–74. MIT Press.",
    "Shrout and Fleiss, 1979": "Shrout, P. E., and Fleiss, J. L. (1979). Intraclass correlations: Uses in assessing "
    "rater reliability. Psychological Bulletin, 86(2), 420–428.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association, 22(158), 209–212.",
}


def methods(report: Data) -> dict[str, Any]:
    judges = {name: one for name, one in report["judges"].items() if overlap(one)}
    sentences = [*[NO_RESULTS] * is_simulated(report), *recruitment(report), *_among_people(report)]
    sentences += [*(_against_people(report, judges) if judges else ()), *_intervals(report), *comparisons(report)]
    text = in_voice(report, " ".join([*sentences, f"Figures were computed with Blindpanel {version('blindpanel')}."]))
    return {"text": text, "references": [entry for citation, entry in REFERENCES.items() if citation in text]}


def _has(figures: Data, key: str) -> bool:
    return key in figures and figures[key]["value"] is not None


def _among_people(report: Data) -> Iterator[str]:
    humans, study, unit = report["humans"], report["study"], unit_of(report)
    if not humans["labels"]:
        return
    each = " to ".join(f"{count:,}" for count in dict.fromkeys(humans["labels_per_item"]))
    yield (
        f"In all, {counted(humans['raters'], 'person', 'people')} gave {counted(humans['labels'], 'label')} to "
        f"{counted(humans['labelled'], unit)} ({each} each)."
    )
    if is_ordered(report) and not study["labels_are_numbers"]:
        yield f"The labels {joined([quoted(label) for label in study['labels']])} were scored from 1 upwards."
    elif is_ordered(report) and any(not NUMBER.fullmatch(label) for label in study["labels"]):
        yield "Each label was scored by the number that begins it."
    pairs, unequal = humans["rater_pairs"]["mean"], len(set(humans["labels_per_item"])) > 1
    fleiss = "Fleiss, 1971" + ", generalised to unequal numbers of labels as in Gwet, 2014" * unequal
    used = {
        f"Krippendorff's alpha at the {study['level']} level (Krippendorff, 2004)": _has(humans, "alpha"),
        f"Fleiss' kappa ({fleiss})": _has(humans, "fleiss_kappa"),
        "AC1 (Gwet, 2008)": _has(humans, "ac1"),
        "kappa averaged over pairs of people (Cohen, 1960)": _has(pairs, "kappa"),
        "its weighted forms (Cohen, 1968)": _has(pairs, "linear_kappa"),
        "intraclass correlations (Shrout and Fleiss, 1979)": _has(humans.get("icc", {}), "1,1"),
        "the share of pairs of labels that were equal": _has(humans, "raw_agreement") and not study["continuous"],
    }
    if names := [name for name, present in used.items() if present]:
        yield f"Their agreement was measured by {joined(names)}."
    if "counterfactual" in report:
        yield "Counterfactual questions were analysed apart from the other steps."


def _against_people(report: Data, judges: Data) -> Iterator[str]:
    names = [f"{name} ({one['model']})" if one["model"] not in (None, name) else name for name, one in judges.items()]
    unit, ones, voting = unit_of(report), list(judges.values()), report["settings"]["consensus"] == "plurality"
    subject = f"The judges {joined(names)} were each" if len(names) > 1 else f"The judge {names[0]} was"
    yield f"{subject} compared with people on the {unit}s that both had labelled."
    yield from in_methods(report, list(judges))
    yield from split_in_methods(report)
    if not all(one["continuous"] for one in ones):
        scores = ["Accuracy", *["kappa (Cohen, 1960)"] * any(_has(one, "kappa") for one in ones)]
        scores += ["weighted kappa (Cohen, 1968)"] * any(_has(one, "linear_kappa") for one in ones)
        ties = f", leaving out {counted(report['humans']['ties'], unit)} with a tied vote" * bool(
            report["humans"]["ties"]
        )
        how = ties if voting else " (Dawid and Skene, 1979), held fixed in resampling"
        yield f"{joined(scores)} {'are' if len(scores) > 1 else 'is'} against {consensus_of(report)}{how}."
    if any(_has(one, "pearson_r") for one in ones):
        scored = f", scoring the labels {joined(report['study']['labels'])} as 1, −1 and 0" * is_paired(report)
        yield f"Correlations{' and distances' * is_ordered(report)} are with people's mean rating{scored}."
    if twice := [name for name, one in judges.items() if _has(one, "order_consistency")]:
        yield f"Each pair was shown to {joined(twice)} in both orders, which were averaged before choosing a label."
    yield from _calibration(report, ones)
    if any(_has(one["leave_one_out"]["accuracy"], "gap") for one in ones):
        yield (
            "As a ceiling, each person was left out in turn, and both that person and the judge were scored "
            "against the remaining people."
        )
    if test := next((one["alt_test"] for one in ones if one["alt_test"]["tested"]), None):
        yield (
            f"The alternative annotator test (Calderon et al., 2025) was run with ε = {test['epsilon']:g}, scoring by "
            f"{'negative root mean squared error' if is_ordered(report) else 'agreement'}, for each person with at "
            f"least {MIN_ITEMS} {unit}s, at a false discovery rate of {test['q']} (Benjamini and Yekutieli, 2001)."
        )
    if ppi := next((one["ppi"] for one in ones if one["ppi"]["estimates"]), None):
        weights = f", weighting people's labels by {quoted(ppi['weight'])}" if ppi["weight"] else ""
        yield (
            f"Estimates for all {unit}s use PPI++ (Angelopoulos et al., 2023){weights}, with a variance summed within "
            "clusters, Student's t where people rated under 100 of them, and an allowance for unseen errors where the "
            "judge made under 20."
        )


def _calibration(report: Data, judges: list[Data]) -> Iterator[str]:
    if not (found := next(filter(None, map(calibrated, judges)), None)):
        return
    offsets = "an offset for choosing neither side" if is_paired(report) else "an offset for each label"
    by_step = ", overall and at each step" * ("commonest_by_step" in found["baselines"])
    yield (
        f"For the figures called calibrated, a judge's log-probabilities were given one slope and {offsets}, fitted to "
        f"{consensus_of(report)} with smoothed targets (Platt, 1999). The fit was cross-fitted over {found['folds']} "
        f"random folds of whole clusters, as was the baseline of the commonest label{by_step}; the fits were held "
        "fixed in resampling. A judge was said to beat the baseline only if it also beat the same rule in hindsight. "
        "All other figures are of the raw judge."
    )


def _intervals(report: Data) -> Iterator[str]:
    bootstrap, field = report["bootstrap"], report["settings"]["cluster"]
    if not bootstrap["clusters"]:
        return
    count = bootstrap["rated_clusters"] or bootstrap["clusters"]
    what = f"clusters of items with the same {quoted(field)}" if field else "clusters of items"
    what = what if bootstrap["clusters"] < bootstrap["items"] else "items"
    whose = " that people rated" * (count < bootstrap["clusters"])
    yield (
        f"Intervals are 95% expanded percentile intervals (Hesterberg, 2015) from {bootstrap['draws']:,} bootstrap "
        f"resamples of the {count:,} {what}{whose}, or of those that a figure uses, with raters held fixed (Field and "
        f"Welsh, 2007; seed {bootstrap['seed']})."
    )
    if count > MAX_GROUPS:
        yield f"For resampling, they were dealt at random into {MAX_GROUPS:,} groups."
    yield ("A share with under five clusters' worth of hits or misses was given the score interval (Wilson, 1927).")
    if report["differences"] or (report["humans"]["raters"] > 1 and any(map(overlap, report["judges"].values()))):
        yield "Differences were taken on the same resamples."
