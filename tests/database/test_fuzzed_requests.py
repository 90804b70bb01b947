"""Spoilt forms and bodies get a page or a 4xx. tests/benchmarks/fuzz.py runs the same targets for longer."""

from io import BytesIO

import pytest
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from annotation.models import Draft, Rating
from tests.support.console import file, member
from tests.support.fuzzing.mutating import survives
from tests.support.fuzzing.pages import FORM, page_targets
from tests.support.studies import pairs
from tests.support.tables import parquet, workbook


@pytest.mark.one_database
def test_requests_survive_fuzzing(tmp_path):
    results = [survives(target, inputs=20, long_inputs=1) for target in page_targets(tmp_path).values()]
    assert 0 < sum(results) < 21 * len(results)


def cut_short(client, address, body, content_type, missing):
    return client.generic("POST", address, body, content_type, **{"wsgi.input": BytesIO(body[:-missing])})


@pytest.mark.one_database
def test_an_answer_that_was_cut_short_is_not_taken_for_another(launch, arrive):
    launch([{"text": "One"}], kind="scale", options=list(range(1, 11)))
    rater = arrive()
    address, hidden = rater.page.form("Submit")
    body = "".join(f"{name}={value}&" for name, value in hidden.items()).encode() + b"choice=10"

    assert cut_short(rater.browser.client, address, body, FORM, 1).status_code == 400
    assert not Rating.objects.exists()


@pytest.mark.one_database
def test_a_large_upload_is_taken_only_whole_and_long_texts_are_refused():
    editor = member("editor")
    _, hidden = editor.open("/drafts/new/").form("Upload")
    hidden |= {"kind": "choice", "team": editor.team.pk}
    client, rows = editor.browser.client, "text\n" + ("a" * 999 + "\n") * 1500
    body = encode_multipart(BOUNDARY, hidden | {"items": file("a.csv", rows)})

    assert "did not arrive whole" in cut_short(client, "/drafts/upload/", body, MULTIPART_CONTENT, 5000).text
    assert "limit of 2.5 MB" in client.post("/drafts/upload/", hidden | {"title": rows * 2}).text
    assert not Draft.objects.exists()
    assert client.generic("POST", "/drafts/upload/", body, MULTIPART_CONTENT).status_code == 302
    assert Draft.objects.get().row_count == 1500


@pytest.mark.one_database
def test_a_workbook_and_parquet_get_through_their_trial():
    editor, rows = member("editor"), [[*pairs(1)[0], "tags"], [*pairs(1)[0].values(), "[1]"]]
    nested = [rows[0], [*rows[1][:3], [{"name": "a", "scores": [1, None]}]]]
    for name, content in (("a.xlsx", workbook(S=rows)), ("a.parquet", parquet(nested))):
        editor.open("/drafts/new/")
        assert editor.submit("Upload", {"items": file(name, content), "kind": "preference"}).status == 200
    assert list(Draft.objects.values_list("row_count", flat=True)) == [1, 1]
