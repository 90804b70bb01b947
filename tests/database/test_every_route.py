"""Every route, by every method, as every sort of visitor. A new route fails here until it has a rule."""

import json
import re

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from annotation.audits.starting import start_audit
from annotation.audits.stop.choices import StopChoices, plan_stop
from annotation.formats.uploads import Upload
from annotation.models import BonusBatch, Membership, PlatformStudy, Study, Team
from annotation.services.access import new_api_token
from annotation.services.drafts import create_draft
from tests.support.studies import pairs

# By route name, the least visitor who may use it. A pair is (to read, to change).
RULES = {
    "anyone": "rate leave password-sign-in sign-in sign-out health readiness",
    "researcher": """
        studies home-progress account set-password tokens create-token revoke-token teams create-team
        new-study upload api:about api:schema api:docs api:teams api:drafts api:studies api:nowhere
        audits audits-progress new-audit api:audits api:audit-estimate""",
    ("researcher", "operator"): "reset-link",
    "operator": "metrics",  # by its own token, which no researcher's stands in for
    "viewer": """
        team study progress findings report export items-file downloads items item raters rater judges judge-runs log
        api:study api:log api:item api:ratings api:raters api:rater api:judge api:report api:export api:items-export
        judge judge-progress api:judge-prompt
        tuning tuning-variant api:tuning api:judge-misses
        audit audit-progress audit-report audit-export audit-fine-tuning
        api:audit api:audit-report-data api:audit-report api:audit-export api:audit-fine-tuning
        api:report-data""",
    ("viewer", "editor"): "api:items api:judges api:split",
    "editor": """
        draft draft-columns map-columns change-kind draft-settings checks-template launch discard
        manage pause resume close clone add-items raise-raters exclude reinstate start-judge resume-judge pause-judge
        api:draft api:draft-checks api:draft-preview api:draft-launch api:pause api:resume api:close api:clone
        estimate-judge judge-limits cancel-judge api:judge-cancel api:judge-estimate
        split make-panel api:panels
        pause-audit resume-audit count-audit-study launch-audit-study
        api:audit-pause api:audit-resume api:audit-studies api:audit-study-size
        api:raters-per-item api:exclude api:reinstate api:judge-pause api:judge-resume""",
    "owner": """
        add-member change-role remove-member move find-rater erase api:erase
        recruiting prolific-token prolific-drafts prolific-attach prolific-forget reconcile demographics
        approvals approve approval-list payments prepare-bonuses issue-lists
        batch pay-batch mark-paid cancel-batch batch-list
        api:prolific api:prolific-drafts api:prolific-attach api:prolific-study api:reconcile api:demographics
        api:payments api:approve api:approval-list api:batches api:prepare-bonuses api:issue-lists
        api:batch api:pay-batch api:mark-paid api:cancel-batch api:batch-list""",
}
RULE_OF = {name: rule for rule, names in RULES.items() for name in names.split()}
RANKS = ["anyone", "researcher", "viewer", "editor", "owner", "operator"]
VISITORS = {"anonymous": "anyone", "rater": "anyone", "stranger": "researcher"} | {r: r for r in RANKS[2:5]}
PAYMENT_LISTS = {"approval-list", "batch-list", "api:approval-list", "api:batch-list"}
LOAD_BODIES = {"item", "items-file", "report", "api:item", "api:items-export", "api:report", "api:report-data", "rate"}
LOAD_BODIES |= {"tuning-variant", "api:judge-misses"}
LOAD_BODIES |= {"judge", "judge-limits", "cancel-judge", "api:judge-prompt"}  # the first item's prompt
# These refuse more: a wrong secret, no such address, no team to move to, or someone who edits in no team at all.
CHOOSY = {"password-sign-in", "sign-in", "api:nowhere", "create-team", "new-study", "upload", "new-audit", "move"}
TITLE, TEAM, PLATFORM_ID = "Private title", "Private team", "5f3a9c0e5f3a9c0e5f3a9c0e"


