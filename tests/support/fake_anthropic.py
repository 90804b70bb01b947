"""A Messages server on loopback, whose replies a test scripts."""

from tests.support.fake_openai import FakeChat, good_side

PARAMETERS = {"model", "messages", "max_tokens", "system", "temperature"}


def message(text, *, stop="end_turn", thinking=None, usage=(100, 1), **counts):
    """`usage` is tokens in and out. `counts` go beside them."""
    blocks = [{"type": "thinking", "thinking": thinking, "signature": "c2ln"}] if thinking is not None else []
    blocks += [{"type": "text", "text": text}] if text else []
    return 200, {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "fake",
        "content": blocks,
        "stop_reason": stop,
        "usage": {"input_tokens": usage[0], "output_tokens": usage[1], **counts},
    }


def error(status, kind, text="It broke.", *, headers=None, **fields):
    return status, {"type": "error", "error": {"type": kind, "message": text, **fields}}, headers or {}


class FakeAnthropic(FakeChat):
    """Like the service, it turns down what belongs to Chat Completions."""

    def __init__(self):
        super().__init__("/v1/messages", lambda prompt: message(good_side(prompt)))

    def respond(self, request):
        if extra := sorted({*request} - PARAMETERS):
            return error(400, "invalid_request_error", f"{extra[0]}: Extra inputs are not permitted")
        if "max_tokens" not in request:
            return error(400, "invalid_request_error", "max_tokens: Field required")
        if any(turn["role"] == "system" for turn in request["messages"]):
            return error(400, "invalid_request_error", 'messages: Unexpected role "system".')
        return super().respond(request)
