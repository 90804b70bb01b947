"""One server for an audit's target and its judge."""

from tests.support.fake_openai import FakeOpenAI


class FakeAudited(FakeOpenAI):
    """A model whose name starts with "judge" is the judge, and any other is a target."""

    @property
    def judge_requests(self):
        return [request for request in self.requests if request["model"].startswith("judge")]

    @property
    def target_requests(self):
        return [request for request in self.requests if not request["model"].startswith("judge")]