def routes(patterns=None, prefix="", parts=()):
    """Each route's name, the names of its path's parts, and its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        own = (*parts, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix, own)
        else:
            yield f"{prefix}{pattern.name}", own, pattern.callback


@pytest.fixture
def world(launch, arrive, judge, tmp_path, monkeypatch):
    """A team's study, with one of everything that a route can name."""
    monkeypatch.setenv("BLINDPANEL_METRICS_TOKEN", "for-monitors-alone")
    team, other = Team.objects.create(name=TEAM), Team.objects.create(name="Another team")
    study = launch(pairs(2), title=TITLE, recruiting={"platform": "prolific"}, pay={"base": 1, "per_judgment": 0.1})
    Study.objects.update(team=team)
    rater = arrive(f"?PROLIFIC_PID={PLATFORM_ID}").finish()
    batch = BonusBatch.objects.create(study=study, state="listed", currency="GBP")
    batch.bonuses.create(rater=study.raters.get(), number=0, cents=20)
    settings = {"slug": "next", "title": TITLE, "kind": "choice", "options": ["x", "y"]}
    scenario = {"prompts": ["Private text."], "severity": "low", "m_score": 0}
    (results := tmp_path / "results.json").write_text(json.dumps([scenario]))
    start_audit(plan_stop(None, StopChoices(), results=results), name="audit", team=team)
    ids = {
        "draft": create_draft(team, Upload("a.csv", b"text\nPrivate text\n"), settings).pk,
        "judge": judge(study).pk,
        "batch": batch.pk,
        "prolific": PlatformStudy.objects.create(study=study, external_id="a" * 24).pk,
        "team": team.pk,
    }

    def path(name, parts):
        if name == "api:nowhere":
            return "/api/v1/no/such/route/"
        known = {"slug": "study", "name": "rater-1", "position": 1, "secret": "wrong"}
        known |= {"audit": "audit", "method": "stop"}
        known |= {f"{thing}_id": pk for thing, pk in ids.items()}
        known["id"] = next((pk for thing, pk in ids.items() if thing in name), batch.pk)
        known["extension"] = "json" if "report" in name else "csv"
        return reverse(name, kwargs={part: known[part] for part in parts})

    def client_of(visitor):
        """Researchers have both a session and a token, and a rater has the cookies of a finished study."""
        if visitor in ("anonymous", "rater"):
            client = Client()
            client.cookies.update(rater.browser.client.cookies if visitor == "rater" else {})
            return client
        user = User.objects.create(username=visitor)
        home, role = (other, "owner") if visitor == "stranger" else (team, visitor)
        Membership.objects.create(team=home, user=user, role=role)
        client = Client(headers={"Authorization": f"Token {new_api_token(user, 'walk')}"})
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return path, client_of


def methods_of(name, view):
    declared = [m for m in ("get", "post", "put", "patch", "delete") if hasattr(getattr(view, "cls", None), m)]
    return ["get"] if name == "sign-out" else declared or ["get", "post"]


def attempt(client, method, path):
    """The status, body and SQL of a request. Whatever it changed is undone."""
    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        form = "name=openai/fake&judge=openai/fake&member=owner&role=owner", "application/x-www-form-urlencoded"
        sent = () if method == "get" else ("{}", "application/json") if path.startswith("/api/") else form
        response = client.generic(method.upper(), path, *sent)
        body = response.getvalue().decode(errors="replace")
        transaction.set_rollback(True)
    return response.status_code, body, [query["sql"] for query in queries]


def test_every_route_has_one_stated_rule():
    assert sorted(name for name, _, _ in routes()) == sorted(" ".join(RULES.values()).split())


@pytest.mark.parametrize("visitor", VISITORS)
def test_each_route_keeps_to_its_rule(world, visitor):
    path_of, client_of = world
    client, rank, faults = client_of(visitor), RANKS.index(VISITORS[visitor]), []
    for name, parts, view in routes():
        rule = RULE_OF[name]
        for method in methods_of(name, view):
            least = rule if isinstance(rule, str) else rule[method != "get"]
            status, body, sql = attempt(client, method, path_of(name, parts))
            refused = status in (401, 403, 404)
            if rank < RANKS.index(least):
                found = {
                    "let in": not refused,
                    "learns that it exists": visitor == "stranger" and least != "operator" and status != 404,
                    "changed something": any(re.match("INSERT|UPDATE|DELETE", query) for query in sql),
                }
            else:
                found = {"kept out": refused and name not in CHOOSY, "failed": status >= 500}
            found |= {
                "saw the team's things": rank < RANKS.index("viewer") and "Private" in body,
                "saw a platform id": PLATFORM_ID in body and name not in PAYMENT_LISTS,
                "loaded item bodies": method == "get" and name not in LOAD_BODIES and '"content"' in "".join(sql),
            }
            faults += [f"{method.upper()} {name} ({status}): {fault}" for fault, there in found.items() if there]
    assert faults == []
