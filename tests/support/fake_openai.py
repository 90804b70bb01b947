"""A Chat Completions server on loopback, whose replies a test scripts."""

import json
import math
import socket
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackServer

HANG_UP = object()


def completion(text, *, top=None, finish="stop", refusal=None, usage=None, reasoning_tokens=0, **fields):
    """`top` maps the first token's alternatives to their probabilities. `usage` is tokens in and out."""
    alternatives = [{"token": token, "logprob": math.log(p)} for token, p in (top or {}).items()]
    logprobs = {"content": [{"token": text, "logprob": 0, "top_logprobs": alternatives}]} if top else None
    message = {"role": "assistant", "content": text, "refusal": refusal, **fields}
    body = {"choices": [{"index": 0, "message": message, "finish_reason": finish, "logprobs": logprobs}]}
    if usage:
        body["usage"] = {
            "prompt_tokens": usage[0],
            "completion_tokens": usage[1],
            "total_tokens": sum(usage),
            "completion_tokens_details": {"reasoning_tokens": reasoning_tokens},
        }
    return 200, body


def failure(status, message="It broke.", *, headers=None, **fields):
    reply = status, {"error": {"message": message, **fields}}
    return reply if headers is None else (*reply, headers)


def billed(reply, input_tokens, output_tokens):
    return reply[0], {**reply[1], "usage": {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}}


def good_side(prompt):
    return "A" if prompt.index("GOOD") < prompt.index("Response 2:") else "B"


def prefers_good(prompt):
    """Picks the side whose text holds GOOD, with probability 0.8."""
    letter, other = "AB" if good_side(prompt) == "A" else "BA"
    return completion(letter, top={letter: 0.8, other: 0.15, "C": 0.05})


class FakeChat(LoopbackServer):
    """Set `reply`, which gets the prompt, or `respond`, which gets the whole request.

    Either gives HANG_UP, (status, body) or (status, body, headers). Without headers, a retry may come at once.
    A body that is an iterator is sent piece by piece.
    """

    request_queue_size = 512

    def __init__(self, path, reply):
        super().__init__(_Handler)
        self.path, self.reply = path, reply
        self.requests = []
        self.headers = []
        self.connections = []
        self.models = 200, {"data": [{"id": "fake"}]}
        self.listings = []  # the headers of each request for them

    def respond(self, request):
        return self.reply(request["messages"][0]["content"])

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def server_close(self):
        """Kept-alive connections would otherwise go on serving."""
        super().server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class FakeOpenAI(FakeChat):
    def __init__(self):
        super().__init__("/v1/chat/completions", prefers_good)
        self.url += "/v1"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        with suppress(ConnectionError):  # some tests kill the caller
            super().handle()

    def do_GET(self):
        self.server.listings.append({name.lower(): value for name, value in self.headers.items()})
        self.answer(self.server.models if self.path.partition("?")[0] == "/v1/models" else failure(404))

    def do_POST(self):
        size = int(self.headers["Content-Length"])
        if len(sent := self.rfile.read(size)) < size:
            raise ConnectionResetError
        request = json.loads(sent)
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        self.answer(self.server.respond(request) if self.path == self.server.path else failure(404, "No such path."))

    def answer(self, reply):
        if reply is HANG_UP:
            self.close_connection = True
            return
        status, body, headers = reply if len(reply) == 3 else (*reply, {"retry-after-ms": "1"})
        if isinstance(body, Iterator):
            self.send_response_only(status)
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.writelines(body)
            return
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response_only(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
