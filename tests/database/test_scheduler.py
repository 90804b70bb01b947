import threading
from datetime import timedelta

from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation import conf
from annotation.cli.scheduler import keep_schedule
from annotation.models import SignInLink
from annotation.services.access import operator
from annotation.services.housekeeping import tidy_up

MINUTE = timedelta(minutes=1)


class AfterOneRound(threading.Event):
    def wait(self, timeout=None):
        self.set()


def store(name, ends):
    Session.objects.create(session_key=name, session_data="", expire_date=ends)
    SignInLink.objects.create(user=operator(), digest=name, expires_at=ends)
    failed = AccessAttempt.objects.create(username=name, failures_since_start=5)
    AccessAttempt.objects.filter(pk=failed.pk).update(attempt_time=ends - 15 * MINUTE)


def kept():
    fields = {Session: "session_key", SignInLink: "digest", AccessAttempt: "username"}
    return [name for table, field in fields.items() for name in table.objects.values_list(field, flat=True)]


def test_tidying_deletes_only_what_has_expired():
    store("over", timezone.now() - MINUTE)
    store("live", timezone.now() + 10 * MINUTE)
    assert (tidy_up(), tidy_up()) == (3, 0)
    assert kept() == ["live"] * 3


def test_the_first_round_tidies_and_leaves_its_mark_without_redis():
    store("over", timezone.now() - MINUTE)
    conf.scheduler_mark().unlink(missing_ok=True)
    keep_schedule(AfterOneRound())
    assert kept() == [] and conf.scheduler_mark().exists()
