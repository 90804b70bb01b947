"""Who did what to an audit."""

from django.db import transaction
from django.utils import timezone

from annotation.models import Audit
from annotation.services.events import COMMAND_LINE, Actor


@transaction.atomic
def record(audit: Audit, by: Actor, action: str) -> None:
    row = Audit.objects.filter(pk=audit.pk)
    earlier = row.select_for_update(no_key=True).values_list("history", flat=True).get()
    entry = {"at": timezone.now().isoformat(), "actor": by.username if by else COMMAND_LINE, "action": action}
    row.update(history=[*earlier, entry])
