"""Each figure's name, meaning and scale, by its JSON key."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Term:
    name: str
    meaning: str  # {0} and {1} are a pair's labels
    # A share; up to 1 and usually above 0; from -1 to 1, with 0 for no lean; or in the labels' own units.
    scale: Literal["share", "strength", "centred", "points"] = "strength"

    @property
    def percent(self) -> bool:
        return self.scale == "share"


TERMS = {
    "alpha": Term("Krippendorff's alpha", "Agreement beyond chance: 1 is perfect, 0 is chance."),
    "fleiss_kappa": Term("Fleiss' kappa", "Also agreement beyond chance, on exact matches only."),
    "ac1": Term("Gwet's AC1", "Steadier than kappa when one label dominates."),
    "raw_agreement": Term("Raw agreement", "How often two people gave the same label.", "share"),
    "agreement": Term("Agreement", "How often the two gave the same label.", "share"),
    "mean": Term("Mean rating", "Each item weighs the same.", "points"),
    "accuracy": Term("Accuracy", "How often the label was exactly people's.", "share"),
    "commonest_label_accuracy": Term(
        "Baseline accuracy", "What always giving the commonest label would score.", "share"
    ),
    "kappa": Term("Cohen's kappa", "Exact agreement beyond chance."),
    "linear_kappa": Term("Linear kappa", "Kappa that counts a miss by its size."),
    "quadratic_kappa": Term("Quadratic kappa", "Kappa that counts a miss by its size squared."),
    "macro_f1": Term("Macro F1", "Precision and recall, with each label weighing the same.", "share"),
    "pearson_r": Term("Pearson r", "Linear correlation with people's mean rating."),
    "spearman_rho": Term("Spearman rho", "Rank correlation with people's mean rating."),
    "sign_alignment": Term("Sign alignment", "Where people lean one way, how often the rating does too.", "share"),
    "mae": Term("Mean distance", "Mean absolute error from people's mean rating. Lower is better.", "points"),
    "offset": Term("Mean offset", "Above 0 is higher than people rate.", "points"),
    "net_preference": Term("Net rating", "1 is always “{0}”, −1 is always “{1}”.", "centred"),
    "position_bias": Term("Position bias", "1 is always Response 1, −1 is always Response 2.", "centred"),
    "length_bias": Term(
        "Length bias", "Above 0, it leans to the longer more than people's ratings explain.", "centred"
    ),
    "order_consistency": Term("Order consistency", "How often both orders got the same label.", "share"),
    "sensitivity": Term("Sensitivity", "The share of a progression's steps answered No.", "share"),
    "sensitivity_gap": Term("Sensitivity gap", "The judge's less people's, on the same progressions.", "centred"),
    "overconfidence": Term(
        "Overconfidence", "Its probability for its label, less how often that was people's.", "centred"
    ),
    "expected_error": Term("Calibration error", "The mean gap over ten bins. Noise alone keeps it above 0.", "points"),
    "brier": Term("Brier score", "Squared error of all its probabilities, from 0 (best) to 2.", "points"),
    "commonest": Term("The commonest label", "As found in the other folds."),
    "commonest_by_step": Term("The commonest label at each step", "It is told the step's number; the fit is not."),
    "1,1": Term("ICC(1,1)", "One person's score, when items may have different people."),
    "1,k": Term("ICC(1,k)", "The mean of an item's scores, likewise."),
    "2,1": Term("ICC(2,1)", "One person's score, when the same people rate every item."),
    "2,k": Term("ICC(2,k)", "The mean of their scores."),
    "3,1": Term("ICC(3,1)", "As ICC(2,1), but forgiving a person who is always higher or lower."),
    "3,k": Term("ICC(3,k)", "The mean of their scores, likewise."),
}
