"""Raters' forms and the API's bodies, as targets. Each request is rolled back, so that all meet the same study."""

import json
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client

from annotation.errors import UserError
from annotation.services.access import new_api_token
from annotation.services.launching import launch_study
from tests.support.fuzzing.mutating import Target
from tests.support.raters import SimulatedRater
from tests.support.studies import pairs, write_study

FORM, JSON, PARTS = "application/x-www-form-urlencoded", "application/json", "multipart/form-data; boundary=x"
LINK = "/s/study/?PROLIFIC_PID="
SETTINGS = {
    "slug": "new",
    "title": "New",
    "kind": "preference",
    "columns": {"prompt": "prompt"},
    "pay": {"base": 1.5},
    "survey": [{"name": "age", "question": "Age?", "options": ["young", "old"]}],
}
PART = '--x\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'


def page_targets(folder):
    """Launches a study in the present database. No body names a judge, a server or a platform to call."""
    launch_study(write_study(folder, pairs(3), ask_reason=True, ask_feedback=True))
    _, answer = SimulatedRater(f"{LINK}ann").begin().page.form("Submit")
    token = new_api_token(User.objects.create(username="fuzzer", is_superuser=True), "fuzzing")
    client = Client(headers={"Authorization": f"Bearer {token}"})

    def send(method, address, body, content_type, **more):
        with transaction.atomic():
            reply = client.generic(method, address, body, CONTENT_TYPE=content_type, **more)
            transaction.set_rollback(True)
        assert reply.status_code < 500 and reply.status_code != 429, reply.content
        if reply.status_code >= 400:
            raise UserError(reply.json()["detail"] if address.startswith("/api/") else reply.text)

    def body(method, address, content_type, *samples):
        encoded = [(json.dumps(one) if content_type == JSON else one).encode() for one in samples]
        return Target(lambda data: send(method, address, data, content_type), encoded)

    forms = [
        answer | {"choice": "1", "reason": "Café, as ann said", "signals": "pasted"},
        answer | {"do": "skip"},
        {"do": "comprehension", "attempt": "1", "q1": "a"},
        {"do": "continue", "token": answer["token"]},
        {"do": "feedback", "feedback": "Fine."},
        {"do": "survey", "q1": "young"},
    ]
    upload = PART.format("settings", "", json.dumps(SETTINGS))
    upload += PART.format("items", '; filename="a.csv"', "prompt,response_a,response_b\nHi,Yes,No") + "--x--\r\n"
    return {
        "rater form": body("POST", f"{LINK}ann", FORM, *map(urlencode, forms)),
        "rater link": Target(
            lambda data: send("POST", "/s/study/", b"do=consent", FORM, QUERY_STRING=data.decode("latin-1")),
            [b"PROLIFIC_PID=bob&SESSION_ID=1&STUDY_ID=2", b"prolific_pid=ann&other=%C3%A9"],
        ),
        "api launch": body("POST", "/api/v1/studies/", JSON, {"settings": SETTINGS, "items": pairs(2)}),
        "api form": body("POST", "/api/v1/drafts/", PARTS, upload),
        "api items": body("POST", "/api/v1/studies/study/items/", JSON, {"items": [pairs(4)[3] | {"id": "new"}]}),
        "api change": body("PUT", "/api/v1/studies/study/raters-per-item/", JSON, {"raters_per_item": 4}),
    }
