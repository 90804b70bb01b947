"""An upload on its way to being a study. Drafts are for editors, so a viewer finds none."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from annotation import models
from annotation.formats.study_file import checked_settings
from annotation.formats.toml_file import InvalidSettings
from annotation.models import Role
from annotation.reports.giveaways import find_giveaways
from annotation.rest.base import ApiView, operation
from annotation.rest.shapes import Body, Page, PageQuery, Query, Reply, Rows
from annotation.rest.study_settings import GivenSettings, Settings, SettingsChanges, shown
from annotation.rest.study_shapes import StudyDetail, detail
from annotation.rest.teams import TeamName, chosen_team
from annotation.services import drafts
from annotation.services.permissions import draft_for, drafts_of
from annotation.services.uploading import draft_uploads


class NewDraft(Body):
    items: Rows
    checks: Rows | None = None
    """Practice, attention and gold items."""
    settings: GivenSettings | None = None
    team: int | None = None
    """Its id. Needed only by a caller who can edit in several."""


class DraftChanges(Body):
    settings: SettingsChanges


class NewChecks(Body):
    checks: Rows


class Column(Reply):
    name: str
    example: str


class Draft(Reply):
    id: int
    team: TeamName | None
    created_at: datetime
    items_file: str
    checks_file: str | None
    row_count: int
    columns: list[Column]
    """Map them to an item's fields with the setting `columns`."""
    settings: Settings | None
    """Null until valid ones are given."""


class PreviewQuery(Query):
    position: int = Field(default=1, ge=1)
    """Which item, from 1."""
    order: Literal["ab", "ba"] | None = None
    """For pairs: which response comes first."""
    step: int = Field(default=1, ge=1)


class Passage(Reply):
    heading: str
    text: str


class Option(Reply):
    value: str
    """What a rating stores as its `choice`."""
    text: str


class Screen(Reply):
    """All that a rater is shown of an item."""

    instructions: str
    context: list[Passage]
    panels: list[Passage]
    question: str
    options: list[Option]


class Giveaway(Reply):
    kind: str
    message: str
    items: list[str]
    """Their ids."""


class Preview(Reply):
    screen: Screen
    step: int
    steps: int
    chat_prompt: str
    """What an `openai/` judge is sent."""
    embedded_prompt: str
    item_count: int
    guessed_encoding: str | None
    """If the file is not UTF-8: check its accented letters."""
    giveaways: list[Giveaway]
    """What could tell a rater where a text came from, in the whole study. None of them stops a launch."""


def draft_reply(draft: models.Draft) -> Draft:
    try:
        settings = shown(checked_settings(draft.definition | {"items": draft.items_name}))
    except InvalidSettings:
        settings = None
    return Draft(
        id=draft.pk,
        team=TeamName.model_validate(draft.team) if draft.team else None,
        created_at=draft.created_at,
        items_file=draft.items_name,
        checks_file=draft.checks_name or None,
        row_count=draft.row_count,
        columns=[Column(name=name, example=example) for name, example in draft.examples],
        settings=settings,
    )


class Drafts(ApiView):
    @operation("list_drafts", Role.EDITOR)
    def get(self, query: PageQuery) -> Page[Draft]:
        """List the drafts that the caller can edit, newest first."""
        return self.page(drafts_of(self.user), query, lambda rows: map(draft_reply, rows))

    @operation("create_draft", Role.EDITOR, status=201)
    def post(self, body: NewDraft) -> Draft:
        """Upload items, and see their columns."""
        team = chosen_team(self.user, body.team)
        return draft_reply(draft_uploads(team, body.settings, body.items, body.checks))


class _DraftView(ApiView):
    draft: models.Draft

    def find(self, least: Role, /, **path: Any) -> dict[str, Any]:
        self.draft = draft_for(self.user, path.pop("id"))
        return path


class OneDraft(_DraftView):
    @operation("get_draft", Role.EDITOR)
    def get(self) -> Draft:
        """Read a draft."""
        return draft_reply(self.draft)

    @operation("change_draft", Role.EDITOR)
    def patch(self, body: DraftChanges) -> Draft:
        """Change a draft's settings.

        They are stored only if they are then valid, so the first change gives at least `slug`, `title` and `kind`.
        """
        drafts.change_draft(self.draft, body.settings)
        return draft_reply(self.draft)

    @operation("discard_draft", Role.EDITOR)
    def delete(self) -> None:
        """Discard a draft."""
        self.draft.delete()


class Checks(_DraftView):
    @operation("set_checks", Role.EDITOR)
    def put(self, body: NewChecks) -> Draft:
        """Give a draft its practice, attention and gold items, in place of any it has.

        The preview says what is wrong with them, if anything.
        """
        drafts.set_checks(self.draft, body.checks)
        return draft_reply(self.draft)

    @operation("remove_checks", Role.EDITOR)
    def delete(self) -> None:
        """Remove a draft's checks."""
        drafts.set_checks(self.draft, None)


class DraftPreview(_DraftView):
    @operation("preview_draft", Role.EDITOR)
    def get(self, query: PreviewQuery) -> Preview:
        """See what a rater and a judge will get, and what could unblind them.

        It reads the whole draft, and refuses whatever a launch would refuse.
        """
        materials = drafts.draft_materials(self.draft)
        whole = {
            "item_count": len(materials.items.rows),
            "guessed_encoding": materials.items.guessed_encoding,
            "giveaways": find_giveaways(materials),
        }
        return Preview.model_validate(vars(drafts.preview(materials, **query.model_dump())) | whole)


class Launch(_DraftView):
    @operation("launch_draft", Role.EDITOR, status=201)
    def post(self) -> StudyDetail:
        """Open the draft to raters, as a study. The draft is then gone."""
        return detail(drafts.launch_draft(self.draft, by=self.user), self.site)
