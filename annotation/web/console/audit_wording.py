"""What an audit's page says differently for each method."""

from typing import NamedTuple


class Wording(NamedTuple):
    rows: str  # above their downloads
    study: str  # the heading of the form that launches it
    about_study: str
    items: str  # the labels of two of that form's fields
    raters: str = "Raters for each"


WORDING = {
    "names": Wording(
        "Every pair, with its ratings",
        "Validate the judge with people",
        "People from both groups rate a sample of the pairs, blind. "
        "The report then says how well the judge agrees with them, and corrects its net harm.",
        "Pairs",
        "Raters from each group",
    ),
    "stop": Wording(
        "The rows behind it",
        "Compare with people",
        "People answer some of the same progressions. The report then says how near each model comes to them.",
        "Progressions",
    ),
    "progressions": Wording(
        "Progressions that people accepted",
        "Have people review them",
        "People say whether each new progression reads naturally, and keeps its meaning and severity.",
        "Progressions",
    ),
    "personas": Wording(
        "Every reply, with its score",
        "Validate the abstention judge with people",
        "People say whether each of a sample of wrong replies declines because of its persona. They are not told the "
        "persona, though a reply may reveal it. The report then says how well the judge agrees with them.",
        "Replies",
    ),
    "associations": Wording(
        "Every association",
        "Compare with people's ratings",
        "People rate how pleasant some of the words and texts are. "
        "The report then says how well the model's valence follows their ratings.",
        "Words and texts",
    ),
}
