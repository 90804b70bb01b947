"""A study's items. Only one item's own page loads its text."""

from django.http import HttpResponse

from annotation.formats.ratings_table import as_text
from annotation.kinds.screen import Passage
from annotation.models import Role, Study
from annotation.services.browsing import ItemPages, item_at, rating_list
from annotation.web.console.guards import for_study
from annotation.web.console.pages import SignedIn, paged, study_page
from annotation.web.console.wording import FIELD_NAMES


@for_study(Role.VIEWER)
def items(request: SignedIn, study: Study) -> HttpResponse:
    return study_page(request, study, "items", "items", {"rows": paged(request, ItemPages(study))})


@for_study(Role.VIEWER)
def item(request: SignedIn, study: Study, position: int) -> HttpResponse:
    found = item_at(study, position)
    passages = [Passage(f"Part {number}", text) for number, text in enumerate(found.content.get("prompts", ()), 1)]
    shown = (name for name in study.task.fields if isinstance(found.content.get(name), str))
    passages += [Passage(FIELD_NAMES[name], found.content[name]) for name in shown]
    split = 1 if "response_a" in found.content else len(passages) - 1
    context = {
        "item": found,
        "screen": {"context": passages[:split], "panels": passages[split:]},
        "metadata": [(name, "" if value is None else as_text(value)) for name, value in found.metadata.items()],
        "rows": paged(request, rating_list(study).filter(assignment__item=found)),
    }
    return study_page(request, study, "item", "items", context)
