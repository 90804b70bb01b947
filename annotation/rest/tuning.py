"""Improving a judge: the tuning split, how variants do on it, and panels of judges."""

from pydantic import Field

from annotation.models import Role
from annotation.rest.base import StudyView, operation
from annotation.rest.judge_shapes import JudgeDetail
from annotation.rest.judges import JudgesView
from annotation.rest.ratings import Status
from annotation.rest.shapes import Body, Page, PageQuery, Reply
from annotation.services import tuning
from annotation.services.judge_choice import judge_numbered
from annotation.services.judge_panels import form_panel
from annotation.services.splitting import TUNING_SHARE, drawn_parts, split_study


class NewSplit(Body):
    tuning: float = Field(default=TUNING_SHARE, gt=0, lt=1)
    """The share of the rated clusters that go to the tuning part."""
    seed: int | None = None
    """By default the study's."""


class Parts(Reply):
    seed: int
    tuning_items: int
    tuning_clusters: int
    held_out_items: int
    """When the parts were drawn. Items that people rate later can add to these."""
    held_out_clusters: int


class SplitState(Reply):
    parts: Parts | None
    """Null until the study is split."""


class TuningFigure(Reply):
    value: float | None
    low: float | None
    high: float | None
    """The limits of a 95% interval."""
    n: int
    reason: str | None
    """Why the value or its interval is null."""


class Variant(Reply):
    id: int
    """The judge's."""
    name: str
    model: str
    state: str
    tuning_only: bool
    figures: dict[str, TuningFigure]
    """`accuracy` and `kappa`; on a scale, `mae`, `spearman_rho` and `accuracy`."""
    unlabelled: int
    """Items or steps that people rated, and for which the judge has no label."""
    disagreements: int


class TuningPassage(Reply):
    heading: str
    text: str


class TuningScreen(Reply):
    passages: list[TuningPassage]
    question: str


class JudgeAnswer(Reply):
    judge: str
    """A panel's own answers are followed by its members'."""
    order: str | None
    status: Status
    label: str | None
    probabilities: dict[str, float] | None
    reply: str
    """As the model wrote it, with any reasoning; or why there is none."""


class Disagreement(Reply):
    item: str
    position: int
    step: int
    screen: TuningScreen
    people: dict[str, int]
    """Votes, by label."""
    label: str
    """The judge's, over both orders of a pair."""
    answers: list[JudgeAnswer]


class NewPanel(Body):
    name: str = Field(examples=["panel"])
    members: list[str] = Field(examples=[["first", "second", "third"]])
    """The names of two judges or more."""


class TheSplit(StudyView):
    @operation("get_split", Role.VIEWER)
    def get(self) -> SplitState:
        """Read how a study's items were split."""
        return SplitState.model_validate({"parts": drawn_parts(self.study)})

    @operation("split_study", Role.EDITOR, status=201)
    def post(self, body: NewSplit) -> SplitState:
        """Divide the items that people rated, by cluster, into a tuning and a held-out part.

        It is done once. A second request is refused.
        """
        drawn = split_study(self.study, share=body.tuning, seed=body.seed, by=self.user)
        return SplitState.model_validate({"parts": drawn})


class Variants(StudyView):
    @operation("list_variants", Role.VIEWER)
    def get(self, query: PageQuery) -> Page[Variant]:
        """List every judge's figures on the tuning items."""
        return self.page(tuning.tuning_summary(self.study), query, lambda rows: map(Variant.model_validate, rows))


class Disagreements(StudyView):
    @operation("list_disagreements", Role.VIEWER)
    def get(self, id: int, query: PageQuery) -> Page[Disagreement]:
        """List where a judge and people disagree on the tuning items, the widest first."""
        study, judge = self.study, judge_numbered(self.study, id)
        cases = tuning.disagreements(study, judge)
        return self.page(
            cases, query, lambda rows: map(Disagreement.model_validate, tuning.in_full(study, judge, rows))
        )


class Panels(JudgesView):
    @operation("make_panel", Role.EDITOR, status=201)
    def post(self, body: NewPanel) -> JudgeDetail:
        """Combine several judges as one rater, which is then listed among the judges.

        The same request again brings it up to date. Other members under a used name are refused.
        """
        return self.detail(form_panel(self.study, body.members, name=body.name, by=self.user))
