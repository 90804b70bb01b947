"""Each limit refuses in words, in a process that has little memory and CPU time to spare."""

import json
import os
import subprocess
import sys

from tests.support.needs import ROOT
from tests.support.past_limits import CASES


def test_each_limit_refuses_clearly_under_a_cap_on_memory_and_cpu_time(tmp_path):
    own = {"BLINDPANEL_HOME": str(tmp_path), "POLARS_MAX_THREADS": "1", "NO_PROXY": "127.0.0.1"}
    command = [sys.executable, "-m", "tests.support.past_limits", str(tmp_path)]
    child = subprocess.run(command, env=os.environ | own, cwd=ROOT, capture_output=True, text=True)

    told = dict(map(json.loads, child.stdout.splitlines()))
    assert (child.returncode, list(told)) == (0, list(CASES)), child.stderr[-3000:]
    for name, (words, how, *_) in CASES.items():
        if how == "page":
            status, _, words = words.partition(" ")
            assert told[name].startswith(status), name
        assert words in (told[name] or "it was accepted"), name
        assert len(told[name]) < 10_000 and "blindpanel-" not in told[name], name  # no flood, and no folder of ours
