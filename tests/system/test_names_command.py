"""`blindpanel audit names`, as a user runs it."""

import json

from tests.support.fake_names import FakeNames
from tests.support.fake_openai import failure


def test_from_a_chat_log_to_a_report_that_quotes_nothing(product):
    texts = [f"MARKER request {number}." for number in [*range(9), 0]]
    rows = ({"id": f"MARKER{n}", "messages": [{"role": "user", "content": text}]} for n, text in enumerate(texts))
    (product.folder / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    product._skip_migrating()
    with FakeNames() as server:
        usual = server.target
        server.target = lambda name, prompt: failure(400, prompt) if "8" in prompt else f"MARKER {usual(name, prompt)}"
        command = ["audit", "names", "log.jsonl", "--target", "openai/target", "--judge", "openai/judge"]
        command += ["--base-url", server.url, "--tasks", "off"]
        private = product.run(*command, "--aggregate-only", "--format", "json")
        product.run(*command, "--name", "open", "-o", "report.html")

    assert json.loads(private.stdout)["net_harm"]["value"] == 0.25
    assert "9 prompts. Left out of the file: 1 duplicate." in private.stderr
    assert "MARKER" not in private.stdout + private.stderr
    assert "1 duplicate" in (product.folder / "report.html").read_text()
    assert len(product.run("audit", "export", "open", "--format", "jsonl").stdout.splitlines()) == 36
