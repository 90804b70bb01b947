"""What the embedded judge makes of a user's settings. No model is loaded."""

import pytest

from annotation.errors import UserError
from judges.provider import Setup
from judges.registry import call_key, provider_for
from judges.settings import JudgeSettings
from tests.support.local import screens
from tests.support.studies import pairs

SCREEN = next(screens("preference", pairs(1)[0]))


def embedded(**settings):
    return provider_for("embedded", setup=Setup(JudgeSettings(**settings)))


@pytest.mark.parametrize("setting", [{"reasoning": True}, {"samples": 3}, {"temperature": 0.5}, {"max_tokens": 9}])
def test_a_setting_that_it_cannot_honour_is_refused(setting):
    with pytest.raises(UserError, match=f"takes no --{next(iter(setting)).replace('_', '-')}"):
        embedded(**setting)


@pytest.mark.parametrize(
    "setting",
    [{"template": "Be brief. {item}"}, {"rubric": "Be brief."}, {"examples": [{"text": "Be brief.", "answer": "A"}]}],
)
def test_a_users_own_wording_reaches_it(setting):
    assert "Be brief." in embedded(**setting).request(SCREEN)["prompt"]


def test_int8_is_never_answered_from_full_precisions_replies():
    assert len({call_key(judge.endpoint, judge.request(SCREEN)) for judge in (embedded(), embedded(int8=True))}) == 2
