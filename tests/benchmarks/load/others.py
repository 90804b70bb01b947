"""Starting what Blindpanel is measured against. Each gives a function from a rater's number to the rater."""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode

from tests.benchmarks.load.browsing import Browser, Fault, FormRater
from tests.support.servers import free_port, running, wait_for

BARE = "tests.benchmarks.load.bare"


@contextmanager
def bare_django(folder, items):
    address = f"http://127.0.0.1:{free_port()}"
    env = os.environ | {"BARE_DATABASE": str(folder / "bare.sqlite3"), "BARE_KEY": secrets.token_hex()}
    subprocess.run([sys.executable, "-m", BARE, items], env=env, check=True)
    options = ["--workers=2", f"--bind={address.removeprefix('http://')}", "--no-control-socket"]
    with running([sys.executable, "-m", "gunicorn", *options, f"{BARE}:application"], env=env):
        wait_for(lambda: Browser(address).open("/0/1/"), "bare Django", ignoring=Fault)
        yield lambda number: FormRater(address, f"/{number}/1/")


class PotatoRater:
    """Saves and moves on as Potato's script does, but spares it the reload and the other requests that follow."""

    def __init__(self, address, number):
        self.browser, self.name = Browser(address), f"rater{number}"

    def arrive(self):
        self.browser.open("/auth", urlencode({"email": self.name}))

    def cycle(self):
        shown = self._shown()
        reply = self._post("/updateinstance", instance_id=shown, annotations={"better:1": "1"}, span_annotations=[])
        if json.loads(reply).get("status") == "error":
            raise Fault("a refused answer")
        self._post("/annotate", action="next_instance", instance_id=shown)
        if self._shown() == shown:
            raise Fault("the same item again")

    def _shown(self):
        if not (found := re.search(r'id="instance_id"[^>]*value="([^"]+)"', self.browser.page)):
            raise Fault("no item")
        return found[1]

    def _post(self, path, **fields):
        return self.browser.open(path, json.dumps(fields), "application/json")


@contextmanager
def potato(command, folder, items, raters_per_item):
    folder, port = folder / "potato", free_port()
    folder.mkdir()
    with items.open() as lines, (folder / "items.jsonl").open("w") as file:
        for number, line in enumerate(lines, 1):
            print(json.dumps({"id": str(number), "text": "\n\n".join(json.loads(line).values())}), file=file)
    question = {"annotation_type": "radio", "name": "better", "description": "Which?", "labels": ["1", "2", "neither"]}
    config = {
        "annotation_task_name": "Load",
        "task_dir": ".",
        "output_annotation_dir": "answers",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "user_config": {"allow_all_users": True, "users": []},
        "require_password": False,
        "num_annotators_per_item": raters_per_item,
        "max_annotations_per_user": 500,  # it deals a rater's whole share when they arrive
        "annotation_schemes": [question],
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    address = f"http://127.0.0.1:{port}"
    with running([command, "start", "config.yaml", "--host", "127.0.0.1", "--port", port], cwd=folder):
        wait_for(lambda: Browser(address).open("/"), "Potato", ignoring=Fault)
        yield lambda number: PotatoRater(address, number)
