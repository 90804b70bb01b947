"""A study's items. They are addressed by position, as a user's id may hold any character."""

from typing import Any

from pydantic import Field

from annotation.models import Role
from annotation.rest.base import StudyView, operation
from annotation.rest.drafts import Giveaway
from annotation.rest.shapes import Body, Page, PageQuery, Reply, Rows
from annotation.services.browsing import ItemPages, item_at, item_list
from annotation.services.uploading import add_upload


class Item(Reply):
    position: int
    """From 1."""
    id: str = Field(validation_alias="key")
    """As in the file, the exports and the report."""
    cluster: str
    steps: int
    rated: int
    """By how many people whose ratings count."""


class ItemDetail(Item):
    content: dict[str, str | list[str]]
    """The fields of the study's kind, with names masked as raters saw them."""
    metadata: dict[str, Any]
    """Every other field, which no rater sees."""


class NewItems(Body):
    items: Rows


class ItemsAdded(Reply):
    added: int
    item_count: int
    guessed_encoding: str | None
    """If the file is not UTF-8: check its accented letters."""
    giveaways: list[Giveaway]
    """What could tell a rater where a new item's text came from. The items are added all the same."""


class Items(StudyView):
    @operation("list_items", Role.VIEWER)
    def get(self, query: PageQuery) -> Page[Item]:
        """List a study's items, without their text."""
        return self.page(ItemPages(self.study), query, lambda items: map(Item.model_validate, items))

    @operation("add_items", Role.EDITOR, status=201)
    def post(self, body: NewItems) -> ItemsAdded:
        """Add items: all of them, or none.

        People get them after the present ones, and a judge when it is next resumed.
        """
        new, giveaways = add_upload(self.study, body.items, by=self.user)
        return ItemsAdded(
            added=len(new.rows),
            item_count=self.study.item_count,
            guessed_encoding=new.guessed_encoding,
            giveaways=list(map(Giveaway.model_validate, giveaways)),
        )


class OneItem(StudyView):
    @operation("get_item", Role.VIEWER)
    def get(self, position: int) -> ItemDetail:
        """Read an item, with its text and metadata."""
        item = item_at(self.study, position)
        return ItemDetail.model_validate(vars(item_list(self.study).get(pk=item.pk)) | vars(item))
